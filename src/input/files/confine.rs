//! Keeps inputs, which may come from a pull request, from reading files outside their repository.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::cache::Tree;
use super::{Files, refusal};
use crate::input::Options;
use crate::text::{Error, parallel};

/// Where the inputs under one path may read.
pub struct Confinement<'a> {
    files: &'a Files,
    /// Canonical folders. `None` allows everything.
    folders: Option<Vec<PathBuf>>,
}

impl<'a> Confinement<'a> {
    /// The repository that holds `given`; with none, the working directory and the given tree.
    pub fn new(given: &Path, options: &'a Options) -> Self {
        let files = &options.files;
        if options.allow_outside {
            return Self { files, folders: None };
        }
        let real_folder =
            |path: &Path| files.canonical(if files.is_dir(path) { path } else { parent_of(path) });
        let Some(tree) = real_folder(given) else {
            return Self { files, folders: Some(Vec::new()) };
        };
        if let Some(repository) = files.repository_of(&tree) {
            return Self { files, folders: Some(vec![repository.to_owned()]) };
        }
        let trees = options.trees.iter().map(PathBuf::as_path).chain([Path::new(".")]);
        Self { files, folders: Some(trees.filter_map(real_folder).chain([tree]).collect()) }
    }

    /// The canonical form of `path`, if it exists and may be read. A fetched module always may.
    pub fn check(&self, path: &Path) -> Result<PathBuf, Error> {
        let real = self.files.resolve(path).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => refusal(path, "no such file or directory"),
            _ => refusal(path, error),
        })?;
        match &self.folders {
            _ if Tree::holding(&real).is_some() => Ok(real),
            Some(folders) if !folders.iter().any(|folder| real.starts_with(folder)) => {
                let error = refusal(path, "it leads outside the repository")
                    .with_help("if you trust the inputs, pass `--allow-outside`");
                Err(Error { code: "outside-repository", ..error })
            }
            _ => Ok(real),
        }
    }
}

pub struct RealPath {
    pub path: PathBuf,
    pub is_link: bool,
}

/// The canonical form of each file that exists. A folder is resolved once for all its files.
pub fn real_paths(paths: &[&Path], files: &Files) -> Vec<Option<RealPath>> {
    let mut folders = HashMap::new();
    for folder in paths.iter().map(|file| parent_of(file)) {
        resolve_folder(folder, files, &mut folders);
    }
    parallel::map(paths, 64, |file| {
        let is_link = files.on_disk(file).symlink_metadata().ok()?.is_symlink();
        let folder = folders.get(parent_of(file).as_os_str())?.as_ref();
        // Where names have no case, only the file system knows the real spelling.
        let is_exact = cfg!(target_os = "linux") && !is_link;
        let path = match folder.zip(file.file_name()).filter(|_| is_exact) {
            Some((folder, name)) => folder.join(name),
            None => files.canonical(file)?,
        };
        Some(RealPath { path, is_link })
    })
}

/// Builds on its parent's canonical form, which spares a look at each folder above.
fn resolve_folder<'a>(
    folder: &'a Path,
    files: &Files,
    known: &mut HashMap<&'a OsStr, Option<PathBuf>>,
) -> Option<PathBuf> {
    if let Some(real) = known.get(folder.as_os_str()) {
        return real.clone();
    }
    let real = match folder.file_name() {
        Some(name) if !files.is_symlink(folder) => {
            resolve_folder(parent_of(folder), files, known).map(|parent| parent.join(name))
        }
        _ => files.canonical(folder),
    };
    known.insert(folder.as_os_str(), real.clone());
    real
}

pub fn parent_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
