//! `simulate`: decides the checks of a workload, an API call or a batch of requests.

pub mod batch;
pub mod call;
mod failure;
mod node_fallback;
mod remedy;
pub mod request_line;
mod result;
pub mod run;
pub mod workload;

pub use call::run_call;
pub use failure::{Failure, failures, subject};
pub use remedy::{Fix, Need, Remedy, fixes_of, helps, orders};
pub use result::{CheckResult, Simulation, Verdict, WorkloadCheck};
pub use workload::run_workload;
