//! The arguments of a `module` block, and a policy beside it.

use std::rc::Rc;

use serde_json::{Value, json};

use super::blocks::{after, as_list};
use super::container::Container;
use super::dialect::{Dialect, Syntax};
use super::render::{aligned, braces};
use super::template::Host;
use super::terms::{Surroundings, Terms};
use super::{Writer, layout};
use crate::fix::edit::{Edit, insertion};
use crate::input::inventory::{ModuleCall, ModuleRole, ModuleVariable, VariableValue};
use crate::input::naming;
use crate::text::{Span, hole};

pub struct CallWriter<'a> {
    call: &'a ModuleCall,
    pub writer: Writer,
}

impl<'a> CallWriter<'a> {
    /// `surroundings` are those of the calling module.
    pub(super) fn new(call: &'a ModuleCall, surroundings: Rc<Surroundings>) -> Option<Self> {
        let own_output = format!("module.{}", call.name);
        let is_circular = |expression: &str| {
            expression.split(&own_output).skip(1).any(|rest| rest.starts_with(['.', '[']))
        };
        let mut terms = Terms::default();
        terms.parts = terms_of_arguments(call);
        let others = surroundings.terms_at(&call.block).into_iter();
        terms.parts.extend(others.filter(|(_, expression)| !is_circular(expression)));
        terms.surroundings = surroundings;
        let writer = Writer {
            span: call.block.clone(),
            dialect: Dialect {
                syntax: Syntax::HclObject,
                host: Host::Terraform,
                is_escaped: false,
            },
            terms,
            step: Some(layout::step(&call.block)?),
            is_minified: false,
            has_short_tags: false,
            usual_key: String::new(),
            usual_value: String::new(),
        };
        Some(Self { call, writer })
    }

    /// Gives an argument its value, in place of any that it has.
    pub fn set(&self, name: &str, value: &str) -> Option<Vec<Edit>> {
        let edit = match self.call.argument(name) {
            Some(old) => (old.clone(), hung(value, old)),
            // In a paragraph of its own, `terraform fmt` lines it up with nothing.
            None => {
                let last = self.writer.members(&self.call.block)?.elements().last()?;
                after(&last, &[format!("{name} = {value}")])
            }
        };
        self.writer.finish(vec![edit])
    }

    pub fn add_texts(&self, variable: &ModuleVariable, texts: &[&str]) -> Option<Vec<Edit>> {
        let mut all = Vec::new();
        // An argument replaces the default, so it has to say that again.
        if let (None, VariableValue::Texts(default)) =
            (self.call.argument(&variable.name), &variable.value)
        {
            all.extend(default.iter().map(String::as_str));
        }
        all.extend(texts);
        let items: Option<Vec<_>> = all.iter().map(|text| self.writer.string(text, "")).collect();
        self.add_items(variable, &items?, false)
    }

    /// Writes them as the community's modules take them: with the fields of a `statement` block.
    pub fn add_statements(
        &self,
        variable: &ModuleVariable,
        statements: &[Value],
    ) -> Option<Vec<Edit>> {
        let has_default =
            self.call.argument(&variable.name).is_none() && variable.value != VariableValue::Empty;
        if has_default {
            return None;
        }
        let given = self.call.argument(&variable.name).map_or("", Span::text);
        let is_map = variable.declared.starts_with("map") || given.starts_with('{');
        let says_conditions =
            |text: &str| text.contains(".conditions") || text.contains("\"conditions\"");
        let is_plural = match variable.declared.contains("object") {
            true => variable.declared.contains("conditions"),
            false => self.call.files.iter().any(|file| says_conditions(file.text())),
        };
        let mut items = Vec::new();
        for statement in statements {
            let fields = fields(statement, if is_plural { "conditions" } else { "condition" });
            items.push(match is_map {
                true => self.writer.entry(statement["Sid"].as_str()?, &fields, true)?,
                false => self.writer.value(&fields, true)?,
            });
        }
        self.add_items(variable, &items, is_map)
    }

    fn add_items(
        &self,
        variable: &ModuleVariable,
        items: &[String],
        is_map: bool,
    ) -> Option<Vec<Edit>> {
        let step = self.writer.step.as_deref()?;
        let whole = match items {
            _ if is_map => braces(&items.join("\n"), step),
            [only] if !only.contains('\n') => format!("[{only}]"),
            _ => format!("[\n{step}{},\n]", layout::hang(&items.join(",\n"), step)),
        };
        let given = self.call.argument(&variable.name);
        let Some(given) = given.filter(|given| !["[]", "{}", "null"].contains(&given.text()))
        else {
            return self.set(&variable.name, &whole);
        };
        let is_literal = given.text().starts_with(if is_map { '{' } else { '[' });
        match Container::bracketed(given, &self.writer.dialect).filter(|_| is_literal) {
            Some(container) => self.writer.finish(container.append(items)),
            None => {
                let open = if is_map { "merge(" } else { "concat(" };
                let close = format!(", {})", hung(&whole, given));
                let (start, end) = (given.range().start, given.range().end);
                self.writer
                    .finish(vec![insertion(given, start, open), insertion(given, end, close)])
            }
        }
    }

    /// An `aws_iam_role_policy` after the block, with its label.
    pub fn role_policy(&self, role: &ModuleRole, statements: &[Value]) -> Option<(String, Edit)> {
        let is_free = |label: &String| {
            let header = format!("\"aws_iam_role_policy\" \"{label}\"");
            self.call.caller_files.iter().all(|file| !file.text().contains(&header))
        };
        let first = format!("{}_additions", self.call.name);
        let numbered = (2..).map(|number| format!("{first}_{number}"));
        let label = std::iter::once(first.clone()).chain(numbered).find(is_free)?;
        // A block with `count` or `for_each` may have no such instance in another environment.
        let expression = role.expression.as_ref().filter(|_| !self.call.address.ends_with(']'))?;
        let name = self.writer.string(&label.replace('_', "-"), "")?;
        let document = json!({"Version": "2012-10-17", "Statement": statements});
        let body = format!(
            "{}\n\npolicy = jsonencode({})",
            aligned(&[format!("name = {name}"), format!("role = {expression}")]),
            self.writer.value(&document, true)?
        );
        let body = braces(&body, self.writer.step.as_deref()?);
        let block = format!("resource \"aws_iam_role_policy\" \"{label}\" {body}");
        Some((label, self.writer.finish(vec![after(&self.call.block, &[block])])?.pop()?))
    }
}

fn hung(text: &str, at: &Span) -> String {
    layout::hang(text, layout::indent_at(at.file().text(), at.range().start))
}

fn fields(statement: &Value, conditions_key: &str) -> Value {
    let mut fields = json!({
        "sid": statement["Sid"],
        "effect": "Allow",
        "actions": as_list(&statement["Action"]),
        "resources": as_list(&statement["Resource"]),
    });
    let mut conditions = Vec::new();
    for (test, block) in statement["Condition"].as_object().into_iter().flatten() {
        for (variable, values) in block.as_object().into_iter().flatten() {
            conditions.push(json!({"test": test, "variable": variable, "values": as_list(values)}));
        }
    }
    if !conditions.is_empty() {
        fields[conditions_key] = conditions.into();
    }
    fields
}

/// What the call hands to the module, it can name again: `cluster_name = module.eks.cluster_name`.
fn terms_of_arguments(call: &ModuleCall) -> Vec<(String, String)> {
    let mut terms = Vec::new();
    for variable in &call.variables {
        let (VariableValue::Text(value), Some(given)) =
            (&variable.value, call.argument(&variable.name))
        else {
            continue;
        };
        let given = given.text();
        let is_reference = given.contains('.')
            && given.chars().all(|c| c.is_ascii_alphanumeric() || "._-[]".contains(c))
            && !["each.", "count."].iter().any(|local| given.contains(local));
        if is_reference && (hole::any_in(value) || naming::is_cluster_name(&variable.name)) {
            terms.push((value.clone(), format!("${{{given}}}")));
        }
    }
    terms
}
