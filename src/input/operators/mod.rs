//! IAM as Kubernetes objects, which ACK (AWS Controllers for Kubernetes) or Crossplane makes real.
//!
//! The objects of one scope are read together, since they refer to each other by name and label.

mod ack;
mod crossplane;
mod reader;

use super::Options;
use super::inventory::Inventory;
use super::shape::Search;
use crate::text::Node;
use reader::{Operator, Reader};

/// Whether a document is, or lists, an object that is read here.
pub fn is_object(document: &Node) -> bool {
    objects(document)
        .iter()
        .any(|item| Operator::of(item).is_some() || crossplane::composes_iam(item))
}

/// A document, or the items of a `List`.
pub fn objects(document: &Node) -> &[Node] {
    match document.text_at("kind") {
        Some(kind) if kind.ends_with("List") => document.items_at("items"),
        _ => document.items(),
    }
}

pub fn read(objects: &[Node], options: &Options, inventory: &mut Inventory) {
    if objects.is_empty() {
        return;
    }
    let mut reader = Reader { objects, options, inventory };
    for object in objects {
        match Operator::of(object) {
            Some(Operator::Ack) => reader.ack(object),
            Some(Operator::Crossplane) => reader.crossplane(object),
            None if crossplane::composes_iam(object) => reader.composition(object),
            None => {}
        }
    }
    let mut search = Search::new(inventory, Some(options));
    for object in objects {
        search.address = address(object);
        search.document(object);
    }
}

/// `Kind/name`, as `kubectl` takes it.
pub fn address(object: &Node) -> String {
    let name = object.dig(&["metadata", "name"]).and_then(Node::text);
    format!("{}/{}", object.text_at("kind").unwrap_or_default(), name.unwrap_or_default())
}
