//! Describes the user's calls to downloaded modules.

use std::rc::Rc;
use std::sync::Arc;

use super::{Evaluator, Module};
use crate::input::files::cache::Tree;
use crate::input::inventory::{
    Identity, Inventory, ModuleCall, ModuleRelease, ModuleRole, ModuleVariable, VariableValue,
};
use crate::input::modules::{Revision, Source, version};
use crate::input::terraform::hcl::Block;
use crate::input::terraform::installed;
use crate::input::terraform::value::{Data, Value};

impl Evaluator<'_> {
    /// Comes after IAM has been read, so that it can tell which variables had a part in that.
    pub fn module_calls(&mut self, inventory: &Inventory) -> Vec<Arc<ModuleCall>> {
        let (modules, mut calls) = (self.modules.clone(), Vec::new());
        for (index, module) in modules.iter().enumerate() {
            let Some(caller) = &module.caller else { continue };
            let block = &caller.block;
            let is_local = block.body.constant("source").is_some_and(installed::is_local);
            if is_local || module.missing.is_some() || block.header.file().is_downloaded() {
                continue;
            }
            let mut files = self.reader.files_of(&module.config.folder);
            let prefix = format!("{}.", module.address);
            let mut folders = vec![&module.config.folder];
            for inner in modules.iter().filter(|inner| inner.address.starts_with(&prefix)) {
                if inner.missing.is_none() && !folders.contains(&&inner.config.folder) {
                    folders.push(&inner.config.folder);
                    files.extend(self.reader.files_of(&inner.config.folder));
                }
            }
            let is_inside =
                |role: &&Identity| role.addresses.iter().any(|x| x.starts_with(&prefix));
            let roles = inventory.roles().filter(is_inside);
            let outputs = module.config.blocks("output").flat_map(|(_, x)| x.labels.first());
            let arguments = module.arguments().filter_map(|(name, _)| {
                Some((name.to_owned(), block.body.expr(name)?.span.clone()))
            });
            calls.push(Arc::new(ModuleCall {
                name: block.labels.first().cloned().unwrap_or_default(),
                address: module.address.clone(),
                header: block.header.clone(),
                block: block.span.clone(),
                arguments: arguments.collect(),
                release: self.release(module, block),
                variables: self.variables_of(module),
                outputs: outputs.cloned().collect(),
                roles: roles.map(|role| self.module_role(index, module, role)).collect(),
                files,
                caller_files: self.reader.files_of(&caller.module.config.folder),
            }));
        }
        calls
    }

    fn release(&self, module: &Module, block: &Block) -> Option<ModuleRelease> {
        let (source, constraint) = (block.body.constant("source")?, block.body.constant("version"));
        let package = Source::parse(source, constraint).ok()?.package;
        let (argument, written, version) = match &package.revision {
            Revision::Ref(tag) => ("source", tag.as_str(), version::of_tag(tag)?),
            Revision::Constraint(_) => {
                let version = match Tree::holding(&module.path) {
                    Some(tree) => version::of_tag(tree.name.rsplit('@').next()?),
                    None => version::of_tag(self.installed.version(&module.key)?),
                };
                ("version", constraint?, version?)
            }
        };
        let whole = &block.body.expr(argument)?.span;
        let start = whole.range().start + whole.text().rfind(written)?;
        let span = whole.at(start..start + written.len());
        Some(ModuleRelease { package, version, span })
    }

    fn variables_of(&self, module: &Module) -> Vec<ModuleVariable> {
        let variables = module.config.blocks("variable").map(|(key, block)| ModuleVariable {
            name: block.labels.first().cloned().unwrap_or_default(),
            declared: block.body.expr("type").map_or("", |of| of.span.text()).to_owned(),
            is_required: block.body.expr("default").is_none(),
            value: self.known.get(&module.address_of(key)).map_or(VariableValue::Unused, summary),
        });
        variables.collect()
    }

    fn module_role(&mut self, index: usize, module: &Rc<Module>, role: &Identity) -> ModuleRole {
        let call = module.address.strip_prefix(module.caller_address().unwrap_or_default());
        let call = call.unwrap_or_default().trim_start_matches('.');
        let outputs = module.config.blocks("output").flat_map(|(_, block)| block.labels.first());
        let is_likely =
            |name: &&String| name.contains("role") || ["name", "arn"].contains(&&***name);
        let mut outputs: Vec<_> = outputs.filter(is_likely).collect();
        // A role often has the name of something else, too.
        outputs.sort_by_key(|name| (!name.contains("role"), !name.ends_with("name")));
        let (faults, assumptions) = (self.faults.len(), self.assumptions.len());
        let expression = outputs.into_iter().find_map(|name| {
            match self.output(index, name, &role.span).ok()?.setting()? {
                value if value == role.name => Some(format!("{call}.{name}")),
                value if value == role.arn => Some(format!("basename({call}.{name})")),
                _ => None,
            }
        });
        self.faults.truncate(faults);
        self.assumptions.truncate(assumptions);
        ModuleRole { label: role.label().to_owned(), expression }
    }
}

fn summary(value: &Value) -> VariableValue {
    match &value.data {
        Data::Null => VariableValue::Empty,
        Data::Bool(on) => VariableValue::Bool(*on),
        Data::Text(_) => value.setting().map_or(VariableValue::Other, VariableValue::Text),
        Data::Map(map) if map.iter().next().is_none() => VariableValue::Empty,
        Data::List(list) if list.items.is_empty() => VariableValue::Empty,
        Data::List(list) => {
            let texts = list.items.iter().map(|item| item.as_str().map(str::to_owned));
            texts.collect::<Option<_>>().map_or(VariableValue::Other, VariableValue::Texts)
        }
        _ => VariableValue::Other,
    }
}
