//! Terragrunt: from a unit's `terragrunt.hcl` to a root module and its inputs.
//!
//! The files are evaluated by Terraform's evaluator, to which `names` and `functions` add what
//! Terragrunt has. Nothing is run. Every path here is absolute, as it is in Terragrunt.

mod config;
mod dependency;
mod functions;
mod inputs;
mod module;
mod names;
mod stack;
mod unit;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::hcl::Body;
use super::value::Value;
use crate::text::{MaybeGap, Span};
pub use unit::{Loaded, Unit, load_unit, units};

const UNIT_FILES: [&str; 2] = ["terragrunt.hcl", "terragrunt.hcl.json"];
const STACK_FILE: &str = "terragrunt.stack.hcl";
const STACK_FOLDER: &str = ".terragrunt-stack";

/// Whether `path` is named like the file of a unit or a stack.
pub fn is_entry(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name == STACK_FILE || UNIT_FILES.iter().any(|known| name == *known)
}

/// Whether `path` is named like a file that a unit may include.
pub fn is_config(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    !name.starts_with('.') && (name.ends_with(".hcl") || name.ends_with(".hcl.json"))
}

/// What the reading of one unit shares with that of its dependencies.
struct Shared {
    /// Units and files are named from here, so that two copies of a tree name them alike.
    base: PathBuf,
    /// The units whose outputs were evaluated.
    used: RefCell<BTreeSet<PathBuf>>,
}

/// The folder of a unit, a stack or a file that is read. A stack's parts are not on disk there.
#[derive(Clone, Default)]
struct Site {
    folder: PathBuf,
    /// Each folder that a stack generates, and the one that it is a copy of. The innermost is last.
    copies: Vec<(PathBuf, PathBuf)>,
    /// What its stack gives it.
    values: Option<Value>,
    /// Set if its stack adds configuration that is not read.
    addition: MaybeGap,
}

/// A file together with those that it includes.
struct Config {
    /// Starts the addresses of its values.
    name: String,
    site: Site,
    /// The folder of the unit that it is read for.
    unit: PathBuf,
    /// Its own file comes after the included ones, and a later layer wins.
    layers: Vec<Layer>,
    /// The position of its own file.
    own: usize,
    shared: Rc<Shared>,
}

#[derive(Clone)]
struct Layer {
    label: String,
    path: PathBuf,
    /// The `include` block, or else the start of the file.
    span: Span,
    body: Rc<Body>,
    merge: Merge,
    /// Set if the file was not read, so that it may say anything.
    gap: MaybeGap,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Merge {
    Shallow,
    Deep,
    None,
}

/// One file of a configuration. Its expressions mean what they do for that unit.
#[derive(Clone)]
struct File {
    config: Rc<Config>,
    position: usize,
}
