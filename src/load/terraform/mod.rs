//! Terraform and OpenTofu: source, plans and state.
//!
//! Source is parsed by `hcl` and evaluated lazily by `eval`; `export` reads plans and states. Both
//! present resources as `aws::Resource`, from which `collect` makes the inventory.

mod aws;
mod calls;
mod collect;
mod config;
mod eval;
mod export;
mod functions;
mod hcl;
mod installed;
mod missing;
mod reader;
mod roots;
mod source;
mod value;

use std::path::Path;

pub use calls::remote_calls;
pub use export::{is_export, load_export};
pub use roots::roots;
pub use source::load_root;

/// Whether `path` is named like a file of a Terraform or OpenTofu module.
pub fn is_source(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.strip_suffix(".json").unwrap_or(&name);
    !name.starts_with('.') && (name.ends_with(".tf") || name.ends_with(".tofu"))
}
