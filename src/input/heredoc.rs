//! Documents inside shell scripts and Markdown: heredocs, JSON in single quotes, and code blocks.

use std::sync::Arc;

use crate::text::{MappedText, SourceFile, Span};

pub struct Heredoc {
    pub text: MappedText,
    /// The file that the script writes it to.
    pub target: Option<String>,
}

pub fn is_script(file: &SourceFile) -> bool {
    file.text().starts_with("#!")
        || [".sh", ".bash", ".zsh"].iter().any(|ending| file.name().ends_with(ending))
}

/// Whether it is Markdown, or text that was copied with its code fence.
pub fn is_page(file: &SourceFile) -> bool {
    file.name().ends_with(".md") || file.text().trim_start().starts_with(FENCE)
}

const FENCE: &str = "```";

/// The embedded documents, in order.
pub fn all_in(file: &Arc<SourceFile>) -> Vec<Heredoc> {
    let (text, mut found, mut at) = (file.text(), Vec::new(), 0);
    while let Some(line) = text[at..].split_inclusive('\n').next() {
        let is_comment = line.trim_start().starts_with('#');
        let read = if is_comment {
            None
        } else {
            heredoc(file, at, line)
                .or_else(|| quoted(file, at, line))
                .or_else(|| fenced(file, at, line))
        };
        at = read.as_ref().map_or(at + line.len(), |(_, end)| *end);
        found.extend(read.map(|(heredoc, _)| heredoc));
    }
    found
}

/// The block of JSON or YAML that the line at `start` opens, and where it ends.
fn fenced(file: &Arc<SourceFile>, start: usize, opening: &str) -> Option<(Heredoc, usize)> {
    let language = opening.trim().strip_prefix(FENCE)?.trim().to_lowercase();
    let body = start + opening.len();
    let rest = &file.text()[body..];
    if !(["json", "yaml", "yml"].contains(&&*language)
        || (language.is_empty() && rest.starts_with('{')))
    {
        return None;
    }
    let span = Span::new(file, body..body + rest.find(FENCE).unwrap_or(rest.len()));
    let text = MappedText::verbatim(&span);
    Some((Heredoc { text, target: None }, span.range().end))
}

/// The heredoc that the line at `start` opens, and where it ends.
fn heredoc(file: &Arc<SourceFile>, start: usize, opening: &str) -> Option<(Heredoc, usize)> {
    let (_, after) = opening.split_once("<<")?;
    let after = after.strip_prefix('-').unwrap_or(after).trim_start();
    let is_literal = after.starts_with(['\'', '"', '\\']);
    let word = word_at(after.trim_start_matches(['\'', '"', '\\']));
    // Inside `$(( ))` it is a shift.
    if word.is_empty() || opening.contains("((") {
        return None;
    }
    let body = start + opening.len();
    let lines = file.text()[body..].split_inclusive('\n').take_while(|line| line.trim() != word);
    let end = body + lines.map(str::len).sum::<usize>();
    let mut text = MappedText::new(&Span::new(file, body..end));
    let (mut at, strips_tabs) = (body, opening.contains("<<-"));
    for line in file.text()[body..end].split_inclusive('\n') {
        let tabs = if strips_tabs { line.len() - line.trim_start_matches('\t').len() } else { 0 };
        push_unescaped(&mut text, &Span::new(file, at + tabs..at + line.len()), is_literal);
        at += line.len();
    }
    Some((Heredoc { text, target: target(opening) }, end))
}

/// Unless the heredoc's word is quoted, the shell drops the backslash of `\$`, `` \` `` and `\\`,
/// and takes `$name` for `${name}`.
fn push_unescaped(text: &mut MappedText, line: &Span, is_literal: bool) {
    let (raw, start) = (line.text(), line.range().start);
    let place = |from: usize, to: usize| line.at(start + from..start + to);
    let (mut copied, mut next) = (0, 0);
    for (at, mark) in raw.match_indices(['\\', '$']).filter(|_| !is_literal) {
        let (after, is_escaped) = (&raw[at + 1..], at < next);
        let name = word_at(after);
        if !is_escaped && mark == "\\" && after.starts_with(['$', '`', '\\']) {
            text.push_verbatim(&place(copied, at));
            (copied, next) = (at + 1, at + 2);
        } else if !is_escaped && mark == "$" && !name.is_empty() {
            text.push_verbatim(&place(copied, at));
            copied = at + 1 + name.len();
            text.push(&format!("${{{name}}}"), &place(at, copied));
        }
    }
    text.push_verbatim(&place(copied, raw.len()));
}

/// The shell name that `text` starts with, or nothing.
fn word_at(text: &str) -> &str {
    let word = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
    word.filter(|word| !word.starts_with(|c: char| c.is_ascii_digit())).unwrap_or_default()
}

/// `'{ … }'` that opens on the line at `start`. `'"$NAME"'` inside it is a placeholder.
fn quoted(file: &Arc<SourceFile>, start: usize, opening: &str) -> Option<(Heredoc, usize)> {
    let source = file.text();
    let first = start + opening.find("'{")? + 1;
    // A program for jq or awk starts otherwise.
    if !source[first + 1..].trim_start().starts_with('"') || opening.contains("jq ") {
        return None;
    }
    let mut parts = Vec::new();
    let mut at = first;
    let end = loop {
        let close = source[at..].find('\'').map_or(source.len(), |length| at + length);
        parts.push(at..close);
        let after = source.get(close + 1..).unwrap_or_default();
        let between = after.split(['\'', '\n', ' ']).next().unwrap_or_default();
        if !between.trim_start_matches('"').starts_with('$')
            || !after[between.len()..].starts_with('\'')
        {
            break close;
        }
        let inside = close + 1 + usize::from(between.starts_with('"'));
        parts.push(inside..inside + between.trim_matches('"').len());
        at = close + between.len() + 2;
    };
    let mut text = MappedText::new(&Span::new(file, first..end));
    for (index, part) in parts.into_iter().enumerate() {
        push_unescaped(&mut text, &Span::new(file, part), index % 2 == 0);
    }
    let closing = source[end..].split_inclusive('\n').next().unwrap_or_default();
    Some((Heredoc { text, target: target(closing) }, end + closing.len()))
}

fn target(line: &str) -> Option<String> {
    let (_, after) = line.split_once('>')?;
    let name = after.trim_start_matches('>').split_whitespace().next()?.trim_matches(['"', '\'']);
    (!name.starts_with(['$', '&'])).then(|| name.to_owned())
}
