//! Values that cross from one stack to another.

use super::template::Template;
use crate::iam::policy::Truth;
use crate::input::naming;
use crate::text::{Entry, Node, Span, hole};

#[derive(Clone, Default)]
pub struct Crossings {
    /// The names of the imports that have no value. Each is a hole of that name.
    pub imports: Vec<String>,
    /// Names and values.
    pub exports: Vec<(String, String)>,
    /// Other files were read as its nested stacks.
    pub has_local_stacks: bool,
    /// The names of its parameters, and whether each has a default.
    pub parameters: Vec<(String, bool)>,
}

impl Template<'_> {
    pub fn import(&mut self, export: String, span: &Span) -> Node {
        let name = hole::show(&export);
        let value = self.parameter_hole(&name, naming::hole_kind(&name));
        if hole::whole(&value).is_some_and(|hole| hole.name() == name) {
            self.imports.push(export);
        }
        Node::string(value, span)
    }

    /// Outputs need have nothing to do with IAM, so their mistakes and imports are not reported.
    pub fn crossings(&mut self) -> Crossings {
        let imports = std::mem::take(&mut self.imports);
        let outputs = self.root.get("Outputs").map(Node::entries).unwrap_or_default();
        let declared = self.root.get("Parameters").map(Node::entries).unwrap_or_default().iter();
        let parameters = declared
            .map(|entry| (entry.key.clone(), entry.value.get("Default").is_some()))
            .collect();
        let export = |output: &Entry| self.quietly(|template| template.export(&output.value));
        let exports = outputs.iter().filter_map(export).collect();
        Crossings {
            imports,
            exports,
            parameters,
            has_local_stacks: !self.inventory.files.is_empty(),
        }
    }

    fn export(&mut self, output: &Node) -> Option<(String, String)> {
        let name = self.eval(output.dig(&["Export", "Name"])?)?;
        if output.get("Condition").is_some_and(|name| self.condition(name) == Truth::No) {
            return None;
        }
        Some((name.text()?.to_owned(), self.eval_at(output, "Value")?.text()?.to_owned()))
    }
}
