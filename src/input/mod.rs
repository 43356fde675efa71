//! The user's files → an `Inventory`: one module for each format, and `load`, which joins them.

mod aws_cli;
mod cloudformation;
pub mod config;
pub mod document;
mod eksctl;
pub mod errors;
pub mod files;
mod gitops;
mod helm_command;
mod heredoc;
mod intrinsic;
pub mod inventory;
pub mod kubernetes;
pub mod load;
pub mod modules;
pub mod naming;
mod operators;
mod options;
mod placeholder;
mod policy_file;
mod serverless;
mod shape;
mod shell;
pub mod switches;
pub mod terraform;
mod var_file;
mod var_lookups;

pub use heredoc::is_script;
pub use options::Options;
pub use var_lookups::VarLookups;

use crate::text::{Node, Value};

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
