//! Traces an empty `count` or `for_each` back to the values that would turn its block on.

use std::rc::Rc;
use std::sync::Arc;

use super::{Evaluator, LexicalScope, Module};
use crate::input::switches::{Setting, Switch};
use crate::input::terraform::hcl::{
    Attribute, BinaryOperator as Binary, Block, Comprehension, Expr, Form, Step,
    UnaryOperator as Unary,
};
use crate::input::terraform::value::{Data, Value};
use crate::text::Gap;

/// These give something that is empty, or false, if their first argument is.
const LIKE_THEIR_ARGUMENT: [&str; 13] = [
    "length", "toset", "tolist", "tomap", "tobool", "keys", "values", "compact", "flatten",
    "distinct", "concat", "merge", "range",
];

/// The `count`, `for_each` or OpenTofu `enabled` of a block.
pub(super) fn repetition_of(block: &Block) -> Option<&Arc<Attribute>> {
    let enabled = || block.body.blocks_of("lifecycle").find_map(|x| x.body.attribute("enabled"));
    block.body.attribute("count").or(block.body.attribute("for_each")).or_else(enabled)
}

impl Evaluator<'_> {
    /// What has to change, and what has to stay, for `block` to have an instance.
    pub(super) fn switches_of(&mut self, module: &Rc<Module>, block: &Block) -> Vec<Switch> {
        let mut trace = Trace { evaluator: self, found: Vec::new() };
        if let Some(repetition) = repetition_of(block) {
            trace.require(&repetition.value, &LexicalScope::of(module), &repetition.name, true);
        }
        trace.found
    }

    /// A value as it is with the switches on.
    pub(super) fn switched(&self, value: Value) -> Value {
        let switched_on = self.options.switched_on.as_ref();
        let Some(switch) = switched_on.and_then(|on| on.switch_at(&value.span)) else {
            return value;
        };
        match &switch.setting {
            Setting::Unchanged => value,
            Setting::Bool(setting) => Value::bool(*setting, &value.span),
            Setting::Text(setting) => Value::text(setting, &value.span),
            Setting::Open if value.as_unknown().is_some() => value,
            Setting::Open => not_given(&switch.name, &value),
        }
    }

    /// With the switches on, a value that is empty only because nobody gave it yet is unknown.
    pub(super) fn unless_blank(&self, expr: &Expr, value: Value) -> Value {
        let is_given = matches!(
            expr.form,
            Form::Name(_) | Form::Traversal(..) | Form::Call { .. } | Form::For(_)
        );
        if self.options.switched_on.is_some() && is_given && is_blank(&value) {
            return not_given(expr.span.first_line(), &value);
        }
        value
    }
}

fn not_given(name: &str, value: &Value) -> Value {
    let gap = Gap::new(format!("`{name}` has no value while this is switched off"), &value.span);
    Value::unknown(name.to_owned(), &Arc::new(gap), &value.span)
}

fn is_blank(value: &Value) -> bool {
    let is_empty_list = value.as_list().is_some_and(|list| list.items.is_empty());
    value.is_null() || value.as_str() == Some("") || is_empty_list
}

/// Whether a value is true, not zero or not empty.
fn is_on(value: &Value) -> Option<bool> {
    match &value.data {
        Data::Null => Some(false),
        Data::Bool(value) => Some(*value),
        Data::Number(number) => Some(*number != 0.0),
        Data::Text(_) => value.to_bool().ok().or(Some(!value.exact_text().ok()?.is_empty())),
        Data::List(list) => Some(!list.items.is_empty()),
        Data::Map(map) => Some(map.len() > 0),
        Data::Object(_) => Some(true),
        Data::Unknown(_) => None,
    }
}

fn is_literal(expr: &Expr) -> bool {
    matches!(expr.form, Form::Constant(_) | Form::Tuple(_) | Form::Object(_))
}

struct Trace<'e, 'a> {
    evaluator: &'e mut Evaluator<'a>,
    found: Vec<Switch>,
}

impl Trace<'_, '_> {
    fn value(&mut self, expr: &Expr, scope: &LexicalScope) -> Option<Value> {
        self.evaluator.evaluate(expr, scope).ok()
    }

    fn state(&mut self, expr: &Expr, scope: &LexicalScope) -> Option<bool> {
        is_on(&self.value(expr, scope)?)
    }

    /// Notes what makes `expr` on or off, as `wanted`. `name` is what the expression is assigned to.
    fn require(&mut self, expr: &Expr, scope: &LexicalScope, name: &str, wanted: bool) {
        let Some(value) = self.value(expr, scope) else { return };
        let Some(state) = is_on(&value) else {
            return self.found.push(Switch::new(name, &expr.span, Setting::Unchanged));
        };
        if self.evaluator.descend(&expr.span).is_err() {
            return;
        }
        let (text, holds) = (expr.span.first_line(), state == wanted);
        match &expr.form {
            Form::Unary(Unary::Not, operand) => self.require(operand, scope, name, !wanted),
            Form::Binary(operator, sides) => self.binary(*operator, sides, scope, wanted, holds),
            Form::Conditional(parts) => self.conditional(parts, scope, wanted),
            Form::For(comprehension) if wanted && !holds => self.items(comprehension, scope),
            Form::Call { name: function, arguments, .. }
                if LIKE_THEIR_ARGUMENT.contains(&&**function) =>
            {
                arguments.iter().take(1).for_each(|first| self.require(first, scope, name, wanted));
            }
            // `try` and `lookup` pass on a value that is written elsewhere, and are a switch themselves.
            Form::Call { arguments, .. } if value.span == expr.span => {
                if !holds {
                    self.open_references(arguments, scope);
                }
            }
            _ => match definition(expr, scope) {
                Some((defined, scope)) => self.require(&defined.value, &scope, text, wanted),
                None => {
                    let setting = match value.data {
                        _ if holds => Setting::Unchanged,
                        Data::Bool(_) => Setting::Bool(wanted),
                        _ => Setting::Open,
                    };
                    let name = if is_literal(expr) { name } else { text };
                    self.found.push(Switch::new(name, &value.span, setting));
                }
            },
        }
        self.evaluator.depth -= 1;
    }

    fn binary(
        &mut self,
        operator: Binary,
        sides: &[Expr; 2],
        scope: &LexicalScope,
        wanted: bool,
        holds: bool,
    ) {
        let [left, right] = sides;
        match (operator, wanted) {
            (Binary::And, true) | (Binary::Or, false) => {
                sides.iter().for_each(|side| self.require(side, scope, "", wanted));
            }
            (Binary::And | Binary::Or, _) => {
                let settles = self.state(right, scope) == Some(wanted);
                self.require(if settles { right } else { left }, scope, "", wanted);
            }
            (Binary::Eq | Binary::NotEq, _) => {
                let (subject, other) = if is_literal(left) { (right, left) } else { (left, right) };
                self.compare(subject, other, scope, wanted == (operator == Binary::Eq), holds);
            }
            (Binary::Greater | Binary::GreaterEq, _) => self.require(left, scope, "", wanted),
            (Binary::Less | Binary::LessEq, _) if is_literal(left) => {
                self.require(right, scope, "", wanted);
            }
            (Binary::Mul, true) => {
                sides.iter().for_each(|side| self.require(side, scope, "", true))
            }
            _ if holds => {}
            _ => self.open_references(sides, scope),
        }
    }

    fn compare(
        &mut self,
        subject: &Expr,
        other: &Expr,
        scope: &LexicalScope,
        equal: bool,
        holds: bool,
    ) {
        let Some((value, other)) = self.value(subject, scope).zip(self.value(other, scope)) else {
            return;
        };
        let setting = match &other.data {
            Data::Bool(other) => return self.require(subject, scope, "", *other == equal),
            Data::Number(0.0) => return self.require(subject, scope, "", !equal),
            _ if holds => Setting::Unchanged,
            _ => match other.exact_text() {
                Ok(text) if equal && other.as_str().is_some() => Setting::Text(text.into_owned()),
                _ => Setting::Open,
            },
        };
        self.found.push(Switch::new(subject.span.first_line(), &value.span, setting));
    }

    /// Takes the branch that is taken now, unless that is a literal which will not do.
    fn conditional(&mut self, parts: &[Expr; 3], scope: &LexicalScope, wanted: bool) {
        let [condition, then, otherwise] = parts;
        let branch = |choice| if choice { then } else { otherwise };
        let mut choice = self.state(condition, scope).unwrap_or(true);
        if is_literal(branch(choice)) && self.state(branch(choice), scope) != Some(wanted) {
            choice = !choice;
        }
        self.require(condition, scope, "", choice);
        if !is_literal(branch(choice)) {
            self.require(branch(choice), scope, "", wanted);
        }
    }

    fn items(&mut self, comprehension: &Comprehension, scope: &LexicalScope) {
        let turns = self.evaluator.turns(&comprehension.over, scope).unwrap_or_default();
        if turns.is_empty() {
            return self.require(&comprehension.over.collection, scope, "", true);
        }
        let Some(filter) = &comprehension.filter else { return };
        turns.iter().for_each(|turn| self.require(filter, &turn.scope, "", true));
    }

    /// For a computation that cannot be undone: any other value of its inputs may do.
    fn open_references(&mut self, operands: &[Expr], scope: &LexicalScope) {
        for operand in operands {
            match &operand.form {
                Form::Call { arguments, .. } => self.open_references(arguments, scope),
                Form::Name(_) | Form::Traversal(..) => {
                    let Some(value) = self.value(operand, scope) else { continue };
                    let name = operand.span.first_line();
                    self.found.push(Switch::new(name, &value.span, Setting::Open));
                }
                _ => {}
            }
        }
    }
}

/// What a plain reference stands for: a local, the caller's argument, or a block's repetition.
fn definition(expr: &Expr, scope: &LexicalScope) -> Option<(Arc<Attribute>, LexicalScope)> {
    let (Form::Traversal(base, steps), Some(module)) = (&expr.form, &scope.module) else {
        return None;
    };
    let (Form::Name(root), [Step::Attribute(name), rest @ ..]) = (&base.form, steps.as_slice())
    else {
        return None;
    };
    match (root.as_str(), rest) {
        _ if scope.bound(root).is_some() => None,
        ("local", []) => Some((Arc::clone(module.config.local(name)?), LexicalScope::of(module))),
        ("var", []) => {
            let caller = module.caller.as_ref()?;
            Some((Arc::clone(caller.block.body.attribute(name)?), caller.scope.clone()))
        }
        (_, [] | [Step::Splat | Step::AttributeSplat(_), ..]) => {
            let block = module.config.block(&format!("{root}.{name}"))?;
            Some((Arc::clone(repetition_of(block)?), LexicalScope::of(module)))
        }
        _ => None,
    }
}
