//! JSON and YAML into one spanned tree.

pub mod json;
mod tree;
pub mod yaml;

pub use tree::{Entry, Node, Value};
