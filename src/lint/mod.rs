//! Findings: the rules, one file each, and the run that applies them with the configuration.

mod finding;
mod rule;
mod targets;

pub use finding::{Correction, Finding, Findings, VerifiedFix};
pub use rule::{Check, Example, Group, Rule};
pub use targets::{Document, Holder};

/// What one run of `check` found.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// How many files and policies were checked.
    pub files: usize,
    pub policies: usize,
    /// By file and position.
    pub findings: Vec<Finding>,
    /// How many findings comments and `[[ignore]]` tables removed, and how many the baseline did.
    pub suppressed: usize,
    pub in_baseline: usize,
    /// What ran besides the rules: "karpenter 1.8 as `KarpenterController`".
    pub workloads: Vec<String>,
    pub expectations: usize,
    pub assumptions: Vec<String>,
    /// Some input could not be read.
    pub bad_input: bool,
}
