//! One failing clause of an Allow, and how far it puts its statement from the request.
//!
//! A slip (a value, a key, one ARN field) counts 1 to 3, so that a statement with several of them
//! still comes closer than one that was written for something else.

use super::Fault;
use crate::text::Span;

/// The statement asks for something that this kind of request never has.
pub(super) const ANOTHER_PURPOSE: u32 = 11;
/// It is about such requests, but leaves this one out.
pub(super) const EXCLUDED: u32 = 12;
/// It is for another resource of the same service.
pub(super) const ANOTHER_TARGET: u32 = 16;
/// It is for another service, or another kind of caller.
pub(super) const UNRELATED: u32 = 24;

pub(super) struct Miss {
    pub fault: Fault,
    pub distance: u32,
    pub span: Span,
    /// Follows the statement's name: "lists no `fleet`".
    pub predicate: String,
    /// Continues the predicate with what the request has.
    pub detail: String,
    /// Stands under the source, which already shows what the policy wants.
    pub label: String,
    pub key: Option<String>,
    pub notes: Vec<String>,
    pub help: Option<String>,
}

impl Miss {
    pub fn new(
        fault: Fault,
        distance: u32,
        span: &Span,
        predicate: String,
        label: impl Into<String>,
    ) -> Self {
        Self {
            fault,
            distance,
            span: span.clone(),
            predicate,
            detail: String::new(),
            label: label.into(),
            key: None,
            notes: Vec::new(),
            help: None,
        }
    }

    pub fn with_detail(self, detail: String) -> Self {
        Self { detail, ..self }
    }

    pub fn with_note(mut self, note: Option<impl Into<String>>) -> Self {
        self.notes.extend(note.map(Into::into));
        self
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}
