//! Suppression by comment, in HCL and YAML: `# iamcheck:ignore RULE[,RULE] reason`.

use std::ops::Range;
use std::sync::Arc;

use crate::text::{SourceFile, Span};

const MARKER: &str = "iamcheck:";

#[derive(Clone, Debug)]
pub struct IgnoreComment {
    /// Empty if the comment names none, and then it suppresses nothing.
    pub rules: Vec<String>,
    pub span: Span,
    /// The line that it ends or stands above, with the block that this opens; or the whole file.
    pub target: Span,
}

impl IgnoreComment {
    pub fn all_in(file: &Arc<SourceFile>) -> Vec<Self> {
        if file.is_confidential() || !file.text().contains(MARKER) {
            return Vec::new();
        }
        let lines: Vec<_> = file.text().split_inclusive('\n').collect();
        let offset = |line| file.line_starts().get(line).copied().unwrap_or(file.text().len());
        // The comments that stand together are for one block, which is looked for once.
        let mut below = 0..0;
        let comments = lines.iter().enumerate().filter_map(|(number, line)| {
            let (code, directive) = split(line)?;
            let (word, rest) = directive.split_once(char::is_whitespace).unwrap_or((directive, ""));
            let covered = match word {
                "ignore-file" => 0..lines.len(),
                "ignore" if code.trim().is_empty() => {
                    if below.start <= number {
                        below = block(&lines, next_code(&lines, number));
                    }
                    below.clone()
                }
                "ignore" => block(&lines, number),
                _ => return None,
            };
            let start = offset(number);
            Some(Self {
                rules: rule_ids(rest),
                span: Span::new(file, start + code.len()..start + line.trim_end().len()),
                target: Span::new(file, offset(covered.start)..offset(covered.end)),
            })
        });
        comments.collect()
    }

    pub fn covers(&self, span: &Span) -> bool {
        self.target.same_file(span) && self.target.range().contains(&span.range().start)
    }
}

/// The code before a comment that starts with the marker, and what follows the marker.
fn split(line: &str) -> Option<(&str, &str)> {
    let (before, directive) = line.split_once(MARKER)?;
    let code = ["#", "//", "/*"].iter().find_map(|sign| before.trim_end().strip_suffix(sign))?;
    let in_string = code.replace("\\\"", "").matches('"').count() % 2 == 1;
    (!in_string).then_some((code, directive.trim()))
}

/// The comma-separated words that come before the reason.
fn rule_ids(text: &str) -> Vec<String> {
    let mut ids = Vec::new();
    for part in text.split(',') {
        let mut words = part.split_whitespace();
        ids.extend(words.next().map(|id| id.trim_end_matches([':', '*', '/']).to_owned()));
        if words.next().is_some() {
            break;
        }
    }
    ids
}

fn is_code(line: &str) -> bool {
    let line = line.trim_start();
    !line.is_empty() && !["#", "//", "/*"].iter().any(|sign| line.starts_with(sign))
}

fn next_code(lines: &[&str], from: usize) -> usize {
    (from + 1..lines.len()).find(|&number| is_code(lines[number])).unwrap_or(lines.len())
}

/// The line `first` and those that hang from it: deeper ones, heredocs, and a YAML key's list.
fn block(lines: &[&str], first: usize) -> Range<usize> {
    let Some(head) = lines.get(first) else { return first..first };
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_key = head.split('#').next().is_some_and(|code| code.trim_end().ends_with(':'))
        && !head.trim_start().starts_with('-');
    let mut heredoc = heredoc_end(head);
    let rest = lines.iter().skip(first + 1).take_while(|line| {
        if let Some(end) = heredoc {
            heredoc = (line.trim() != end).then_some(end);
            return true;
        }
        heredoc = heredoc_end(line);
        let listed = is_key && indent(line) == indent(head) && line.trim_start().starts_with("- ");
        !is_code(line) || indent(line) > indent(head) || listed
    });
    first..first + 1 + rest.count()
}

fn heredoc_end(line: &str) -> Option<&str> {
    let word = line.rsplit_once("<<")?.1.trim().trim_start_matches('-');
    (!word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_')).then_some(word)
}
