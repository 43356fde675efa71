//! Why a request got its answer.

use std::fmt;

use crate::iam::causes::{self, NoBackground};
use crate::iam::eval::{Decision, Evaluation};
use crate::report::assumptions;
use crate::text::words;

/// A decision with its causes.
#[derive(Clone, Debug)]
pub struct Explanation {
    decision: Decision,
    causes: Vec<Cause>,
    notes: Vec<String>,
}

impl Explanation {
    pub(super) fn new(check: &Evaluation<'_>) -> Self {
        let assessment = check.assess();
        let causes = causes::causes(check, &assessment, &NoBackground);
        let caveats = causes::caveats(check, &assessment);
        let assumed = assumptions::lines(&caveats.assumptions);
        let notes = assumed.iter().chain(&caveats.notes);
        Self {
            decision: assessment.decision(),
            causes: causes.into_iter().map(Cause).collect(),
            notes: notes.map(|note| words::printable(note)).collect(),
        }
    }

    /// What IAM would answer.
    pub fn decision(&self) -> Decision {
        self.decision
    }

    /// Every reason for a deny or an unknown, in every layer, best first. An allow has none.
    pub fn causes(&self) -> &[Cause] {
        &self.causes
    }

    /// What was assumed, and any rule behind the answer that AWS does not document.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// One reason for a deny or an unknown. It displays as `file:line:column: message`.
#[derive(Clone, Debug)]
pub struct Cause(causes::Cause);

impl Cause {
    /// `identity`, `boundary`, `session`, `scp`, `rcp`, `endpoint`, `resource`, `trust` or `key`.
    pub fn layer(&self) -> &str {
        self.0.layer.name()
    }

    /// What is wrong and what to do, safe to print. The wording may change between releases.
    pub fn message(&self) -> String {
        words::printable(&self.0.full_message())
    }

    /// The `Sid` of the statement that it is about.
    pub fn sid(&self) -> Option<&str> {
        self.0.sid()
    }

    /// The condition key that it turns on.
    pub fn key(&self) -> Option<&str> {
        self.0.key.as_deref()
    }

    /// The name that its policy was parsed under.
    pub fn file(&self) -> Option<&str> {
        Some(self.0.span()?.file().name())
    }

    /// The line in that policy's text, from 1.
    pub fn line(&self) -> Option<usize> {
        Some(self.0.span()?.start().line)
    }

    /// The column in characters, from 1.
    pub fn column(&self) -> Option<usize> {
        Some(self.0.span()?.start().column)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(span) = self.0.span() {
            write!(formatter, "{}: ", words::printable(&span.to_string()))?;
        }
        formatter.write_str(&self.message())
    }
}
