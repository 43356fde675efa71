//! The choice of role and inferred settings; runs requests and gathers results.

pub mod batch;
mod binding;
mod call;
mod choice;
mod credentials;
mod deployment;
pub mod diagnosis;
mod doubt;
mod fallback;
mod handover;
mod node_classes;
mod place;
mod remedy;
pub mod request_line;
mod result;
mod run;
mod setup;
mod stack;
mod subject;
mod trouble;
mod unread;
mod workload;

pub use call::run_call;
pub use choice::{choose, recognised};
pub use remedy::{Fix, Need, Remedy, fixes_of, helps, orders};
pub use result::{CheckResult, Simulation, Verdict, WorkloadCheck, push_once};
pub use setup::{LayerFiles, Setup};
pub use stack::Stack;
pub use subject::Subject;
pub use trouble::{Trouble, distinct, subject, troubles};
pub use workload::run_workload;
