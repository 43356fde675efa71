//! The simple commands of a shell script, and the variables that it sets. Nothing is run.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Options, naming, placeholder};
use crate::text::{Located, SourceFile, Span, hole, limits};

/// Words that may stand before a command or an assignment.
const PREFIXES: [&str; 15] = [
    "if", "elif", "then", "else", "while", "until", "do", "!", "{", "sudo", "exec", "export",
    "local", "readonly", "declare",
];

pub type Command = Vec<Word>;

pub struct Word {
    parts: Vec<Part>,
    span: Span,
}

enum Part {
    Literal(String),
    /// `${…}`, or `$(…)` for a command's output.
    Expansion(String),
}

impl Word {
    /// Its text, with a hole for each variable that has no value.
    pub fn expand(&self, options: &Options) -> Located<String> {
        let mut value = String::new();
        for part in &self.parts {
            let (Part::Literal(text) | Part::Expansion(text)) = part;
            let mut filled = text.clone();
            // Literal text may hold a placeholder too, such as `<your-cluster>`.
            placeholder::fill(&mut filled, options);
            if matches!(part, Part::Expansion(_)) && filled == *text {
                filled = options.hole(hole::Kind::Text, text);
            }
            value.push_str(&filled);
        }
        Located { value, span: self.span.clone() }
    }

    pub fn is(&self, text: &str) -> bool {
        self.span.text() == text
    }

    /// The name of the variable that it sets.
    pub fn assigns(&self) -> Option<&str> {
        let (name, _) = self.span.text().split_once('=')?;
        (!name.is_empty() && name.chars().all(is_name_character)).then_some(name)
    }

    fn runs_a_command(&self) -> bool {
        self.parts
            .iter()
            .any(|part| matches!(part, Part::Expansion(text) if text.starts_with("$(")))
    }
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// `options`, with the variables that the script gives only one value. Those of the user win.
pub fn with_variables<'a>(commands: &[Command], options: &'a Options) -> Cow<'a, Options> {
    let mut assignments = Vec::new();
    for command in commands {
        assignments.extend(command.iter().map_while(|word| Some((word.assigns()?, word))));
    }
    let mut first = HashMap::new();
    let mut varying = HashSet::new();
    for (name, word) in &assignments {
        if *first.entry(*name).or_insert(word.span.text()) != word.span.text() {
            varying.insert(*name);
        }
    }
    let mut options = Cow::Borrowed(options);
    for (name, word) in assignments {
        let is_given = options.vars.iter().any(|(given, _)| given == name)
            || placeholder::given(name, &options).is_some();
        if is_given || varying.contains(name) || word.runs_a_command() {
            continue;
        }
        let text = word.expand(&options).value;
        let value = text.split_once('=').map_or("", |(_, value)| value);
        // An open value is best known by the variable's name, which other files use for it too.
        let is_open =
            hole::whole(value).is_some() || (hole::any_in(value) && naming::is_cluster_name(name));
        if !value.is_empty() && !is_open && value.len() <= limits::SUBSTITUTED_BYTES {
            options.to_mut().vars.push((name.to_owned(), value.to_owned()));
        }
    }
    options
}

/// Every command, whatever condition or function it is in.
pub fn commands(file: &Arc<SourceFile>) -> Vec<Command> {
    let mut scanner = Scanner { file, at: 0 };
    let (mut commands, mut command) = (Vec::new(), Command::new());
    let mut heredoc_ends = Vec::new();
    while let Some(next) = scanner.rest().chars().next() {
        if scanner.skip("\\\n") || scanner.skip("\\\r\n") || scanner.skip("<<<") {
            continue;
        }
        if scanner.skip("<<") {
            scanner.skip_while(|next| matches!(next, '-' | ' '));
            heredoc_ends.push(scanner.word().span.text().replace(['\'', '"', '\\'], ""));
        } else if next == '#' {
            scanner.skip_while(|next| next != '\n');
        } else if matches!(next, '<' | '>') {
            scanner.skip_while(|next| matches!(next, '<' | '>' | '&' | ' '));
            scanner.word();
        } else if matches!(next, '\n' | ';' | '&' | '|' | '(' | ')') {
            scanner.at += 1;
            if !command.is_empty() {
                commands.push(std::mem::take(&mut command));
            }
            if next == '\n' {
                heredoc_ends.drain(..).for_each(|end| scanner.skip_heredoc(&end));
            }
        } else if next.is_ascii_whitespace() {
            scanner.at += 1;
        } else {
            let word = scanner.word();
            if !(command.is_empty() && PREFIXES.iter().any(|prefix| word.is(prefix))) {
                command.push(word);
            }
        }
    }
    commands.push(command);
    commands
}

struct Scanner<'a> {
    file: &'a Arc<SourceFile>,
    at: usize,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        self.file.text().get(self.at..).unwrap_or_default()
    }

    fn skip(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text);
        if is_next {
            self.at += text.len();
        }
        is_next
    }

    fn skip_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let (skipped, _) = rest.split_at(rest.find(|next| !test(next)).unwrap_or(rest.len()));
        self.at += skipped.len();
        skipped
    }

    fn next(&mut self) -> Option<char> {
        let next = self.rest().chars().next()?;
        self.at += next.len_utf8();
        Some(next)
    }

    fn skip_heredoc(&mut self, end: &str) {
        for line in self.rest().split_inclusive('\n') {
            self.at += line.len();
            if line.trim() == end {
                break;
            }
        }
    }

    fn word(&mut self) -> Word {
        let (start, mut parts, mut literal) = (self.at, Vec::new(), String::new());
        let mut is_quoted = false;
        let ends_word = |next: char| next.is_ascii_whitespace() || ";&|()<>".contains(next);
        while is_quoted || !self.rest().starts_with(ends_word) {
            let Some(next) = self.next() else { break };
            match next {
                '"' => is_quoted = !is_quoted,
                '\'' if !is_quoted => {
                    literal.push_str(self.skip_while(|next| next != '\''));
                    self.next();
                }
                '\\' if self.skip("\n") || self.skip("\r\n") => {}
                '\\' if !is_quoted || self.rest().starts_with(['"', '\\', '$', '`']) => {
                    literal.extend(self.next());
                }
                '$' | '`' => {
                    parts.push(Part::Literal(std::mem::take(&mut literal)));
                    parts.push(Part::Expansion(self.expansion(next)));
                }
                _ => literal.push(next),
            }
        }
        parts.push(Part::Literal(literal));
        Word { parts, span: Span::new(self.file, start..self.at) }
    }

    /// What follows a `$` or a backtick.
    fn expansion(&mut self, mark: char) -> String {
        if mark == '`' {
            let command = self.skip_while(|next| next != '`');
            self.next();
            return format!("$({command})");
        }
        let (open, close) = match self.rest().chars().next() {
            Some('(') => ('(', ')'),
            Some('{') => ('{', '}'),
            _ => return format!("${{{}}}", self.skip_while(is_name_character)),
        };
        let (mut text, mut depth) = ("$".to_owned(), 0);
        while let Some(next) = self.next() {
            text.push(next);
            depth += i32::from(next == open) - i32::from(next == close);
            if depth == 0 {
                break;
            }
        }
        if open == '{' { text.replace(['"', '\''], "") } else { text }
    }
}
