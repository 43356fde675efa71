//! Terraform lets a `for` expression break its lines anywhere, and the parser does not.

use std::ops::Range;

/// The line break, with any comment before it, that the parser stopped at inside a `for` expression.
pub fn break_at(text: &str, offset: usize) -> Option<Range<usize>> {
    let (before, after) = text.split_at_checked(offset)?;
    if !is_inside_for(before) {
        return None;
    }
    let (rest_of_line, _) = after.split_once('\n')?;
    let rest = rest_of_line.trim();
    if rest.is_empty() || rest.starts_with('#') || rest.starts_with("//") {
        return Some(offset..offset + rest_of_line.len() + 1);
    }
    // The line starts with an operator. Joined to a comment, it would become part of that.
    let end = before.trim_end().len();
    let last_line = before[..end].rsplit('\n').next()?;
    let has_comment = last_line.contains('#') || last_line.contains("//");
    (before[end..].contains('\n') && !has_comment).then_some(end..offset)
}

/// Whether the innermost bracket that is still open starts a `for` expression.
fn is_inside_for(before: &str) -> bool {
    let mut closed = 0;
    for (at, bracket) in before.rmatch_indices(['(', '[', '{', ')', ']', '}']) {
        match bracket {
            ")" | "]" | "}" => closed += 1,
            _ if closed > 0 => closed -= 1,
            _ => return before[at + 1..].split_whitespace().next() == Some("for"),
        }
    }
    false
}
