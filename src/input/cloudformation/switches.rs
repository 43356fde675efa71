//! Traces a `Condition` that does not hold back to the parameters that would make it hold.

use super::template::Template;
use crate::iam::policy::Truth;
use crate::input::intrinsic::function;
use crate::input::switches::{Setting, Switch, SwitchedOff};
use crate::text::{Entry, Node, Span, hole};

pub fn whole(resource: &Entry) -> Span {
    resource.key_span.through(&resource.value.span)
}

impl Template<'_> {
    /// Lists a resource that `condition` turns off.
    pub fn list_switched_off(&mut self, resource: &Entry, condition: &Node) {
        let mut switches = Vec::new();
        self.require_condition(condition, true, &mut switches);
        self.inventory.switched_off.push(SwitchedOff {
            what: resource.key.clone(),
            reason: format!(
                "its condition `{}` does not hold",
                condition.text().unwrap_or_default()
            ),
            span: whole(resource),
            switches,
            has_content: true,
        });
    }

    fn require_condition(&mut self, name: &Node, wanted: bool, found: &mut Vec<Switch>) {
        let name = name.text().unwrap_or_default();
        if let Some(definition) = self.root.dig(&["Conditions", name]) {
            self.deeper(&definition.span, |template| template.require(definition, wanted, found));
        }
    }

    fn require(&mut self, node: &Node, wanted: bool, found: &mut Vec<Switch>) {
        let truth = self.test(node);
        let call = function(node).or_else(|| Some(("Condition", node.get("Condition")?)));
        let Some((name, operands)) = call.map(|(name, argument)| (name, argument.items())) else {
            return;
        };
        let holds = truth == Truth::from(wanted);
        match (name, operands, wanted) {
            _ if truth == Truth::Unknown => {}
            ("Condition", [name], _) => self.require_condition(name, wanted, found),
            ("Not", [inner], _) => self.require(inner, !wanted, found),
            ("And", _, true) | ("Or", _, false) => {
                operands.iter().for_each(|inner| self.require(inner, wanted, found));
            }
            ("And" | "Or", [first, ..], _) => {
                let settling =
                    operands.iter().find(|inner| self.test(inner) == Truth::from(wanted));
                self.require(settling.unwrap_or(first), wanted, found);
            }
            ("Equals", [left, right], _) => {
                for (subject, other) in [(left, right), (right, left)] {
                    let Some(("Ref", name)) = function(subject) else { continue };
                    let name = name.text().unwrap_or_default();
                    let Some(&parameter) = self.parameters.get(name) else { continue };
                    let other = self.eval(other).map(|other| self.text(&other)).unwrap_or_default();
                    let setting =
                        if holds { Setting::Unchanged } else { setting(parameter, other, wanted) };
                    found.push(Switch::new(name, &parameter.span, setting));
                    break;
                }
            }
            _ => {}
        }
    }
}

/// The value that makes a parameter equal to `other`, or different from it.
fn setting(parameter: &Node, other: String, equal: bool) -> Setting {
    let allowed = parameter.items_at("AllowedValues").iter().filter_map(Node::text);
    let others: Vec<_> = allowed.filter(|allowed| *allowed != other).collect();
    match others.as_slice() {
        _ if equal && !hole::any_in(&other) => Setting::Text(other),
        [only] if !equal => Setting::Text((*only).to_owned()),
        _ => Setting::Open,
    }
}
