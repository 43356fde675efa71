//! Findings: the rules, one file each, and the run that applies them with the configuration.

mod apply;
mod crowd;
mod denies;
mod editable;
mod escalations;
mod expectations;
mod finding;
mod formats;
mod gaps;
mod levels;
mod parts;
mod places;
mod probe;
mod rule;
pub mod rules;
mod run;
mod select;
mod strangers;
mod strays;
mod subjects;
mod suppress;
mod targets;
mod unasked;
mod workloads;

pub use escalations::can_escalate;
pub use finding::{Correction, Finding, Findings};
pub use rule::{Check, Example, Group, LEFT_OUT, Rule};
pub use run::{Job, Report};
pub use select::{Unit, units};
pub use strays::stray_node_classes;
pub use targets::{Document, Holder};
pub use workloads::simulate;
