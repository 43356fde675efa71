//! What is kept of a run of any length: counts, and a few notes.

use super::{Answer, Outcome};
use crate::simulate::Verdict;
use crate::text::{Remarks, push_once};

/// Notes may name a resource, so a long run could have one for every line.
const MOST_NOTES: usize = 50;

#[derive(Default)]
pub struct Tally {
    pub allowed: usize,
    pub denied: usize,
    pub unknown: usize,
    pub expected: usize,
    pub met: usize,
    pub bad_lines: usize,
    pub outcome: Outcome,
    pub remarks: Remarks,
}

impl Tally {
    pub(super) fn count(&mut self, answer: &Answer) {
        match answer.result.decision.into() {
            Verdict::Allow => self.allowed += 1,
            Verdict::Deny => self.denied += 1,
            Verdict::Unknown => self.unknown += 1,
        }
        if answer.expect.is_some() {
            self.expected += 1;
            self.met += usize::from(answer.outcome() == Outcome::Passed);
        }
        self.outcome = self.outcome.max(answer.outcome());
    }

    pub fn absorb(&mut self, later: Self) {
        self.allowed += later.allowed;
        self.denied += later.denied;
        self.unknown += later.unknown;
        self.expected += later.expected;
        self.met += later.met;
        self.bad_lines += later.bad_lines;
        self.outcome = self.outcome.max(later.outcome);
        keep_first(&mut self.remarks.assumptions, later.remarks.assumptions);
        keep_first(&mut self.remarks.notes, later.remarks.notes);
    }

    pub fn requests(&self) -> usize {
        self.allowed + self.denied + self.unknown
    }

    /// The answer for all the requests, whatever they expect. A bad line could have been a deny.
    pub fn verdict(&self) -> Verdict {
        match (self.denied, self.unknown + self.bad_lines) {
            (0, 0) => Verdict::Allow,
            (0, _) => Verdict::Unknown,
            _ => Verdict::Deny,
        }
    }
}

fn keep_first<T: PartialEq + From<String>>(kept: &mut Vec<T>, more: Vec<T>) {
    for text in more {
        if kept.len() < MOST_NOTES {
            push_once(kept, text);
        } else if !kept.contains(&text) {
            push_once(kept, format!("only the first {MOST_NOTES} are shown").into());
        }
    }
}
