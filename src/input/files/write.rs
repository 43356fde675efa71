//! Writes to the work tree: each file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::confine::parent_of;
use crate::text::Error;

/// New content, in a file beside the one that it is for.
pub struct Draft {
    /// Closed, so that any number can wait.
    temporary: TempPath,
    path: PathBuf,
}

impl Draft {
    /// A file that is there keeps its mode and owner, and a link keeps pointing to it.
    pub fn new(path: &Path, bytes: &[u8]) -> io::Result<Self> {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        // No walk reads this ending, should a killed run leave the file behind.
        let mut builder = tempfile::Builder::new();
        builder.suffix(".iamcheck-draft");
        let mut temporary = match path.metadata() {
            Ok(old) if old.permissions().readonly() => {
                return Err(io::Error::other("it is read-only"));
            }
            Ok(old) => {
                let temporary = builder.tempfile_in(parent_of(&path))?;
                // Only root may give a file away, and for anyone else the file is theirs already.
                #[cfg(unix)]
                {
                    use std::os::unix::fs::{MetadataExt, fchown};
                    fchown(temporary.as_file(), Some(old.uid()), Some(old.gid())).ok();
                }
                temporary.as_file().set_permissions(old.permissions())?;
                temporary
            }
            Err(_) => builder.make_in(parent_of(&path), |path| File::create_new(path))?,
        };
        temporary.write_all(bytes)?;
        temporary.as_file().sync_all()?;
        Ok(Self { temporary: temporary.into_temp_path(), path })
    }

    pub fn save(self, may_replace: bool) -> io::Result<()> {
        if may_replace {
            self.temporary.persist(self.path)?;
        } else {
            self.temporary.persist_noclobber(self.path)?;
        }
        Ok(())
    }
}

/// Makes other runs that write in the repository or folder of `path` wait until the result is dropped.
/// `None` where folders cannot be locked.
pub fn lock(path: &Path) -> Option<File> {
    let real = path
        .canonicalize()
        .or_else(|_| parent_of(path).canonicalize().map(|folder| folder.join("new")))
        .ok()?;
    let repository = real.ancestors().find(|folder| folder.join(".git").exists());
    let folder = File::open(repository.or(real.parent())?).ok()?;
    folder.lock().ok().map(|()| folder)
}

/// Writes a file that the user named. A pipe, a device or a link to one, such as `/dev/stdout`,
/// cannot be replaced, so what is no plain file is written in place.
pub fn file(path: &Path, text: &str) -> Result<(), Error> {
    let written = if path.exists() && (path.is_symlink() || !path.is_file()) {
        fs::write(path, text)
    } else {
        Draft::new(path, text.as_bytes()).and_then(|draft| draft.save(true))
    };
    written.map_err(|error| {
        Error::new("output", format!("cannot write `{}`: {error}", path.display()))
    })
}

pub fn folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}
