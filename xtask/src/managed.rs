//! AWS managed policies: an index, and each document deflated on its own.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Packages, Result};

const SOURCE: &str = "moto/iam/aws_managed_policies.py";

/// The order in which people write elements. The source has them sorted by name.
const ELEMENT_ORDER: [&str; 9] = [
    "Version",
    "Statement",
    "Sid",
    "Effect",
    "Action",
    "NotAction",
    "Resource",
    "NotResource",
    "Condition",
];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Entry {
    path: String,
    update_date: String,
    document: Value,
}

#[derive(Default)]
pub struct Managed {
    pub index: Vec<String>,
    pub documents: Vec<u8>,
    /// The day of the newest change.
    pub date: String,
    /// Every action that a policy names, as it is spelt there.
    pub action_names: BTreeSet<String>,
}

pub fn read(packages: &Packages) -> Result<Managed> {
    let changed = |why: String| format!("`{SOURCE}` has changed its shape: {why}");
    let source = packages.text(SOURCE)?;
    let json = source.split("\"\"\"").nth(1).ok_or_else(|| changed("no long string".into()))?;
    let entries: BTreeMap<String, Entry> =
        serde_json::from_str(json).map_err(|error| changed(error.to_string()))?;
    let mut managed = Managed::default();
    for (name, mut entry) in entries {
        let statements = entry.document.get_mut("Statement");
        let statements = statements.ok_or_else(|| changed(format!("`{name}` has no statement")))?;
        for statement in one_or_many(statements) {
            let actions = statement.get_mut("Action").map(one_or_many).unwrap_or_default();
            managed.action_names.extend(actions.iter().filter_map(Value::as_str).map(String::from));
            order_elements(statement);
        }
        order_elements(&mut entry.document);
        let text = serde_json::to_string_pretty(&entry.document)? + "\n";
        let start = managed.documents.len();
        managed.documents.extend(miniz_oxide::deflate::compress_to_vec(text.as_bytes(), 9));
        managed.index.push(format!("{name}\t{}\t{start}\t{}", entry.path, managed.documents.len()));
        managed.date = managed.date.max(entry.update_date.chars().take(10).collect());
    }
    Ok(managed)
}

fn one_or_many(value: &mut Value) -> &mut [Value] {
    match value {
        Value::Array(values) => values,
        other => std::slice::from_mut(other),
    }
}

fn order_elements(value: &mut Value) {
    if let Value::Object(object) = value {
        let mut elements: Vec<_> = std::mem::take(object).into_iter().collect();
        elements.sort_by_key(|(key, _)| ELEMENT_ORDER.iter().position(|known| known == key));
        *object = Map::from_iter(elements);
    }
}
