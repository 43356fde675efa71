//! `simulate`: decides the checks of a workload, an API call or a batch of requests.

pub mod assumptions;
pub mod batch;
pub mod call;
mod failure;
mod guards;
mod help;
mod node_fallback;
mod question;
mod remedy;
pub mod request_line;
mod result;
pub mod run;
mod support;
mod workload;

pub use failure::{Failure, failures, subject};
pub use guards::{OpenGuard, open_guards};
pub use help::{fixes_of, helps};
pub use question::Question;
pub use remedy::{Fix, Need, NextSteps, orders};
pub use result::{CheckResult, Simulation, Verdict, WorkloadCheck};
pub use support::{Support, support};
pub use workload::{run_at, run_installations};
