//! Finds the files under some paths, hands each to the reader of its format, and links what they hold.

mod discover;
mod driver;
mod file;
mod format;
mod imports;
mod loaded;
mod parse;
mod switched_on;
mod text;
mod unify;
mod unread;
mod var_file;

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
}

impl From<Inventory> for Contents {
    fn from(inventory: Inventory) -> Self {
        Self { inventory, ..Self::default() }
    }
}
