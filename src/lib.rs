#![doc = include_str!("../docs/library.md")]

mod analysis;
mod api;
mod catalog;
mod cli;
mod config;
mod diff;
mod eval;
mod explain;
mod fix;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
mod generate;
mod incident;
mod inventory;
mod lint;
mod load;
mod policy;
mod report;
mod sets;
mod source;
mod syntax;
mod workload;

pub use api::{Cause, Explanation, Policies, Policy, Request};
#[doc(hidden)]
pub use cli::main;
pub use eval::Decision;
pub use source::{Error, Errors};
