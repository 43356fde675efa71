//! Finds the files under some paths, hands each to the reader of its format, and links what they hold.

mod discover;
mod driver;
mod environments;
mod file;
mod format;
mod gather;
mod imports;
mod loaded;
mod marks;
mod nearby;
mod overlays;
mod parameter_files;
mod parse;
mod read;
mod source;
mod switched_on;
mod text;
mod unify;
mod unread;

use std::path::PathBuf;

pub use discover::Selection;
pub use driver::{environment, environment_twice, joined, policy_file, scopes};

use super::aws_cli::Fragment;
use super::cloudformation::Crossings;
use super::inventory::Inventory;
use crate::text::Node;

/// What a file holds. The scope is empty if that is nothing that matters.
#[derive(Clone, Default)]
pub struct Contents {
    pub inventory: Inventory,
    /// What makes sense only with the other files of its scope.
    pub fragments: Vec<Fragment>,
    /// ACK's and Crossplane's objects, which refer to those of the other files.
    pub objects: Vec<Node>,
    pub crossings: Crossings,
    /// The folders of the Terragrunt units that it takes values from.
    pub reads: Vec<PathBuf>,
    /// Those of the units that a workload which it installs may have its role or cluster in.
    pub needs: Vec<PathBuf>,
}

impl From<Inventory> for Contents {
    fn from(inventory: Inventory) -> Self {
        Self { inventory, ..Self::default() }
    }
}
