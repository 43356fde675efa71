//! A lazy evaluator: nothing is computed until something to do with IAM asks for it.

mod calls;
mod downloaded;
mod expression;
mod instances;
mod lazy;
mod modules;
mod operators;
mod providers;
mod references;
mod resources;
mod root_inputs;
mod switched_off;
mod switches;
mod template;
mod terms;
mod traversal;
mod variables;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;

use super::config::Config;
use super::functions::Patterns;
use super::installed::Installed;
use super::reader::Reader;
use super::value::{Evaluated, LIMIT, Stop, Value, check_steps, over_limit};
use crate::input::Options;
use crate::input::inventory::Opaque;
use crate::text::{Assumption, Error, Gap, MaybeGap, Span, limits, words};
pub use lazy::{Functions, Lazy};
pub use modules::{Missing, Module};
pub use references::UNDECLARED;
pub use resources::Instance;
pub use root_inputs::Wrapper;

pub struct Evaluator<'a> {
    pub options: &'a Options,
    pub reader: Reader<'a>,
    installed: Installed,
    /// By the caller's folder and the source, so that many calls look at the disk once.
    local_modules: HashMap<(PathBuf, String), (PathBuf, Rc<Config>)>,
    /// What variable files give the root's variables.
    inputs: HashMap<String, Value>,
    wrapper: Option<Wrapper>,
    /// Starts the names of this root's unknowns, where they may meet those of another.
    prefix: String,
    others: lazy::Others<'a>,
    /// By address. Values refer to these by position.
    lazies: IndexMap<String, Rc<dyn Lazy>>,
    /// Variables of the root whose empty default is taken as not set.
    unset: Vec<String>,
    /// The variable files that are encrypted, and so may set any variable.
    pub encrypted: Vec<Gap>,
    /// The sensitive variables whose values were set aside.
    pub secrets: Vec<Opaque>,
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
    functions: Option<Rc<dyn Functions>>,
}

struct Binding {
    name: String,
    value: Value,
    outer: Option<Rc<Binding>>,
}

impl LexicalScope {
    const EMPTY: Self = Self { module: None, bindings: None, functions: None };

    pub fn with_functions(functions: Rc<dyn Functions>) -> Self {
        Self { functions: Some(functions), ..Self::EMPTY }
    }

    fn of(module: &Rc<Module>) -> Self {
        Self { module: Some(Rc::clone(module)), ..Self::EMPTY }
    }

    pub fn with(&self, name: &str, value: Value) -> Self {
        let binding = Binding { name: name.to_owned(), value, outer: self.bindings.clone() };
        Self { bindings: Some(Rc::new(binding)), ..self.clone() }
    }

    fn bound(&self, name: &str) -> Option<&Value> {
        let mut chain = std::iter::successors(self.bindings.as_deref(), |x| x.outer.as_deref());
        chain.find(|binding| binding.name == name).map(|binding| &binding.value)
    }
}

impl<'a> Evaluator<'a> {
    /// `unset` names variables whose defaults are to be ignored.
    pub fn new(folder: &Path, options: &'a Options, unset: Vec<String>) -> Result<Self, Error> {
        let mut evaluator = Self { unset, ..Self::reading(Reader::new(folder, options), options) };
        evaluator.open_root(None)?;
        Ok(evaluator)
    }

    /// For a Terragrunt unit, whose files have to be evaluated to learn what the root is.
    pub fn without_root(folder: &Path, options: &'a Options) -> Self {
        Self::reading(Reader::for_unit(folder, options), options)
    }

    fn reading(reader: Reader<'a>, options: &'a Options) -> Self {
        Self {
            options,
            installed: Installed::default(),
            local_modules: HashMap::new(),
            reader,
            inputs: HashMap::new(),
            wrapper: None,
            prefix: String::new(),
            others: HashMap::new(),
            lazies: IndexMap::new(),
            unset: Vec::new(),
            modules: Vec::new(),
            encrypted: Vec::new(),
            secrets: Vec::new(),
            looked_into: None,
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
        }
    }

    /// Reads the module in the reader's root, and its variable files.
    pub fn open_root(&mut self, wrapper: Option<Wrapper>) -> Result<(), Error> {
        let mut config = self.reader.read_config(Path::new("."))?;
        config.has_backend |= wrapper.is_some();
        config.incomplete |= wrapper.as_ref().is_some_and(|wrapper| wrapper.is_incomplete);
        self.modules = vec![Rc::new(Module::root(Rc::new(config)))];
        (self.installed, self.wrapper) = (Installed::read(&mut self.reader), wrapper);
        self.read_inputs();
        Ok(())
    }

    /// Keeps this root's unknowns apart from those at the same address in another.
    pub fn name_root(&mut self, name: &str) {
        self.prefix = if name == "." { String::new() } else { format!("{name}:") };
    }

    /// What the unknown at `address` is called.
    pub fn own_name(&self, address: &str) -> String {
        format!("{}{address}", self.prefix)
    }

    /// Computes the value at `address` once. If that fails, the value is unknown: Terraform would
    /// stop, but one mistake should not hide what the rest of the configuration says.
    pub fn remember(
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
        Value::unknown(self.own_name(&name), &gap, span)
    }

    pub fn spend(&mut self, steps: usize, span: &Span) -> Result<(), Error> {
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

    pub fn assume(&mut self, assumption: Assumption) {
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
