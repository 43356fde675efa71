//! Writes values as JSON, with each token mapped to the expression behind it.

use std::fmt::Write;

use super::{Data, Value, text};
use crate::text::{MappedText, Span, hole};

impl Value {
    /// `jsonencode`: keys sorted, no white space.
    pub fn to_json(&self, span: &Span) -> Self {
        let mut text = MappedText::new(span);
        self.as_decoded().write_json(&mut text);
        Self::encoded(text, self.clone(), span)
    }

    fn write_json(&self, out: &mut MappedText) {
        let span = &self.span;
        // A hole outside quotes is read back as an unknown value.
        let unknown = || hole::new(hole::Kind::Text, &Self::derived_name("jsonencode", [self]));
        match &self.data {
            _ if self.doubt.is_some() => out.push(&unknown(), span),
            Data::Null => out.push("null", span),
            Data::Bool(value) => out.push(&value.to_string(), span),
            Data::Number(value) => out.push(&value.to_string(), span),
            Data::Text(text) => out.push(&quote(text.mapped.text()), span),
            Data::Unknown(value) if text::kind_by_name(&value.name) != hole::Kind::Text => {
                out.push(&quote(&value.hole()), span);
            }
            Data::Unknown(_) | Data::Object(_) => out.push(&unknown(), span),
            Data::List(list) => {
                out.push("[", span);
                for (index, item) in list.items.iter().enumerate() {
                    out.push(if index > 0 { "," } else { "" }, span);
                    item.write_json(out);
                }
                out.push("]", span);
            }
            Data::Map(map) if map.doubt().is_some() => out.push(&unknown(), span),
            Data::Map(map) => {
                out.push("{", span);
                for (index, (key, entry)) in map.sorted().into_iter().enumerate() {
                    out.push(if index > 0 { "," } else { "" }, span);
                    out.push(&quote(key), &entry.key_span);
                    out.push(":", span);
                    entry.value.write_json(out);
                }
                out.push("}", span);
            }
        }
    }
}

/// A JSON string as Go writes it, which also escapes what is special in HTML.
fn quote(text: &str) -> String {
    let plain = serde_json::to_string(text).unwrap_or_default();
    let mut quoted = String::with_capacity(plain.len());
    for character in plain.chars() {
        match character {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                _ = write!(quoted, "\\u{:04x}", u32::from(character));
            }
            _ => quoted.push(character),
        }
    }
    quoted
}
