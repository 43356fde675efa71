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
mod opaque;
mod parsed;
mod reader;
mod roots;
mod search;
mod source;
pub mod terragrunt;
mod value;
mod variables;

use std::path::Path;

use crate::text::{Error, limits};
pub use aws::eks::cluster_of_issuer;
pub use calls::remote_calls;
pub use export::{is_export, load_export};
pub use installed::INIT;
pub use parsed::ParsedFiles;
pub use roots::roots;
pub use source::load_root;
pub use variables::{declared_variables, variables_set_by};

/// Enough for [`limits::TERRAFORM_RECURSION`] in a build that is not optimised.
const STACK_BYTES: usize = limits::TERRAFORM_RECURSION * 64 * 1024;

/// Whether `path` is named like a file of a Terraform or OpenTofu module.
pub fn is_source(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.strip_suffix(".json").unwrap_or(&name);
    !name.starts_with('.') && (name.ends_with(".tf") || name.ends_with(".tofu"))
}

/// References are followed by recursion, further than an ordinary thread's stack allows.
fn with_deep_stack<T: Send>(load: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    std::thread::scope(|threads| {
        let thread =
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(threads, load);
        let thread =
            thread.map_err(|error| Error::usage(format!("cannot start a thread: {error}")))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
