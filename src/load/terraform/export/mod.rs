//! Plans and states.

use crate::inventory::Inventory;
use crate::load::Options;
use crate::source::Error;
use crate::syntax::Node;

/// Whether a JSON document is a plan or a state.
pub fn is_export(document: &Node) -> bool {
    let has = |key| document.get(key).is_some();
    has("terraform_version") && (has("format_version") || has("lineage"))
}

/// Reads a plan or a state. The result is not linked yet.
pub fn load_export(_document: &Node, _options: &Options) -> Inventory {
    not_read()
}

fn not_read() -> Inventory {
    Inventory { errors: vec![Error::usage("Terraform is not read yet")], ..Inventory::default() }
}
