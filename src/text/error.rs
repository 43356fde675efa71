//! Input or usage that cannot be accepted.

use std::fmt::{self, Display};

use super::{Span, hole, words};

/// How much a message matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// One problem with the input: a code, a message, and where known a place and advice.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Error {
    pub(crate) code: &'static str,
    /// Lower case, no full stop, input in backticks.
    pub(crate) message: String,
    pub(crate) span: Option<Span>,
    pub(crate) help: Option<String>,
    /// The misspelt word at `span`, and the word that was meant.
    pub(crate) misspelling: Option<Box<(String, String)>>,
}

impl Error {
    pub(crate) fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), span: None, help: None, misspelling: None }
    }

    /// A wrong flag or argument.
    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new("usage", message)
    }

    pub(crate) fn at(self, span: &Span) -> Self {
        Self { span: Some(span.clone()), ..self }
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// If `word` is close to a candidate, suggests that in place of any other help.
    pub(crate) fn misspelt<'a>(
        self,
        word: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let Some(meant) = words::closest(word, candidates) else { return self };
        let misspelling = Some(Box::new((word.to_owned(), meant.to_owned())));
        Self { misspelling, ..self.with_help(format!("did you mean `{meant}`?")) }
    }

    /// Sets the help, if there is any.
    pub(crate) fn suggest(self, help: Option<String>) -> Self {
        Self { help: help.or(self.help), ..self }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(span) = &self.span {
            write!(formatter, "{span}: ")?;
        }
        formatter.write_str(&hole::show(&self.message))
    }
}

impl miette::Diagnostic for Error {
    fn code(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(self.code))
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(hole::show(self.help.as_ref()?)))
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = miette::LabeledSpan> + '_>> {
        let label = miette::LabeledSpan::underline(self.span.as_ref()?.range());
        Some(Box::new(std::iter::once(label)))
    }
}

/// Every problem that stopped a run, so that the user can mend them in one go.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Errors(pub(crate) Vec<Error>);

impl Errors {
    /// Fails if there is any error.
    pub(crate) fn check(errors: Vec<Error>) -> Result<(), Self> {
        if errors.is_empty() { Ok(()) } else { Err(Self(errors)) }
    }
}

impl From<Error> for Errors {
    fn from(error: Error) -> Self {
        Self(vec![error])
    }
}

impl Display for Errors {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.0.iter().map(Error::to_string).collect();
        formatter.write_str(&lines.join("\n"))
    }
}

impl miette::Diagnostic for Errors {
    fn related(&self) -> Option<Box<dyn Iterator<Item = &dyn miette::Diagnostic> + '_>> {
        Some(Box::new(self.0.iter().map(|error| error as &dyn miette::Diagnostic)))
    }
}
