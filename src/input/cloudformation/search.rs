//! Hands the rest of a template to the search by shape, with only its policies evaluated.

use std::collections::BTreeSet;

use super::nested;
use super::template::Template;
use crate::iam::policy::Truth;
use crate::input::intrinsic::function;
use crate::input::shape::{self, Search};
use crate::text::{Entry, Node, Value};

/// The offsets at which some policies start.
type Starts = BTreeSet<usize>;

impl Template<'_> {
    pub fn search(&mut self) {
        let mut parts = Vec::new();
        for section in self.root.entries() {
            match &*section.key {
                // A default is read where it is used.
                "Parameters" => {}
                "Resources" => parts.extend(section.value.entries()),
                _ => parts.push(section),
            }
        }
        let (mut trees, mut texts) = (Vec::new(), Vec::new());
        let read = self.inventory.placed_policies().map(|named| named.policy.span());
        let read: Starts =
            read.filter(|span| span.same_file(&self.root.span)).map(|x| x.range().start).collect();
        for part in parts.into_iter().filter(|part| shape::may_hold_policy(&part.value)) {
            if nested::is_stack(part)
                && self.stacks.contains_key(&part.key)
                && part.value.dig(&["Properties", "TemplateBody"]).is_some()
            {
                continue;
            }
            let condition = part.value.get("Condition").filter(|name| name.text().is_some());
            if let Some(name) = condition {
                let mut listed = self.inventory.switched_off.iter();
                let holds_iam = !listed.any(|off| off.span.contains(&part.key_span))
                    && shape::is_meant_as_policy(part.value.span.text());
                if self.quietly(|template| template.exists(part, name, holds_iam)) == Truth::No {
                    continue;
                }
            }
            let tree = self.quietly(|template| template.with_policies(&part.value, &read));
            let Some(tree) = tree else { continue };
            let address = self.address(&part.key);
            shape::each_string(&tree, "", &mut |key, text, span| {
                texts.push((address.clone(), key.to_owned(), self.mapped(text, span)));
            });
            trees.push((address, tree, is_shielded(&part.value)));
        }
        let mut search = Search::new(self.inventory, None);
        for (address, tree, is_shielded) in trees {
            search.is_shielded = is_shielded;
            search.address = address;
            search.tree(&tree, false);
        }
        search.is_shielded = None;
        for (address, key, text) in texts {
            search.address = address;
            search.text(&text, &key);
        }
    }

    /// The parts of `node` that may hold a policy and have not been `read`, evaluated.
    fn with_policies(&mut self, node: &Node, read: &Starts) -> Option<Node> {
        let is_one_text = function(node).map_or(node, |(_, argument)| argument).text().is_some();
        let is_read = || {
            node.span.same_file(&self.root.span) && read.range(node.span.range()).next().is_some()
        };
        if (is_one_text && is_read()) || !shape::may_hold_policy(node) {
            return None;
        }
        let value = match (function(node), &node.value) {
            (Some(("If", argument)), _) => Value::List(self.branches(argument, &node.span)),
            (Some(("Base64", argument)), _) => return self.with_policies(argument, read),
            (None, Value::Map(entries))
                if !shape::is_policy(node, false) && !shape::is_statement(node) =>
            {
                let evaluated = |Entry { key, key_span, value }: &Entry| {
                    // Its neighbours are kept, since they tell a policy from other settings.
                    let value =
                        self.with_policies(value, read).unwrap_or(Node::new(Value::Null, key_span));
                    Entry { key: key.clone(), key_span: key_span.clone(), value }
                };
                Value::Map(entries.iter().map(evaluated).collect())
            }
            (None, Value::List(items)) => Value::List(
                items.iter().filter_map(|item| self.with_policies(item, read)).collect(),
            ),
            _ => return self.eval(node),
        };
        Some(Node::new(value, &node.span))
    }
}

/// Whether a search domain has a login of its own, or lies in a VPC.
fn is_shielded(resource: &Node) -> Option<bool> {
    let domains = ["AWS::OpenSearchService::Domain", "AWS::Elasticsearch::Domain"];
    if !domains.contains(&resource.text_at("Type")?) {
        return None;
    }
    let properties = resource.get("Properties")?;
    let login = properties.get("AdvancedSecurityOptions");
    let has_login = login.is_some_and(|options| options.text_at("Enabled") != Some("false"));
    Some(has_login || properties.get("VPCOptions").is_some())
}
