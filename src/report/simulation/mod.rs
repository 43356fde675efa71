//! The results of `simulate` and `explain`, in each format.

pub mod failure;
mod grid;
pub mod json;
pub mod markdown;
pub mod text;

use crate::simulate::subject;
use crate::simulate::{Simulation, Verdict};
use crate::text::{distinct, words};

/// "2 of 74 checks denied for Karpenter 1.0, as role `controller`".
pub fn summary(simulation: &Simulation) -> String {
    let results = &simulation.results;
    let count =
        |verdict| results.iter().filter(|result| Verdict::from(result.decision) == verdict).count();
    let checks = words::count(results.len(), "check");
    let mut summary = match (count(Verdict::Deny), count(Verdict::Unknown)) {
        (0, 0) if results.len() < 2 => format!("{checks} allowed"),
        (1, _) if results.len() == 1 => format!("{checks} denied"),
        (_, 1) if results.len() == 1 => format!("{checks} unknown"),
        (0, 0) => format!("all {checks} allowed"),
        (0, unknown) if unknown == results.len() => format!("all {checks} unknown"),
        (0, unknown) => format!("{unknown} of {checks} unknown, none denied"),
        (denied, 0) => format!("{denied} of {checks} denied"),
        (denied, unknown) => format!("{denied} of {checks} denied and {unknown} unknown"),
    };
    let workloads: Vec<_> = results.iter().filter_map(|result| result.workload.as_ref()).collect();
    if !workloads.is_empty() {
        summary = format!("{summary} for {}", subject(&workloads));
    }
    match distinct(results.iter().filter_map(|result| result.role.as_deref())).as_slice() {
        [] => summary,
        roles => format!("{summary}, as {}", words::quoted_some(roles, 3, "and")),
    }
}
