//! `count`, `for_each` and `dynamic`.

use std::rc::Rc;
use std::sync::Arc;

use super::{Evaluator, LexicalScope, Module};
use crate::input::terraform::hcl::{Block, Body, Expr};
use crate::input::terraform::value::{
    Evaluated, Map, Shape, Stop, Value, check_weight, invalid, over_limit,
};
use crate::text::{Error, Gap, MaybeGap, Span, hole, limits};

/// One instance of a resource or module block.
pub struct Repeat {
    /// What follows the block's address: `[0]`, `["a"]` or nothing.
    pub suffix: String,
    pub scope: LexicalScope,
    pub doubt: MaybeGap,
}

impl Evaluator<'_> {
    /// The block's value: one instance, or a list or map of them.
    pub(super) fn repeat(
        &mut self,
        module: &Rc<Module>,
        block: &Block,
        mut instance: impl FnMut(&mut Self, Repeat) -> Value,
    ) -> Evaluated {
        let (scope, span) = (LexicalScope::of(module), &block.header);
        let switched_on = self.options.switched_on.as_ref().and_then(|on| on.block_at(&block.span));
        let is_sure = switched_on.is_some_and(|(_, is_sure)| is_sure);
        // Where no switch was found, or not enough, the repetition is taken as unknown.
        let is_forced = self.looked_into.as_ref() == Some(span)
            || switched_on.is_some_and(|(address, _)| address.starts_with(&module.address));
        let forced = is_forced.then(|| Arc::new(Gap::new("this is switched off", span)));
        let mut make = |this: &mut Self, suffix, scope, mut doubt: MaybeGap| {
            doubt.take_if(|_| is_sure);
            let inherited = doubt.clone().or_else(|| module.doubt.clone());
            instance(this, Repeat { suffix, scope, doubt: inherited }).doubted(&doubt)
        };
        if let Some(count) = block.body.expr("count") {
            let mut indexes = self.indexes(module, count)?;
            if indexes.is_empty() && is_forced {
                indexes.push(Value::number(0.0, span).doubted(&forced));
            }
            let instances = indexes.into_iter().enumerate().map(|(position, index)| {
                let scope = scope.with("count", Value::record([("index", index.present())], span));
                make(self, format!("[{position}]"), scope, index.doubt)
            });
            return Ok(Value::tuple(instances.collect(), span));
        }
        let Some(for_each) = block.body.expr("for_each") else {
            self.check_instances(1, span)?;
            return Ok(match self.enabled(module, block).or(is_forced.then_some(forced)) {
                Some(doubt) => make(self, String::new(), scope, doubt).present(),
                None => Value::null(span),
            });
        };
        let mut instances = Map::default();
        let mut pairs = self.keys(module, for_each)?;
        if let (true, Some(gap)) = (pairs.is_empty(), &forced) {
            pairs = Value::unknown(for_each.span.first_line().to_owned(), gap, span).pairs()?;
        }
        for (key, value) in pairs {
            let name = key.to_text()?.into_owned();
            let each = Value::record([("key", key), ("value", value.present())], span);
            let made = make(self, format!("[\"{name}\"]"), scope.with("each", each), value.doubt);
            instances.insert(&name, span, made);
        }
        Ok(Value::map(instances, span))
    }

    /// One instance of a module call that has none.
    pub(super) fn instance_as_if_on(
        &mut self,
        caller: &Rc<Module>,
        call: &Arc<Block>,
    ) -> Option<Rc<Module>> {
        self.spend(caller.config.block_count(), &call.header).ok()?;
        self.looked_into = Some(call.header.clone());
        let instances = self.module_instances(caller, call);
        self.looked_into = None;
        self.modules.get(*instances.ok()?.instances().first()?).cloned()
    }

    /// A repetition that cannot be evaluated, or that `check` refuses, is an unknown one.
    fn repetition(
        &mut self,
        module: &Rc<Module>,
        expr: &Expr,
        check: fn(&Value) -> Evaluated<()>,
    ) -> Value {
        let outcome = self.evaluate(expr, &LexicalScope::of(module)).and_then(|value| {
            let value = self.expanded(value);
            match check(&value) {
                Err(error @ Stop::Error(_)) => Err(error),
                _ => Ok(value),
            }
        });
        self.settle(hole::name_by_place(None, &expr.span), outcome, &expr.span)
    }

    fn indexes(&mut self, module: &Rc<Module>, expr: &Expr) -> Evaluated<Vec<Value>> {
        let count = self.repetition(module, expr, |count| match count.to_integer()? {
            0.. => Ok(()),
            _ => Err(invalid("`count` is negative", &count.span).into()),
        });
        let span = &expr.span;
        let number = match count.to_integer() {
            Err(Stop::Unknown(gap)) => {
                let condition = self.conditions.entry(module.address_of(&count.spelling()));
                let gap = Arc::clone(condition.or_insert_with(|| Arc::new((*gap).clone())));
                return Ok(vec![Value::derived("index", [&count], &gap, span).doubted(&Some(gap))]);
            }
            number => usize::try_from(number?).unwrap_or(usize::MAX),
        };
        self.check_instances(number, span)?;
        Ok((0..number).map(|index| Value::number(index as f64, span)).collect())
    }

    /// Whether OpenTofu's `enabled` gives the block its one instance. It may be in doubt.
    fn enabled(&mut self, module: &Rc<Module>, block: &Block) -> Option<MaybeGap> {
        let expr = block.body.blocks_of("lifecycle").find_map(|block| block.body.expr("enabled"));
        match expr
            .map(|expr| self.repetition(module, expr, |value| value.to_bool().map(drop)).to_bool())
        {
            Some(Ok(false)) => None,
            Some(Err(Stop::Unknown(gap))) => Some(Some(gap)),
            _ => Some(None),
        }
    }

    fn keys(&mut self, module: &Rc<Module>, expr: &Expr) -> Evaluated<Vec<(Value, Value)>> {
        let collection = self.repetition(module, expr, |collection| match collection.as_list() {
            Some(list) => list.items.iter().try_for_each(|key| key.to_text().map(drop)),
            None => collection.to_map().map(drop),
        });
        let pairs = match collection.as_list() {
            Some(list) => Value::list(Shape::Set, list.items.clone(), &collection.span).pairs()?,
            None => collection.pairs()?,
        };
        self.check_instances(pairs.len(), &expr.span)?;
        Ok(pairs)
    }

    pub(super) fn check_instances(&self, more: usize, span: &Span) -> Result<(), Error> {
        let existing = self.modules.len() + self.resources.len();
        if existing.saturating_add(more) > limits::TERRAFORM_INSTANCES {
            let limit = format!("{} in one configuration", limits::TERRAFORM_INSTANCES);
            return Err(over_limit("the number of instances", &limit, span));
        }
        Ok(())
    }

    /// The nested blocks of one kind as a list of objects, with `dynamic` ones expanded.
    pub(super) fn nested_blocks(
        &mut self,
        body: &Body,
        kind: &str,
        scope: &LexicalScope,
    ) -> Evaluated<Vec<Value>> {
        let (mut values, mut weight) = (Vec::new(), 0);
        for block in body.blocks_of(kind) {
            for (content, scope, doubt) in self.contents(block, scope)? {
                let value = self.block_value(content, &scope)?.doubted(&doubt);
                weight += value.weight();
                check_weight(weight, &block.header)?;
                values.push(value);
            }
        }
        Ok(values)
    }

    fn contents<'b>(
        &mut self,
        block: &'b Block,
        scope: &LexicalScope,
    ) -> Evaluated<Vec<(&'b Block, LexicalScope, MaybeGap)>> {
        if !block.is_dynamic() {
            return Ok(vec![(block, scope.clone(), None)]);
        }
        let parts = block.body.expr("for_each").zip(block.body.blocks_of("content").next());
        let incomplete =
            || invalid("a `dynamic` block needs `for_each` and `content`", &block.header);
        let (for_each, content) = parts.ok_or_else(incomplete)?;
        let iterator = block.body.expr("iterator").and_then(Expr::keyword);
        let iterator = iterator.as_deref().unwrap_or(block.produces());
        let pairs = self.field_value(for_each, scope).pairs()?;
        self.spend(pairs.len(), &for_each.span)?;
        let turn = |(key, value): (Value, Value)| {
            let item = Value::record([("key", key), ("value", value.present())], &for_each.span);
            (&**content, scope.with(iterator, item), value.doubt)
        };
        Ok(pairs.into_iter().map(turn).collect())
    }

    fn block_value(&mut self, block: &Block, scope: &LexicalScope) -> Evaluated {
        let mut fields = Map::default();
        for attribute in &block.body.attributes {
            let mut value = self.field_value(&attribute.value, scope);
            // A statement leaves these out if they are empty. One with principals may do without.
            let is_optional =
                value.is_null() && block.body.blocks_of("principals").next().is_some();
            if matches!(attribute.name.as_str(), "actions" | "resources") && !is_optional {
                value = self.unless_blank(&attribute.value, value);
            }
            fields.insert(&attribute.name, &attribute.name_span, value);
        }
        for nested in &block.body.blocks {
            let kind = nested.produces();
            if fields.entry(kind).is_none() {
                let blocks = self.nested_blocks(&block.body, kind, scope)?;
                fields.insert(kind, &nested.header, Value::tuple(blocks, &nested.span));
            }
        }
        Ok(Value::map(fields, &block.span))
    }

    /// A field that fails is unknown, which leaves the other fields of use.
    fn field_value(&mut self, expr: &Expr, scope: &LexicalScope) -> Value {
        let outcome = self.evaluate(expr, scope);
        let name = outcome.is_err().then(|| hole::name_by_place(Some(self.steps), &expr.span));
        self.settle(name.unwrap_or_default(), outcome, &expr.span)
    }
}
