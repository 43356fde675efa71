//! Places in files.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::{Position, SourceFile};

/// A byte range of a file. It always lies inside the text, on character boundaries.
#[derive(Clone)]
pub struct Span {
    file: Arc<SourceFile>,
    start: u32,
    end: u32,
}

/// A value and where it was written.
#[derive(Clone, Debug)]
pub struct Located<T> {
    pub value: T,
    pub span: Span,
}

/// Something that the inputs do not settle.
#[derive(Clone, Debug)]
pub struct Gap {
    /// Completes "unknown, because …".
    pub reason: String,
    /// What would settle it: "pass `--var Env=VALUE`".
    pub remedy: Option<String>,
    pub span: Span,
    /// The name of the hole, if all that is missing is one hole's value.
    pub hole: Option<String>,
}

/// Set if something may not exist, or is not known.
pub type MaybeGap = Option<Arc<Gap>>;

impl Gap {
    pub fn new(reason: impl Into<String>, span: &Span) -> Self {
        Self { reason: reason.into(), remedy: None, span: span.clone(), hole: None }
    }

    pub fn of_hole(name: String, span: &Span) -> Self {
        let gap = Self::new(format!("`{name}` has no value"), span);
        Self { hole: Some(name), ..gap }
    }

    pub fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}

impl Span {
    pub fn new(file: &Arc<SourceFile>, range: Range<usize>) -> Self {
        let clamp = |offset| u32::try_from(file.text().floor_char_boundary(offset)).unwrap_or(0);
        let start = clamp(range.start);
        Self { file: Arc::clone(file), start, end: clamp(range.end).max(start) }
    }

    pub fn whole(file: &Arc<SourceFile>) -> Self {
        Self::new(file, 0..file.text().len())
    }

    pub fn file(&self) -> &Arc<SourceFile> {
        &self.file
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The source expression, as the user wrote it.
    pub fn text(&self) -> &str {
        self.file.text().get(self.range()).unwrap_or_default()
    }

    /// The first line of its text, or as much of a very long one as anybody would read.
    pub fn first_line(&self) -> &str {
        let text = self.text();
        text[..text.floor_char_boundary(1024)].lines().next().unwrap_or_default()
    }

    pub fn start(&self) -> Position {
        self.file.position(self.start as usize)
    }

    pub fn end(&self) -> Position {
        self.file.position(self.end as usize)
    }

    /// Another range of the same file.
    pub fn at(&self, range: Range<usize>) -> Self {
        Self::new(&self.file, range)
    }

    pub fn same_file(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.file, &other.file) || self.file.name() == other.file.name()
    }

    /// From the start of this span to the end of `last`, if that is further on in the same file.
    pub fn through(&self, last: &Self) -> Self {
        let end = if self.same_file(last) { last.end.max(self.end) } else { self.end };
        self.at(self.start as usize..end as usize)
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.same_file(other) && self.start <= other.start && other.end <= self.end
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.range() == other.range() && self.same_file(other)
    }
}

impl Eq for Span {}

impl Hash for Span {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.start, self.end).hash(state);
    }
}

impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Position { line, column } = self.start();
        write!(formatter, "{}:{line}:{column}", self.file.name())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
