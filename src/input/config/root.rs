//! The folder that a project's stored paths are relative to.

use std::path::{Component, Path, PathBuf};

use crate::text::SourceFile;

/// The configuration's folder, or else the working directory.
#[derive(Clone, Debug)]
pub struct Root {
    /// As reached from the working directory; empty if it is that.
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
        let working = std::env::current_dir().unwrap_or_default();
        let absolute = tidy(&working.join(folder));
        Self { folder: relative(&absolute, &working), absolute, working }
    }

    /// The top of the git repository around the working directory, or else that directory.
    pub fn repository() -> Self {
        let here = Self::default();
        let top = here.working.ancestors().find(|folder| folder.join(".git").exists());
        top.map_or_else(|| here.clone(), Self::new)
    }

    /// A stored path, as reached from the working directory.
    pub fn resolve(&self, stored: &str) -> PathBuf {
        if Path::new(stored).is_absolute() {
            return stored.into();
        }
        let path = relative(&tidy(&self.absolute.join(stored)), &self.working);
        if path.as_os_str().is_empty() { ".".into() } else { path }
    }

    pub fn folder(&self) -> &Path {
        if self.folder.as_os_str().is_empty() { Path::new(".") } else { &self.folder }
    }

    /// One spelling for all the ways to write `path`.
    pub fn absolute(&self, path: &Path) -> PathBuf {
        tidy(&self.working.join(path))
    }

    /// A path from the working directory, as reached from the root.
    pub fn relative(&self, path: &Path) -> PathBuf {
        relative(&self.absolute(path), &self.absolute)
    }

    /// How a file is stored: relative to the root, with forward slashes.
    pub fn key(&self, file: &SourceFile) -> String {
        let path = self.relative(file.path().unwrap_or(Path::new(file.name())));
        path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }
}

/// Removes `.` and `..` from an absolute path.
fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(tidied.pop()),
            other => tidied.push(other),
        }
    }
    tidied
}

fn relative(path: &Path, base: &Path) -> PathBuf {
    let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.to_owned();
    }
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}
