//! Terraform and OpenTofu: source, plans and state.

use std::path::{Path, PathBuf};

use super::Options;
use crate::inventory::Inventory;
use crate::source::Error;
use crate::syntax::Node;

/// A folder that no other folder calls as a module.
pub struct Root {
    pub folder: PathBuf,
    /// The canonical folders of the root and of every local module that it calls, however deep.
    pub modules: Vec<PathBuf>,
}

/// Whether `path` is named like a file of a Terraform or OpenTofu module.
pub fn is_source(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.strip_suffix(".json").unwrap_or(&name);
    !name.starts_with('.') && (name.ends_with(".tf") || name.ends_with(".tofu"))
}

/// Those of `folders` that are roots, in the order given.
pub fn roots(folders: &[PathBuf], _options: &Options) -> Vec<Root> {
    let root = |folder: &PathBuf| Root {
        folder: folder.clone(),
        modules: folder.canonicalize().into_iter().collect(),
    };
    folders.iter().map(root).collect()
}

/// Evaluates the module in `folder` as a root. The result is not linked yet.
pub fn load_root(_folder: &Path, _options: &Options) -> Inventory {
    not_read()
}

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
