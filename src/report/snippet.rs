//! Draws a message over the source lines that it is about. The only file that knows the drawing crate.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

pub use crate::source::Severity;
use crate::source::{Error, Span, words};

/// Source lines are trimmed to this many columns around their labels.
const WIDTH: usize = 140;

/// A message in rustc's layout. Its text may hold holes and anything that a user wrote.
#[derive(Clone, Debug)]
pub struct Drawing {
    pub severity: Severity,
    /// Shown in brackets after the severity.
    pub id: String,
    pub title: String,
    /// Lines between the title and the source.
    pub details: Vec<String>,
    /// The first is the primary one.
    pub labels: Vec<(Span, String)>,
    pub notes: Vec<String>,
    pub helps: Vec<String>,
}

impl Drawing {
    pub fn new(severity: Severity, id: impl Into<String>, title: impl Into<String>) -> Self {
        let (id, title) = (id.into(), title.into());
        Self {
            severity,
            id,
            title,
            details: Vec::new(),
            labels: Vec::new(),
            notes: Vec::new(),
            helps: Vec::new(),
        }
    }

    /// The text, with colour codes that the console strips when they are not wanted.
    pub fn draw(&self) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let title = level.primary_title(words::one_line(&self.title)).id(self.id.as_str());
        let mut group = Group::with_title(title);
        let mut drawn: Vec<&Span> = Vec::new();
        for (first, _) in &self.labels {
            if !drawn.iter().any(|span| span.same_file(first)) {
                drawn.push(first);
                group = self.add_file(group, first);
            }
        }
        for (level, lines) in [(Level::NOTE, &self.notes), (Level::HELP, &self.helps)] {
            group = group
                .elements(lines.iter().map(|line| level.clone().message(words::printable(line))));
        }
        let rendered = Renderer::styled().term_width(WIDTH).render(&[group]);
        let (title, body) = rendered.split_once('\n').unwrap_or((&rendered, ""));
        let details = self.details.iter().map(|line| format!("  {}\n", words::printable(line)));
        let end = if body.is_empty() { "" } else { "\n" };
        format!("{title}\n{}{body}{end}", details.collect::<String>())
    }

    fn add_file<'a>(&'a self, mut group: Group<'a>, first: &'a Span) -> Group<'a> {
        let file = first.file();
        let name = words::one_line(file.name());
        let labels = || self.labels.iter().filter(|(span, _)| span.same_file(first));
        if file.is_confidential() || file.text().is_empty() {
            let start = first.start();
            group = group.element(Origin::path(name).line(start.line).char_column(start.column));
            let labels = labels().filter(|(_, label)| !label.is_empty());
            return group.elements(
                labels.map(|(_, label)| Level::NOTE.no_name().message(words::printable(label))),
            );
        }
        // Only the lines around the labels are handed over, as the crate indexes all that it gets.
        let ranges: Vec<_> = labels().map(|(span, _)| first_line(span)).collect();
        let line = labels().map(|(span, _)| span.start().line).min().unwrap_or(1);
        let earliest = ranges.iter().map(|range| range.start).min().unwrap_or(0);
        let from = file.text()[..earliest].rfind('\n').map_or(0, |offset| offset + 1);
        let last = ranges.iter().map(|range| range.end).max().unwrap_or(from);
        let to =
            file.text()[last..].find('\n').map_or(file.text().len(), |length| last + length + 1);
        let annotations = labels().zip(ranges).map(|((span, label), range)| {
            let kind = if std::ptr::eq(span, first) {
                AnnotationKind::Primary
            } else {
                AnnotationKind::Context
            };
            let label = (!label.is_empty()).then(|| words::one_line(label));
            kind.span(range.start - from..range.end - from).label(label)
        });
        group.element(
            Snippet::source(harmless(&file.text()[from..to]))
                .line_start(line)
                .path(name)
                .annotations(annotations),
        )
    }
}

/// The drawing crate replaces only ASCII's control characters and some of the others. Each of
/// these stand-ins is as long as what it replaces, so that the labels stay in place.
fn harmless(source: &str) -> String {
    let stand_in = |character: char| match character.len_utf8() {
        2 if words::is_unsafe(character) => '¿',
        3 if words::is_unsafe(character) => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    if source.is_ascii() { source.to_owned() } else { source.chars().map(stand_in).collect() }
}

/// A label under one line reads better than a bracket down a whole statement.
pub fn first_line(span: &Span) -> std::ops::Range<usize> {
    let line = span.text().lines().next().unwrap_or_default().trim_end();
    span.range().start..span.range().start + line.floor_char_boundary(WIDTH)
}

impl From<&Error> for Drawing {
    fn from(error: &Error) -> Self {
        Self {
            labels: error.span.iter().map(|span| (span.clone(), String::new())).collect(),
            helps: error.help.iter().cloned().collect(),
            ..Self::new(Severity::Error, error.code, &error.message)
        }
    }
}
