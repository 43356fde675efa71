//! Makes writers, reading each template only once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;

use super::second::SecondPolicy;
use super::template::Template;
use super::{Writer, small_correction};
use crate::fix::edit::Edit;
use crate::lint::Correction;
use crate::load;
use crate::policy::{Policy, Statement};
use crate::source::Span;

pub struct Writers<'a> {
    options: &'a load::Options,
    /// By the file's name.
    templates: RefCell<HashMap<String, Option<Rc<Template>>>>,
}

impl<'a> Writers<'a> {
    pub fn new(options: &'a load::Options) -> Self {
        Self { options, templates: RefCell::default() }
    }

    fn template(&self, span: &Span) -> Option<Rc<Template>> {
        let mut templates = self.templates.borrow_mut();
        let entry = templates.entry(span.file().name().to_owned());
        entry.or_insert_with(|| Template::read(span.file()).map(Rc::new)).clone()
    }

    /// `None` if the statement is not the user's to edit, or is computed rather than written out.
    pub fn beside(&self, policy: &Policy, statement: &Statement) -> Option<Writer> {
        statement.span.file().read_only().is_none().then_some(())?;
        Writer::new(policy, statement, self.template(&statement.span).as_deref(), self.options)
    }

    pub fn second_policy(
        &self,
        policy: &Policy,
        writer: &Writer,
        statements: &[Value],
    ) -> Option<(SecondPolicy, Edit)> {
        writer.second_policy(&*self.template(&writer.span)?, policy, statements)
    }

    pub fn correction(
        &self,
        policy: &Policy,
        statement: &Statement,
        correction: &Correction,
    ) -> Option<Vec<Edit>> {
        let Correction { span, old, new, .. } = correction;
        small_correction(span, old, new).map(|edit| vec![edit]).or_else(|| {
            let writer = self.beside(policy, statement)?;
            let is_key = statement.conditions.iter().any(|it| it.key_span == *span);
            writer.finish(vec![writer.correct(span, old, new, is_key)?])
        })
    }
}
