//! Keeps inputs, which may come from a pull request, from reading files outside their repository.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::input::Options;
use crate::text::{Error, parallel};

/// Where the inputs under one path may read.
#[derive(Clone, Debug)]
pub struct Confinement {
    /// Canonical folders. `None` allows everything.
    folders: Option<Vec<PathBuf>>,
}

impl Confinement {
    /// The repository that holds `given`; with none, the working directory and the given tree.
    pub fn new(given: &Path, options: &Options) -> Self {
        if options.allow_outside {
            return Self { folders: None };
        }
        let Ok(tree) = folder_of(given).canonicalize() else {
            return Self { folders: Some(Vec::new()) };
        };
        if let Some(repository) = repository_of(&tree) {
            return Self { folders: Some(vec![repository.to_owned()]) };
        }
        let trees = options.trees.iter().map(|tree| folder_of(tree)).chain([Path::new(".")]);
        Self { folders: Some(trees.flat_map(Path::canonicalize).chain([tree]).collect()) }
    }

    /// The canonical form of `path`, if it exists and may be read.
    pub fn check(&self, path: &Path) -> Result<PathBuf, Error> {
        let refusal = |code, reason: &str| {
            Error::new(code, format!("cannot read `{}`: {reason}", path.display()))
        };
        let real = path.canonicalize().map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => refusal("unreadable-file", "no such file or directory"),
            _ => refusal("unreadable-file", &error.to_string()),
        })?;
        match &self.folders {
            Some(folders) if !folders.iter().any(|folder| real.starts_with(folder)) => {
                Err(refusal("outside-repository", "it leads outside the repository")
                    .with_help("if you trust the inputs, pass `--allow-outside`"))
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
pub fn real_paths<'a>(files: impl Iterator<Item = &'a Path>) -> Vec<Option<RealPath>> {
    let files: Vec<_> = files.collect();
    let mut folders = HashMap::new();
    for folder in files.iter().map(|file| parent_of(file)) {
        folders.entry(folder.as_os_str()).or_insert_with(|| folder.canonicalize().ok());
    }
    parallel::map(&files, 64, |file| {
        let is_link = file.symlink_metadata().ok()?.is_symlink();
        let folder = folders.get(parent_of(file).as_os_str())?.as_ref();
        // Where names have no case, only the file system knows the real spelling.
        let is_exact = cfg!(target_os = "linux") && !is_link;
        let path = match folder.zip(file.file_name()).filter(|_| is_exact) {
            Some((folder, name)) => folder.join(name),
            None => file.canonicalize().ok()?,
        };
        Some(RealPath { path, is_link })
    })
}

/// The root of the Git work tree that a canonical path is in.
pub fn repository_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// `path` if it is a folder, and else the folder that holds it.
pub fn folder_of(path: &Path) -> &Path {
    if path.is_dir() { path } else { parent_of(path) }
}

pub fn parent_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
