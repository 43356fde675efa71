//! Lines and indentation around a place in a file.

use crate::text::Span;

/// What stands between the start of its line and `offset`.
fn lead(text: &str, offset: usize) -> &str {
    let before = text.get(..offset).unwrap_or_default();
    before.rsplit('\n').next().unwrap_or_default()
}

/// The white space that the line of `offset` starts with.
pub fn indent_at(text: &str, offset: usize) -> &str {
    let lead = lead(text, offset);
    lead.strip_suffix(lead.trim_start()).unwrap_or_default()
}

pub fn starts_line(text: &str, offset: usize) -> bool {
    lead(text, offset).trim_start().is_empty()
}

/// Spaces up to the column of `offset`, which is how YAML lines things up.
pub fn column_of(text: &str, offset: usize) -> String {
    " ".repeat(lead(text, offset).chars().count())
}

pub fn line_start(text: &str, offset: usize) -> usize {
    offset - lead(text, offset).len()
}

/// Where the line of `offset` ends, before its line break.
pub fn line_end(text: &str, offset: usize) -> usize {
    let rest = text.get(offset..).unwrap_or_default();
    let end = offset + rest.find(['\r', '\n']).unwrap_or(rest.len());
    // A block scalar's span can end between the two halves of a line break.
    end - usize::from(text.get(..end).is_some_and(|before| before.ends_with('\r')))
}

/// One level of indentation, as the lines of `span` have it. `None` if it is all on one line.
pub fn step(span: &Span) -> Option<String> {
    let own = indent_at(span.file().text(), span.range().start);
    let inner = span.text().lines().skip(1).find(|line| !line.trim().is_empty())?;
    let inner = inner.strip_suffix(inner.trim_start())?;
    Some(inner.strip_prefix(own).filter(|step| !step.is_empty()).unwrap_or("  ").to_owned())
}

/// `text` with `indent` before every line but the first.
pub fn hang(text: &str, indent: &str) -> String {
    let mut lines = text.split('\n');
    let first = lines.next().unwrap_or_default().to_owned();
    lines.fold(first, |all, line| match line {
        "" => all + "\n",
        _ => format!("{all}\n{indent}{line}"),
    })
}

/// `text` with the line breaks that are usual where `span` is.
pub fn with_line_ends(text: &str, span: &Span) -> String {
    let file = span.file().text();
    let next = file.get(span.range().start..).and_then(|rest| rest.split_once('\n'));
    match next.or(file.split_once('\n')) {
        Some((line, _)) if line.ends_with('\r') => text.replace("\r\n", "\n").replace('\n', "\r\n"),
        _ => text.to_owned(),
    }
}
