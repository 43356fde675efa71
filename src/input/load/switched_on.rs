//! Makes what was read with the switches on fit to be judged.

use std::sync::Arc;

use crate::iam::policy::Policy;
use crate::input::inventory::Inventory;
use crate::input::switches::SwitchedOff;
use crate::text::{Gap, Node, Value, hole};

const ELEMENTS: [&str; 7] =
    ["Action", "NotAction", "Resource", "NotResource", "Principal", "NotPrincipal", "Condition"];

/// Enters what the first reading found to be off, and takes back what turning it all on would invent.
pub fn finish(inventory: &mut Inventory, switched_off: &[SwitchedOff]) {
    inventory.switched_off = switched_off.to_vec();
    for named in inventory.policies_mut() {
        // Policies that are attached to nothing combine only if one switch turns them on.
        let off = switched_off.iter().find(|off| off.holds(named.address.as_deref(), &named.span));
        if let Some(switch) =
            off.and_then(|off| off.switches.iter().find(|switch| switch.changes()))
        {
            named.group = format!("{} {}", named.group, switch.span);
        }
        // Whoever turns a thing on also fills in its empty defaults.
        let mut tree = named.policy.tree.clone();
        if open_document(&mut tree) {
            named.policy = Arc::new(Policy::parse(tree));
        }
    }
}

/// Each of these says whether it changed anything.
fn open_document(document: &mut Node) -> bool {
    let (span, is_empty) = (document.span.clone(), document.items_at("Statement").is_empty());
    let Value::Map(entries) = &mut document.value else { return false };
    if is_empty && entries.iter().all(|entry| matches!(&*entry.key, "Version" | "Id" | "Statement"))
    {
        *document = Node::unknown(Gap::new("it has no statement while it is switched off", &span));
        return true;
    }
    let statements = entries.iter_mut().filter(|entry| entry.key == "Statement");
    statements.fold(false, |changed, entry| open_statements(&mut entry.value) | changed)
}

fn open_statements(node: &mut Node) -> bool {
    match &mut node.value {
        Value::Maybe(_, inner) => open_statements(inner),
        Value::List(items) => {
            items.iter_mut().fold(false, |changed, item| open_statements(item) | changed)
        }
        Value::Map(entries) => {
            let elements = entries.iter_mut().filter(|entry| ELEMENTS.contains(&&*entry.key));
            elements.fold(false, |changed, entry| {
                let is_unused = entry.key == "Condition" && entry.value.entries().is_empty();
                (!is_unused && open_value(&mut entry.value)) | changed
            })
        }
        _ => false,
    }
}

fn open_value(node: &mut Node) -> bool {
    node.value = match &mut node.value {
        Value::Maybe(_, inner) => return open_value(inner),
        Value::Map(entries) => {
            return entries
                .iter_mut()
                .fold(false, |changed, entry| open_value(&mut entry.value) | changed);
        }
        Value::List(items) if !items.is_empty() => {
            return items.iter_mut().fold(false, |changed, item| open_value(item) | changed);
        }
        Value::String(text) if text.is_empty() => {
            Value::String(hole::new(hole::Kind::Text, &hole::name_by_place(None, &node.span)))
        }
        Value::List(_) | Value::Null => {
            Value::Unknown(Gap::new("it has no value while it is switched off", &node.span).into())
        }
        _ => return false,
    };
    true
}
