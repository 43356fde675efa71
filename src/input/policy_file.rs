//! Policy documents on their own.

use std::path::Path;

use super::inventory::{Inventory, NamedPolicy};
use crate::iam::policy::{Kind, Policy};
use crate::text::{Flag, Node, Value};

/// A policy, however broken, or a list of policies.
pub fn holds_policies(document: &Node) -> bool {
    match &document.value {
        Value::List(items) => !items.is_empty() && items.iter().all(is_policy),
        _ => is_policy(document),
    }
}

fn is_policy(document: &Node) -> bool {
    let key = |node: &Node, name: &str| {
        node.entries().iter().any(|entry| entry.key.eq_ignore_ascii_case(name))
    };
    let is_statement = |node: &Node| key(node, "Effect") || key(node, "Action") || key(node, "Sid");
    let has_version = document
        .text_at("Version")
        .is_some_and(|version| matches!(version, "2012-10-17" | "2008-10-17"));
    let is_alone = document
        .entries()
        .iter()
        .all(|entry| matches!(&*entry.key, "Version" | "Id" | "Statement"));
    let statements =
        document.entries().iter().find(|entry| entry.key.eq_ignore_ascii_case("Statement"));
    has_version
        || statements.is_some_and(|entry| {
            entry.value.items().iter().any(is_statement)
                || (is_alone && matches!(entry.value.value, Value::List(_)))
        })
}

pub fn read(document: Node, name: &str, inventory: &mut Inventory) {
    let documents = match document.value {
        Value::List(items) => items,
        _ => vec![document],
    };
    for document in documents {
        let policy = Policy::parse(document);
        inventory.policies.push(NamedPolicy::new(name, policy.apparent_kind(), policy));
    }
}

/// What to call the policy in a file: the file's name.
pub fn name_of(file_name: &str) -> &str {
    // A file of a git revision is named `REV:path`.
    file_name.rsplit(['/', '\\', ':']).next().unwrap_or(file_name)
}

/// Only its name or its folder's tells an SCP from an identity policy. One that allows `*` would
/// hide every deny if it were taken for a grant.
pub fn set_aside_organization_policies(path: &Path, inventory: &mut Inventory, tell: bool) {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let folder = path
        .parent()
        .and_then(Path::file_name)
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let is_called = |short: &str, long: &str| {
        let is_short =
            |word: &str| word.trim_end_matches(|c: char| c == 's' || c.is_ascii_digit()) == short;
        name.split(|c: char| !c.is_ascii_alphanumeric()).chain([&*folder]).any(is_short)
            || [&name, &folder].iter().any(|text| super::naming::plain(text).contains(long))
    };
    let (kind, flag) =
        match (is_called("scp", "servicecontrolpolic"), is_called("rcp", "resourcecontrolpolic")) {
            (true, _) => (Kind::Scp, Flag::Scp),
            (_, true) => (Kind::Rcp, Flag::Rcp),
            _ => return,
        };
    let fits = |named: &mut NamedPolicy| {
        named.address.is_none()
            && named.arn.is_none()
            && named.kind.has_principals() == kind.has_principals()
    };
    let found: Vec<_> = inventory
        .policies
        .extract_if(.., fits)
        .map(|named| NamedPolicy { kind, ..named })
        .collect();
    if tell && !found.is_empty() {
        let (path, described) = (path.display(), kind.describe());
        inventory.assumptions.push(
            flag.overrides(format!("`{path}` is named like {described}, so it grants nothing")),
        );
    }
    inventory.organization_policies.extend(found);
}
