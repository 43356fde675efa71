//! Saves revisions: each file whole or not at all, and none if any has changed since it was read.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use tempfile::NamedTempFile;

use super::Revision;
use crate::text::Error;

pub fn write_all(revisions: &[Revision]) -> Result<(), Error> {
    let (new, old): (Vec<_>, Vec<_>) = revisions.iter().partition(|revision| revision.is_new);
    let staged: Vec<_> = old.iter().copied().map(stage).collect::<Result<_, _>>()?;
    for revision in new {
        create(revision).map_err(|error| refusal(revision, &error.to_string()))?;
    }
    for (revision, (temporary, path)) in old.into_iter().zip(staged) {
        temporary.persist(path).map_err(|failure| refusal(revision, &failure.error.to_string()))?;
    }
    Ok(())
}

/// Never replaces a file that has appeared meanwhile.
fn create(Revision { original, text, .. }: &Revision) -> io::Result<()> {
    let path = original.path().ok_or(io::ErrorKind::NotFound)?;
    let folder = std::path::absolute(path)?.with_file_name("");
    let mut temporary =
        tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    temporary.write_all(&original.encoding().encode(text))?;
    temporary.persist_noclobber(path)?.sync_all()
}

/// The new text in a file beside the real one, which a symbolic link may only point to.
fn stage(revision: &Revision) -> Result<(NamedTempFile, PathBuf), Error> {
    let Revision { original, text, .. } = revision;
    let failed = |error: io::Error| refusal(revision, &error.to_string());
    let path = original.path().ok_or_else(|| refusal(revision, "it is not a file on disk"))?;
    let path = fs::canonicalize(path).map_err(failed)?;
    if fs::read(&path).map_err(failed)? != original.encoding().encode(original.text()) {
        return Err(
            refusal(revision, "it has changed since it was read").with_help("run `fix` again")
        );
    }
    let metadata = fs::metadata(&path).map_err(failed)?;
    if metadata.permissions().readonly() {
        return Err(refusal(revision, "it is read-only"));
    }
    let mut temporary = NamedTempFile::new_in(path.parent().unwrap_or(&path)).map_err(failed)?;
    temporary.write_all(&original.encoding().encode(text)).map_err(failed)?;
    keep_owner(temporary.as_file(), &metadata);
    temporary.as_file().set_permissions(metadata.permissions()).map_err(failed)?;
    temporary.as_file().sync_all().map_err(failed)?;
    Ok((temporary, path))
}

/// Only root may give a file away, and for anyone else the file is theirs already.
#[cfg(unix)]
fn keep_owner(file: &fs::File, model: &fs::Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    fchown(file, Some(model.uid()), Some(model.gid())).ok();
}

#[cfg(not(unix))]
fn keep_owner(_: &fs::File, _: &fs::Metadata) {}

fn refusal(revision: &Revision, reason: &str) -> Error {
    Error::new("not-written", format!("cannot write `{}`: {reason}", revision.original.name()))
}
