//! CloudFormation templates in YAML and JSON, CDK's included.

mod attributes;
mod conditions;
mod functions;
mod parameters;
mod resources;
mod template;

use super::Options;
use crate::inventory::Inventory;
use crate::syntax::Node;

pub fn is_template(document: &Node) -> bool {
    let is_resource = |node: &Node| node.text_at("Type").is_some_and(|name| name.contains("::"));
    let resources = document.get("Resources").map(Node::entries).unwrap_or_default();
    document.get("AWSTemplateFormatVersion").is_some()
        || resources.iter().any(|entry| is_resource(&entry.value))
}

pub fn read(document: &Node, options: &Options, inventory: &mut Inventory) {
    let mut template = template::Template::new(document, options, inventory);
    template.read_resources();
    template.finish();
}
