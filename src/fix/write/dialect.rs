//! The language that a statement is written in, and what fills in its expressions.

use std::borrow::Cow;

use super::template::{Host, Template};
use crate::text::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Json,
    Yaml,
    /// An object under `jsonencode`.
    HclObject,
    /// A `statement` block of `aws_iam_policy_document`.
    HclBlock,
}

#[derive(Clone, Copy)]
pub struct Dialect {
    pub syntax: Syntax,
    pub host: Host,
    /// JSON inside a quoted string, where each `"` is `\"`.
    pub is_escaped: bool,
}

impl Dialect {
    /// `None` if the text at `statement` is not the statement written out.
    pub fn of(statement: &Span, template: Option<&Template>) -> Option<Self> {
        let (text, name) = (statement.text(), statement.file().name());
        let is_terraform = is_terraform(name);
        let first_member = text.strip_prefix('{').map(|rest| rest.trim_start());
        let is_escaped = first_member.is_some_and(|it| it.starts_with('\\'));
        let is_json = is_escaped || first_member.is_some_and(starts_as_json);
        let syntax = match first_member {
            _ if is_json => Syntax::Json,
            Some(_) if is_terraform => Syntax::HclObject,
            None if is_terraform && is_block(text) => Syntax::HclBlock,
            _ if is_terraform || !text.contains(':') || text.starts_with('!') => return None,
            _ => Syntax::Yaml,
        };
        let host = match template {
            _ if is_terraform => Host::Terraform,
            Some(template) => template.host_at(statement),
            None => Host::Plain,
        };
        Some(Self { syntax, host, is_escaped })
    }

    pub fn is_hcl(&self) -> bool {
        matches!(self.syntax, Syntax::HclObject | Syntax::HclBlock)
    }

    /// `text` with its escapes blanked out, so that every offset stays.
    pub fn unescaped<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !self.is_escaped {
            return text.into();
        }
        text.replace("\\\"", "_\"").replace("\\n", "  ").replace("\\t", "  ").into()
    }

    pub fn escaped(&self, text: &str) -> String {
        if self.is_escaped { text.replace('\\', "\\\\").replace('"', "\\\"") } else { text.into() }
    }
}

pub fn is_terraform(file_name: &str) -> bool {
    [".tf", ".tofu", ".hcl"].iter().any(|ending| file_name.ends_with(ending))
}

fn starts_as_json(member: &str) -> bool {
    let after_key = member.strip_prefix('"').and_then(|rest| rest.split_once('"'));
    after_key.is_some_and(|(_, rest)| rest.trim_start().starts_with(':'))
}

fn is_block(text: &str) -> bool {
    ["statement", "dynamic", "content"].iter().any(|word| text.starts_with(word))
}
