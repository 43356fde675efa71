//! CloudFormation templates in YAML and JSON, CDK's included.

mod attributes;
mod conditions;
mod eks;
mod exports;
mod for_each;
mod functions;
mod identities;
mod nested;
mod parameters;
mod resources;
mod runtime;
mod sam;
mod search;
mod spelling;
mod switches;
mod template;

use super::Options;
use super::inventory::Inventory;
use crate::text::{Node, yaml};
pub use exports::Crossings;
use template::Template;

pub fn is_template(document: &Node) -> bool {
    let is_resource = |node: &Node| node.text_at("Type").is_some_and(|name| name.contains("::"));
    let resources = document.get("Resources").map(Node::entries).unwrap_or_default();
    document.get("AWSTemplateFormatVersion").is_some()
        || for_each::has_loops(document)
        || spelling::misspelt_resources(document).is_some()
        || resources.iter().any(|entry| is_resource(&entry.value))
}

/// CloudFormation reads YAML 1.1, in which a bare `yes` is true.
pub fn retype(document: &mut Node) {
    yaml::retype(document, &yaml::old_boolean);
}

const PROCESSED: &str =
    "give the output of `aws cloudformation get-template --template-stage Processed`";

pub fn read(document: &Node, options: &Options, inventory: &mut Inventory) -> Crossings {
    with_template(document, options, inventory, |template| {
        template.read_all();
        template.crossings()
    })
}

impl Template<'_> {
    fn read_all(&mut self) {
        self.check_spelling();
        self.settle_conditions();
        self.read_resources();
        self.record_terms();
        self.search();
        self.record_defaults();
        if self.options.reads_runtime() {
            self.read_runtime();
        }
    }
}

fn with_template<T>(
    document: &Node,
    options: &Options,
    inventory: &mut Inventory,
    read: impl FnOnce(&mut Template<'_>) -> T,
) -> T {
    let unroll = |inventory| {
        let mut template = Template::new(document, options, inventory);
        (template.without_loops(), template.defaults)
    };
    let unrolled = for_each::has_loops(document).then(|| unroll(&mut *inventory));
    let (root, defaults) = unrolled.unzip();
    let mut template = Template::new(root.as_ref().unwrap_or(document), options, inventory);
    template.defaults = defaults.unwrap_or_default();
    read(&mut template)
}
