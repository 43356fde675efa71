//! A second policy modelled on the first: a CloudFormation resource, or a file of its own.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::container::Container;
use super::dialect::Syntax;
use super::template::Template;
use super::{Writer, layout};
use crate::fix::edit::{Edit, applied, insertion};
use crate::iam::policy::Policy;
use crate::input::files::Files;
use crate::text::{Entry, Node, SourceFile, Span};

pub struct SecondPolicy {
    /// Its logical id.
    pub name: String,
    /// The resource that it is modelled on.
    pub span: Span,
    pub is_attached: bool,
}

impl Writer {
    /// A copy of the policy's resource under another name, with only these statements.
    pub(super) fn second_policy(
        &self,
        template: &Template,
        policy: &Policy,
        statements: &[Value],
    ) -> Option<(SecondPolicy, Edit)> {
        let resources = template.resources()?;
        let model = resources.entries().iter().find(|it| it.value.span.contains(&self.span))?;
        (model.value.text_at("Type") == Some("AWS::IAM::ManagedPolicy")).then_some(())?;
        let number =
            (2..).find(|number| resources.entry(&format!("{}{number}", model.key)).is_none())?;
        let properties = model.value.get("Properties")?;
        let mut edits = vec![suffix(&model.key_span, &number.to_string())?];
        if let Some(name) = properties.get("ManagedPolicyName") {
            edits.push(suffix(&name.span, &format!("-{number}")).filter(|_| is_one_string(name))?);
        }
        edits.push(self.replace_statements(policy, statements)?);
        let span = model.key_span.through(&model.value.span);
        let (text, start) = (span.file().text(), span.range().start);
        let end = start + span.text().trim_end().len();
        edits.sort_by_key(|(span, _)| span.range().start);
        let copy = applied(&span.at(start..end), &edits.iter().collect::<Vec<_>>())?;
        let indent = layout::indent_at(text, start);
        let edit = match resources.span.text().starts_with('{') {
            true => insertion(&span, end, format!(",\n{indent}{copy}")),
            false => insertion(&span, layout::line_end(text, end), format!("\n{indent}{copy}")),
        };
        let second = SecondPolicy {
            name: name_of(model, number),
            span,
            is_attached: properties.get("Roles").is_some(),
        };
        Some((second, (edit.0.clone(), layout::with_line_ends(&edit.1, &edit.0))))
    }

    /// A copy of a policy that is a whole JSON file, with only these statements. `None` if its
    /// name is taken by other text.
    pub fn second_file(
        &self,
        policy: &Policy,
        statements: &[Value],
        files: &Files,
    ) -> Option<Arc<SourceFile>> {
        let file = self.span.file();
        (policy.span().text() == file.text().trim() && self.dialect.syntax == Syntax::Json)
            .then_some(())?;
        let name = format!("{}-2.json", file.name().strip_suffix(".json")?);
        let path = file.path()?.with_file_name(Path::new(&name).file_name()?);
        let (span, text) = self.replace_statements(policy, statements)?;
        let text =
            applied(&Span::whole(file), &[&(span.clone(), layout::with_line_ends(&text, &span))])?;
        let is_free = !(files.exists(&path) || files.is_symlink(&path))
            || files.read(&path).is_ok_and(|there| there.text() == text);
        is_free.then(|| SourceFile::new(name, Some(path), text, file.encoding()))
    }

    fn replace_statements(&self, policy: &Policy, statements: &[Value]) -> Option<Edit> {
        let list = Container::list(&policy.tree.get("Statement")?.span, &self.dialect)?;
        let span = list.elements().next()?.through(&list.elements().last()?);
        let items = statements.iter().map(|statement| self.value(statement, list.is_bracketed()));
        let items: Vec<_> = items.collect::<Option<_>>()?;
        let text = match self.dialect.syntax {
            Syntax::Yaml if !list.is_bracketed() => {
                let dashed: Vec<_> =
                    items.iter().map(|it| format!("- {}", layout::hang(it, "  "))).collect();
                dashed.join("\n")
            }
            _ => items.join(if self.step.is_some() { ",\n" } else { "," }),
        };
        let indent = layout::indent_at(span.file().text(), span.range().start);
        Some((span.clone(), self.dialect.escaped(&layout::hang(&text, indent))))
    }
}

fn name_of(model: &Entry, number: usize) -> String {
    format!("{}{number}", model.key)
}

fn is_one_string(name: &Node) -> bool {
    let text = name.span.text();
    !text.contains(['[', '\n']) && !text.contains("Ref")
}

/// Adds `ending` to the last string at `span`.
fn suffix(span: &Span, ending: &str) -> Option<Edit> {
    let text = span.text();
    let text = if text.starts_with('{') { text.strip_suffix('}')?.trim_end() } else { text };
    let inside = text.strip_suffix(['"', '\'']).unwrap_or(text);
    Some(insertion(span, span.range().start + inside.len(), ending))
}
