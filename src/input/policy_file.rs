//! Policy documents on their own.

use std::path::Path;

use super::document::empty_statement;
use super::inventory::{Inventory, NamedPolicy};
use super::shape;
use crate::iam::policy::{Kind, Policy};
use crate::text::{Flag, Node, Value};

/// A policy, however broken, or a list of policies.
pub fn holds_policies(document: &Node) -> bool {
    let items = document.items();
    !items.is_empty() && items.iter().all(|item| shape::is_policy(item, true))
}

pub fn read(document: Node, name: &str, inventory: &mut Inventory) {
    let documents = match document.value {
        Value::List(items) => items,
        _ => vec![document],
    };
    for document in documents {
        let policy = Policy::parse(document);
        inventory.traps.extend(empty_statement(&policy));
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
    if inventory.policies.is_empty() {
        return;
    }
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
