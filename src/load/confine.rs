//! Keeps inputs, which may come from a pull request, from reading files outside their repository.

use std::path::{Path, PathBuf};

use super::Options;
use crate::source::Error;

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
