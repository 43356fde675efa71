//! What the commit that is being made changes.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::git::Repository;

/// Paths from the working directory.
#[derive(Default)]
pub struct Staged {
    pub changed: BTreeSet<PathBuf>,
    pub deleted: BTreeSet<PathBuf>,
}

/// `None` outside a repository, and before its first commit.
pub fn changes() -> Option<Staged> {
    let here = Repository { top: ".".into() };
    let listing = here
        .run(&[
            "diff",
            "--cached",
            "--name-status",
            "--no-renames",
            "--relative",
            "-z",
            "HEAD",
            "--",
        ])
        .ok()?;
    let (listing, mut staged) = (String::from_utf8_lossy(&listing), Staged::default());
    let mut fields = listing.split('\0');
    while let (Some(status), Some(path)) = (fields.next(), fields.next()) {
        if status == "D" { &mut staged.deleted } else { &mut staged.changed }.insert(path.into());
    }
    Some(staged)
}
