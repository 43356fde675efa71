//! Finds the files under some paths, hands each to the reader of its format, and links what they hold.

mod discover;
mod driver;
mod file;
mod format;
mod imports;
mod loaded;
mod text;
mod unify;
mod var_file;

pub use discover::Selection;
pub use driver::{environment, joined, policy_file, scopes};
