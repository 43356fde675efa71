//! The folder that a project's stored paths are relative to.

use std::path::{Path, PathBuf};

use crate::input::files::{Files, normalize};
use crate::text::SourceFile;

/// The configuration's folder, or else the working directory. It is the same in every revision.
#[derive(Clone, Debug)]
pub struct Root {
    /// As reached from the working directory.
    folder: PathBuf,
    absolute: PathBuf,
    working: PathBuf,
}

impl Default for Root {
    fn default() -> Self {
        Self::new(Path::new(""))
    }
}

impl Root {
    pub fn new(folder: &Path) -> Self {
        let [absolute, working] =
            [folder, Path::new("")].map(|path| Files::default().absolute(path));
        Self { folder: normalize(&relative(&absolute, &working)), absolute, working }
    }

    /// The top of the git repository around the working directory, or else that directory.
    pub fn repository() -> Self {
        let here = Self::default().working;
        Self::new(Files::default().repository_of(&here).unwrap_or(&here))
    }

    /// A stored path, as reached from the working directory.
    pub fn resolve(&self, stored: &str) -> PathBuf {
        if Path::new(stored).is_absolute() {
            return stored.into();
        }
        normalize(&relative(&normalize(&self.absolute.join(stored)), &self.working))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// One spelling for all the ways to write `path`.
    pub fn absolute(&self, path: &Path) -> PathBuf {
        normalize(&self.working.join(path))
    }

    /// A path from the working directory, as reached from the root.
    pub fn relative(&self, path: &Path) -> PathBuf {
        relative(&self.absolute(path), &self.absolute)
    }

    /// How a file is stored: relative to the root, with forward slashes.
    pub fn key(&self, file: &SourceFile) -> String {
        if file.path().is_none() && file.is_downloaded() {
            return file.name().to_owned();
        }
        let path = self.relative(file.path().unwrap_or(Path::new(file.name())));
        path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }
}

fn relative(path: &Path, base: &Path) -> PathBuf {
    let inside = path.strip_prefix(base).ok().map(Path::to_owned);
    inside.or_else(|| pathdiff::diff_paths(path, base)).unwrap_or_else(|| path.to_owned())
}
