//! Makes writers, looking at the surroundings of each file only once.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value;

use super::call::CallWriter;
use super::dialect::is_terraform;
use super::new_policy::SecondPolicy;
use super::template::Template;
use super::{Writer, module, small_correction};
use crate::check::Replacement;
use crate::fix::edit::Edit;
use crate::iam::policy::{Policy, Statement};
use crate::input::{self, inventory::ModuleCall};
use crate::simulate::CheckResult;
use crate::text::Span;

/// What a file offers beyond its policies.
pub struct Surroundings {
    pub template: Option<Template>,
    /// The values that it can name, with their expressions.
    pub terms: Vec<(String, String)>,
}

pub struct Writers<'a> {
    pub options: &'a input::Options,
    examples: Vec<&'a Policy>,
    /// By the file's name.
    known: RefCell<HashMap<String, Rc<Surroundings>>>,
}

impl<'a> Writers<'a> {
    /// The policies of `results` show how their modules name things.
    pub fn new(
        options: &'a input::Options,
        results: impl IntoIterator<Item = &'a CheckResult>,
    ) -> Self {
        let mut seen = HashSet::new();
        let policies = results.into_iter().flat_map(|result| &result.layers.identity);
        let examples = policies.filter(|it| seen.insert(Arc::as_ptr(it))).map(|it| &**it).collect();
        Self { options, examples, known: RefCell::default() }
    }

    fn surroundings(&self, span: &Span) -> Rc<Surroundings> {
        let read = || {
            let file = span.file();
            if is_terraform(file.name()) {
                return Surroundings {
                    template: None,
                    terms: module::terms(file, &self.examples, self.options),
                };
            }
            let template = Template::read(file);
            let terms = template.as_ref().map(|it| it.terms(self.options)).unwrap_or_default();
            Surroundings { template, terms }
        };
        let mut known = self.known.borrow_mut();
        Rc::clone(known.entry(span.file().name().to_owned()).or_insert_with(|| Rc::new(read())))
    }

    /// `None` if the statement is not the user's to edit, or is computed rather than written out.
    pub fn beside(&self, policy: &Policy, statement: &Statement) -> Option<Writer> {
        statement.span.file().read_only().is_none().then_some(())?;
        Writer::new(policy, statement, &self.surroundings(&statement.span))
    }

    /// `None` if the block is not written in HCL's own syntax.
    pub fn in_call<'c>(&self, call: &'c ModuleCall) -> Option<CallWriter<'c>> {
        if !is_terraform(call.block.file().name()) {
            return None;
        }
        CallWriter::new(call, &self.surroundings(&call.block).terms)
    }

    pub fn second_policy(
        &self,
        policy: &Policy,
        writer: &Writer,
        statements: &[Value],
    ) -> Option<(SecondPolicy, Edit)> {
        writer.second_policy(self.surroundings(&writer.span).template.as_ref()?, policy, statements)
    }

    pub fn correction(
        &self,
        policy: &Policy,
        statement: &Statement,
        correction: &Replacement,
    ) -> Option<Vec<Edit>> {
        let Replacement { span, old, new, .. } = correction;
        small_correction(span, old, new).map(|edit| vec![edit]).or_else(|| {
            let writer = self.beside(policy, statement)?;
            let is_key = statement.conditions.iter().any(|it| it.key_span == *span);
            writer.finish(vec![writer.correct(span, old, new, is_key)?])
        })
    }
}
