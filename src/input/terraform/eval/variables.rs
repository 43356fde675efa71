//! Input variables: where their values come from, and their types.

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

use super::{Evaluator, LexicalScope, Module};
use crate::input::inventory::{Opaque, OpaqueKind};
use crate::input::naming;
use crate::input::terraform::hcl::{Block, Expr, Form};
use crate::input::terraform::value::{Evaluated, Field, Shape, Stop, Type, Value, invalid, text};
use crate::text::{Assumption, Error, Flag, Span, hole};

impl Evaluator<'_> {
    pub(super) fn variable(&mut self, module: &Rc<Module>, block: &Block) -> Evaluated {
        let name = block.labels.first().map_or("", String::as_str);
        let declared = block.body.expr("type").map(|expr| self.constraint(expr)).transpose()?;
        let is_root = module.caller.is_none();
        let (given, is_users) = if is_root {
            self.root_input(name, declared.as_ref(), &block.header)?.unzip()
        } else {
            (self.module_argument(module, name), None)
        };
        let nullable = block.body.expr("nullable").is_none_or(|x| x.span.text() != "false");
        let of = declared.unwrap_or(Type::Any);
        if let Some(given) = given.filter(|value| nullable || !value.is_null()) {
            if is_root
                && block.body.expr("sensitive").is_some_and(|flag| flag.span.text() == "true")
            {
                let (address, span) = (format!("var.{name}"), block.header.clone());
                self.assume(format!("`{address}` is sensitive, so its value is left open").into());
                self.secrets.push(Opaque {
                    kind: OpaqueKind::Secret,
                    address,
                    arguments: given.spelling(),
                    span,
                });
                return Ok(self.unset_value(name, &of, &block.header));
            }
            return of.convert(&given).map_err(|stop| misfit(stop, name, is_users == Some(true)));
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

    /// A variable that a module uses and does not declare. Such a module is written for a file that
    /// Terragrunt adds.
    pub(super) fn added_variable(&mut self, name: &str, span: &Span) -> Evaluated {
        self.assume(Assumption::from(format!(
            "`var.{name}` is declared in a file that Terragrunt adds"
        )));
        let given = self.root_input(name, Some(&Type::Any), span)?;
        Ok(given.map_or_else(|| self.unset_value(name, &Type::Any, span), |(value, _)| value))
    }

    /// In a module that is read alone, an empty cluster name or OIDC provider is for the caller to give.
    fn is_placeholder(&self, module: &Module, name: &str, default: &Value) -> bool {
        let names_cluster = naming::is_cluster_name(name) || name.ends_with("cluster_id");
        let is_empty = default.is_null() || default.as_str() == Some("");
        let names_issuer = name.contains("oidc") && !default.is_null();
        (is_empty && (names_cluster || names_issuer) && module.config.is_reusable())
            || default.as_str().is_some_and(|default| naming::is_stand_in(name, default))
            || self.unset.iter().any(|unset| unset == name)
    }

    /// The root, if it is a module that is read alone or it needs values that nothing here gives.
    fn waiting_root(&self) -> Option<&Rc<Module>> {
        let is_lacking = |(name, is_set): &(String, bool)| {
            !is_set
                && self.known.contains_key(&*format!("var.{name}"))
                && self.options.var(name).is_none()
        };
        let root = self.modules.first()?;
        (root.config.is_reusable() || self.declared_variables().iter().any(is_lacking))
            .then_some(root)
    }

    /// The root's `module` block that the resource at `address` comes from.
    pub fn call_around(&self, address: &str) -> Option<&Span> {
        let name = address.strip_prefix("module.")?.split(['.', '[']).next()?;
        Some(&self.modules.first()?.config.block(&format!("module.{name}"))?.span)
    }

    /// In a root that waits for values, the empty variables that the code at `places` is made from.
    pub fn empty_variables_behind<'s>(
        &'s self,
        places: impl Iterator<Item = &'s Span>,
    ) -> Vec<String> {
        let Some(root) = self.waiting_root() else { return Vec::new() };
        let mut pending: Vec<_> = places.collect();
        let (mut seen, mut found) = (HashSet::new(), Vec::new());
        while let Some(span) = pending.pop() {
            let words = span.text().split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
            for (kind, rest) in words.filter_map(|word| word.split_once('.')) {
                let name = rest.split('.').next().unwrap_or(rest);
                match kind {
                    _ if !seen.insert((kind, name)) => {}
                    "local" => pending.extend(root.config.local(name).map(|x| &x.value.span)),
                    "var" if self.known.get(&*format!("var.{name}")).is_some_and(is_empty) => {
                        found.push(name.to_owned());
                    }
                    _ => {}
                }
            }
        }
        found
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

    /// In a root that waits for values, the empty variable in which `span` looks for an item.
    pub fn empty_collection_at(&self, span: &Span) -> Option<String> {
        let (name, _) = span.text().strip_prefix("var.")?.split_once(['.', '['])?;
        let files = self.reader.files_of(&self.waiting_root()?.config.folder);
        let is_own = files.iter().any(|file| Arc::ptr_eq(file, span.file()));
        let value = self.known.get(&*format!("var.{name}"))?;
        (is_own && is_empty(value)).then(|| name.to_owned())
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

fn is_empty(value: &Value) -> bool {
    value.is_null()
        || value.as_str() == Some("")
        || value.as_list().is_some_and(|list| list.items.is_empty())
        || value.as_map().is_some_and(|map| map.len() == 0)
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
