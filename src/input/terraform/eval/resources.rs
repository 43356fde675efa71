//! Resources and data sources, whose arguments are evaluated one at a time.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use super::expression::WEIGHT_PER_STEP;
use super::providers::Provider;
use super::{Evaluator, LexicalScope, Module};
use crate::input::Options;
use crate::input::terraform::aws::{self, Header, Resource};
use crate::input::terraform::hcl::{Block, Expr};
use crate::input::terraform::value::{Data, Evaluated, Object, Target, Value, check_weight, text};
use crate::text::{Assumption, Span, hole};

/// One instance of a resource block.
pub struct Declared {
    header: Rc<Header>,
    module: Rc<Module>,
    block: Arc<Block>,
    scope: LexicalScope,
    referenced: Cell<bool>,
}

/// A resource together with the evaluator that can answer for it.
pub struct Instance<'e, 'a> {
    evaluator: &'e mut Evaluator<'a>,
    declared: Rc<Declared>,
}

impl<'a> Evaluator<'a> {
    pub(super) fn resource_instances(
        &mut self,
        module: &Rc<Module>,
        key: &str,
        block: &Arc<Block>,
    ) -> Evaluated {
        self.repeat(module, block, |this, repeat| {
            let address = module.address_of(key) + &repeat.suffix;
            let header = Rc::new(Header {
                address: address.clone(),
                kind: kind_of(key).to_owned(),
                module: module.address.clone(),
                span: block.header.clone(),
                doubt: repeat.doubt,
            });
            let target = Target::Resource(this.resources.len());
            let (module, scope) = (Rc::clone(module), repeat.scope);
            this.resources.push(Rc::new(Declared {
                header,
                module,
                block: Arc::clone(block),
                referenced: Cell::new(false),
                scope,
            }));
            Value::new(Data::Object(Arc::new(Object { address, target })), &block.header)
        })
    }

    /// Visits each instance, in `modules`, of the resource types that are `wanted`.
    pub fn each_resource(
        &mut self,
        modules: &[Rc<Module>],
        wanted: impl Fn(&str) -> bool,
        mut visit: impl FnMut(&mut Instance<'_, 'a>),
    ) {
        for index in self.instances_of(modules, &wanted) {
            self.instance(index).iter_mut().for_each(&mut visit);
        }
    }

    /// Visits each instance of one block.
    pub fn each_instance(
        &mut self,
        module: &Rc<Module>,
        key: &str,
        mut visit: impl FnMut(&mut Instance<'_, 'a>),
    ) {
        let Some(block) = module.config.block(key) else { return };
        for index in self.resolve(module, key, &block.header).iter().flat_map(Value::instances) {
            self.instance(index).iter_mut().for_each(&mut visit);
        }
    }

    /// Visits the instances of one type that no expression has referred to so far.
    pub fn each_unreferenced(
        &mut self,
        modules: &[Rc<Module>],
        kind: &str,
        mut visit: impl FnMut(&mut Instance<'_, 'a>),
    ) {
        for index in self.instances_of(modules, &|other| other == kind) {
            self.instance(index)
                .iter_mut()
                .filter(|x| !x.declared.referenced.get())
                .for_each(&mut visit);
        }
    }

    fn instances_of(
        &mut self,
        modules: &[Rc<Module>],
        wanted: &dyn Fn(&str) -> bool,
    ) -> Vec<usize> {
        let mut found = Vec::new();
        for module in modules {
            let blocks = module.config.blocks("resource").chain(module.config.blocks("data"));
            for (key, block) in blocks.filter(|(key, _)| wanted(kind_of(key))) {
                found.extend(
                    self.resolve(module, key, &block.header).iter().flat_map(Value::instances),
                );
            }
        }
        found
    }

    /// What a resource is given is parsed and copied later, which is several times the work.
    fn charged(&mut self, value: Value) -> Evaluated {
        check_weight(value.weight(), &value.span)?;
        self.spend(value.weight() / WEIGHT_PER_STEP * 6, &value.span)?;
        Ok(value)
    }

    fn instance(&mut self, index: usize) -> Option<Instance<'_, 'a>> {
        let declared = Rc::clone(self.resources.get(index)?);
        Some(Instance { evaluator: self, declared })
    }

    pub(super) fn resource_attribute(&mut self, index: usize, name: &str, span: &Span) -> Value {
        let Some(mut instance) = self.instance(index) else { return Value::null(span) };
        instance.declared.referenced.set(true);
        let value = instance.attribute(name);
        // What was predicted was written nowhere, so the reference to it is its place.
        if value.span == instance.declared.header.span { value.at(span) } else { value }
    }
}

impl Instance<'_, '_> {
    pub fn is_referenced(&self) -> bool {
        self.declared.referenced.get()
    }

    /// Of its attributes and its blocks.
    pub fn argument_names(&self) -> Vec<String> {
        let body = &self.declared.block.body;
        let blocks = body.blocks.iter().map(|block| block.labels.first().unwrap_or(&block.kind));
        body.attributes.iter().map(|attribute| &attribute.name).chain(blocks).cloned().collect()
    }

    fn provider(&self) -> Option<Provider> {
        let name = self.declared.block.body.expr("provider").and_then(Expr::keyword);
        self.declared.module.provider(name.as_deref().unwrap_or("aws"))
    }

    /// A parameter or secret whose changes are ignored is written with a dummy value.
    fn is_set_by_hand(&self, name: &str) -> bool {
        let lifecycle = self.declared.block.body.blocks_of("lifecycle");
        let mut ignored = lifecycle.filter_map(|block| block.body.expr("ignore_changes"));
        matches!(name, "value" | "insecure_value" | "secret_string")
            && ignored.any(|list| list.span.text().contains(name) || list.span.text() == "all")
    }

    fn compute(&mut self, name: &str) -> Evaluated {
        let header = Rc::clone(&self.declared.header);
        if let Some(predicted) = aws::predict(self, name)? {
            return self.evaluator.charged(predicted);
        }
        let given = match (header.kind.as_str(), name) {
            ("terraform_data", "output") => return Ok(self.argument("input")),
            ("data.local_file", "content") => {
                let path = self.argument("filename");
                return self.evaluator.apply("file", vec![path], &header.span);
            }
            ("data.template_file", "rendered") => {
                let arguments = vec![self.argument("template"), self.argument("vars")];
                return self.evaluator.apply("templatestring", arguments, &header.span);
            }
            _ if self.is_set_by_hand(name) => return Ok(aws::computed(self, name)),
            _ => self.argument(name),
        };
        if given.is_null() {
            return Ok(aws::computed(self, name));
        }
        let is_block = self.declared.block.body.attribute(name).is_none();
        Ok(if is_block {
            with_computed_fields(&given, &format!("{}.{name}", header.address))
        } else {
            given
        })
    }
}

fn kind_of(key: &str) -> &str {
    key.rsplit_once('.').map_or(key, |(kind, _)| kind)
}

/// The provider may add fields to the blocks that were written.
fn with_computed_fields(blocks: &Value, address: &str) -> Value {
    let others = hole::new(hole::Kind::Text, address);
    let gap = Some(text::gap(&others, &blocks.span));
    let open = |block: &Value| {
        let mut fields = block.as_map().cloned().unwrap_or_default();
        for (key, entry) in block.as_map().iter().flat_map(|written| written.iter()) {
            let items = entry.value.as_list().map_or(&[][..], |list| &list.items);
            if matches!(items, [only] if only.as_map().is_some()) {
                let inner = with_computed_fields(&entry.value, &format!("{address}.{key}"));
                fields.insert(key, &entry.key_span, inner);
            }
        }
        fields.insert(&others, &block.span, Value::null(&block.span).doubted(&gap));
        Value::map(fields, &block.span).doubted(&block.doubt)
    };
    Value::tuple(blocks.listed().iter().map(open).collect(), &blocks.span)
}

impl Resource for Instance<'_, '_> {
    fn header(&self) -> Rc<Header> {
        Rc::clone(&self.declared.header)
    }

    fn options(&self) -> &Options {
        self.evaluator.options
    }

    fn written_arguments(&self) -> Vec<(String, Span)> {
        let body = &self.declared.block.body;
        let attributes = body.attributes.iter().map(|x| (x.name.clone(), x.name_span.clone()));
        attributes
            .chain(body.blocks.iter().map(|x| (x.produces().to_owned(), x.header.clone())))
            .collect()
    }

    fn argument(&mut self, name: &str) -> Value {
        let Declared { header, block, scope, .. } = &*self.declared;
        // The brackets keep it apart from the attribute of the same name, which may differ.
        let address = format!("{}[{name}]", header.address);
        if let Some(expr) = block.body.expr(name) {
            return self.evaluator.remember(address, &expr.span, |this| {
                let value = this.evaluate(expr, scope)?;
                this.charged(value)
            });
        }
        let Some(first) = block.body.blocks_of(name).next() else {
            return Value::null(&header.span);
        };
        self.evaluator.remember(address, &first.header, |this| {
            let blocks = this.nested_blocks(&block.body, name, scope)?;
            this.charged(Value::tuple(blocks, &block.span))
        })
    }

    fn attribute(&mut self, name: &str) -> Value {
        let (header, declared) = (self.header(), Rc::clone(&self.declared));
        let compute =
            |evaluator: &mut Evaluator<'_>| Instance { evaluator, declared }.compute(name);
        self.evaluator.remember(format!("{}.{name}", header.address), &header.span, compute)
    }

    fn region(&mut self) -> String {
        let provider = self.provider();
        let own = self.argument("region").setting();
        own.unwrap_or_else(|| self.evaluator.provider_region(provider.as_ref()))
    }

    fn account(&mut self) -> String {
        let provider = self.provider();
        self.evaluator.provider_account(provider.as_ref())
    }

    fn default_tags(&mut self) -> Option<Value> {
        let provider = self.provider()?;
        Some(self.evaluator.provider_setting(&provider, "default_tags", "tags"))
    }

    fn hole_name(&self, attribute: &str) -> String {
        self.evaluator.own_name(&format!("{}.{attribute}", self.declared.header.address))
    }

    fn assume(&mut self, assumption: Assumption) {
        self.evaluator.assume(assumption);
    }
}
