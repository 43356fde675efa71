//! A lazy evaluator: nothing is computed until something to do with IAM asks for it.

mod calls;
mod downloaded;
mod expression;
mod instances;
mod modules;
mod operators;
mod providers;
mod references;
mod resources;
mod switched_off;
mod switches;
mod template;
mod traversal;
mod variables;

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::functions::Patterns;
use super::installed::Installed;
use super::reader::Reader;
use super::value::{Evaluated, LIMIT, Stop, Value, check_steps, over_limit};
use crate::input::Options;
use crate::text::{Assumption, Error, Gap, MaybeGap, Span, limits, words};
pub use modules::{Missing, Module};
pub use references::UNDECLARED;
pub use resources::Instance;

pub struct Evaluator<'a> {
    options: &'a Options,
    pub reader: Reader<'a>,
    installed: Installed,
    inputs: variables::Inputs,
    /// Variables of the root whose empty default is taken as not set.
    unset: Vec<String>,
    /// The variable files that are encrypted, and so may set any variable.
    pub encrypted: Vec<Gap>,
    /// The call that is given an instance although it is off, to see what it holds.
    looked_into: Option<Span>,
    /// Values refer to these two by position. The root module is first.
    modules: Vec<Rc<Module>>,
    resources: Vec<Rc<resources::Declared>>,
    /// By address.
    known: HashMap<String, Value>,
    /// The addresses being computed, outermost first.
    pending: Vec<String>,
    /// One doubt for each unknown `count`, so that instances which share it can be told.
    conditions: HashMap<String, Arc<Gap>>,
    /// Set by a lookup that could have failed, which matters to `try`.
    risk: MaybeGap,
    patterns: Patterns,
    steps: usize,
    depth: usize,
    /// Errors whose values were taken as unknown.
    pub faults: Vec<Error>,
    pub assumptions: Vec<Assumption>,
}

/// What names mean in an expression.
#[derive(Clone)]
pub struct LexicalScope {
    /// `None` in a template file, which sees only its own variables.
    module: Option<Rc<Module>>,
    bindings: Option<Rc<Binding>>,
}

struct Binding {
    name: String,
    value: Value,
    outer: Option<Rc<Binding>>,
}

impl LexicalScope {
    const EMPTY: Self = Self { module: None, bindings: None };

    fn of(module: &Rc<Module>) -> Self {
        Self { module: Some(Rc::clone(module)), bindings: None }
    }

    fn with(&self, name: &str, value: Value) -> Self {
        let binding = Binding { name: name.to_owned(), value, outer: self.bindings.clone() };
        Self { module: self.module.clone(), bindings: Some(Rc::new(binding)) }
    }

    fn bound(&self, name: &str) -> Option<&Value> {
        let mut chain = std::iter::successors(self.bindings.as_deref(), |x| x.outer.as_deref());
        chain.find(|binding| binding.name == name).map(|binding| &binding.value)
    }
}

impl<'a> Evaluator<'a> {
    /// `unset` names variables whose defaults are to be ignored.
    pub fn new(folder: &Path, options: &'a Options, unset: Vec<String>) -> Result<Self, Error> {
        let mut reader = Reader::new(folder, options);
        let root = Module::root(reader.config(Path::new("."))?);
        let mut evaluator = Self {
            options,
            installed: Installed::read(&mut reader),
            reader,
            inputs: variables::Inputs::new(),
            unset,
            encrypted: Vec::new(),
            looked_into: None,
            modules: vec![Rc::new(root)],
            resources: Vec::new(),
            known: HashMap::new(),
            pending: Vec::new(),
            conditions: HashMap::new(),
            risk: None,
            patterns: Patterns::default(),
            steps: 0,
            depth: 0,
            faults: Vec::new(),
            assumptions: Vec::new(),
        };
        evaluator.read_inputs();
        Ok(evaluator)
    }

    /// Computes the value at `address` once. If that fails, the value is unknown: Terraform would
    /// stop, but one mistake should not hide what the rest of the configuration says.
    fn remember(
        &mut self,
        address: String,
        span: &Span,
        compute: impl FnOnce(&mut Self) -> Evaluated,
    ) -> Value {
        if let Some(value) = self.known.get(&address) {
            return value.clone();
        }
        if let Some(start) = self.pending.iter().position(|pending| *pending == address) {
            let error = cycle(self.pending.get(start..).unwrap_or_default(), span);
            return self.settle(address, Err(error.into()), span);
        }
        self.pending.push(address.clone());
        let risk = self.risk.take();
        let outcome = compute(self);
        self.risk = risk;
        self.pending.pop();
        let value = self.settle(address.clone(), outcome, span);
        self.known.insert(address, value.clone());
        value
    }

    fn settle(&mut self, name: String, outcome: Evaluated, span: &Span) -> Value {
        let gap = match outcome {
            Ok(value) => return value,
            Err(Stop::Unknown(gap)) => gap,
            Err(Stop::Error(error)) => {
                let gap = gap_of(&error, span);
                // Past a limit everything fails, and once is enough to say so.
                let same = |other: &Error| other.message == error.message;
                if error.code != LIMIT || !self.faults.iter().any(same) {
                    self.faults.push(error.at(&gap.span));
                }
                Arc::new(gap)
            }
        };
        Value::unknown(name, &gap, span)
    }

    fn spend(&mut self, steps: usize, span: &Span) -> Result<(), Error> {
        self.steps = self.steps.saturating_add(steps);
        check_steps(self.steps, span)
    }

    /// Goes one level deeper. The caller comes back up by lowering `depth`.
    fn descend(&mut self, span: &Span) -> Result<(), Error> {
        if self.depth >= limits::TERRAFORM_RECURSION {
            let limit = format!("{} levels", limits::TERRAFORM_RECURSION);
            return Err(over_limit("the chain of references", &limit, span));
        }
        self.depth += 1;
        Ok(())
    }

    fn assume(&mut self, assumption: Assumption) {
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }
}

/// What is left unknown by an error.
pub fn gap_of(error: &Error, fallback: &Span) -> Gap {
    let span = error.span.as_ref().unwrap_or(fallback).clone();
    Gap { remedy: error.help.clone(), ..Gap::new(&error.message, &span) }
}

fn cycle(addresses: &[String], span: &Span) -> Error {
    let message = match addresses {
        [first, rest @ ..] if !rest.is_empty() => {
            format!("`{first}` depends on itself, through {}", words::quoted_some(rest, 4, "and"))
        }
        _ => format!("`{}` depends on itself", addresses.concat()),
    };
    Error::new("terraform-cycle", message).at(span)
}
