//! The Terraform files that a run has parsed. Many roots call one module, and one root is read
//! several times: with its switches on, for each variable file, and for each fix that is tried.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::hcl::{self, Body};
use crate::text::{Error, MappedText, SourceFile, Span, json};

/// A body, and the file that its spans point into.
type Parsed = (Arc<SourceFile>, Result<Body, Error>);

/// By the file's name. Clones share their entries.
#[derive(Clone, Default)]
pub struct ParsedFiles(Arc<Mutex<HashMap<String, Parsed>>>);

impl ParsedFiles {
    /// Parses `file`, unless one of that name and text has been.
    pub(super) fn get(&self, file: &Arc<SourceFile>) -> Parsed {
        let entries = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same = |known: &SourceFile| {
            (known.path(), known.read_only(), known.encoding(), known.text())
                == (file.path(), file.read_only(), file.encoding(), file.text())
        };
        let known = entries().get(file.name()).cloned();
        if let Some(parsed) = known.filter(|(known, _)| is_same(known)) {
            return parsed;
        }
        let parsed = (Arc::clone(file), parse_text(Path::new(file.name()), &whole_text(file)));
        entries().insert(file.name().to_owned(), parsed.clone());
        parsed
    }
}

/// Parses a file of a module, in either syntax.
pub fn parse_text(path: &Path, text: &MappedText) -> Result<Body, Error> {
    if path.extension().is_some_and(|ending| ending == "json") {
        return hcl::json::body(&json::parse_mapped(text)?);
    }
    hcl::native::body(text)
}

pub fn whole_text(file: &Arc<SourceFile>) -> MappedText {
    MappedText::verbatim(&Span::whole(file))
}
