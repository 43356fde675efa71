//! Makes writers, looking at the surroundings of each file only once.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::{Value, json};

use super::call::CallWriter;
use super::dialect::is_terraform;
use super::given_names::GivenNames;
use super::new_policy::SecondPolicy;
use super::template::Template;
use super::terms::Surroundings;
use super::{Writer, module, small_correction};
use crate::check::Replacement;
use crate::fix::edit::Edit;
use crate::fix::names::Names;
use crate::iam::policy::{Arn, Policy, Statement};
use crate::input;
use crate::input::inventory::{ModuleCall, Term};
use crate::simulate::CheckResult;
use crate::text::{Span, hole};

/// Whether it names something, as the value of a switch or a size does not.
fn is_a_name(value: &str) -> bool {
    !matches!(value, "true" | "false" | "none") && value.parse::<u32>().is_err()
}

pub struct Writers<'a> {
    pub options: &'a input::Options,
    names: &'a Names,
    examples: Vec<&'a Policy>,
    /// The values that the checks were given, which a variable that has one is meant to stand for.
    given: HashSet<&'a str>,
    given_names: Rc<GivenNames>,
    /// By the file's name.
    known: RefCell<HashMap<String, Rc<Surroundings>>>,
}

impl<'a> Writers<'a> {
    /// The policies of `results` show how their modules name things.
    pub fn new(
        options: &'a input::Options,
        names: &'a Names,
        results: impl IntoIterator<Item = &'a CheckResult>,
    ) -> Self {
        let (mut seen, mut examples, mut given) = (HashSet::new(), Vec::new(), HashSet::new());
        let mut given_names = GivenNames::default();
        for result in results {
            given_names.add(result);
            let policies = result.layers.identity.iter();
            examples.extend(policies.filter(|it| seen.insert(Arc::as_ptr(it))).map(|it| &**it));
            let purpose = result.remedy.need.as_ref().and_then(|need| need.check.purpose.as_ref());
            let settings = purpose.iter().flat_map(|purpose| &purpose.bounds.given);
            given.extend(settings.map(String::as_str).filter(|value| is_a_name(value)));
            if let (None, Some(arn)) = (purpose, Arn::parse(&result.request.resource)) {
                given.insert(if arn.service == "s3" { arn.resource_type() } else { arn.name() });
            }
        }
        Self {
            options,
            names,
            examples,
            given,
            given_names: Rc::new(given_names),
            known: RefCell::default(),
        }
    }

    fn surroundings(&self, span: &Span) -> Rc<Surroundings> {
        let read = || {
            let file = span.file();
            let (template, mut terms, home, source) = if is_terraform(file.name()) {
                let real = file.path().and_then(|path| self.options.files.canonical(path));
                let folder = real.and_then(|path| Some(path.parent()?.to_owned()));
                let text = module::text(file, self.options);
                (None, module::terms(file, &text, &self.examples, self.options), folder, text)
            } else {
                let template = Template::read(file);
                let terms = template.as_ref().map(|it| it.terms(self.options)).unwrap_or_default();
                (template, terms, file.path().map(Path::to_owned), file.text().to_owned())
            };
            let own = self.names.terms.iter().filter(|own| Some(&own.home) == home.as_ref());
            let mut resources = Vec::new();
            for Term { value, expression, resource, .. } in own.flat_map(|own| &own.all) {
                let is_open = resource.is_some() && hole::any_in(value);
                if is_open || value.starts_with("arn:") || self.given.contains(value.as_str()) {
                    let expression = format!("${{{expression}}}");
                    resources.extend(resource.clone().map(|span| (span, expression.clone())));
                    terms.push((value.clone(), expression));
                }
            }
            Surroundings { template, terms, resources, given: Rc::clone(&self.given_names), source }
        };
        let mut known = self.known.borrow_mut();
        Rc::clone(known.entry(span.file().name().to_owned()).or_insert_with(|| Rc::new(read())))
    }

    /// Writes after the last statement of the policy that is written out.
    pub fn after_last(&self, policy: &Policy) -> Option<Writer> {
        let mut statements = policy.statements.iter().rev().filter(|it| it.gap.is_none());
        let probe = [json!({"Effect": "Allow"})];
        statements.find_map(|statement| {
            self.beside(policy, statement).filter(|writer| writer.append(policy, &probe).is_some())
        })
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
        CallWriter::new(call, self.surroundings(&call.block))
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
