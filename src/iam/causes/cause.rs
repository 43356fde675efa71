//! One reason for a deny or an unknown, as data and in words.

use std::sync::Arc;

use crate::iam::eval::Layer;
use crate::iam::policy::{Field, Policy, Statement};
use crate::text::Span;

#[derive(Clone, Debug)]
pub struct Cause {
    pub layer: Layer,
    pub fault: Fault,
    /// A sentence that stands alone.
    pub message: String,
    /// The heart of the message, for a title. The labels tell the rest.
    pub summary: String,
    /// The places that it is about, each with words to put under it. The first is the main one.
    pub labels: Vec<(Span, String)>,
    pub statement: Option<StatementRef>,
    /// The condition key that it turns on.
    pub key: Option<String>,
    /// 0 for the statement that comes closest in its layer, and higher for the runners-up.
    pub rank: usize,
    /// The inputs leave it open, and only an error shows it to be the cause.
    pub is_likely: bool,
    /// An Allow was read whole, and all that is unknown is whether two open values are the same.
    pub compares_holes: bool,
    pub notes: Vec<String>,
    /// What to do about it. For an unknown, the flag that settles it.
    pub help: Option<String>,
}

/// What is wrong. `item` and `condition` are positions in the cause's statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// No Allow covers the action. The cause's statement, if any, is the most closely related.
    ActionMissing,
    /// A statement in a resource's policy names the caller, but not the action.
    ActionNotListed,
    ActionMisspelt {
        item: usize,
    },
    ActionExcluded {
        item: usize,
    },
    /// No entry is for this type of resource.
    ResourceMissing,
    /// An entry is for this type of resource, but differs in these ARN fields.
    ResourceDiffers {
        item: usize,
        fields: Vec<Field>,
    },
    ResourceExcluded {
        item: usize,
    },
    PrincipalDiffers,
    /// The resource policy names only the caller's account, which leaves it to identity policies.
    OnlyDelegates,
    /// The request lacks the key. It has `similar` instead.
    KeyAbsent {
        condition: usize,
        similar: Option<String>,
    },
    ValueDiffers {
        condition: usize,
    },
    /// The value would match if the operator took wildcards.
    WildcardIsLiteral {
        condition: usize,
    },
    /// These of the request's values are not in a `ForAllValues` list.
    OutsideList {
        condition: usize,
        values: Vec<String>,
    },
    ExplicitDeny,
    FixedRule,
    Unknown,
}

impl Fault {
    /// The `kind` in JSON output.
    pub fn name(&self) -> &'static str {
        match self {
            Self::ActionMissing => "action-missing",
            Self::ActionNotListed => "action-not-listed",
            Self::ActionMisspelt { .. } => "action-misspelt",
            Self::ActionExcluded { .. } => "action-excluded",
            Self::ResourceMissing => "resource-missing",
            Self::ResourceDiffers { .. } => "resource-differs",
            Self::ResourceExcluded { .. } => "resource-excluded",
            Self::PrincipalDiffers => "principal-differs",
            Self::OnlyDelegates => "only-delegates",
            Self::KeyAbsent { .. } => "key-absent",
            Self::ValueDiffers { .. } => "value-differs",
            Self::WildcardIsLiteral { .. } => "wildcard-is-literal",
            Self::OutsideList { .. } => "outside-list",
            Self::ExplicitDeny => "explicit-deny",
            Self::FixedRule => "fixed-rule",
            Self::Unknown => "unknown",
        }
    }
}

impl Cause {
    pub fn new(layer: Layer, fault: Fault, summary: impl Into<String>) -> Self {
        let summary = summary.into();
        Self {
            layer,
            fault,
            message: summary.clone(),
            summary,
            labels: Vec::new(),
            statement: None,
            key: None,
            rank: 0,
            is_likely: false,
            compares_holes: false,
            notes: Vec::new(),
            help: None,
        }
    }

    /// Continues the message past its summary.
    pub fn with_detail(mut self, detail: &str) -> Self {
        self.message.push_str(detail);
        self
    }

    /// Takes it for the cause, since an error shows its effect.
    pub fn call_likely(&mut self) {
        self.is_likely = true;
        let label = self.labels.first_mut().map(|(_, label)| label);
        for text in label.into_iter().chain([&mut self.message, &mut self.summary]) {
            text.insert_str(0, "likely cause: ");
        }
    }

    pub fn span(&self) -> Option<&Span> {
        self.labels.first().map(|(span, _)| span)
    }

    pub fn sid(&self) -> Option<&str> {
        self.statement.as_ref()?.statement().sid()
    }

    /// The message with its notes and help, for formats that have one field for all three.
    pub fn full_message(&self) -> String {
        let parts = std::iter::once(&self.message).chain(&self.notes).chain(&self.help);
        parts.map(String::as_str).collect::<Vec<_>>().join("; ")
    }
}

/// A statement, with the policy that keeps it alive.
#[derive(Clone, Debug)]
pub struct StatementRef {
    policy: Arc<Policy>,
    index: usize,
}

impl StatementRef {
    /// `index` is the position of one of the policy's statements.
    pub(super) fn new(policy: &Arc<Policy>, index: usize) -> Self {
        Self { policy: Arc::clone(policy), index }
    }

    pub fn policy(&self) -> &Arc<Policy> {
        &self.policy
    }

    pub fn statement(&self) -> &Statement {
        &self.policy.statements[self.index]
    }

    /// Its Sid in backticks, or its number.
    pub fn name(&self) -> String {
        self.statement().sid().map_or_else(
            || format!("statement {}", self.policy.number_of(self.index)),
            |sid| format!("`{sid}`"),
        )
    }
}
