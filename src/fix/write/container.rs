//! Adds to and removes from a list or a map, in the layout that it has.

use std::ops::Range;

use super::dialect::{Dialect, Syntax};
use super::{layout, scan};
use crate::fix::edit::{Edit, insertion};
use crate::text::{Node, Span, Value};

pub struct Container {
    span: Span,
    elements: Vec<Range<usize>>,
    style: Style,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// Between brackets, with commas between the elements.
    Commas { trailing: bool },
    /// HCL between braces, an element to a line.
    Lines,
    /// YAML's `- item`.
    Dashes,
    /// YAML's `key: value`.
    Keys,
}

impl Container {
    /// `None` unless the list is written out at `span`.
    pub fn list(span: &Span, dialect: &Dialect) -> Option<Self> {
        match span.text().as_bytes() {
            [b'[', ..] => Self::bracketed(span, dialect),
            [b'-', next, ..] if next.is_ascii_whitespace() && dialect.syntax == Syntax::Yaml => {
                Some(Self {
                    span: span.clone(),
                    elements: vec![span.range()],
                    style: Style::Dashes,
                })
            }
            _ => None,
        }
    }

    pub fn map(node: &Node, dialect: &Dialect) -> Option<Self> {
        let Value::Map(entries) = &node.value else { return None };
        if node.span.text().starts_with('{') {
            return Self::bracketed(&node.span, dialect);
        }
        let spans: Vec<_> = entries.iter().map(|it| it.key_span.through(&it.value.span)).collect();
        let is_written_out = spans.iter().all(|span| node.span.contains(span));
        (dialect.syntax == Syntax::Yaml && is_written_out).then(|| Self {
            span: node.span.clone(),
            elements: spans.iter().map(Span::range).collect(),
            style: Style::Keys,
        })
    }

    pub fn bracketed(span: &Span, dialect: &Dialect) -> Option<Self> {
        let by_line = dialect.is_hcl() && span.text().starts_with('{');
        let found = scan::elements(&dialect.unescaped(span.text()), by_line)?;
        let base = span.range().start;
        let elements: Vec<_> =
            found.ranges.into_iter().map(|it| base + it.start..base + it.end).collect();
        let text = span.file().text();
        let is_loop = |first: &Range<usize>| span.at(first.clone()).text().starts_with("for ");
        if elements.first().is_some_and(is_loop) {
            return None;
        }
        let on_lines = elements.last().is_some_and(|it| layout::starts_line(text, it.start));
        let style = match found.has_trailing_comma {
            false if by_line && on_lines => Style::Lines,
            trailing => Style::Commas { trailing },
        };
        Some(Self { span: span.clone(), elements, style })
    }

    pub fn elements(&self) -> impl Iterator<Item = Span> {
        self.elements.iter().map(|range| self.span.at(range.clone()))
    }

    /// Whether what is added has to be in YAML's flow style, if it is YAML.
    pub fn is_bracketed(&self) -> bool {
        !matches!(self.style, Style::Dashes | Style::Keys)
    }

    /// The lines of each item are indented from its first.
    pub fn append(&self, items: &[String]) -> Vec<Edit> {
        let (span, text) = (&self.span, self.span.file().text());
        let Some(last) = self.elements.last() else {
            return vec![insertion(span, span.range().start + 1, items.join(", "))];
        };
        let each = |indent: &str, before: &str, after: &str| -> String {
            let hung = items.iter().map(|item| layout::hang(item, indent));
            hung.map(|item| format!("{before}{item}{after}")).collect()
        };
        let line_end = layout::line_end(text, last.end.saturating_sub(1));
        let indent = layout::indent_at(text, last.start);
        let new_line = format!("\n{indent}");
        match self.style {
            Style::Dashes => {
                let column = layout::column_of(text, last.start);
                let lines = each(&format!("{column}  "), &format!("\n{column}- "), "");
                vec![insertion(span, line_end, lines)]
            }
            Style::Keys => {
                let column = layout::column_of(text, last.start);
                vec![insertion(span, line_end, each(&column, &format!("\n{column}"), ""))]
            }
            _ if !layout::starts_line(text, last.start) => {
                let comma = if span.text().contains(' ') { ", " } else { "," };
                let comma =
                    if self.elements.len() == 1 && !is_minified(span) { ", " } else { comma };
                vec![insertion(span, last.end, each(indent, comma, ""))]
            }
            Style::Lines if line_end < span.range().end => {
                vec![insertion(span, line_end, each(indent, &new_line, ""))]
            }
            Style::Commas { trailing } if line_end < span.range().end && line_end > last.end => {
                // A comment stays with the element that it follows.
                let comma = (!trailing).then(|| insertion(span, last.end, ","));
                let mut lines = each(indent, &new_line, ",");
                lines.truncate(lines.len() - usize::from(!trailing));
                comma.into_iter().chain([insertion(span, line_end, lines)]).collect()
            }
            _ => vec![insertion(span, last.end, each(indent, &format!(",{new_line}"), ""))],
        }
    }

    /// Puts `item` before the element that holds `next`.
    pub fn insert(&self, next: &Span, item: &str) -> Option<Edit> {
        let (span, text, at) = (&self.span, self.span.file().text(), next.range().start);
        let indent = layout::indent_at(text, at);
        if self.style == Style::Dashes {
            let dash = layout::line_start(text, at) + indent.len();
            let is_item = text.get(dash..)?.starts_with("- ") && dash >= span.range().start;
            return is_item.then(|| insertion(span, dash, format!("- {item}\n{indent}")));
        }
        let start = self.elements.iter().find(|range| range.contains(&at))?.start;
        let gap = match layout::starts_line(text, start) {
            true => format!("\n{indent}"),
            false if span.text().contains(' ') => " ".to_owned(),
            false => String::new(),
        };
        Some(insertion(span, start, format!("{item},{gap}")))
    }

    /// Removes the elements that hold these keys. `None` if that would leave none, or lose a comment.
    pub fn remove(&self, keys: &[&Span]) -> Option<Vec<Edit>> {
        let holds =
            |range: &Range<usize>| keys.iter().any(|key| range.contains(&(key.range().end - 1)));
        let last_kept = self.elements.iter().rposition(|range| !holds(range))?;
        let pairs = self.elements.windows(2).enumerate();
        let cuts = pairs.filter_map(|(index, pair)| match pair {
            [this, next] if index >= last_kept => Some((this.end..next.end, this.end..next.start)),
            [this, next] if holds(this) => Some((this.start..next.start, this.end..next.start)),
            _ => None,
        });
        let edits = cuts.map(|(cut, gap)| {
            let has_comment = self.span.at(gap).text().contains(['#', '/']);
            (!has_comment).then(|| (self.span.at(cut), String::new()))
        });
        edits.collect()
    }
}

/// Whether the value follows its key with no space between.
pub fn is_minified(value: &Span) -> bool {
    value.file().text().get(..value.range().start).is_some_and(|before| before.ends_with(':'))
}
