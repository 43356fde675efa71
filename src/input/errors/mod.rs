//! Pasted errors and logs → the denies and symptoms in them.

mod clean;
mod cloudtrail;
mod decoded;
mod denial;
mod fields;
mod lookalike;
mod phrase;
pub mod redaction;
mod scan;
mod sentence;
mod stream;
mod tally;
mod troubleshooter;
mod word;
mod wrapper;

use std::path::Path;

use crate::text::Error;
pub use denial::{Denial, MatchedStatement};
pub use lookalike::Lookalike;
pub use phrase::contains as mentions;

/// What a paste holds.
#[derive(Debug, Default)]
pub struct Incident {
    /// Each distinct deny, in the order first seen.
    pub denials: Vec<Denial>,
    /// Occurrences of denies beyond the most that are kept apart.
    pub left_out: usize,
    /// Errors that read like a deny and are not one.
    pub lookalikes: Vec<&'static Lookalike>,
    /// Those of the phrases asked for that occur.
    pub phrases: Vec<String>,
}

/// Reads a file, a pipe or `-`, in bounded memory, and looks for `phrases` as well as for denies.
pub fn read(path: &Path, phrases: &[&str]) -> Result<Incident, Error> {
    let mut scanner = scan::Scanner::new(phrases)?;
    stream::pieces(path, |text| scanner.feed(text))?;
    Ok(scanner.finish())
}
