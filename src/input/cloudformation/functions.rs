//! The intrinsic functions.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::template::Template;
use crate::text::hole::{self, Kind};
use crate::text::{Error, Gap, MappedText, Node, Span, Value};

impl Template<'_> {
    pub fn call(&mut self, name: &str, argument: &Node, span: &Span) -> Option<Node> {
        let evaluated = |template: &mut Self| {
            template.eval(argument).unwrap_or_else(|| Node::new(Value::Null, span))
        };
        Some(match name {
            "If" => return self.choose(argument, span),
            "Ref" => {
                let name = evaluated(self);
                return self.reference(&self.text(&name), span);
            }
            "Sub" => self.substitute(argument, span),
            "FindInMap" => return self.find_in_map(argument, span),
            "GetAtt" => {
                let parts = evaluated(self);
                let path: Vec<_> = parts.items().iter().map(|part| self.text(part)).collect();
                match path.join(".").split_once('.') {
                    Some((resource, attribute)) => self.attribute(resource, attribute, span),
                    None => self.misuse(name, "a resource and an attribute", span),
                }
            }
            "Join" | "Select" | "Split" => match (evaluated(self).items(), name) {
                ([separator, list], "Join") => self.join(separator, list, span),
                ([index, list], "Select") => self.select(index, list, span),
                ([separator, text], _) => self.split(separator, text, span),
                _ => self.misuse(name, "a list of two values", span),
            },
            "ImportValue" => {
                let export = evaluated(self);
                self.import(self.text(&export), span)
            }
            // A policy in JSON text reads the same as the value itself.
            "ToJsonString" => evaluated(self),
            "Length" => match evaluated(self).value {
                Value::List(items) if items.iter().all(is_single) => {
                    Node::new(Value::Number(items.len().to_string()), span)
                }
                _ => unknown("the length of the list is not known", span),
            },
            _ => unknown(format!("`Fn::{name}` is not evaluated"), span),
        })
    }

    pub fn misuse(&mut self, name: &str, takes: &str, span: &Span) -> Node {
        self.mistake(Error::new("template", format!("`Fn::{name}` takes {takes}")), span)
    }

    /// The text of an evaluated value. One that is not known is a hole, named by its expression.
    pub fn text(&self, node: &Node) -> String {
        node.text().map_or_else(|| self.expression_hole(&node.span), str::to_owned)
    }

    /// The same expression gives the same hole, wherever it stands and however it is laid out.
    fn expression_hole(&self, span: &Span) -> String {
        let characters =
            || span.text().chars().filter(|c| !c.is_whitespace() && !matches!(c, '"' | '\''));
        let words = span
            .text()
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !matches!(*word, "" | "Fn" | "Ref"));
        let start: Vec<_> = words.take(4).collect();
        let mut hasher = DefaultHasher::new();
        characters().take(4096).for_each(|character| character.hash(&mut hasher));
        self.options
            .hole(Kind::Text, &format!("{} #{:04x}", start.join(" "), hasher.finish() >> 40))
    }

    fn substitute(&mut self, argument: &Node, span: &Span) -> Node {
        let (source, variables) = match argument.items() {
            [source] => (source, None),
            [source, variables] => (source, Some(variables)),
            _ => return self.misuse("Sub", "a string, or a string and its variables", span),
        };
        let Some(source) = source.text().map(|text| MappedText::align(text, &source.span)) else {
            return self.misuse("Sub", "a string, or a string and its variables", span);
        };
        let (text, mut result, mut copied) = (source.text(), MappedText::new(span), 0);
        self.afford(text.len(), span);
        while let Some((before, after)) = text[copied..].split_once("${") {
            let Some((name, _)) = after.split_once('}') else { break };
            let start = copied + before.len();
            if name.starts_with('!') {
                result.push_slice(&source, copied..start + 2);
                copied = start + 3;
                continue;
            }
            result.push_slice(&source, copied..start);
            copied = start + name.len() + 3;
            let place = source.span(start..copied);
            let value = match (
                variables.and_then(|variables| variables.get(name)),
                name.trim().split_once('.'),
            ) {
                (Some(variable), _) => self.eval(variable),
                (None, Some((resource, attribute))) if !name.contains(':') => {
                    Some(self.attribute(resource, attribute, &place))
                }
                (None, _) => self.reference(name.trim(), &place),
            };
            let value = value.map(|value| self.text(&value)).unwrap_or_default();
            if self.afford(value.len(), &place) {
                result.push(&value, &place);
            }
        }
        result.push_slice(&source, copied..text.len());
        if result.text().contains(DYNAMIC) {
            return Node::string(self.dynamic_references(result.text()), span);
        }
        self.assembled(result)
    }

    /// Turns each `{{resolve:ssm:NAME}}` into a hole.
    pub fn dynamic_references(&self, text: &str) -> String {
        let (mut result, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once(DYNAMIC) {
            let Some((name, after)) = after.split_once("}}") else { break };
            result.extend([before, &self.parameter_hole(name, Kind::Text)]);
            rest = after;
        }
        result + rest
    }

    fn join(&mut self, separator: &Node, list: &Node, span: &Span) -> Node {
        let Value::List(items) = &list.value else {
            return Node::string(self.expression_hole(span), span);
        };
        if !separator.text().is_some_and(|text| text.is_empty() || items.iter().all(is_single)) {
            return Node::string(self.expression_hole(span), span);
        }
        let mut joined = MappedText::new(span);
        for (index, item) in items.iter().enumerate() {
            for part in [separator, item].into_iter().skip(usize::from(index == 0)) {
                self.append(&mut joined, &self.text(part), &part.span);
            }
        }
        self.assembled(joined)
    }

    fn select(&mut self, index: &Node, list: &Node, span: &Span) -> Node {
        let position = index.text().and_then(|text| text.parse::<usize>().ok());
        match (&list.value, position) {
            (Value::List(items), Some(position))
                if items.iter().take(position.saturating_add(1)).all(is_single) =>
            {
                items.get(position).cloned().unwrap_or_else(|| {
                    let message = format!(
                        "`Fn::Select` asks for item {position} of a list of {}",
                        items.len()
                    );
                    self.mistake(Error::new("template", message), span)
                })
            }
            _ => Node::string(self.expression_hole(span), span),
        }
    }

    /// Splitting stops at a hole that may itself hold the separator.
    fn split(&mut self, separator: &Node, text: &Node, span: &Span) -> Node {
        let rest = || unknown("the text that is split is not fully known", span);
        let Some((separator, text)) = separator.text().zip(text.text()) else { return rest() };
        if separator.is_empty() || hole::any_in(separator) {
            return rest();
        }
        let may_hold = |hole: hole::Hole<'_>| match hole.kind {
            Kind::Text | Kind::Arn => true,
            Kind::Path => !separator.contains(':'),
            Kind::Account => separator.chars().all(|c| c.is_ascii_digit()),
            Kind::Generated | Kind::Region | Kind::Name => !separator.contains([':', '/']),
        };
        let mut items = Vec::new();
        for part in text.split(separator) {
            if hole::all_in(part).any(may_hold) || !self.afford(size_of::<Node>(), span) {
                items.push(rest());
                break;
            }
            items.push(Node::string(part, span));
        }
        Node::new(Value::List(items), span)
    }

    fn find_in_map(&mut self, argument: &Node, span: &Span) -> Option<Node> {
        let [map, first, second, default @ ..] = argument.items() else {
            return Some(self.misuse("FindInMap", "a mapping and two keys", span));
        };
        let keys = [map, first, second]
            .map(|key| self.eval(key).map(|key| self.text(&key)).unwrap_or_default());
        let mut found: Vec<&Node> = self.root.get("Mappings").into_iter().collect();
        for key in &keys {
            let entries = found.iter().flat_map(|node| node.entries());
            found = entries
                .filter(|entry| hole::any_in(key) || entry.key == *key)
                .map(|entry| &entry.value)
                .collect();
        }
        let default = default.first().and_then(|node| node.get("DefaultValue"));
        let open = keys.iter().any(|key| hole::any_in(key));
        match (found.as_slice(), default) {
            ([], Some(default)) => self.eval(default),
            ([], None) if self.root.dig(&["Mappings", "Fn::Transform"]).is_none() && !open => {
                let message = format!("the mappings have no `{}`", keys.join("."));
                Some(self.mistake(Error::new("template", message), span))
            }
            ([only], _) if !open => self.eval(only),
            ([first, rest @ ..], None)
                if rest.iter().all(|other| other.to_json() == first.to_json()) =>
            {
                self.eval(first)
            }
            ([first, ..], _) if first.text().is_some() => {
                Some(Node::string(self.options.hole(Kind::Text, &keys.join(".")), span))
            }
            _ => Some(unknown(
                format!("`{}` depends on a value that is not given", keys.join(".")),
                span,
            )),
        }
    }
}

const DYNAMIC: &str = "{{resolve:";

/// Whether a list item is surely one item.
fn is_single(item: &Node) -> bool {
    !matches!(item.value, Value::Unknown(_) | Value::Maybe(..))
}

fn unknown(reason: impl Into<String>, span: &Span) -> Node {
    Node::unknown(Gap::new(reason, span))
}
