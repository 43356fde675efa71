//! Draws a message over the source lines that it is about. The only file that knows the drawing crate.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstream::adapter::strip_str;

pub use crate::text::Severity;
use crate::text::{Error, Span, words};

/// Source lines are trimmed to this many columns around their labels.
const WIDTH: usize = 140;

/// On a line of more bytes than this, or this far from another, each label is drawn alone.
const LONG_LINE: usize = 1024;
const FAR_APART: usize = 128 * 1024;

/// The bytes that are then shown on each side of it.
const MARGIN: usize = 40;

/// A longer label does not say again what the title has said.
const SHORT_LABEL: usize = 72;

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
        let mut drawing = self.clone();
        if let Some((_, label)) =
            drawing.labels.first_mut().filter(|(_, label)| label.len() > SHORT_LABEL)
        {
            label.truncate(unsaid(label, &self.title));
        }
        drawing.render()
    }

    fn render(&self) -> String {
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
                .elements(lines.iter().map(|line| level.clone().message(words::paragraph(line))));
        }
        let rendered = Renderer::styled().term_width(WIDTH).render(&[group]);
        // An excerpt without a path of its own gets an empty heading.
        let is_empty_heading =
            |line: &str| line.contains(":::") && strip_str(line).to_string().trim() == ":::";
        let rendered: String =
            rendered.split_inclusive('\n').filter(|it| !is_empty_heading(it)).collect();
        let (title, body) = rendered.split_once('\n').unwrap_or((&rendered, ""));
        let details = self.details.iter().map(|line| format!("  {}\n", words::paragraph(line)));
        let end = if body.is_empty() { "" } else { "\n" };
        format!("{title}\n{}{body}{end}", details.collect::<String>())
    }

    fn add_file<'a>(&'a self, mut group: Group<'a>, first: &'a Span) -> Group<'a> {
        let file = first.file();
        let name = words::one_line(file.name());
        let labels = || self.labels.iter().filter(|(span, _)| span.same_file(first));
        if file.may_hold_secrets() || file.text().is_empty() {
            let start = first.start();
            group = group.element(Origin::path(name).line(start.line).char_column(start.column));
            let labels = labels().filter(|(_, label)| !label.is_empty());
            return group.elements(
                labels.map(|(_, label)| Level::NOTE.no_name().message(words::printable(label))),
            );
        }
        let lines = |span| file.lines_around(first_line(span));
        let from = labels().map(|(span, _)| lines(span).start).min().unwrap_or(0);
        let to = labels().map(|(span, _)| lines(span).end).max().unwrap_or(from);
        // The crate indexes all that it gets, and draws all of a line that lies between two labels.
        if to - from <= FAR_APART && labels().all(|(span, _)| lines(span).len() <= LONG_LINE) {
            return group.element(excerpt(first, from..to, labels()).path(name));
        }
        let start = first.start();
        group = group.element(Origin::path(name).line(start.line).char_column(start.column));
        group.elements(labels().map(|label| {
            let (line, own) = (lines(&label.0), first_line(&label.0));
            let window =
                own.start.saturating_sub(MARGIN).max(line.start)..line.end.min(own.end + MARGIN);
            excerpt(first, first.at(window).range(), [label])
        }))
    }
}

/// The length of a label without the clause at its end that ends the title too.
fn unsaid(label: &str, title: &str) -> usize {
    let is_said = |clause: &str| {
        title
            .strip_suffix(clause)
            .is_some_and(|start| start.ends_with(": ") || start.ends_with("; "))
    };
    if is_said(label) {
        return 0;
    }
    let mut colons = label.match_indices(": ").map(|(at, _)| at);
    colons.find(|at| is_said(&label[at + ": ".len()..])).unwrap_or(label.len())
}

/// A range of the file that `first` is in, with labels that lie inside it.
fn excerpt<'a>(
    first: &'a Span,
    range: Range<usize>,
    labels: impl IntoIterator<Item = &'a (Span, String)>,
) -> Snippet<'a, Annotation<'a>> {
    let (file, from) = (first.file(), range.start);
    let annotations = labels.into_iter().map(|(span, label)| {
        let is_primary = std::ptr::eq(span, first);
        let kind = if is_primary { AnnotationKind::Primary } else { AnnotationKind::Context };
        let (own, label) = (first_line(span), (!label.is_empty()).then(|| words::one_line(label)));
        kind.span(own.start - from..own.end - from).label(label)
    });
    Snippet::source(harmless(&file.text()[range]))
        .line_start(file.position(from).line)
        .annotations(annotations)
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
pub fn first_line(span: &Span) -> Range<usize> {
    let line = span.first_line().trim_end();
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
