//! Files, encodings, byte spans, holes, limits and threads.

mod encoding;
mod error;
mod file;
mod files;
pub mod hole;
pub mod limits;
mod lines;
mod mapped;
pub mod parallel;
mod span;
pub mod words;

pub use encoding::Encoding;
pub use error::{Error, Errors, Severity};
pub use file::SourceFile;
pub use files::{Files, refusal, unreadable};
pub use lines::{Line, Lines};
pub use mapped::MappedText;
pub use span::{Gap, Located, Position, Span};
