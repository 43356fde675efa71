//! A generated case as plain data, and its way into the real evaluator.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use crate::iam::eval::{self, Caller, Decision, KeyValue, Layers, Request};
use crate::iam::policy::Policy;
use crate::text::hole::{self, Kind};
use crate::text::{self, SourceFile};

#[derive(Clone, Debug)]
pub struct Case {
    pub caller: String,
    pub action: String,
    pub resource: String,
    pub context: Vec<(String, KeyValue)>,
    pub identity: Vec<Statement>,
    pub boundary: Option<Vec<Statement>>,
    pub session: Option<Vec<Statement>>,
    pub endpoint: Option<Vec<Statement>>,
    pub scp: Vec<Vec<Statement>>,
    pub rcp: Vec<Statement>,
    pub on_resource: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub allow: bool,
    pub actions: Clause,
    pub resources: Clause,
    /// Left out in the layers that have no principals.
    pub principals: Clause,
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug)]
pub struct Clause {
    pub negated: bool,
    pub entries: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub operator: String,
    pub key: String,
    pub values: Vec<String>,
}

/// What the holes hold. In a case they are written `<name>`, `<account>` and `<text>`.
#[derive(Clone, Debug)]
pub struct Filling {
    pub name: String,
    pub account: String,
    pub text: String,
    /// The value of every unknown key.
    pub key: KeyValue,
}

impl Case {
    pub fn layers_mut(&mut self) -> Vec<&mut Vec<Statement>> {
        let optional = [&mut self.boundary, &mut self.session, &mut self.endpoint];
        let always = [&mut self.identity, &mut self.rcp, &mut self.on_resource];
        always.into_iter().chain(optional.into_iter().flatten()).chain(&mut self.scp).collect()
    }

    pub fn decide(&self) -> Decision {
        let holes = Filling {
            name: hole::new(Kind::Name, "name"),
            account: hole::account(),
            text: hole::new(Kind::Text, "text"),
            key: KeyValue::Unknown,
        };
        let case = holes.apply(self);
        let mut request = Request::new(&case.action, &case.resource);
        request.caller = Some(Caller::parse(&case.caller).unwrap());
        case.context.iter().for_each(|(key, value)| request.context.set(key, value.clone()));
        let layers = Layers {
            identity: policies(&case.identity, false),
            boundary: case.boundary.iter().flat_map(|layer| policies(layer, false)).collect(),
            session: case.session.iter().flat_map(|layer| policies(layer, false)).collect(),
            endpoint: case.endpoint.iter().flat_map(|layer| policies(layer, true)).collect(),
            scp: case.scp.iter().map(|level| policies(level, false)).collect(),
            rcp: vec![policies(&case.rcp, true)],
            resource: policies(&case.on_resource, true),
            complete: true,
            ..Layers::default()
        };
        eval::decide(&layers, &request)
    }
}

impl Filling {
    pub fn apply(&self, case: &Case) -> Case {
        let fill = |text: &mut String| {
            *text = text
                .replace("<name>", &self.name)
                .replace("<account>", &self.account)
                .replace("<text>", &self.text);
        };
        let mut case = case.clone();
        [&mut case.caller, &mut case.resource].into_iter().for_each(fill);
        for (_, value) in &mut case.context {
            match value {
                KeyValue::Present(values) => values.iter_mut().for_each(fill),
                KeyValue::Unknown => *value = self.key.clone(),
                KeyValue::Absent => {}
            }
        }
        for statement in case.layers_mut().into_iter().flatten() {
            statement.resources.entries.iter_mut().for_each(fill);
            statement.principals.entries.iter_mut().for_each(fill);
            for Condition { key, values, .. } in &mut statement.conditions {
                values.iter_mut().chain([key]).for_each(fill);
            }
        }
        case
    }
}

/// Two statements to a document, so that unions of documents are covered too.
fn policies(statements: &[Statement], with_principals: bool) -> Vec<Arc<Policy>> {
    let parse = |statements: &[Statement]| {
        let statements: Vec<_> = statements.iter().map(|s| s.to_json(with_principals)).collect();
        let text = json!({"Version": "2012-10-17", "Statement": statements}).to_string();
        let policy = Policy::parse(text::json::parse(&SourceFile::in_memory("p", text)).unwrap());
        assert!(policy.problems.is_empty(), "{:?}", policy.problems);
        Arc::new(policy)
    };
    statements.chunks(2).map(parse).collect()
}

impl Statement {
    fn to_json(&self, with_principals: bool) -> Json {
        let element = |clause: &Clause, name: &str| match clause.negated {
            true => format!("Not{name}"),
            false => name.to_owned(),
        };
        let mut statement = json!({
            "Effect": if self.allow { "Allow" } else { "Deny" },
            element(&self.actions, "Action"): self.actions.entries,
            element(&self.resources, "Resource"): self.resources.entries,
        });
        if with_principals {
            let (services, others): (Vec<_>, Vec<_>) =
                self.principals.entries.iter().partition(|entry| entry.ends_with(".com"));
            statement[element(&self.principals, "Principal")] =
                json!({"AWS": others, "Service": services});
        }
        for Condition { operator, key, values } in &self.conditions {
            statement["Condition"][operator][key] = json!(values);
        }
        statement
    }
}
