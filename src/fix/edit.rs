//! Edits of source text, and the files as they stand once some have been made in memory.

use std::sync::Arc;

use crate::input;
use crate::input::files::Files;
use crate::text::{SourceFile, Span};

/// A span, and the text that replaces it.
pub type Edit = (Span, String);

pub fn insertion(near: &Span, offset: usize, text: impl Into<String>) -> Edit {
    (near.at(offset..offset), text.into())
}

/// A file as it was read, and the text that it should have.
#[derive(Clone)]
pub struct Revision {
    pub original: Arc<SourceFile>,
    pub text: String,
    /// It does not exist yet, so its original is empty.
    pub is_new: bool,
}

impl Revision {
    /// `None` if the file is there already.
    pub fn creating(file: &SourceFile, files: &Files) -> Option<Self> {
        let path = file.path().filter(|path| !files.exists(path))?.to_owned();
        let original =
            SourceFile::new(file.name().to_owned(), Some(path), String::new(), file.encoding());
        Some(Self { original, text: file.text().to_owned(), is_new: true })
    }
}

/// The inputs with some edits made.
#[derive(Clone)]
pub struct Workspace {
    /// Loading with these reads the edited text.
    pub options: input::Options,
    pub revisions: Vec<Revision>,
}

impl Workspace {
    pub fn new(options: &input::Options) -> Self {
        Self { options: options.clone(), revisions: Vec::new() }
    }

    /// `edits` point into the files as this workspace has them. `None` if two of them overlap.
    pub fn with<'a>(&self, edits: impl IntoIterator<Item = &'a Edit>) -> Option<Self> {
        let mut edits: Vec<_> = edits.into_iter().collect();
        edits.sort_by_key(|(span, _)| (span.file().name(), span.range().start, span.range().end));
        edits.dedup();
        let mut next = self.clone();
        for of_file in edits.chunk_by(|one, other| one.0.same_file(&other.0)) {
            let file = of_file.first()?.0.file();
            let text = applied(&Span::whole(file), of_file)?;
            next.options.files.replace(file, text.clone());
            match next.revisions.iter_mut().find(|it| it.original.name() == file.name()) {
                Some(revision) => revision.text = text,
                None => next.revisions.push(Revision {
                    original: Arc::clone(file),
                    text,
                    is_new: false,
                }),
            }
        }
        next.revisions.sort_by(|one, other| one.original.name().cmp(other.original.name()));
        Some(next)
    }
}

/// The text of `whole` with `edits`, which are in order. `None` if two overlap.
pub fn applied(whole: &Span, edits: &[&Edit]) -> Option<String> {
    let (text, mut copied) = (whole.file().text(), whole.range().start);
    let mut result = String::with_capacity(whole.text().len());
    for (span, replacement) in edits {
        result.extend([text.get(copied..span.range().start)?, replacement]);
        copied = span.range().end;
    }
    Some(result + text.get(copied..whole.range().end)?)
}
