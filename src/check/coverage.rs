//! The coverage list of a run: all that could hold IAM, and that was not read or is switched off.

use std::collections::HashSet;

use super::gaps;
use crate::input::inventory::{Inventory, Unread, Unresolved};
use crate::text::Span;

#[derive(Clone, Debug)]
pub struct CoverageEntry {
    pub what: String,
    pub status: Status,
    pub reason: String,
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Status {
    NotRead(Unread),
    SwitchedOff,
    /// An IAM resource that holds no policy.
    PassedOver,
}

pub fn entries(inventory: &Inventory) -> Vec<CoverageEntry> {
    let mut entries: Vec<_> = gaps::all(inventory).iter().map(not_read).collect();
    for error in &inventory.errors {
        let file = error.span.as_ref().map_or(&*inventory.scope, |span| span.file().name());
        entries.push(CoverageEntry {
            what: file.to_owned(),
            status: Status::NotRead(Unread::File),
            reason: error.message.clone(),
            span: error.span.clone(),
        });
    }
    for off in &inventory.switched_off {
        entries.push(CoverageEntry {
            what: off.what.clone(),
            status: Status::SwitchedOff,
            reason: off.explanation(),
            span: Some(off.span.clone()),
        });
    }
    for resource in &inventory.passed_over {
        entries.push(CoverageEntry {
            what: resource.value.clone(),
            status: Status::PassedOver,
            reason: "its type holds no policy".to_owned(),
            span: Some(resource.span.clone()),
        });
    }
    entries
}

pub fn not_read(unread: &Unresolved) -> CoverageEntry {
    CoverageEntry {
        what: unread.what().to_owned(),
        status: Status::NotRead(unread.kind),
        reason: unread.gap.reason.clone(),
        span: Some(unread.gap.span.clone()),
    }
}

/// By kind and place. What a module that is called many times holds is listed once.
pub fn sort(entries: &mut Vec<CoverageEntry>) {
    let mut seen = HashSet::new();
    entries.retain(|entry| {
        // One variable may leave many policies unknown.
        let name = match (&entry.span, entry.status) {
            (None, _) => &entry.reason,
            (Some(_), Status::NotRead(Unread::Policy)) => &entry.what,
            (Some(_), _) => "",
        };
        seen.insert((entry.status, entry.span.clone(), name.to_owned()))
    });
    entries.sort_by(|a, b| order(a).cmp(&order(b)));
}

fn order(entry: &CoverageEntry) -> impl Ord + '_ {
    (entry.status, entry.span.as_ref().map(|span| (span.file().name(), span.range().start)))
}
