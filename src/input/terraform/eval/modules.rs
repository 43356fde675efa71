//! Module calls and their outputs.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use super::{Evaluator, LexicalScope, gap_of};
use crate::input::modules::Located;
use crate::input::terraform::aws::eks;
use crate::input::terraform::config::Config;
use crate::input::terraform::hcl::Block;
use crate::input::terraform::installed::{self, Request};
use crate::input::terraform::value::{
    Data, Evaluated, Map, Object, Stop, Target, Value, invalid, over_limit, text,
};
use crate::text::{Error, Gap, MaybeGap, Span, hole, limits};

const META_ARGUMENTS: [&str; 6] =
    ["source", "version", "count", "for_each", "providers", "depends_on"];

/// One instance of a module.
pub struct Module {
    /// Empty for the root.
    pub address: String,
    /// The names of the calls that lead to it, as `init` records them.
    pub(super) key: String,
    /// Relative to the root, unless it is in the cache.
    pub(super) path: PathBuf,
    /// Empty if the module is missing.
    pub config: Rc<Config>,
    pub missing: Option<Missing>,
    pub(super) caller: Option<Caller>,
    pub(super) doubt: MaybeGap,
}

/// A module that was not read.
#[derive(Clone)]
pub struct Missing {
    pub source: String,
    pub version: Option<String>,
    pub gap: Arc<Gap>,
}

pub struct Caller {
    pub module: Rc<Module>,
    pub block: Arc<Block>,
    pub scope: LexicalScope,
}

impl Module {
    pub(super) fn root(config: Rc<Config>) -> Self {
        let (address, key, path) = (String::new(), String::new(), PathBuf::from("."));
        Self { address, key, path, config, missing: None, caller: None, doubt: None }
    }

    /// The full address of something in this module.
    pub fn address_of(&self, key: &str) -> String {
        dotted(&self.address, key)
    }

    pub(super) fn lacks_output(&self, name: &str) -> bool {
        let is_whole = self.missing.is_none() && !self.config.incomplete;
        is_whole && self.config.block(&format!("output.{name}")).is_none()
    }

    pub fn caller_address(&self) -> Option<&str> {
        Some(&self.caller.as_ref()?.module.address)
    }

    fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |module| Some(&module.caller.as_ref()?.module))
    }

    /// The names of the arguments that it is called with, each with its expression's source.
    pub fn arguments(&self) -> impl Iterator<Item = (&str, &str)> {
        let all = self.caller.iter().flat_map(|caller| &caller.block.body.attributes);
        let all = all.map(|argument| (argument.name.as_str(), argument.value.span.text()));
        all.filter(|(name, _)| !META_ARGUMENTS.contains(name))
    }
}

fn dotted(outer: &str, inner: &str) -> String {
    if outer.is_empty() { inner.to_owned() } else { format!("{outer}.{inner}") }
}

impl Evaluator<'_> {
    /// Every instance of every module, callers first.
    pub fn all_modules(&mut self) -> Vec<Rc<Module>> {
        let mut all: Vec<_> = self.modules.first().cloned().into_iter().collect();
        let mut visited = 0;
        while let Some(module) = all.get(visited).cloned() {
            for (key, block) in module.config.blocks("module") {
                let (instances, known) =
                    (self.resolve(&module, key, &block.header).ok(), all.len());
                let instances = instances.iter().flat_map(Value::instances);
                all.extend(instances.filter_map(|index| self.modules.get(index).cloned()));
                // Every block of every instance is looked at later.
                let blocks = all[known..].iter().map(|called| called.config.block_count()).sum();
                let room = self.check_instances(1, &block.header);
                if let Err(error) = room.and_then(|()| self.spend(blocks, &block.header)) {
                    self.settle(key.to_owned(), Err(error.into()), &block.header);
                    all.truncate(known);
                    return all;
                }
            }
            visited += 1;
        }
        all
    }

    pub(super) fn module_instances(
        &mut self,
        caller: &Rc<Module>,
        block: &Arc<Block>,
    ) -> Evaluated {
        let name = block.labels.first().map_or("", String::as_str);
        let key = dotted(&caller.key, name);
        let [source, version] = ["source", "version"].map(|name| {
            let expr = block.body.expr(name)?;
            match self.evaluate(expr, &LexicalScope::of(caller)) {
                Ok(value) if matches!(value.data, Data::Null | Data::Text(_)) => value.setting(),
                // A version that is not known is not the newest one.
                _ => Some(expr.span.text().to_owned()),
            }
        });
        let source = source.unwrap_or_default();
        let request = Request {
            key: &key,
            source: &source,
            version: version.as_deref(),
            span: &block.header,
        };
        let ((path, config), missing) = match self.find_module(caller, &request) {
            Ok(found) => (found, None),
            Err(gap) => {
                let (source, version) = (source.clone(), version.clone());
                (Default::default(), Some(Missing { source, version, gap: gap.into() }))
            }
        };
        self.repeat(caller, block, |this, repeat| {
            let address = caller.address_of(&format!("module.{name}{}", repeat.suffix));
            let target = Target::Module(this.modules.len());
            let (module, scope) = (Rc::clone(caller), repeat.scope);
            this.modules.push(Rc::new(Module {
                address: address.clone(),
                key: key.clone(),
                path: path.clone(),
                config: Rc::clone(&config),
                missing: missing.clone(),
                caller: Some(Caller { module, block: Arc::clone(block), scope }),
                doubt: repeat.doubt,
            }));
            Value::new(Data::Object(Arc::new(Object { address, target })), &block.header)
        })
    }

    fn find_module(
        &mut self,
        caller: &Module,
        request: &Request<'_>,
    ) -> Result<(PathBuf, Rc<Config>), Gap> {
        let local = (caller.path.clone(), request.source.to_owned());
        let (path, config) = match self.local_modules.get(&local) {
            Some((path, config)) => (path.clone(), Ok(Rc::clone(config))),
            None => {
                let Located { folder, assumption } = self.installed.find(
                    request,
                    &caller.path,
                    &self.reader,
                    &self.options.fetcher,
                )?;
                assumption.into_iter().for_each(|assumption| self.assume(assumption));
                let config = self.reader.config(&folder);
                if let (Ok(config), true) = (&config, installed::is_local(request.source)) {
                    self.local_modules.insert(local, (folder.clone(), Rc::clone(config)));
                }
                (folder, config)
            }
        };
        let config = config.and_then(|config| check_nesting(caller, request, config));
        config.map(|config| (path, config)).map_err(|error| {
            let gap = gap_of(&error, request.span);
            self.faults.push(error.at(&gap.span));
            gap
        })
    }

    /// The value that a module's caller gives for `name`, if it gives one.
    pub fn module_argument(&mut self, module: &Module, name: &str) -> Option<Value> {
        let Caller { block, scope, .. } = module.caller.as_ref()?;
        let expr = block.body.expr(name)?;
        let address = format!("{}[{name}]", module.address);
        Some(self.remember(address, &expr.span, |this| this.evaluate(expr, scope)))
    }

    /// The name of the cluster that a missing module is known to create.
    pub fn created_cluster(&mut self, module: &Module) -> Option<Value> {
        module.missing.as_ref().filter(|missing| installed::is_eks_module(&missing.source))?;
        ["cluster_name", "name"].iter().find_map(|name| self.module_argument(module, name))
    }

    pub(super) fn output(&mut self, index: usize, name: &str, span: &Span) -> Evaluated {
        let Some(module) = self.modules.get(index).cloned() else { return Ok(Value::null(span)) };
        let address = module.address_of(name);
        if let Some(missing) = &module.missing {
            if let Some(known) = self.eks_output(&module, name, span) {
                return Ok(known);
            }
            self.risk = Some(Arc::clone(&missing.gap));
            return Ok(Value::unknown(self.own_name(&address), &missing.gap, span));
        }
        let key = format!("output.{name}");
        module.config.check_unique(&key)?;
        let block = module.config.block(&key);
        match block.and_then(|block| block.body.expr("value")) {
            Some(expr) => {
                let scope = LexicalScope::of(&module);
                Ok(self.remember(address, &expr.span, |this| this.evaluate(expr, &scope)))
            }
            None if module.config.incomplete => {
                Err(Stop::Unknown(text::gap(&hole::new(hole::Kind::Text, &address), span)))
            }
            None => {
                Err(invalid(format!("`{}` has no output `{name}`", module.address), span).into())
            }
        }
    }

    /// Roles are written against the EKS module's outputs, whose form is known without it.
    fn eks_output(&mut self, module: &Rc<Module>, name: &str, span: &Span) -> Option<Value> {
        if !eks::MODULE_OUTPUTS.contains(&name) {
            return None;
        }
        let cluster = self.created_cluster(module)?.setting()?;
        let provider = module.provider("aws");
        let region = self.module_argument(module, "region").and_then(|region| region.setting());
        let region = region.unwrap_or_else(|| self.provider_region(provider.as_ref()));
        let account = self.provider_account(provider.as_ref());
        let output = eks::module_output(name, &cluster, &region, &account, self.options);
        Some(Value::text(&output, span))
    }

    /// Turns an instance into a value that can be looked through.
    pub fn expanded(&mut self, value: Value) -> Value {
        let (Data::Object(object), span) = (&value.data, &value.span) else { return value };
        let module = match object.target {
            Target::Module(index) => self.modules.get(index).cloned().map(|found| (index, found)),
            Target::Resource(_) => None,
            Target::Lazy(index) => return self.lazy_whole(index, &object.address, span),
        };
        let Some((index, module)) =
            module.filter(|(_, x)| x.missing.is_none() && !x.config.incomplete)
        else {
            let name = self.own_name(&object.address);
            let gap = text::gap(&hole::new(hole::Kind::Text, &name), span);
            return Value::unknown(name, &gap, span);
        };
        let mut outputs = Map::default();
        for name in module.config.blocks("output").filter_map(|(_, block)| block.labels.first()) {
            let output = self.output(index, name, span);
            outputs.insert(name, span, self.settle(module.address_of(name), output, span));
        }
        Value::map(outputs, span)
    }
}

fn check_nesting(
    caller: &Module,
    request: &Request<'_>,
    config: Rc<Config>,
) -> Result<Rc<Config>, Error> {
    if caller.lineage().any(|outer| outer.config.folder == config.folder) {
        let message = format!("module `{}` calls itself", request.key);
        return Err(Error::new("terraform-cycle", message));
    }
    if caller.lineage().count() > limits::TERRAFORM_MODULE_DEPTH {
        let limit = format!("{} levels", limits::TERRAFORM_MODULE_DEPTH);
        return Err(over_limit("the nesting of modules", &limit, request.span));
    }
    Ok(config)
}
