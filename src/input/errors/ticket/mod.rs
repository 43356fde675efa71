//! The documents that stand among a ticket's prose, and what pasting did to them.

mod json;
mod repair;
mod yaml;

use std::sync::Arc;

use crate::input::shape;
use crate::text::{Entry, Node, Origin, SourceFile, Span, Value, hole};

pub struct Ticket {
    pub file: Arc<SourceFile>,
    pub documents: Vec<Document>,
    /// Each with the place at which its document starts.
    pub damage: Vec<(Damage, Span)>,
}

pub struct Document {
    /// It says so if the prose calls the document an SCP or a boundary.
    pub name: String,
    pub is_scp: bool,
    pub tree: Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Damage {
    /// It ends early, or has parts left out.
    CutShort,
    /// It is statements without their policy.
    Excerpt,
    /// Asterisks were missing, and have been put back.
    LostAsterisks,
    /// It does not parse.
    Unreadable,
    /// It is Terraform, which is read only from files.
    Terraform,
}

/// The keys with which a JSON document that matters starts.
const FIRST_KEYS: [&str; 18] = [
    "Version",
    "Statement",
    "Id",
    "Sid",
    "Effect",
    "Action",
    "NotAction",
    "Resource",
    "Principal",
    "Condition",
    "Role",
    "RoleName",
    "Path",
    "PolicyVersion",
    "AttachedPolicies",
    "apiVersion",
    "AWSTemplateFormatVersion",
    "Resources",
];

const SCP: &str = "SCP";

const TERRAFORM_STARTS: [&str; 3] = ["resource \"aws_", "data \"aws_iam_", "module \""];

/// How much of the prose before a document may say what it is.
const CAPTION_BYTES: usize = 160;

impl Ticket {
    pub fn read(name: String, text: String) -> Self {
        let file = SourceFile::in_memory(name, hole::scrub(text));
        file.mark_read_only(Origin::Paste);
        let mut ticket =
            Self { file: Arc::clone(&file), documents: Vec::new(), damage: Vec::new() };
        let (text, mut at, mut prose) = (file.text(), 0, 0);
        while at < text.len() {
            let rest = &text[at..];
            let starts_line = at == 0 || text[..at].ends_with('\n');
            let found = if starts_line { yaml::read(&file, at) } else { None };
            if let Some(found) = found.or_else(|| starts_json(rest).then(|| json::read(&file, at)))
            {
                let start = text.ceil_char_boundary(prose.max(at.saturating_sub(CAPTION_BYTES)));
                let end = found.end.max(text.ceil_char_boundary(at + 1));
                ticket.add(found, &text[start..at], &Span::new(&file, at..end));
                (at, prose) = (end, end);
                continue;
            }
            let is_terraform = |start: &&str| rest.trim_start_matches(' ').starts_with(start);
            if starts_line
                && TERRAFORM_STARTS.iter().any(is_terraform)
                && !ticket.has(Damage::Terraform)
            {
                ticket.damage.push((Damage::Terraform, Span::new(&file, at..at)));
            }
            at += match rest.find(['{', '\n']) {
                Some(0) if rest.starts_with('{') => 1,
                Some(next) => next + usize::from(rest[next..].starts_with('\n')),
                None => rest.len(),
            };
        }
        ticket
    }

    pub fn has(&self, damage: Damage) -> bool {
        self.damage.iter().any(|(own, _)| *own == damage)
    }

    /// Whether some statements may be missing from what was read.
    pub fn is_partial(&self) -> bool {
        self.damage.iter().any(|(damage, _)| *damage != Damage::LostAsterisks)
    }

    fn add(&mut self, found: Found, caption: &str, place: &Span) {
        let Some(mut tree) = found.tree else {
            return self.damage.push((Damage::Unreadable, place.clone()));
        };
        let mut damage = Vec::from_iter(found.is_cut.then_some(Damage::CutShort));
        if shape::is_statement(&tree) {
            damage = vec![Damage::Excerpt];
            tree = policy_of(tree);
        }
        if !damage.is_empty() && !repair::keep_whole_statements(&mut tree) {
            return self.damage.push((Damage::Unreadable, place.clone()));
        }
        damage.extend(repair::restore_asterisks(&mut tree).then_some(Damage::LostAsterisks));
        repair::mark_redactions(&mut tree);
        self.damage.extend(damage.into_iter().map(|damage| (damage, place.clone())));
        let kind = kind_in(caption);
        let name = format!("the {kind} at line {}", place.start().line);
        self.documents.push(Document { name, is_scp: kind == SCP, tree });
    }
}

/// A document as far as it could be read.
struct Found {
    tree: Option<Node>,
    is_cut: bool,
    end: usize,
}

fn starts_json(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('{') else { return false };
    let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '>');
    let Some(key) = rest.strip_prefix(['"', '“']) else { return false };
    FIRST_KEYS
        .iter()
        .any(|first| key.strip_prefix(first).is_some_and(|rest| rest.starts_with(['"', '”'])))
}

/// What the last sentence before a document calls it.
fn kind_in(caption: &str) -> &'static str {
    let is_prose = |line: &&str| line.contains(char::is_alphabetic) && !line.contains("```");
    let line = caption.lines().rfind(is_prose).unwrap_or_default().to_lowercase();
    let mut words = line.split(|c: char| !c.is_ascii_alphabetic());
    // AWS's own message names a layer too.
    if line.contains("explicit deny in") || line.contains("allows the") {
        "policy"
    } else if line.contains("service control") || words.any(|word| matches!(word, "scp" | "scps")) {
        SCP
    } else if line.contains("boundary") {
        "boundary"
    } else {
        "policy"
    }
}

fn policy_of(statement: Node) -> Node {
    let span = statement.span.clone();
    let statements = Node::new(Value::List(vec![statement]), &span);
    map(vec![("Version", Node::string("2012-10-17", &span)), ("Statement", statements)], &span)
}

fn map(entries: Vec<(&str, Node)>, span: &Span) -> Node {
    let entry = |(key, value): (&str, Node)| Entry {
        key: key.to_owned(),
        key_span: value.span.clone(),
        value,
    };
    Node::new(Value::Map(entries.into_iter().map(entry).collect()), span)
}
