//! Lists the files of a tree, as Git would, without leaving the repository.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::sync::{Arc, PoisonError};

use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use super::confine::Confinement;
use super::{Tree, git, refusal};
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
    let mut pending = vec![tidy(tree)];
    while let Some(folder) = pending.pop() {
        let real = files.canonical(&folder).unwrap_or_default();
        let on_disk = files.on_disk(&folder);
        let in_repository = files.repository_of(&real).is_some();
        // Git tracks all that a revision holds.
        let list = || Arc::new(entries(&on_disk, in_repository, files.revision.is_none()));
        let mut trees = files.trees.lock().unwrap_or_else(PoisonError::into_inner);
        let listed = Arc::clone(trees.entry(on_disk.clone()).or_insert_with(list));
        drop(trees);
        listing.errors.extend(listed.1.iter().cloned());
        for (inside, kind) in &listed.0 {
            let path = if folder == Path::new(".") { inside.clone() } else { folder.join(inside) };
            let (is_link, is_file) = (kind.is_symlink(), kind.is_file());
            let is_readable = is_file || (is_link && (may_matter(&path) || files.is_dir(&path)));
            if !is_readable || !keep(&path) {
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
fn entries(folder: &Path, in_repository: bool, obeys_gitignore: bool) -> Tree {
    let listing = LazyCell::new(|| match in_repository && obeys_gitignore {
        true => git::tracked(folder),
        false => String::new(),
    });
    let tracked = LazyCell::new(|| {
        // Git writes each path in one way, so its bytes will do for a key.
        let mut tracked = FxHashSet::default();
        for file in listing.split_terminator('\0') {
            let folders = file.rmatch_indices('/').map(|(end, _)| &file[..end]);
            std::iter::once(file).chain(folders).all(|path| tracked.insert(path));
        }
        tracked
    });
    let mut rules = ignore_rules(folder, in_repository, obeys_gitignore);
    let inside =
        |entry: &DirEntry| entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_owned();
    let is_wanted = |entry: &DirEntry| {
        let (kind, name) = (entry.file_type(), entry.file_name());
        if is_tool_folder(name) || (kind.is_file() && !may_matter(Path::new(name))) {
            return false;
        }
        let path = inside(entry);
        let is_tracked = || tracked.contains(&*path.to_string_lossy().replace(MAIN_SEPARATOR, "/"));
        let mut is_ignored =
            || rules.iter_mut().any(|rules| rules.matched(&path, kind.is_dir()).is_ignore());
        // Git's rules do not apply to what it tracks. To start git costs more than to read the rules
        // of one folder, and less than to read those of a whole tree.
        match entry.depth() {
            1 => !is_ignored() || is_tracked(),
            _ => is_tracked() || !is_ignored(),
        }
    };
    let (mut found, mut errors) = (Vec::new(), Vec::new());
    for entry in WalkDir::new(folder).min_depth(1).into_iter().filter_entry(is_wanted) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => found.push((inside(&entry), entry.file_type())),
            Err(error) => errors.push(match error.path().zip(error.io_error()) {
                Some((path, cause)) => refusal(path, cause),
                None => refusal(folder, error),
            }),
        }
    }
    found.sort_by_cached_key(|(path, _)| Vec::from_iter(path.iter().map(OsStr::to_owned)));
    (found, errors)
}

/// Outside a repository, hidden folders are the user's own settings rather than the project's.
fn ignore_rules(
    folder: &Path,
    in_repository: bool,
    obeys_gitignore: bool,
) -> Vec<ignore::IncrementalIgnore> {
    ignore::WalkBuilder::new(folder)
        .require_git(false)
        .git_global(false)
        .git_ignore(obeys_gitignore)
        .git_exclude(obeys_gitignore)
        .ignore(false)
        .parents(in_repository)
        .hidden(!in_repository)
        .build_matchers()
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
