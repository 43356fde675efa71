//! Templates inside a template: a nested stack's local file, and a stack set's body.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::attributes::type_of;
use super::template::{Template, members};
use crate::input::Options;
use crate::input::files::confine::{Confinement, parent_of};
use crate::input::files::normalize;
use crate::input::inventory::{Unread, Unresolved};
use crate::text::{Entry, Error, Gap, MaybeGap, Node, Span, Value, hole, json, yaml};

/// How many stacks may lie inside one another.
const MOST_LEVELS: usize = 8;

pub fn is_stack(resource: &Entry) -> bool {
    matches!(
        type_of(resource),
        "CloudFormation::Stack" | "CloudFormation::StackSet" | "Serverless::Application"
    )
}

impl Template<'_> {
    /// The value of `Outputs.NAME`, if the stack's template is read.
    pub fn stack_output(&mut self, resource: &Entry, attribute: &str) -> Option<String> {
        let name = attribute.strip_prefix("Outputs.").filter(|_| is_stack(resource))?;
        self.stack(resource, &None);
        self.stacks.get(&resource.key)?.get(name).cloned()
    }

    /// Reads the stack, once. Its roles and policies join those of this template.
    pub fn stack(&mut self, resource: &Entry, doubt: &MaybeGap) {
        if self.stacks.contains_key(&resource.key) {
            return;
        }
        self.stacks.insert(resource.key.clone(), HashMap::new());
        let Some(mut root) = self.stack_template(resource) else { return };
        super::retype(&mut root);
        let options = self.stack_options(resource);
        let (prefix, spent) = (format!("{}/", self.address(&resource.key)), self.spent);
        let attachments = self.inventory.attachments.len();
        let (outputs, imports, spent) =
            super::with_template(&root, &options, self.inventory, |child| {
                (child.prefix, child.spent) = (prefix, spent);
                child.read_all();
                (child.outputs(), std::mem::take(&mut child.imports), child.spent)
            });
        self.spent = spent;
        self.imports.extend(imports);
        for attachment in self.inventory.attachments.iter_mut().skip(attachments) {
            attachment.gap = attachment.gap.take().or(doubt.clone());
        }
        self.stacks.insert(resource.key.clone(), outputs);
    }

    fn stack_template(&mut self, resource: &Entry) -> Option<Node> {
        let span = &resource.key_span;
        if self.prefix.matches('/').count() >= MOST_LEVELS {
            let message =
                format!("stacks are nested deeper than the limit of {MOST_LEVELS} levels");
            self.mistake(Error::new("template", message), span);
            return None;
        }
        let parsed = match self.property(resource, "TemplateBody") {
            Some(body @ Node { value: Value::Map(_), .. }) => Ok(vec![body]),
            Some(Node { value: Value::String(text), span }) if hole::whole(&text).is_none() => {
                let text = self.mapped(&text, &span);
                match text.text().trim_start().starts_with('{') {
                    true => json::parse_mapped(&text).map(|root| vec![root]),
                    false => yaml::parse_mapped(&text),
                }
            }
            _ => self.stack_file(resource)?,
        };
        match parsed {
            Ok(documents) => {
                let root = documents.into_iter().next()?;
                // Parsing costs more than evaluating, and stacks within stacks multiply it.
                self.afford(root.span.text().len().saturating_mul(8) + 4096, span).then_some(root)
            }
            Err(error) => {
                let span = error.span.clone().unwrap_or(span.clone());
                self.mistake(error, &span);
                None
            }
        }
    }

    /// The documents in the local file that the stack names. `None` if that is not at hand.
    fn stack_file(&mut self, resource: &Entry) -> Option<Result<Vec<Node>, Error>> {
        let place = ["TemplateURL", "Location"].iter().find_map(|key| self.located(resource, key));
        let (own, options) = (resource.key_span.file(), self.options);
        let from = own.path().unwrap_or(Path::new("."));
        let path = place.map(|place| normalize(&parent_of(from).join(place.value)));
        let Some(path) = path.filter(|path| options.files.is_file(path)) else {
            self.not_followed(resource, "give its template too", &resource.key_span);
            return None;
        };
        if let Err(error) = Confinement::new(from, options).check(&path) {
            self.not_followed(resource, &error.help.unwrap_or_default(), &resource.key_span);
            return None;
        }
        Some(options.files.read(&path).and_then(|file| {
            if !self.inventory.files.iter().any(|known| known.path() == file.path()) {
                self.inventory.files.push(Arc::clone(&file));
            }
            match path.extension().is_some_and(|ending| ending == "json") {
                true => json::parse(&file).map(|root| vec![root]),
                false => yaml::parse(&file),
            }
        }))
    }

    fn not_followed(&mut self, resource: &Entry, remedy: &str, span: &Span) {
        let what = self.address(&resource.key);
        let gap = Gap::new(format!("the nested stack `{what}` is not followed"), span);
        self.inventory.unresolved.push(Unresolved::of(
            Unread::Template,
            what,
            gap.with_remedy(remedy),
        ));
    }

    /// The stack's parameters are what this template passes. A stack set goes to other accounts.
    fn stack_options(&mut self, resource: &Entry) -> Options {
        let mut options = self.options.clone();
        let given = self.property(resource, "Parameters");
        for (item, _) in given.iter().flat_map(members) {
            let mut pairs: Vec<_> = item.entries().iter().map(|x| (&*x.key, &x.value)).collect();
            if let Some(pair) = item.text_at("ParameterKey").zip(item.get("ParameterValue")) {
                pairs = vec![pair];
            }
            options
                .vars
                .extend(pairs.into_iter().map(|(key, value)| (key.to_owned(), self.text(value))));
        }
        if type_of(resource) == "CloudFormation::StackSet" {
            let name = format!("{}.AccountId", self.address(&resource.key));
            options.account = Some(self.parameter_hole(&name, hole::Kind::Account));
        }
        options
    }

    /// Outputs need have nothing to do with IAM, so their mistakes are not reported.
    fn outputs(&mut self) -> HashMap<String, String> {
        let mut values = HashMap::new();
        for output in self.root.get("Outputs").map(Node::entries).unwrap_or_default() {
            let value = self.quietly(|template| template.eval_at(&output.value, "Value"));
            if let Some(text) = value.as_ref().and_then(Node::text) {
                values.insert(output.key.clone(), text.to_owned());
            }
        }
        values
    }
}
