//! What a name refers to.

use std::rc::Rc;

use super::{Evaluator, LexicalScope, Module};
use crate::input::terraform::hcl::Step;
use crate::input::terraform::value::{Evaluated, Stop, Value, invalid, text};
use crate::text::{Error, Gap, Span, hole, words};

pub const UNDECLARED: &str = "terraform-undeclared";

impl Evaluator<'_> {
    /// Resolves a name with the steps that belong to it, and gives back the other steps.
    pub(super) fn reference<'s>(
        &mut self,
        root: &str,
        steps: &'s [Step],
        scope: &LexicalScope,
        span: &Span,
    ) -> Evaluated<(Value, &'s [Step])> {
        if let Some(value) = scope.bound(root) {
            return Ok((value.clone(), steps));
        }
        let Some(module) = &scope.module else {
            return Err(invalid(format!("`{root}` has no value here"), span).into());
        };
        let labels = if matches!(root, "data" | "ephemeral" | "resource") { 2 } else { 1 };
        let mut key = root.to_owned();
        for position in 0..labels {
            let label = match steps.get(position) {
                Some(Step::Attribute(name)) => Some(name.clone()),
                Some(Step::Index(name)) => name.keyword(),
                _ => None,
            };
            key = format!("{key}.{}", label.ok_or_else(|| undeclared(module, &key, span))?);
        }
        let key = key.strip_prefix("resource.").unwrap_or(&key);
        Ok((self.resolve(module, key, span)?, steps.get(labels..).unwrap_or_default()))
    }

    /// The value of `var.x`, `local.x`, `module.x` or a resource.
    pub(super) fn resolve(&mut self, module: &Rc<Module>, key: &str, span: &Span) -> Evaluated {
        if let Some(value) = self.built_in(module, key, span) {
            return Ok(value);
        }
        let address = module.address_of(key);
        if let Some(local) = key.strip_prefix("local.").and_then(|name| module.config.local(name)) {
            let compute = |this: &mut Self| {
                module.config.check_unique(key)?;
                this.evaluate(&local.value, &LexicalScope::of(module))
            };
            return Ok(self.remember(address, span, compute));
        }
        if let Some(name) = key.strip_prefix("var.")
            && module.config.block(key).is_none()
            && self.may_get_more_files(module, key)
        {
            return Ok(self.remember(address, span, |this| this.added_variable(name, span)));
        }
        let block = module.config.block(key).ok_or_else(|| undeclared(module, key, span))?;
        Ok(self.remember(address, &block.header, |this| {
            module.config.check_unique(key)?;
            match block.kind.as_str() {
                "variable" => this.variable(module, block),
                "module" => this.module_instances(module, block),
                _ => this.resource_instances(module, key, block),
            }
        }))
    }

    /// Terragrunt can add a file of variables, also to a module whose units are not known. In such
    /// a module a name that is close to a declared one is still a mistake.
    fn may_get_more_files(&self, module: &Module, key: &str) -> bool {
        let config = &module.config;
        let is_slip = || {
            let mut declared = config.blocks("variable");
            declared.any(|(other, _)| words::slips(key, other, 2).is_some())
        };
        module.caller.is_none()
            && (self.wrapper.is_some()
                || (config.is_reusable() && !config.incomplete && !is_slip()))
    }

    fn built_in(&self, module: &Module, key: &str, span: &Span) -> Option<Value> {
        let text = match key {
            "path.module" => module.path.to_string_lossy().replace('\\', "/"),
            "path.root" => ".".to_owned(),
            "path.cwd" => self.modules.first()?.config.folder.display().to_string(),
            text::WORKSPACE => match self.options.var(key) {
                Some(workspace) => workspace.to_owned(),
                None => self.options.hole(hole::Kind::Name, key),
            },
            _ => return None,
        };
        Some(Value::text(&text, span))
    }
}

fn undeclared(module: &Module, key: &str, span: &Span) -> Stop {
    if module.config.incomplete {
        let reason = format!("`{key}` may be declared in a file that could not be read");
        return Stop::Unknown(Gap::new(reason, span).into());
    }
    let declared =
        ["variable", "resource", "data", "module"].map(|kind| module.config.blocks(kind));
    let suggestion = words::did_you_mean(key, declared.into_iter().flatten().map(|(key, _)| key));
    Error::new(UNDECLARED, format!("`{key}` is not declared")).at(span).suggest(suggestion).into()
}
