//! `check`: the rules, one file each, and the run that applies them with the configuration.

mod apply;
mod arn_formats;
mod coverage;
mod denies;
mod editable;
mod expectations;
mod finding;
mod gaps;
mod guards;
mod levels;
mod merge;
mod module_calls;
mod node_groups;
mod not_run;
mod older_baseline;
mod parts;
mod probe;
mod public_access;
mod purpose;
mod regions;
mod repeats;
mod rule;
pub mod rules;
mod run;
mod runs;
mod since;
mod suppress;
mod switched_off;
mod targets;
mod templates;
mod unreachable;
mod workloads;

pub use coverage::{CoverageEntry, Status};
pub use finding::{Finding, Findings, InModule, Replacement};
pub use rule::{Example, Group, LEFT_OUT, Rule};
pub use run::{Report, bad_inputs, run};
pub use runs::RunSummary;
pub use since::run_since;
pub use targets::{Document, Holder};

use crate::iam::policy::Statement;
use crate::input::inventory::Inventory;

/// What a rule is run on. AWS managed policies are never a `Document`.
#[derive(Clone, Copy, Debug)]
pub enum RunsOn {
    Statement(fn(&Document<'_>, &Statement, &mut Findings<'_>)),
    Document(fn(&Document<'_>, &mut Findings<'_>)),
    /// All the policies of a role, user or group, or one policy that is attached to nothing.
    Holder(fn(&Holder<'_>, &mut Findings<'_>)),
    Scope(fn(&Inventory, &mut Findings<'_>)),
    /// Its findings are made by the parser, a reader or the run itself.
    Elsewhere,
}
