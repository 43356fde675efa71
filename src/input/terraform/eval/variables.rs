//! Input variables: where their values come from, and their types.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::{Evaluator, LexicalScope, Module};
use crate::input::naming;
use crate::input::terraform::hcl::{Block, Expr, Form, native};
use crate::input::terraform::reader::whole_text;
use crate::input::terraform::value::{Evaluated, Field, Shape, Stop, Type, Value, invalid, text};
use crate::text::{Error, Flag, Gap, SourceFile, Span, hole, json};

/// What variable files give the root's variables.
pub type Inputs = HashMap<String, Value>;

impl Evaluator<'_> {
    /// Reads the variable files in Terraform's order, in which a later one wins.
    pub(super) fn read_inputs(&mut self) {
        let names = self.reader.names(Path::new(".")).unwrap_or_default();
        let stem = |name: &&String| name.strip_suffix(".json").unwrap_or(name).to_owned();
        let standard = names.iter().filter(|name| stem(name) == "terraform.tfvars");
        let automatic = names.iter().filter(|name| stem(name).ends_with(".auto.tfvars"));
        let mut files = Vec::new();
        for path in standard.chain(automatic).map(Path::new) {
            if self.reader.permit(path).is_err() || !self.is_encrypted(&self.reader.locate(path)) {
                files.push(self.reader.file(path));
            }
        }
        for path in &self.options.var_files {
            if !self.is_encrypted(path) {
                files.push(self.reader.argument(path));
            }
        }
        for file in files {
            if let Err(error) = file.and_then(|file| self.read_input_file(&file)) {
                self.reader.errors.push(error);
            }
        }
    }

    /// Notes the file if it is.
    fn is_encrypted(&mut self, path: &Path) -> bool {
        let Some(file) = self.options.files.encrypted(path) else { return false };
        let reason = format!(
            "`{}` is encrypted, so the variables that it may set are not known",
            file.name()
        );
        let gap = Gap::new(reason, &Span::whole(&file));
        self.encrypted.push(gap.with_remedy("decrypt it, or pass the values with `--var`"));
        true
    }

    fn read_input_file(&mut self, file: &Arc<SourceFile>) -> Result<(), Error> {
        // A YAML file or a JSON list holds CloudFormation parameters.
        if file.name().ends_with(".yaml") || file.name().ends_with(".yml") {
            return Ok(());
        }
        if file.text().trim_start().starts_with(['{', '[']) {
            for entry in json::parse(file)?.entries() {
                self.inputs.insert(entry.key.clone(), Value::from_node(&entry.value));
            }
            return Ok(());
        }
        for attribute in native::body(&whole_text(file))?.attributes {
            match self.evaluate(&attribute.value, &LexicalScope::EMPTY) {
                Ok(value) => _ = self.inputs.insert(attribute.name.clone(), value),
                Err(Stop::Error(error)) => return Err(error),
                Err(Stop::Unknown(_)) => {}
            }
        }
        Ok(())
    }

    pub(super) fn variable(&mut self, module: &Rc<Module>, block: &Block) -> Evaluated {
        let name = block.labels.first().map_or("", String::as_str);
        let declared = block.body.expr("type").map(|expr| self.constraint(expr)).transpose()?;
        let is_root = module.caller.is_none();
        let given = match self.options.var(name).filter(|_| is_root) {
            Some(text) => Some(self.flag_value(name, text, declared.as_ref())),
            None if is_root => self.inputs.get(name).cloned(),
            None => self.module_argument(module, name),
        };
        let nullable = block.body.expr("nullable").is_none_or(|x| x.span.text() != "false");
        let of = declared.unwrap_or(Type::Any);
        if let Some(given) = given.filter(|value| nullable || !value.is_null()) {
            return of.convert(&given).map_err(|stop| misfit(stop, name, is_root));
        }
        if is_root && !self.encrypted.is_empty() {
            return Ok(self.unset_value(name, &of, &block.header));
        }
        let default =
            block.body.expr("default").map(|expr| self.evaluate(expr, &LexicalScope::EMPTY));
        match default.transpose()? {
            Some(_) if self.unset.contains(&called_variable(module, name)) => {
                self.assume(Flag::Cluster.overrides(format!(
                    "`{}` needs `var.{name}` and is not given it, so the cluster's name is left open",
                    module.address
                )));
                Ok(self.unset_value(name, &of, &block.header))
            }
            Some(default) if !(is_root && self.is_placeholder(module, name, &default)) => {
                of.convert(&default)
            }
            None if !is_root => {
                let message = format!("`{}` is not given its variable `{name}`", module.address);
                Err(invalid(message, &block.header).into())
            }
            _ => Ok(self.unset_value(name, &of, &block.header)),
        }
    }

    /// In a module that is read alone, an empty cluster name or OIDC provider is for the caller to give.
    fn is_placeholder(&self, module: &Module, name: &str, default: &Value) -> bool {
        let names_cluster = naming::is_cluster_name(name) || name.ends_with("cluster_id");
        let is_empty = default.is_null() || default.as_str() == Some("");
        let names_issuer = name.contains("oidc") && !default.is_null();
        (is_empty && (names_cluster || names_issuer) && module.config.is_reusable())
            || self.unset.iter().any(|unset| unset == name)
    }

    /// The root's variable whose empty default is written or referred to at `span`.
    pub fn empty_variable_at(&self, span: &Span) -> Option<String> {
        let root = self.modules.first()?;
        let (_, block) = root.config.blocks("variable").find(|&(key, block)| {
            let default = block.body.expr("default").map(|default| &default.span);
            let is_empty = |value: &Value| {
                Some(&value.span) == default && value.to_text().unwrap_or_default().is_empty()
            };
            let is_here =
                Some(span) == default || (span.text() == key && root.config.is_reusable());
            is_here
                && self.known.get(key).is_some_and(|value| is_empty(value) && value.depth() == 0)
        })?;
        block.labels.first().cloned()
    }

    /// The cluster's name that a called module uses at `span`, although its caller left it null.
    pub fn null_cluster_name_at(&self, span: &Span) -> Option<String> {
        let key = span.text();
        let name = key.strip_prefix("var.").filter(|name| naming::is_cluster_name(name))?;
        let module = self.modules.iter().skip(1).find(|module| {
            self.known.get(&module.address_of(key)).is_some_and(Value::is_null)
                && self
                    .reader
                    .files_of(&module.config.folder)
                    .iter()
                    .any(|x| Arc::ptr_eq(x, span.file()))
        })?;
        Some(called_variable(module, name))
    }

    fn unset_value(&mut self, name: &str, of: &Type, span: &Span) -> Value {
        let address = format!("var.{name}");
        let kind = text::kind_by_name(name);
        let place = match name {
            _ if !matches!(of, Type::String | Type::Any) => None,
            "region" | "aws_region" => Some(("region", self.options.region())),
            "account_id" | "aws_account_id" => Some(("account", self.options.account())),
            _ => None,
        };
        if let Some((what, value)) = place {
            self.assume(Flag::Var.overrides(format!(
                "`{address}` has no value, so it is taken to be the {what} being deployed to"
            )));
            return Value::text(&value, span);
        }
        if matches!(of, Type::String) || (matches!(of, Type::Any) && kind != hole::Kind::Text) {
            return Value::text(&self.options.hole(kind, &address), span);
        }
        Value::unknown(address, &Arc::new(text::unset_variable(name, span)), span)
    }

    /// `--var` is a string, unless the variable's type asks for a collection.
    fn flag_value(&mut self, name: &str, text: &str, declared: Option<&Type>) -> Value {
        let source = whole_text(&SourceFile::in_memory(format!("--var {name}"), text));
        let is_literal = matches!(declared, None | Some(Type::String | Type::Number | Type::Bool));
        let expr = (!is_literal).then(|| native::expression(&source).ok()).flatten();
        let value = expr.and_then(|expr| self.evaluate(&expr, &LexicalScope::EMPTY).ok());
        value.unwrap_or_else(|| Value::mapped(source.clone(), source.whole()))
    }

    fn constraint(&mut self, expr: &Expr) -> Evaluated<Type> {
        let (name, inner) = match &expr.form {
            Form::Call { name, arguments, .. } => (name.clone(), arguments.first()),
            _ => (expr.keyword().unwrap_or_default(), None),
        };
        let mut item = || inner.map_or(Ok(Type::Any), |inner| self.constraint(inner)).map(Box::new);
        Ok(match (name.as_str(), inner.map(|inner| &inner.form)) {
            ("string", _) => Type::String,
            ("number", _) => Type::Number,
            ("bool", _) => Type::Bool,
            ("list", _) => Type::List(Shape::List, item()?),
            ("set", _) => Type::List(Shape::Set, item()?),
            ("map", _) => Type::Map(item()?),
            ("optional", _) => *item()?,
            ("tuple", Some(Form::Tuple(items))) => Type::Tuple(
                items.iter().map(|item| self.constraint(item)).collect::<Evaluated<_>>()?,
            ),
            ("object", Some(Form::Object(fields))) => {
                let fields = fields.iter().map(|(name, of)| self.field(name, of));
                Type::Object(fields.collect::<Evaluated<_>>()?)
            }
            _ => Type::Any,
        })
    }

    fn field(&mut self, name: &Expr, of: &Expr) -> Evaluated<Field> {
        let default = match &of.form {
            Form::Call { name, arguments, .. } if name == "optional" => {
                Some(match arguments.get(1) {
                    Some(default) => self.evaluate(default, &LexicalScope::EMPTY)?,
                    None => Value::null(&of.span),
                })
            }
            _ => None,
        };
        Ok(Field { name: name.keyword().unwrap_or_default(), of: self.constraint(of)?, default })
    }
}

/// How `unset` names a variable of a called module.
fn called_variable(module: &Module, name: &str) -> String {
    format!("{}/{name}", module.config.folder.display())
}

/// A wrong value that the user gave is theirs to mend, so it stops the run.
fn misfit(stop: Stop, name: &str, given_by_user: bool) -> Stop {
    let Stop::Error(error) = stop else { return stop };
    let code = if given_by_user { "terraform-variable" } else { error.code };
    let message = format!("the value does not fit `var.{name}`: {}", error.message);
    Error { code, message, ..error }.into()
}
