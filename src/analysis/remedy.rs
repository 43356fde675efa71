//! What is known about mending a denied check, and the mend once it has been found.

use std::sync::Arc;

use crate::inventory::NamedPolicy;
use crate::source::Span;
use crate::workload::{Check, RunsAs, TagHistory};

/// Empty unless the check is denied.
#[derive(Clone, Debug, Default)]
pub struct Remedy {
    /// The caller's own policies, which say what quota each has.
    pub policies: Vec<NamedPolicy>,
    pub need: Option<Arc<Need>>,
    /// The pod runs as the node's role only because nothing gives it its own.
    pub is_fallback: bool,
    /// Together they make the check pass.
    pub fixes: Vec<Arc<Fix>>,
    /// What to do where no policy should be edited.
    pub advice: Vec<String>,
}

/// Why a workload makes a check.
#[derive(Debug)]
pub struct Need {
    pub check: Check,
    pub runs_as: RunsAs,
    pub tags: TagHistory,
}

/// A change that was tried, and found to work.
#[derive(Clone, Debug)]
pub struct Fix {
    /// An order: "add `ec2:DescribeImages` to `Read`".
    pub description: String,
    /// The statement or policy that it changes.
    pub place: Option<Span>,
    /// Each span with the text that replaces it. Empty if the user has to make the change.
    pub edits: Vec<(Span, String)>,
    /// The statement to put in by hand, where there are no edits.
    pub snippet: Option<String>,
    /// What else it does or needs.
    pub notes: Vec<String>,
}
