//! Text and where it came from: spans, holes, errors, and JSON and YAML as one tree. No I/O.

mod encoding;
mod error;
mod file;
pub mod hole;
pub mod json;
pub mod limits;
mod mapped;
mod origin;
pub mod parallel;
mod remarks;
mod span;
pub mod stored;
mod tree;
pub mod words;
pub mod yaml;

pub use encoding::{Encoding, SAVE_AS_UTF8};
pub use error::{Error, Errors, Severity};
pub use file::{Position, SourceFile};
pub use mapped::MappedText;
pub use origin::Origin;
pub use remarks::{Assumption, Flag, Remarks};
pub use span::{Gap, Located, MaybeGap, Span};
pub use tree::{Entry, Node, Value};

use std::hash::Hash;

use indexmap::IndexSet;

/// The items without repeats, in the order of their first appearance.
pub fn distinct<T: Hash + Eq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    IndexSet::<T, rustc_hash::FxBuildHasher>::from_iter(items).into_iter().collect()
}

/// As `split_once`, for an ASCII `separator` where a run splits many thousand times.
pub fn split_at_byte(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = memchr::memchr(separator, text.as_bytes())?;
    text.get(..at).zip(text.get(at + 1..))
}

pub fn push_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
