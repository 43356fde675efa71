//! Terraform modules from the public registry and from git, kept in a cache outside the work tree.
//!
//! Reading never touches the network: [`locate`] looks in the cache, and notes what it lacks. When
//! the user asks for it, [`Fetcher::until_complete`] fetches that and reads again.

mod fetcher;
mod source;
mod store;
mod unavailable;
pub mod version;

use std::path::PathBuf;

pub use fetcher::{Fetcher, Outcome, Progress};
pub use source::{Package, Revision, Source, without_credentials};
pub use unavailable::Unavailable;

use super::files::Files;
use crate::text::Assumption;
use fetcher::Status;

pub struct Located {
    /// Absolute, and readable by every input. Its files are read-only, and have short names.
    pub folder: PathBuf,
    /// Which copy was read, if the source does not pin one.
    pub assumption: Option<Assumption>,
}

/// The folder in the cache of a `source` that is not local. `version` is a registry module's constraint.
pub fn locate(
    source: &str,
    version: Option<&str>,
    fetcher: &Fetcher,
) -> Result<Located, Unavailable> {
    let Source { package, folder } = Source::parse(source, version).map_err(|refusal| {
        fetcher.refuse(without_credentials(source), refusal.clone());
        Unavailable::Refused(refusal)
    })?;
    let tree = store::cached(&package);
    let (tree, status) = match (fetcher.ask(&package, tree.as_ref()), tree) {
        (status, Some(tree)) => (tree, status),
        (Status::Failed(failure), None) => return Err(Unavailable::Failed(failure)),
        (_, None) => return Err(Unavailable::NotFetched),
    };
    let inside = super::files::normalize(&tree.folder.join(&folder));
    if !Files::default().is_dir(&inside) {
        return Err(Unavailable::NoSuchFolder { package: tree.name, folder });
    }
    let mut assumption = None;
    if !package.is_pinned() {
        let mut claim = format!("{package} is `{}`, as when it was last fetched", tree.name);
        if let Status::Failed(failure) = status {
            claim = format!("{claim}; it {}", Unavailable::Failed(failure).problem());
        }
        assumption = Some(claim.into());
    }
    Ok(Located { folder: inside, assumption })
}
