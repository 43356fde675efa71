//! Takes entries and statements out of a policy's source.

use super::container::Container;
use super::dialect::Syntax;
use super::{Writer, layout};
use crate::fix::change::Part;
use crate::fix::edit::Edit;
use crate::iam::policy::Policy;
use crate::text::Span;

impl Writer {
    /// `None` unless each is written out in the statement's own list.
    pub fn remove_actions(&self, list: &Span, entries: &[&Span]) -> Option<Vec<Edit>> {
        self.remove_from(&self.own_list(Part::Actions, list)?, entries)
    }

    pub fn remove_statements(&self, policy: &Policy, statements: &[&Span]) -> Option<Vec<Edit>> {
        if self.dialect.syntax != Syntax::HclBlock {
            return self.remove_from(&policy.tree.get("Statement")?.span, statements);
        }
        let block = |span: &&Span| {
            let mut lines =
                own_lines(span, "").filter(|_| span.text().starts_with("statement"))?.range();
            // The empty line that set it apart goes with it.
            let text = span.file().text();
            let above = layout::line_start(text, lines.start);
            if text.get(above..lines.start)?.trim().is_empty() {
                lines.start = layout::line_end(text, above.checked_sub(1)?);
            }
            Some((span.at(lines), String::new()))
        };
        self.finish(statements.iter().map(block).collect::<Option<_>>()?)
    }

    fn remove_from(&self, list: &Span, parts: &[&Span]) -> Option<Vec<Edit>> {
        let container = Container::list(list, &self.dialect)?;
        if !parts.iter().all(|part| list.contains(part)) {
            return None;
        }
        let cut = |span: Span| (span, String::new());
        if !container.is_bracketed() {
            return self
                .finish(parts.iter().map(|x| own_lines(x, "-").map(cut)).collect::<Option<_>>()?);
        }
        let goes = |element: &Span| parts.iter().any(|part| element.contains(part));
        let (gone, kept): (Vec<_>, Vec<_>) = container.elements().partition(goes);
        let by_lines: Option<Vec<_>> = gone.iter().map(|x| own_lines(x, "").map(cut)).collect();
        let Some(mut edits) = by_lines else { return self.finish(container.remove(parts)?) };
        let (last_kept, last) = (kept.last()?, container.elements().last()?);
        if let (Some(comma), None) = (comma_after(last_kept), comma_after(&last)) {
            edits.push(cut(comma));
        }
        self.finish(edits)
    }
}

fn comma_after(element: &Span) -> Option<Span> {
    let (end, text) = (element.range().end, element.file().text());
    let rest = text.get(end..)?;
    let at = end + rest.len() - rest.trim_start().len();
    text.get(at..)?.starts_with(',').then(|| element.at(at..at + 1))
}

/// The lines of `part`, from the end of the line above, if it has them to itself but for `mark`
/// before it and a comma or a comment after it.
fn own_lines(part: &Span, mark: &str) -> Option<Span> {
    let (text, range) = (part.file().text(), part.range());
    let end = range.start + part.text().trim_end().len();
    let (start, line_end) = (layout::line_start(text, range.start), layout::line_end(text, end));
    let rest = text.get(end..line_end)?.trim_start().trim_start_matches(',').trim_start();
    let is_alone = text.get(start..range.start)?.trim() == mark
        && (rest.is_empty() || rest.starts_with('#') || rest.starts_with("//"));
    let above = layout::line_end(text, start.checked_sub(1)?);
    is_alone.then(|| part.at(above..line_end))
}
