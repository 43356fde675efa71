#![doc = include_str!("../docs/library.md")]

mod api;
mod check;
mod cli;
mod diff;
mod explain;
mod fix;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
mod generate;
mod iam;
mod input;
mod project;
mod reach;
mod report;
mod simulate;
mod text;
mod workload;

pub use api::{Cause, Explanation, Policies, Policy, Request};
#[doc(hidden)]
pub use cli::main;
pub use iam::eval::Decision;
pub use text::{Error, Errors};
