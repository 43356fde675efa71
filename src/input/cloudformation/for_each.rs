//! `Fn::ForEach` among the resources, from the language extensions.

use super::template::Template;
use crate::input::intrinsic::function;
use crate::text::{Entry, Node, Span, Value, hole};

const PREFIX: &str = "Fn::ForEach::";

pub fn has_loops(document: &Node) -> bool {
    document
        .get("Resources")
        .is_some_and(|all| all.entries().iter().any(|entry| entry.key.starts_with(PREFIX)))
}

impl Template<'_> {
    /// The template with its loops written out. One over a list that is not known stays.
    pub fn without_loops(&mut self) -> Node {
        let mut root = self.root.clone();
        if let Value::Map(sections) = &mut root.value {
            for section in sections.iter_mut().filter(|section| section.key == "Resources") {
                section.value.value = Value::Map(self.unroll(section.value.entries()));
            }
        }
        root
    }

    fn unroll(&mut self, entries: &[Entry]) -> Vec<Entry> {
        let unrolled = entries
            .iter()
            .flat_map(|entry| self.iterations(entry).unwrap_or_else(|| vec![entry.clone()]));
        unrolled.collect()
    }

    fn iterations(&mut self, entry: &Entry) -> Option<Vec<Entry>> {
        let [name, collection, body] = entry.value.items() else { return None };
        let name = name.text().filter(|_| entry.key.starts_with(PREFIX))?;
        let collection = self.eval(collection)?;
        let known =
            collection.items().iter().map(|item| item.text().filter(|text| !hole::any_in(text)));
        let mut entries = Vec::new();
        for value in known.collect::<Option<Vec<_>>>()? {
            let mut copy = body.clone();
            self.bind(&mut copy, name, value)?;
            entries.extend(self.unroll(copy.entries()));
        }
        Some(entries)
    }

    /// Puts `value` in place of the loop's variable. `None` once a limit is reached.
    fn bind(&mut self, node: &mut Node, name: &str, value: &str) -> Option<()> {
        let span = node.span.clone();
        if function(node)
            .is_some_and(|(function, argument)| function == "Ref" && argument.text() == Some(name))
        {
            node.value = Value::String(self.bound(&format!("${{{name}}}"), name, value, &span)?);
            return Some(());
        }
        self.deeper(&span, |template| match &mut node.value {
            Value::String(text) => {
                template.bound(text, name, value, &span).map(|bound| *text = bound)
            }
            Value::List(items) => {
                items.iter_mut().try_for_each(|item| template.bind(item, name, value))
            }
            Value::Map(entries) => entries.iter_mut().try_for_each(|entry| {
                entry.key = template.bound(&entry.key, name, value, &span)?;
                template.bind(&mut entry.value, name, value)
            }),
            Value::Tagged(_, inner) => template.bind(inner, name, value),
            _ => Some(()),
        })?
    }

    /// `&{NAME}` is the value with only its letters and digits, for logical ids.
    fn bound(&mut self, text: &str, name: &str, value: &str, span: &Span) -> Option<String> {
        let uses = text.matches(&format!("{{{name}}}")).count();
        self.afford(size_of::<Node>() + text.len() + uses * value.len(), span).then(|| {
            let stripped: String = value.chars().filter(char::is_ascii_alphanumeric).collect();
            text.replace(&format!("${{{name}}}"), value).replace(&format!("&{{{name}}}"), &stripped)
        })
    }
}
