//! The files of a git revision, in a temporary folder that stands in for the work tree.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::git::{Entry, EntryKind, Repository, link};
use super::{Files, installed, normalize};
use crate::input::{Options, terraform};
use crate::text::{Assumption, Error, limits};

/// Terraform can read any file beside its modules, but a policy is never this large.
const MOST_BYTES_BESIDE_TERRAFORM: u64 = 1 << 20;

pub struct Snapshot {
    /// Reads the revision, and names each file `REVISION:PATH`. The folder lasts as long as a clone.
    pub files: Files,
    checkout: Arc<Checkout>,
    pub assumptions: Vec<Assumption>,
    /// Submodules whose old content is not in this clone.
    pub missing: Vec<PathBuf>,
    /// The files that were left out, since their names do not look as if they mattered.
    left_out: HashMap<PathBuf, Entry>,
}

/// Where a revision's files lie. Its paths are canonical.
pub(super) struct Checkout {
    pub label: String,
    _guard: tempfile::TempDir,
    /// Stands for `top`.
    folder: PathBuf,
    top: PathBuf,
    /// The working directory's path from `top`.
    prefix: PathBuf,
}

impl Checkout {
    /// What lies outside the repository is the same in every revision.
    pub fn on_disk(&self, path: &Path) -> PathBuf {
        let Some(inside) = self.inside(path) else { return path.to_owned() };
        // After a symbolic link `..` does not lead back, so it is kept where it can be.
        let as_spelt = self.folder.join(&self.prefix).join(path);
        if normalize(&as_spelt).starts_with(&self.folder) {
            as_spelt
        } else {
            self.folder.join(inside)
        }
    }

    pub fn in_work_tree(&self, on_disk: &Path) -> Option<PathBuf> {
        Some(normalize(&self.top.join(on_disk.strip_prefix(&self.folder).ok()?)))
    }

    fn inside(&self, path: &Path) -> Option<PathBuf> {
        let absolute = normalize(&self.top.join(&self.prefix).join(path));
        Some(absolute.strip_prefix(&self.top).ok()?.to_owned())
    }
}

impl Snapshot {
    /// Fails unless this repository has `revision`.
    pub fn verify(revision: &str) -> Result<(), Error> {
        Repository::here()?.commit(revision).map(drop)
    }

    pub fn of(revision: &str) -> Result<Self, Error> {
        let repository = Repository::here()?;
        let commit = repository.commit(revision)?;
        let top = repository.top.canonicalize().map_err(failure)?;
        let here = Path::new(".").canonicalize().map_err(failure)?;
        let prefix = here.strip_prefix(&top).unwrap_or(Path::new("")).to_owned();
        let _guard = tempfile::Builder::new().prefix("iamcheck-").tempdir().map_err(failure)?;
        let folder = _guard.path().canonicalize().map_err(failure)?;
        // `.git` marks how far the old inputs may read.
        for inner in [Path::new(".git"), &prefix] {
            fs::create_dir_all(folder.join(inner)).map_err(failure)?;
        }
        let checkout =
            Arc::new(Checkout { label: format!("{revision}:"), _guard, folder, top, prefix });
        let mut snapshot = Self {
            files: Files { revision: Some(Arc::clone(&checkout)), ..Files::default() },
            checkout: Arc::clone(&checkout),
            assumptions: Vec::new(),
            missing: repository.moved_submodules(&commit),
            left_out: HashMap::new(),
        };
        let mut links = Vec::new();
        for module in snapshot.extract(&repository, &commit, Path::new(""), &mut links)? {
            snapshot.borrow_ignored_values(&repository, &module).map_err(failure)?;
            installed::lend(&checkout.top.join(&module), &checkout.folder.join(&module))
                .map_err(failure)?;
        }
        // Links come last, so that nothing is ever written through one.
        for (target, path) in links {
            link(&if target.is_absolute() { checkout.on_disk(&target) } else { target }, &path);
        }
        Ok(snapshot)
    }

    /// Writes a commit's files under `at`, and returns the folders that hold Terraform.
    fn extract(
        &mut self,
        repository: &Repository,
        commit: &str,
        at: &Path,
        links: &mut Vec<(PathBuf, PathBuf)>,
    ) -> Result<BTreeSet<PathBuf>, Error> {
        let entries = repository.entries(commit)?;
        let sources = entries.iter().filter(|entry| {
            terraform::is_source(&entry.path) || terraform::terragrunt::is_entry(&entry.path)
        });
        let folders: HashSet<_> = sources.filter_map(|entry| entry.path.parent()).collect();
        let mut modules: BTreeSet<_> = folders.iter().map(|folder| at.join(folder)).collect();
        let wanted: Vec<_> = entries.iter().filter(|entry| is_wanted(entry, &folders)).collect();
        repository.read(&wanted, |entry, content| {
            let path = self.checkout.folder.join(at).join(&entry.path);
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            if entry.kind == EntryKind::Link {
                links.push((String::from_utf8_lossy(&content).into_owned().into(), path));
                return Ok(());
            }
            fs::write(path, content)
        })?;
        for entry in entries.iter().filter(|entry| entry.kind == EntryKind::Submodule) {
            let (inner, at) =
                (Repository { top: repository.top.join(&entry.path) }, at.join(&entry.path));
            if inner.top.join(".git").exists() {
                match self.extract(&inner, &entry.object, &at, links) {
                    Ok(more) => modules.extend(more),
                    Err(_) => self.missing.push(at),
                }
            }
        }
        if at.as_os_str().is_empty() {
            let is_left_out = |entry: &&Entry| {
                entry.kind == EntryKind::File
                    && entry.bytes <= limits::FILE_BYTES
                    && !is_wanted(entry, &folders)
            };
            self.left_out = entries
                .iter()
                .filter(is_left_out)
                .map(|entry| (entry.path.clone(), entry.clone()))
                .collect();
        }
        Ok(modules)
    }

    /// Adds the revision's version of files that the work tree's side reads, whatever they are called.
    pub fn bring<'a>(&mut self, paths: impl Iterator<Item = &'a Path>) -> Result<(), Error> {
        let entries: Vec<_> =
            paths.filter_map(|path| self.left_out.remove(&self.checkout.inside(path)?)).collect();
        if entries.is_empty() {
            return Ok(());
        }
        Repository { top: self.checkout.top.clone() }.read(
            &Vec::from_iter(&entries),
            |entry, content| {
                let path = self.checkout.folder.join(&entry.path);
                // Nothing is ever written through a link.
                let is_linked = path
                    .ancestors()
                    .take_while(|above| *above != self.checkout.folder)
                    .any(Path::is_symlink);
                if is_linked {
                    return Ok(());
                }
                path.parent().map_or(Ok(()), fs::create_dir_all)?;
                fs::write(path, content)
            },
        )
    }

    /// Values that git ignores are no part of the change, so the old side gets them too.
    fn borrow_ignored_values(&mut self, repository: &Repository, module: &Path) -> io::Result<()> {
        for entry in fs::read_dir(self.checkout.top.join(module)).into_iter().flatten().flatten() {
            let (path, name) = (module.join(entry.file_name()), entry.file_name());
            let copy = self.checkout.folder.join(&path);
            let has_values =
                name.to_string_lossy().contains(".tfvars") && entry.file_type()?.is_file();
            if has_values && !copy.exists() && repository.ignores(&path) {
                fs::copy(entry.path(), copy)?;
                self.assumptions.push(
                    format!("`{}`, which git ignores, is the same on both sides", path.display())
                        .into(),
                );
            }
        }
        Ok(())
    }

    /// `path` as reached from the working directory. `None` if it is outside the repository.
    pub fn portable(&self, path: &Path) -> Option<PathBuf> {
        let real = if path.is_absolute() { path.canonicalize().ok() } else { None };
        let inside = self.checkout.inside(real.as_deref().unwrap_or(path))?;
        Some(normalize(&pathdiff::diff_paths(inside, &self.checkout.prefix)?))
    }

    /// The same values over the files of the revision.
    pub fn options(&mut self, present: &Options) -> Options {
        let var_files = present.var_files.iter().map(|path| self.counterpart(path)).collect();
        Options { files: self.files.clone(), var_files, ..present.clone() }
    }

    /// Where `files` reads a file that a flag names: its old version, or else the present one.
    pub fn counterpart(&mut self, path: &Path) -> PathBuf {
        self.portable(path).filter(|path| self.files.exists(path)).unwrap_or_else(|| {
            let present = self.files.absolute(path);
            self.files.borrowed.push(present.clone());
            present
        })
    }
}

fn is_wanted(entry: &Entry, terraform_folders: &HashSet<&Path>) -> bool {
    let is_settings = entry.path.extension().is_some_and(|ending| ending == "toml");
    let beside_terraform =
        || entry.path.ancestors().any(|folder| terraform_folders.contains(folder));
    match entry.kind {
        EntryKind::Submodule => false,
        EntryKind::Link => true,
        EntryKind::File if is_settings || super::walk::may_matter(&entry.path) => {
            entry.bytes <= limits::FILE_BYTES
        }
        EntryKind::File => entry.bytes <= MOST_BYTES_BESIDE_TERRAFORM && beside_terraform(),
    }
}

fn failure(error: io::Error) -> Error {
    Error::new("git", format!("cannot set up the old files in a temporary folder: {error}"))
}
