//! The files of a git revision, in a temporary folder that stands in for the work tree.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::git::{Entry, EntryKind, Repository};
use super::installed;
use crate::input::config::Root;
use crate::input::terraform;
use crate::text::{Assumption, Error, limits};

/// Terraform can read any file beside its modules, but a policy is never this large.
const MOST_BYTES_BESIDE_TERRAFORM: u64 = 1 << 20;

pub struct Snapshot {
    folder: tempfile::TempDir,
    /// The real top of the repository, and the working directory's path from there.
    top: PathBuf,
    prefix: PathBuf,
    pub assumptions: Vec<Assumption>,
    /// Submodules whose old content is not in this clone.
    pub missing: Vec<PathBuf>,
}

impl Snapshot {
    pub fn of(revision: &str) -> Result<Self, Error> {
        let repository = Repository::here()?;
        let commit = repository.commit(revision)?;
        let top = repository.top.canonicalize().map_err(failure)?;
        let here = Path::new(".").canonicalize().map_err(failure)?;
        let prefix = here.strip_prefix(&top).unwrap_or(Path::new("")).to_owned();
        let folder = tempfile::Builder::new().prefix("iamcheck-").tempdir().map_err(failure)?;
        let mut snapshot =
            Self { folder, top, prefix, assumptions: Vec::new(), missing: Vec::new() };
        // `.git` marks how far the old inputs may read.
        for folder in [Path::new(".git"), &snapshot.prefix] {
            fs::create_dir_all(snapshot.folder.path().join(folder)).map_err(failure)?;
        }
        let mut links = Vec::new();
        let modules = snapshot.extract(&repository, &commit, Path::new(""), &mut links)?;
        for module in modules {
            snapshot.borrow_ignored_values(&repository, &module).map_err(failure)?;
            let old = snapshot.folder.path().join(&module);
            installed::lend(&snapshot.top.join(&module), &old).map_err(failure)?;
        }
        // Links come last, so that nothing is ever written through one.
        links.iter().for_each(|(target, path)| link(target, path));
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
        let sources = entries.iter().filter(|entry| terraform::is_source(&entry.path));
        let folders: HashSet<_> = sources.filter_map(|entry| entry.path.parent()).collect();
        let mut modules: BTreeSet<_> = folders.iter().map(|folder| at.join(folder)).collect();
        let wanted: Vec<_> = entries.iter().filter(|entry| is_wanted(entry, &folders)).collect();
        repository.read(&wanted, |entry, content| {
            let path = self.folder.path().join(at).join(&entry.path);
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
        Ok(modules)
    }

    /// Values that git ignores are no part of the change, so the old side gets them too.
    fn borrow_ignored_values(&mut self, repository: &Repository, module: &Path) -> io::Result<()> {
        for entry in fs::read_dir(self.top.join(module)).into_iter().flatten().flatten() {
            let (path, name) = (module.join(entry.file_name()), entry.file_name());
            let copy = self.folder.path().join(&path);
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

    /// `path` as reached from the working directory, in a way that means the same in the snapshot.
    /// `None` if it is outside the repository.
    pub fn portable(&self, path: &Path) -> Option<PathBuf> {
        let root = Root::default();
        let real = path.canonicalize().ok().filter(|_| path.is_absolute());
        let inside = real.unwrap_or_else(|| root.absolute(path));
        let inside = inside.strip_prefix(&self.top).ok()?;
        Some(Root::new(&self.top).resolve(&inside.to_string_lossy()))
    }

    /// Where the old side reads a file that a flag names: its old version, or else the present one.
    pub fn counterpart(&self, path: &Path) -> PathBuf {
        let existed = |path: &PathBuf| self.folder.path().join(&self.prefix).join(path).exists();
        self.portable(path).filter(existed).unwrap_or_else(|| Root::default().absolute(path))
    }

    /// Runs `work` with the snapshot as the working directory, so that paths, scopes and messages
    /// read as they do in the work tree. Nothing else may be reading files meanwhile.
    pub fn inside<T>(&self, work: impl FnOnce() -> T) -> Result<T, Error> {
        let before = env::current_dir().map_err(failure)?;
        env::set_current_dir(self.folder.path().join(&self.prefix)).map_err(failure)?;
        let result = work();
        env::set_current_dir(before).map_err(failure)?;
        Ok(result)
    }
}

fn is_wanted(entry: &Entry, terraform_folders: &HashSet<&Path>) -> bool {
    let is_settings =
        entry.path.extension().is_some_and(|ending| ending == "toml" || ending == "tfvars");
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

/// A link that cannot be made is one that leads nowhere.
fn link(target: &Path, path: &Path) {
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, path).ok();
    #[cfg(not(unix))]
    fs::write(path, target.to_string_lossy().as_bytes()).ok();
}

fn failure(error: io::Error) -> Error {
    Error::new("git", format!("cannot set up the old files in a temporary folder: {error}"))
}
