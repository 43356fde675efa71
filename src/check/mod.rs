//! Findings: the rules, one file each, and the run that applies them with the configuration.

mod apply;
mod arn_formats;
mod denies;
mod detect;
mod editable;
mod escalations;
mod expectations;
mod finding;
mod gaps;
mod large_account;
mod levels;
mod parts;
mod probe;
mod public_access;
mod regions;
mod rule;
pub mod rules;
mod run;
mod select;
mod subjects;
mod suppress;
mod targets;
mod unlinked;
mod workloads;

pub use escalations::can_escalate;
pub use finding::{Correction, Finding, Findings};
pub use rule::{Check, Example, Group, LEFT_OUT, Rule};
pub use run::{Job, Report};
pub use select::{Unit, units};
pub use targets::{Document, Holder};
pub use unlinked::stray_node_classes;
pub use workloads::simulate;
