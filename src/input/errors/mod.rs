//! Pasted errors and logs → the denies and symptoms in them.

mod clean;
mod cloudtrail;
mod decoded;
mod denial;
mod fields;
mod lookalike;
mod network;
mod phrase;
pub mod redaction;
mod scan;
mod sentence;
mod stream;
mod tally;
pub mod ticket;
mod troubleshooter;
mod word;
mod wrapper;

use std::path::Path;

use crate::text::Error;
pub use denial::{Denial, MatchedStatement};
pub use lookalike::{Lookalike, Trouble};
pub use network::Endpoint;
pub use phrase::contains as mentions;

/// What a paste holds.
#[derive(Debug, Default)]
pub struct Incident {
    /// Each distinct deny, in the order first seen.
    pub denials: Vec<Denial>,
    /// Occurrences of denies beyond the most that are kept apart.
    pub left_out: usize,
    /// Errors that read like a deny and are not one.
    pub lookalikes: Vec<(&'static Lookalike, Sighting)>,
    /// The endpoints that could not be reached, each with how that showed.
    pub unreachable: Vec<(Endpoint, Sighting)>,
    /// Those of the phrases asked for that occur.
    pub phrases: Vec<Sighting>,
    /// All of it, if it is short enough to be a ticket.
    pub text: Option<String>,
}

/// Where a phrase first occurs.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub phrase: String,
    pub line: usize,
    /// Its line, or the part of that which is near it.
    pub excerpt: String,
}

impl Incident {
    pub fn sighting(&self, phrase: &str) -> Option<&Sighting> {
        self.phrases.iter().find(|seen| seen.phrase == phrase)
    }

    pub fn mentions(&self, phrases: &[impl AsRef<str>]) -> bool {
        phrases.iter().any(|phrase| self.sighting(phrase.as_ref()).is_some())
    }
}

/// A longer paste is a log, and is not kept.
const TICKET_BYTES: usize = 1024 * 1024;

/// Reads a file, a pipe or `-`, in bounded memory, and looks for `phrases` as well as for denies.
pub fn read(path: &Path, phrases: &[&str]) -> Result<Incident, Error> {
    let mut scanner = scan::Scanner::new(phrases)?;
    let mut text = Some(String::new());
    stream::pieces(path, |piece| {
        scanner.feed(piece);
        text = text.take().map(|text| text + piece).filter(|text| text.len() <= TICKET_BYTES);
    })?;
    Ok(Incident { text, ..scanner.finish() })
}
