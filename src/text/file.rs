//! One input file's decoded text.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use super::Encoding;
use super::Origin;

/// A line and a column, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A plan is one line, so a column is never counted from further back than this.
const BLOCK: usize = 4096;

/// Decoded text that spans point into. Line ends are kept as they were saved.
pub struct SourceFile {
    name: String,
    path: Option<PathBuf>,
    text: String,
    encoding: Encoding,
    /// How many of the file's lines come before `text`.
    lines_before: usize,
    line_starts: OnceLock<Vec<usize>>,
    /// How many characters come before each block of [`BLOCK`] bytes.
    block_starts: OnceLock<Vec<usize>>,
    read_only: OnceLock<Origin>,
    confidential: AtomicBool,
}

impl SourceFile {
    pub fn new(name: String, path: Option<PathBuf>, text: String, encoding: Encoding) -> Arc<Self> {
        Arc::new(Self::whole(name, path, text, encoding))
    }

    /// One line of a file that is too long to hold. Positions carry the line's real number.
    pub fn one_line(name: &str, number: usize, text: String) -> Arc<Self> {
        let whole = Self::whole(name.to_owned(), None, text, Encoding::Utf8);
        Arc::new(Self { lines_before: number.saturating_sub(1), ..whole })
    }

    fn whole(name: String, path: Option<PathBuf>, text: String, encoding: Encoding) -> Self {
        Self {
            name,
            path,
            text,
            encoding,
            lines_before: 0,
            line_starts: OnceLock::new(),
            block_starts: OnceLock::new(),
            read_only: OnceLock::new(),
            confidential: AtomicBool::new(false),
        }
    }

    /// Text that is not on disk: an AWS managed policy, a request line, a library caller's string.
    pub fn in_memory(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Self::new(name.into(), None, text.into(), Encoding::Utf8)
    }

    pub fn aws_managed(name: &str, text: impl Into<String>) -> Arc<Self> {
        let file = Self::in_memory(format!("aws-managed:{name}"), text);
        file.mark_read_only(Origin::AwsManaged);
        file
    }

    /// The name that the user sees.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// Records that fixes do not belong here.
    pub fn mark_read_only(&self, origin: Origin) {
        self.read_only.get_or_init(|| origin);
    }

    /// What this file is, if the user cannot or should not edit it.
    pub fn read_only(&self) -> Option<Origin> {
        let not_on_disk = self.path.is_none().then_some(Origin::Memory);
        self.read_only.get().copied().or(not_on_disk)
    }

    /// Whether it belongs to a Terraform module that `terraform init` or `fetch` brought.
    pub fn is_downloaded(&self) -> bool {
        self.read_only() == Some(Origin::DownloadedModule)
    }

    /// Records that the text may hold secrets (plans, state), so that it is never quoted.
    pub fn mark_confidential(&self) {
        self.confidential.store(true, Ordering::Relaxed);
    }

    /// Whether the text around a place may be a secret, as any other value of a tfvars file may.
    pub fn may_hold_secrets(&self) -> bool {
        self.is_confidential() || self.name.trim_end_matches(".json").ends_with(".tfvars")
    }

    pub fn is_confidential(&self) -> bool {
        self.confidential.load(Ordering::Relaxed)
    }

    /// The byte offset at which each line starts.
    pub fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let after_breaks = self.text.match_indices('\n').map(|(offset, _)| offset + 1);
            std::iter::once(0).chain(after_breaks).collect()
        })
    }

    /// The line and column (in characters) of a byte offset.
    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset);
        let start = starts.get(line.saturating_sub(1)).copied().unwrap_or(0);
        let before = match offset - start {
            ..BLOCK => characters(&self.text.as_bytes()[start..offset]),
            _ => self.characters_before(offset) - self.characters_before(start),
        };
        Position { line: self.lines_before + line, column: before + 1 }
    }

    fn characters_before(&self, offset: usize) -> usize {
        let bytes = self.text.as_bytes();
        let starts = self.block_starts.get_or_init(|| {
            let ends = bytes.chunks(BLOCK).scan(0, |sum, block| {
                *sum += characters(block);
                Some(*sum)
            });
            std::iter::once(0).chain(ends).collect()
        });
        starts[offset / BLOCK] + characters(&bytes[offset - offset % BLOCK..offset])
    }

    /// The lines that `range` touches, with the break after the last.
    pub fn lines_around(&self, range: Range<usize>) -> Range<usize> {
        let starts = self.line_starts();
        let next = |offset| starts.partition_point(|&start| start <= offset);
        starts[next(range.start) - 1]
            ..starts.get(next(range.end)).map_or(self.text.len(), |end| *end)
    }
}

/// How many characters start in `bytes`.
fn characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| !matches!(byte, 0x80..0xc0)).count()
}

impl fmt::Debug for SourceFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}
