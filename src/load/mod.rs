//! One module per input format, each giving an `Inventory`, and the driver that joins them.

mod asked;
mod aws_cli;
mod cloudformation;
pub mod confine;
mod discover;
pub mod document;
mod driver;
mod eksctl;
mod file;
mod format;
mod heredoc;
mod imports;
pub mod kubernetes;
mod loose;
pub mod naming;
mod options;
mod placeholder;
pub mod terraform;
mod text;
mod unify;
mod unit;
mod var_file;
mod walk;

pub use asked::AskedNames;
pub use discover::Selection;
pub use driver::{environment, joined, policy_file, scopes};
pub use naming::is_cluster_name;
pub use options::Options;
pub use walk::may_matter;

use crate::syntax::{Node, Value};

/// Tags as a map, or as a list of `Key` and `Value`. `None` unless all of them are known.
fn tag_pairs(tags: &Node) -> Option<Vec<(String, String)>> {
    let listed =
        |tag: &Node| Some((tag.text_at("Key")?.to_owned(), tag.text_at("Value")?.to_owned()));
    match &tags.value {
        Value::List(items) => items.iter().map(listed).collect(),
        Value::Map(entries) => entries
            .iter()
            .map(|tag| Some((tag.key.clone(), tag.value.text()?.to_owned())))
            .collect(),
        _ => None,
    }
}
