//! What a rule reports.

use std::sync::Arc;

use super::{Rule, templates};
use crate::iam::policy::{Policy, Statement};
use crate::input::inventory::Unread;
use crate::simulate::{CheckResult, Fix};
use crate::text::{Error, Gap, Severity, Span};

/// One problem, as data. Its text may hold holes and anything that a user wrote.
#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    /// Lower case, no full stop, input in backticks.
    pub message: String,
    /// The scope or environment that it was found in.
    pub scope: String,
    pub sid: Option<String>,
    /// Places with their labels, which may be empty. The first is the primary one.
    pub labels: Vec<(Span, String)>,
    /// Lines that belong straight under the message.
    pub details: Vec<String>,
    pub notes: Vec<String>,
    pub helps: Vec<String>,
    /// The roles, users and groups that it holds for, where that matters.
    pub holders: Vec<String>,
    /// It says that something could not be decided.
    pub undecided: bool,
    /// The base revision has it too.
    pub is_old: bool,
    /// The kind of gap in the coverage list that it reports.
    pub unread: Option<Unread>,
    /// It is about something that is switched off, and so is a warning at most.
    pub is_switched_off: bool,
    /// What tells it from others of its rule, file and Sid, if the text at its place does not.
    pub subject: Option<String>,
    /// What the text at its place comes to, if that is a template.
    pub values: Vec<String>,
    /// The statement's Sid or first line, where a comment may also suppress it.
    pub anchor: Option<Span>,
    /// The logical id or Terraform address of the policy that it was found in.
    pub address: Option<String>,
    /// Set if it was moved to the user's file from a downloaded module.
    pub in_module: Option<InModule>,
    /// The checks behind a workload's or an expectation's finding.
    pub results: Vec<CheckResult>,
    pub series: Option<Series>,
    pub correction: Option<Replacement>,
    /// Together they remove it.
    pub fixes: Vec<Arc<Fix>>,
}

/// Marks the findings that say the same of one thing, so that the first is enough.
#[derive(Clone, Debug)]
pub struct Series {
    /// Where the role, user or policy is defined. `None` for a setting of the whole account.
    pub holder: Option<Span>,
    /// The lowest comes first.
    pub rank: usize,
}

/// Where a finding lay before it was moved, and its subject there. Older baselines know it by these.
#[derive(Clone, Debug)]
pub struct InModule {
    pub span: Span,
    pub subject: String,
}

/// The one obvious correction: the string or key at `span` should be `new`, not `old`.
/// Both are as IAM would see them, so they may hold holes where the source has expressions.
#[derive(Clone, Debug)]
pub struct Replacement {
    pub span: Span,
    pub old: String,
    pub new: String,
    /// The policy and the position of the statement that it is in, if a fix may edit that.
    pub editable: Option<(Arc<Policy>, usize)>,
}

impl Finding {
    pub fn new(rule: &'static Rule, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity: rule.severity,
            message: message.into(),
            scope: String::new(),
            sid: None,
            labels: Vec::new(),
            details: Vec::new(),
            notes: Vec::new(),
            helps: Vec::new(),
            holders: Vec::new(),
            undecided: false,
            is_old: false,
            unread: None,
            is_switched_off: false,
            subject: None,
            values: Vec::new(),
            anchor: None,
            address: None,
            in_module: None,
            results: Vec::new(),
            series: None,
            correction: None,
            fixes: Vec::new(),
        }
    }

    pub fn from_error(rule: &'static Rule, error: &Error) -> Self {
        let mut finding = Self::new(rule, &error.message);
        finding.labels.extend(error.span.iter().map(|span| (span.clone(), String::new())));
        finding.helps.extend(error.help.clone());
        finding
    }

    pub fn from_gap(rule: &'static Rule, gap: &Gap) -> Self {
        let mut finding = Self::new(rule, &gap.reason);
        finding.label(&gap.span, "").helps.extend(gap.remedy.clone());
        finding.undecided = true;
        finding
    }

    /// The primary place.
    pub fn span(&self) -> Option<&Span> {
        self.labels.first().map(|(span, _)| span)
    }

    pub fn label(&mut self, span: &Span, label: impl Into<String>) -> &mut Self {
        self.labels.push((span.clone(), label.into()));
        self
    }

    pub fn note(&mut self, note: impl Into<String>) -> &mut Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.helps.push(help.into());
        self
    }

    /// Reports this case below its rule's usual level.
    pub fn demote(&mut self, severity: Severity) -> &mut Self {
        self.severity = self.severity.min(severity);
        self
    }

    pub fn in_statement(&mut self, statement: &Statement) -> &mut Self {
        self.sid = statement.sid().map(str::to_owned);
        self.anchor = Some(statement.anchor());
        self.values =
            self.span().map(|span| templates::values_at(span, statement)).unwrap_or_default();
        self
    }

    /// Suggests `new` for the string `old` at the primary place.
    pub fn correct(&mut self, old: &str, new: impl Into<String>) -> &mut Self {
        let new = new.into();
        self.help(format!("did you mean `{new}`?"));
        self.correction = self.span().map(|span| Replacement {
            span: span.clone(),
            old: old.to_owned(),
            new,
            editable: None,
        });
        self
    }
}

/// Where one rule puts what it finds.
pub struct Findings<'a> {
    pub(super) rule: &'static Rule,
    pub(super) list: &'a mut Vec<Finding>,
}

impl Findings<'_> {
    pub fn add(&mut self, span: &Span, message: impl Into<String>) -> &mut Finding {
        self.list.push_mut(Finding::new(self.rule, message)).label(span, "")
    }
}
