//! Sensitive values. Terraform marks them where they are given, but not in what a provider makes
//! of them, such as a rendered policy document or an ARN.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::records::{Record, is_marked};
use crate::iam::policy::arn::is_account_id;
use crate::input::terraform::value::Value;
use crate::text::{self, Node, hole};

/// Shorter text, such as `*`, turns up everywhere by chance.
const SHORTEST: usize = 4;

/// These hold the policy language's own words, also where a whole statement is marked.
const KEYWORDS: [&str; 6] = ["effect", "actions", "not_actions", "test", "type", "variable"];

/// The longest is first, so that one inside another does not spoil its match.
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn new(document: &Node, records: &[Record<'_>]) -> Self {
        let (mut found, mut public) = (BTreeSet::new(), BTreeSet::new());
        for record in records.iter().filter(|record| record.header.kind.contains("aws_iam_")) {
            gather(record.values, record.sensitive, &mut found);
            for path in record.sensitive_paths {
                gather_all(follow(record.values, path), &mut found);
            }
            let is_unmarked =
                record.sensitive_paths.is_empty() && !record.sensitive.is_some_and(has_marks);
            if let Some(statements) = record.values.get("statement").filter(|_| is_unmarked) {
                gather_all(statements, &mut public);
            }
        }
        // A set is marked as a whole, but what is also written in the open elsewhere is no secret.
        found.retain(|text| !public.contains(text));
        let variables = document.dig(&["configuration", "root_module", "variables"]);
        for variable in variables.iter().flat_map(|variables| variables.entries()) {
            if let Some(value) = document.dig(&["variables", &variable.key, "value"]) {
                gather(value, variable.value.get("sensitive"), &mut found);
            }
        }
        let mut secrets = Vec::from_iter(found);
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self(secrets)
    }

    /// `text` with a hole in the place of each secret.
    pub fn redact<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut text = Cow::Borrowed(text);
        for (number, secret) in self.0.iter().enumerate() {
            if text.contains(secret) {
                let is_account = is_account_id(secret);
                let kind = if is_account { hole::Kind::Account } else { hole::Kind::Text };
                text = text
                    .replace(secret, &hole::new(kind, &format!("sensitive value {}", number + 1)))
                    .into();
            }
        }
        text
    }
}

fn has_marks(marks: &Node) -> bool {
    is_marked(Some(marks))
        || marks.entries().iter().map(|entry| &entry.value).chain(list(marks)).any(has_marks)
}

/// What a state file's path leads to, or as near as it can be followed.
fn follow<'a>(mut node: &'a Node, path: &Node) -> &'a Node {
    for step in path.items() {
        let key = step.get("value").and_then(|key| key.get("value").unwrap_or(key).text());
        let inner = key
            .and_then(|key| node.get(key).or_else(|| list(node).get(key.parse::<usize>().ok()?)));
        let Some(inner) = inner else { break };
        node = inner;
    }
    node
}

fn gather(value: &Node, marks: Option<&Node>, found: &mut BTreeSet<String>) {
    if is_marked(marks) {
        return gather_all(value, found);
    }
    let Some(marks) = marks else { return };
    for entry in value.entries() {
        gather(&entry.value, marks.get(&entry.key), found);
    }
    for (item, mark) in list(value).iter().zip(list(marks)) {
        gather(item, Some(mark), found);
    }
}

fn gather_all(value: &Node, found: &mut BTreeSet<String>) {
    if let Some(text) =
        value.text().filter(|text| text.len() >= SHORTEST && !matches!(*text, "true" | "false"))
    {
        let in_json =
            Value::text(text, &value.span).to_json(&value.span).setting().unwrap_or_default();
        found.extend(in_json.get(1..in_json.len().saturating_sub(1)).map(str::to_owned));
        found.insert(text.to_owned());
    }
    let fields = value.entries().iter().filter(|entry| !KEYWORDS.contains(&entry.key.as_str()));
    fields.map(|entry| &entry.value).chain(list(value)).for_each(|inner| gather_all(inner, found));
}

fn list(node: &Node) -> &[Node] {
    match &node.value {
        text::Value::List(items) => items,
        _ => &[],
    }
}
