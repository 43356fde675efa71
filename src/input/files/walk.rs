//! Lists the files of a tree, as Git would, without leaving the repository.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::fs::FileType;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, PoisonError};

use super::confine::Confinement;
use super::git;
use crate::input::{Options, terraform};
use crate::text::Error;

/// Endings of files that may hold a policy. Files without one are looked at too.
const ENDINGS: [&str; 21] = [
    "json", "jsonc", "yaml", "yml", "template", "cfn", "policy", "iam", "txt", "tpl", "tftpl",
    "tmpl", "j2", "jinja", "envsubst", "in", "dist", "sh", "bash", "zsh", "tfstate",
];

/// Folders that tools fill with copies and with other people's files.
const TOOL_FOLDERS: [&str; 12] = [
    ".git",
    ".terraform",
    ".terragrunt-cache",
    ".terragrunt-stack",
    ".aws-sam",
    ".serverless",
    ".cache",
    ".tox",
    ".venv",
    "site-packages",
    "botocore",
    "node_modules",
];

#[derive(Default)]
pub struct Listing {
    /// In order. Terraform's files are among them.
    pub files: Vec<PathBuf>,
    /// Links that lead outside the repository.
    pub refused: Vec<(PathBuf, Error)>,
    pub errors: Vec<Error>,
}

pub fn list(tree: &Path, options: &Options, keep: &dyn Fn(&Path) -> bool) -> Listing {
    let (confinement, files) = (Confinement::new(tree, options), &options.files);
    let mut listing = Listing::default();
    let mut walked: HashSet<PathBuf> = files.canonical(tree).into_iter().collect();
    let mut pending = vec![tree.to_owned()];
    while let Some(folder) = pending.pop() {
        let real = files.canonical(&folder).unwrap_or_default();
        let on_disk = files.on_disk(&folder);
        let in_repository = files.repository_of(&real).is_some();
        // Git tracks all that a revision holds.
        let list = || {
            let mut errors = Vec::new();
            let found = entries(&on_disk, in_repository, files.revision.is_none(), &mut errors);
            Arc::new((Vec::from_iter(found), errors))
        };
        let mut trees = files.trees.lock().unwrap_or_else(PoisonError::into_inner);
        let listed = Arc::clone(trees.entry(on_disk.clone()).or_insert_with(list));
        drop(trees);
        listing.errors.extend(listed.1.iter().cloned());
        for (inside, kind) in &listed.0 {
            let path = tidy(&folder.join(inside));
            let (is_link, is_file) = (kind.is_symlink(), kind.is_file());
            if !(is_link || is_file)
                || !(may_matter(&path) || (is_link && files.is_dir(&path)))
                || !keep(&path)
            {
                continue;
            }
            match is_link.then(|| confinement.check(&path)) {
                Some(Err(error)) if files.exists(&path) => listing.refused.push((path, error)),
                Some(Ok(real)) if files.is_dir(&real) => {
                    let is_new = !real.ancestors().any(|folder| walked.contains(folder));
                    if is_new && !walked.iter().any(|folder| folder.starts_with(&real)) {
                        walked.insert(real);
                        pending.push(path);
                    }
                }
                Some(_) if !files.is_file(&path) => {}
                _ => listing.files.push(path),
            }
        }
    }
    listing
}

/// What is under `folder`, in order, by its path from there.
fn entries(
    folder: &Path,
    in_repository: bool,
    obeys_gitignore: bool,
    errors: &mut Vec<Error>,
) -> BTreeMap<PathBuf, FileType> {
    let mut found = BTreeMap::new();
    for entry in walker(folder, in_repository, obeys_gitignore) {
        match entry {
            Ok(entry) if entry.depth() == 0 => {}
            Ok(entry) => {
                let inside = entry.path().strip_prefix(folder).unwrap_or(entry.path());
                let is_wanted =
                    |kind: &FileType| kind.is_symlink() || (kind.is_file() && may_matter(inside));
                found.extend(
                    entry.file_type().filter(is_wanted).map(|kind| (inside.to_owned(), kind)),
                );
            }
            Err(error) => {
                errors.push(Error::new("unreadable-file", format!("cannot read {error}")))
            }
        }
    }
    if in_repository && obeys_gitignore {
        for inside in git::tracked_but_ignored(folder) {
            // A folder on the way that has become a link is listed as a link, if at all.
            let is_link =
                |above: &Path| !above.as_os_str().is_empty() && folder.join(above).is_symlink();
            if !inside.iter().any(is_tool_folder) && !inside.ancestors().skip(1).any(is_link) {
                let metadata = folder.join(&inside).symlink_metadata().ok();
                found.extend(metadata.map(|metadata| (inside, metadata.file_type())));
            }
        }
    }
    found
}

/// Outside a repository, hidden folders are the user's own settings rather than the project's.
fn walker(folder: &Path, in_repository: bool, obeys_gitignore: bool) -> ignore::Walk {
    ignore::WalkBuilder::new(folder)
        .require_git(false)
        .git_global(false)
        .git_ignore(obeys_gitignore)
        .git_exclude(obeys_gitignore)
        .ignore(false)
        .parents(in_repository)
        .hidden(!in_repository)
        .filter_entry(|entry| !is_tool_folder(entry.file_name()))
        .build()
}

fn is_tool_folder(name: &OsStr) -> bool {
    TOOL_FOLDERS.iter().any(|known| name == *known)
}

/// Whether a file with this name is looked at when a tree is read.
pub fn may_matter(path: &Path) -> bool {
    let has_ending =
        |ending: &OsStr| ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known));
    path.extension().is_none_or(|ending| has_ending(ending) || ending == "tfvars")
        || terraform::is_source(path)
        || terraform::terragrunt::is_config(path)
}

/// `path` without `./` in front or `/` behind.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::with_capacity(path.as_os_str().len());
    tidied.extend(path.components().skip_while(|part| *part == Component::CurDir));
    if tidied.as_os_str().is_empty() { PathBuf::from(".") } else { tidied }
}
