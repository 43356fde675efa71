//! What is deployed: the environments that some paths hold, and the workloads installed in each.
//!
//! Every command asks its question of a [`Project`]. None chooses a role, version or setting itself.

pub mod assume_role;
pub mod binding;
pub mod cluster_role;
mod commit;
pub mod credentials;
pub mod detect;
mod environment;
mod inputs;
mod installation;
mod join;
pub mod large_account;
mod node_classes;
mod node_fallback;
pub mod objects;
mod other_roles;
pub mod place;
pub mod recognise;
mod request_place;
mod role;
mod select;
mod session;
pub mod settings;
mod setup;
mod stack;
pub mod subject;
mod switched_off;
pub mod unlinked;
mod unread_modules;
pub mod version;
pub mod wiring;

pub use environment::Environment;
pub use inputs::{Grouping, Inputs, RequestPlace};
pub use installation::Installation;
pub use join::archive_of;
pub use recognise::recognised;
pub use role::{choose, choose_all, narrowed_to};
pub use session::Session;
pub use setup::{LayerFiles, Setup};
pub use stack::Stack;
pub use subject::Subject;

use crate::input::files::Files;
use crate::text::{Error, Errors};

pub struct Project {
    pub inputs: Inputs,
    pub environments: Vec<Environment>,
    /// Those that have IAM switched off, read once more with it on. Only `check` asks for them.
    pub switched_off: Vec<Environment>,
    /// Nothing that the configuration covers was left out.
    pub is_whole: bool,
}

impl Project {
    /// Fails only on the configuration and the flags. What cannot be read is in the inventories.
    pub fn load(inputs: Inputs) -> Result<Self, Errors> {
        let read = || match inputs.grouping {
            Grouping::Together => Ok((vec![select::together(&inputs)?], false)),
            Grouping::ByScope | Grouping::ByScopeSkippingUnrelated => select::by_scope(&inputs),
        };
        let (environments, is_whole) =
            if inputs.fetches() { inputs.options.fetcher.until_complete(read)? } else { read()? };
        let (switched_off, environments) =
            environments.into_iter().partition(|environment| environment.is_switched_off);
        Ok(Self { inputs, environments, switched_off, is_whole })
    }

    /// The same project as other files have it, such as these with edits.
    pub fn with_files(&self, files: &Files) -> Result<Self, Errors> {
        let mut inputs = self.inputs.clone();
        inputs.options.files = files.clone();
        Self::load(inputs)
    }

    /// The one environment of paths that were read together. Fails if an input could not be read.
    pub fn environment(&self) -> Result<&Environment, Errors> {
        let only = self.environments.first().ok_or_else(|| Error::usage("there is no input"))?;
        only.setup()?;
        Errors::check(only.inventory.errors.clone())?;
        Ok(only)
    }
}
