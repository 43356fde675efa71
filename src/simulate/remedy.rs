//! What is known about mending a denied check, and the mend once it has been found.

use std::sync::Arc;

use crate::input::inventory::NamedPolicy;
use crate::text::{SourceFile, Span, distinct, words};
use crate::workload::{Check, RunsAs, TagHistory};

/// Empty unless the check is denied.
#[derive(Clone, Debug, Default)]
pub struct NextSteps {
    /// The caller's own policies, which say what quota each has.
    pub policies: Vec<NamedPolicy>,
    pub need: Option<Arc<Need>>,
    /// The pod runs as the node's role only because nothing gives it its own.
    pub is_fallback: bool,
    /// The user expects a deny, so it is to be kept.
    pub is_expected: bool,
    /// Together they make the check pass.
    pub fixes: Vec<Arc<Fix>>,
    /// What to do where no policy should be edited.
    pub advice: Vec<String>,
    /// The advice is against editing the policies, whatever the causes suggest.
    pub is_settled: bool,
}

/// Why a workload makes a check.
#[derive(Debug)]
pub struct Need {
    pub check: Check,
    pub runs_as: RunsAs,
    pub tags: TagHistory,
}

/// A change that was tried, and found to work.
#[derive(Clone, Debug, Default)]
pub struct Fix {
    /// The statement that it changes, as a message names it.
    pub statement: Option<String>,
    /// An order: "add `ec2:DescribeImages`".
    pub change: String,
    /// The statement or policy that it changes.
    pub place: Option<Span>,
    /// Each span with the text that replaces it. Empty if the user has to make the change.
    pub edits: Vec<(Span, String)>,
    /// The statement to put in by hand, where there are no edits.
    pub snippet: Option<String>,
    /// What else it does or needs.
    pub notes: Vec<String>,
    /// A second policy, where the first is full.
    pub new_file: Option<Arc<SourceFile>>,
    /// It makes a policy that the user has to attach.
    pub needs_attaching: bool,
}

impl Fix {
    pub fn description(&self) -> String {
        order(self.statement.as_slice(), &self.change)
    }
}

fn order(statements: &[impl AsRef<str>], change: &str) -> String {
    match statements {
        [] => change.to_owned(),
        _ => format!("in {}, {change}", words::join(statements, "and")),
    }
}

/// The fixes in words, with one change to several statements told once.
pub fn orders(fixes: &[Arc<Fix>]) -> Vec<String> {
    let changes = distinct(fixes.iter().map(|fix| &fix.change)).into_iter();
    let orders = changes.map(|change| {
        let alike = fixes.iter().filter(|fix| fix.change == *change);
        order(&distinct(alike.flat_map(|fix| &fix.statement)), change)
    });
    orders.collect()
}
