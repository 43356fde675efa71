//! The blocks of Terraform's `aws_iam_policy_document`.

use serde_json::Value;

use super::container::Container;
use super::render::{aligned, braces};
use super::{Writer, layout};
use crate::fix::change::{Part, one_or_many};
use crate::fix::edit::{Edit, insertion};
use crate::iam::policy::Condition;
use crate::text::Span;

impl Writer {
    /// What stands directly inside a block, or inside the `content` of a dynamic one.
    pub(super) fn members(&self, block: &Span) -> Option<Container> {
        let start = block.range().start + block.text().find('{')?;
        let members = Container::bracketed(&block.at(start..block.range().end), &self.dialect)?;
        let content = members.elements().find(|member| member.text().starts_with("content"));
        match content.filter(|_| block.text().starts_with("dynamic")) {
            Some(content) => self.members(&content),
            None => Some(members),
        }
    }

    /// The expression of the block's attribute `name`.
    fn attribute(&self, block: &Span, name: &str) -> Option<Span> {
        self.members(block)?.elements().find_map(|member| {
            let value = member.text().strip_prefix(name)?.trim_start().strip_prefix('=')?;
            let end = member.range().end;
            Some(member.at(end - value.trim_start().len()..end))
        })
    }

    fn condition_block(&self, statement: &Span, condition: &Condition) -> Option<Span> {
        let holds = |block: &Span| {
            block.contains(&condition.key_span) || block.contains(&condition.values_span)
        };
        self.members(statement)?.elements().find(holds)
    }

    /// The expression that gives a list, which may be a name for one that is shared.
    pub(super) fn list_in_block(&self, statement: &Span, part: Part<'_>) -> Option<Span> {
        match part {
            Part::Actions => self.attribute(statement, "actions"),
            Part::Resources => self.attribute(statement, "resources"),
            Part::Principals => None,
            Part::Values(it) => self.attribute(&self.condition_block(statement, it)?, "values"),
        }
    }

    pub(super) fn regroup_blocks(
        &self,
        statement: &Span,
        moved: &[(&Condition, &Condition)],
        added: &[&Condition],
    ) -> Option<Vec<Edit>> {
        let mut edits = Vec::new();
        for (old, new) in moved {
            let test = self.attribute(&self.condition_block(statement, old)?, "test")?;
            edits.push((test, format!("\"{}\"", new.operator)));
        }
        let blocks = added.iter().map(|new| {
            self.condition(&new.operator.to_string(), &new.key, &one_or_many(&new.values))
        });
        let blocks: Vec<_> = blocks.collect::<Option<_>>()?;
        let last = self.members(statement)?.elements().last()?;
        edits.extend((!blocks.is_empty()).then(|| after(&last, &blocks)));
        Some(edits)
    }

    pub(super) fn statement_block(&self, statement: &Value) -> Option<String> {
        let mut attributes = Vec::new();
        for (name, key) in [("sid", "Sid"), ("actions", "Action"), ("resources", "Resource")] {
            let Some(value) = statement.get(key) else { continue };
            let value = if name == "sid" { value.clone() } else { as_list(value) };
            attributes.push(self.entry(name, &value, true)?);
        }
        let mut parts = vec![aligned(&attributes)];
        for (operator, block) in statement["Condition"].as_object().into_iter().flatten() {
            for (key, values) in block.as_object()? {
                parts.push(self.condition(operator, key, values)?);
            }
        }
        Some(format!("statement {}", self.body(&parts.join("\n\n"))))
    }

    fn condition(&self, operator: &str, key: &str, values: &Value) -> Option<String> {
        let attributes = [
            self.entry("test", &operator.into(), true)?,
            self.entry("variable", &key.into(), true)?,
            self.entry("values", &as_list(values), true)?,
        ];
        Some(format!("condition {}", self.body(&aligned(&attributes))))
    }

    fn body(&self, lines: &str) -> String {
        braces(lines, self.step.as_deref().unwrap_or("  "))
    }
}

/// Puts `blocks` after `last`, each after an empty line.
pub fn after(last: &Span, blocks: &[String]) -> Edit {
    let text = last.file().text();
    let indent = layout::indent_at(text, last.range().start);
    let lines = layout::hang(&format!("\n\n{}", blocks.join("\n\n")), indent);
    insertion(last, layout::line_end(text, last.range().end), lines)
}

pub fn as_list(value: &Value) -> Value {
    if value.is_array() { value.clone() } else { Value::Array(vec![value.clone()]) }
}
