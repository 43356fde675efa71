//! `check`: the rules, one file each, and the run that applies them with the configuration.

mod apply;
mod arn_formats;
mod denies;
mod editable;
mod escalations;
mod expectations;
mod finding;
mod gaps;
mod levels;
mod not_run;
mod parts;
mod probe;
mod public_access;
mod regions;
mod rule;
pub mod rules;
mod run;
mod suppress;
mod targets;
mod workloads;

pub use escalations::can_escalate;
pub use finding::{Correction, Finding, Findings};
pub use rule::{Check, Example, Group, LEFT_OUT, Rule};
pub use run::{Report, bad_inputs, run};
pub use targets::{Document, Holder};
