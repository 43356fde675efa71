//! `Conditions` and `Fn::If`, with a third answer for what the parameters leave open.

use std::sync::Arc;

use super::switches::whole;
use super::template::{Template, maybe};
use crate::iam::policy::{Truth, same_text};
use crate::input::intrinsic::function;
use crate::text::{Entry, Error, Gap, Node, Span, Value, hole, words};

impl Template<'_> {
    /// Whether the condition that `name` names holds.
    pub fn condition(&mut self, name: &Node) -> Truth {
        let text = name.text().unwrap_or_default();
        if let Some(&known) = self.conditions.get(text) {
            return known;
        }
        let section = self.root.get("Conditions");
        let Some(definition) = section.and_then(|section| section.get(text)) else {
            let names =
                section.map(Node::entries).unwrap_or_default().iter().map(|entry| &*entry.key);
            let error = Error::new("template", format!("the template has no condition `{text}`"));
            self.mistake(error.suggest(words::did_you_mean(text, names)), &name.span);
            return Truth::Unknown;
        };
        let holds = self.acyclic(format!("the condition `{text}`"), &name.span, |template| {
            template.test(definition)
        });
        let holds = holds.unwrap_or(Truth::Unknown);
        self.conditions.insert(text.to_owned(), holds);
        holds
    }

    /// With the switches on, decides every condition while empty defaults are still empty.
    pub fn settle_conditions(&mut self) {
        if self.options.switched_on.is_none() {
            return;
        }
        for condition in self.root.get("Conditions").map(Node::entries).unwrap_or_default() {
            self.condition(&Node::string(&condition.key, &condition.key_span));
        }
        self.opens_blanks = true;
    }

    /// Whether the resource with this `Condition` exists. One that does not is listed, if it holds IAM.
    pub fn exists(&mut self, resource: &Entry, condition: &Node, holds_iam: bool) -> Truth {
        let holds = self.condition(condition);
        let switched_on = self.options.switched_on.as_ref();
        match (holds, switched_on.and_then(|on| on.block_at(&whole(resource)))) {
            (_, Some((_, true))) => Truth::Yes,
            (Truth::No, Some(_)) => Truth::Unknown,
            (Truth::No, None) if holds_iam => {
                self.list_switched_off(resource, condition);
                Truth::No
            }
            _ => holds,
        }
    }

    pub fn test(&mut self, node: &Node) -> Truth {
        let call = function(node).or_else(|| Some(("Condition", node.get("Condition")?)));
        let holds = self.deeper(&node.span, |template| {
            match call.map(|(name, argument)| (name, argument.items())) {
                Some(("Condition", [name])) => template.condition(name),
                Some(("Not", [inner])) => !template.test(inner),
                Some(("And", all)) => Truth::all(all.iter().map(|inner| template.test(inner))),
                Some(("Or", any)) => Truth::any(any.iter().map(|inner| template.test(inner))),
                Some(("Equals", [left, right])) => template.equal(left, right),
                _ => match template.eval(node).as_ref().and_then(Node::text) {
                    Some("true") => Truth::Yes,
                    Some("false") => Truth::No,
                    _ => Truth::Unknown,
                },
            }
        });
        holds.unwrap_or(Truth::Unknown)
    }

    fn equal(&mut self, left: &Node, right: &Node) -> Truth {
        let (left, right) = (self.eval(left), self.eval(right));
        let Some((left, right)) =
            left.as_ref().and_then(Node::text).zip(right.as_ref().and_then(Node::text))
        else {
            return Truth::Unknown;
        };
        // Templates take "" or a word such as "none" for any parameter, whatever its name suggests.
        let is_parameter = |text| {
            hole::whole(text).is_some_and(|hole| self.parameters.contains_key(&*hole.name()))
        };
        if left != right && (is_parameter(left) || is_parameter(right)) {
            Truth::Unknown
        } else {
            same_text(left, right)
        }
    }

    /// The value that `Fn::If` gives, or else each that it may give.
    pub fn branches(&mut self, argument: &Node, span: &Span) -> Vec<Node> {
        let [name, if_true, if_false] = argument.items() else {
            return vec![self.misuse("If", "a condition and two values", span)];
        };
        match self.condition(name) {
            Truth::Yes => self.eval(if_true).into_iter().collect(),
            Truth::No => self.eval(if_false).into_iter().collect(),
            Truth::Unknown => match [self.eval(if_true), self.eval(if_false)] {
                [Some(first), Some(second)]
                    if first.text().is_some() && first.text() == second.text() =>
                {
                    vec![first]
                }
                both => {
                    both.into_iter().flatten().map(|node| maybe(&undecided(name), node)).collect()
                }
            },
        }
    }

    /// `Fn::If` where one value is wanted.
    pub fn choose(&mut self, argument: &Node, span: &Span) -> Option<Node> {
        let mut branches = self.branches(argument, span);
        let [
            Node { value: Value::Maybe(gap, first), .. },
            Node { value: Value::Maybe(_, second), .. },
        ] = branches.as_slice()
        else {
            return branches.pop();
        };
        let is_list = |node: &Node| matches!(node.value, Value::List(_));
        Some(if is_list(first) || is_list(second) {
            Node::new(Value::List(branches), span)
        } else {
            Node::new(Value::Unknown(Arc::clone(gap)), span)
        })
    }
}

pub fn undecided(name: &Node) -> Arc<Gap> {
    let reason = format!(
        "the condition `{}` depends on a value that is not given",
        name.text().unwrap_or_default()
    );
    Arc::new(
        Gap::new(reason, &name.span)
            .with_remedy("give its parameters with `--var`, or pass `--region`"),
    )
}
