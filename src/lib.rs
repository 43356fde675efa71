//! Checks AWS IAM policies offline, and explains every deny.

mod analysis;
mod catalog;
mod cli;
mod config;
mod diff;
mod eval;
mod explain;
mod fix;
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

#[doc(hidden)]
pub use cli::main;
