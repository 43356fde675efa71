//! Paths as a picture, for Mermaid or Graphviz. Names stand only in labels, where they stay text.

use indexmap::IndexSet;

use crate::reach::{Answer, Party, Principal, PrincipalKind};
use crate::text::words;

/// Mermaid refuses a diagram of 50,000 characters, or of 500 edges.
const MERMAID_BYTES: usize = 40_000;
const MERMAID_EDGES: usize = 400;

const LABEL_CHARACTERS: usize = 160;

/// The columns at which Graphviz's labels are broken. Mermaid breaks its own.
const DOT_COLUMNS: usize = 32;

#[derive(Default)]
pub struct Diagram {
    nodes: IndexSet<Shape>,
    arrows: IndexSet<Arrow>,
}

#[derive(PartialEq, Eq, Hash)]
enum Shape {
    Party(Party),
    Goal(String),
}

#[derive(PartialEq, Eq, Hash)]
struct Arrow {
    from: usize,
    to: usize,
    label: String,
    is_sure: bool,
}

impl Diagram {
    pub fn of_answer(answer: &Answer) -> Self {
        let (mut diagram, goal) = (Self::default(), super::goal(&answer.goal));
        diagram.nodes.insert(Shape::Goal(goal.clone()));
        answer.principals.iter().for_each(|principal| diagram.add(principal, Some(&goal)));
        diagram
    }

    pub fn add(&mut self, principal: &Principal, goal: Option<&str>) {
        for hop in &principal.path {
            let [from, to] = [&hop.from, &hop.to].map(|party| Shape::Party(party.clone()));
            self.add_arrow(from, to, &hop.how, hop.doubt.is_none());
        }
        if let Some(goal) = goal {
            let (holder, is_sure) =
                (Shape::Party(principal.holder.clone()), principal.doubt.is_none());
            let label = if is_sure { "is allowed" } else { "may be allowed" };
            self.add_arrow(holder, Shape::Goal(goal.to_owned()), label, is_sure);
        }
    }

    fn add_arrow(&mut self, from: Shape, to: Shape, label: &str, is_sure: bool) {
        let [from, to] = [from, to].map(|shape| self.nodes.insert_full(shape).0);
        self.arrows.insert(Arrow { from, to, label: label.to_owned(), is_sure });
    }

    pub fn mermaid(&self) -> String {
        self.mermaid_within(MERMAID_BYTES)
    }

    /// The arrows that fit into about `bytes`, with the nodes that they join.
    pub fn mermaid_within(&self, bytes: usize) -> String {
        let (mut text, mut declared) = ("flowchart LR\n".to_owned(), 0);
        let mut declare = |text: &mut String, last: usize| {
            for (number, shape) in self.nodes.iter().enumerate().take(last + 1).skip(declared) {
                let lines: Vec<_> = shape.lines().iter().map(|line| mermaid_text(line)).collect();
                let (open, close) = match shape {
                    Shape::Goal(_) => ("{{", "}}"),
                    Shape::Party(party) if party.kind.is_none() => ("([", "])"),
                    Shape::Party(_) => ("[", "]"),
                };
                *text += &format!("  n{number}{open}\"{}\"{close}\n", lines.join("<br>"));
            }
            declared = declared.max(last + 1);
        };
        declare(&mut text, 0);
        for (drawn, Arrow { from, to, label, is_sure }) in self.arrows.iter().enumerate() {
            if drawn == MERMAID_EDGES || text.len() > bytes {
                let rest = words::count(self.arrows.len() - drawn, "more hop");
                return text + &format!("  rest[\"{rest} did not fit\"]\n");
            }
            declare(&mut text, *from.max(to));
            let line = if *is_sure { "-->" } else { "-.->" };
            text += &format!("  n{from} {line}|\"{}\"| n{to}\n", mermaid_text(&plain(label)));
        }
        text
    }

    pub fn dot(&self) -> String {
        let mut text = "digraph paths {\n  rankdir=LR;\n  node [shape=box];\n".to_owned();
        for (number, shape) in self.nodes.iter().enumerate() {
            let lines: Vec<_> = shape.lines().iter().map(|line| dot_text(line)).collect();
            let style = match shape {
                Shape::Goal(_) => ", shape=hexagon",
                Shape::Party(party) if party.kind.is_none() => ", style=rounded",
                Shape::Party(_) => "",
            };
            text += &format!("  n{number} [label=\"{}\"{style}];\n", lines.join("\\n"));
        }
        for Arrow { from, to, label, is_sure } in &self.arrows {
            let lines: Vec<_> = broken(&plain(label)).iter().map(|line| dot_text(line)).collect();
            let style = if *is_sure { "" } else { ", style=dashed" };
            text += &format!("  n{from} -> n{to} [label=\"{}\"{style}];\n", lines.join("\\n"));
        }
        text + "}\n"
    }
}

impl Shape {
    fn lines(&self) -> Vec<String> {
        match self {
            Self::Goal(goal) => vec![plain(goal)],
            Self::Party(party)
                if party.kind == Some(PrincipalKind::External) || party.kind.is_none() =>
            {
                vec![party.name.clone()]
            }
            Self::Party(party) => vec![super::noun(party).to_owned(), party.name.clone()],
        }
    }
}

/// A message without the marks around what it quotes.
fn plain(message: &str) -> String {
    message.replace('`', "")
}

fn shortened(text: &str) -> Vec<char> {
    let mut characters: Vec<_> = words::one_line(text).chars().collect();
    if characters.len() > LABEL_CHARACTERS {
        characters.truncate(LABEL_CHARACTERS);
        characters.push('…');
    }
    characters
}

/// Mermaid reads HTML, Markdown, formulas, icons and directives in labels, and none in an entity.
fn mermaid_text(text: &str) -> String {
    let characters = shortened(text);
    let mut safe = String::new();
    for (position, &character) in characters.iter().enumerate() {
        let is_letter = |at: Option<usize>| {
            at.and_then(|at| characters.get(at)).is_some_and(char::is_ascii_alphanumeric)
        };
        let is_inside = is_letter(position.checked_sub(1)) && is_letter(Some(position + 1));
        let is_inert = match character {
            '/' | ',' | '(' | ')' => position > 0,
            '-' | '_' => is_inside,
            '.' => is_inside && !safe.to_ascii_lowercase().ends_with("www"),
            // `direction LR` is a statement wherever it stands.
            ' ' => position > 0 && !safe.ends_with(' ') && !safe.trim_end().ends_with("direction"),
            _ => character.is_ascii_alphanumeric(),
        };
        match is_inert {
            true => safe.push(character),
            false => safe += &format!("#{};", u32::from(character)),
        }
    }
    if safe.is_empty() { "#32;".to_owned() } else { safe }
}

fn dot_text(text: &str) -> String {
    let text: String = shortened(text).into_iter().collect();
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

fn broken(text: &str) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for word in text.split(' ') {
        match lines.last_mut().filter(|line| line.len() + word.len() < DOT_COLUMNS) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}
