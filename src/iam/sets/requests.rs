//! A set of requests, and the statement that applies to exactly that set.

use std::collections::HashMap;
use std::sync::Arc;

use crate::iam::eval::{Caller, Context, Evaluation, KeyValue, Layers, Request};
use crate::iam::policy::Policy;
use crate::text::{Entry, Node, SourceFile, Span, Value};

/// The keys that follow from who the caller is.
const CALLER_KEYS: [&str; 5] = [
    "aws:PrincipalArn",
    "aws:PrincipalAccount",
    "aws:PrincipalType",
    "aws:PrincipalIsAWSService",
    "aws:username",
];

/// The default is every request of some role session.
#[derive(Clone, Debug, Default)]
pub struct Requests {
    pub caller: Option<Caller>,
    /// The caller stands for all whom `Principal` treats alike, so keys such as `aws:PrincipalArn`
    /// take every value.
    pub any_such_caller: bool,
    /// The account that owns the resources, if it is not the caller's.
    pub owner: Option<String>,
    /// Patterns as in `Action`. None at all is every action.
    pub actions: Vec<String>,
    /// Patterns as in `Resource`. None at all is every resource.
    pub resources: Vec<String>,
    /// Keys that are not stated here take every value, and may be absent.
    pub context: Context,
}

impl Requests {
    /// A request of this caller, to which only the resource and context have to be added.
    pub(super) fn blank(&self, action: &str) -> Request {
        Request {
            caller: self.caller.clone(),
            resource_account: self.owner.clone(),
            ..Request::new(action, "*")
        }
    }

    fn fixed_keys(&self) -> Context {
        let (layers, request) = (Layers::default(), self.blank(""));
        let check = Evaluation::new(&layers, &request);
        let mut keys = Context::default();
        for key in CALLER_KEYS.iter().filter(|_| self.caller.is_some() && !self.any_such_caller) {
            keys.set(*key, check.key(&key.to_lowercase()).into_owned());
        }
        keys.overlay(&self.context);
        keys
    }

    /// The keys that have one known value, by their names in lower case.
    pub(super) fn known(&self) -> HashMap<String, String> {
        let keys = self.fixed_keys();
        let single = keys.iter().filter_map(|(key, value)| match value.values() {
            [only] => Some((key.to_lowercase(), only.clone())),
            _ => None,
        });
        single.collect()
    }

    /// A policy of one statement, which allows these requests and no others.
    pub fn as_policy(&self) -> Arc<Policy> {
        let span = Span::whole(&SourceFile::in_memory("the requests", ""));
        let list = |texts: &[String]| match texts {
            [] => Node::string("*", &span),
            _ => Node::new(
                Value::List(texts.iter().map(|t| Node::string(t, &span)).collect()),
                &span,
            ),
        };
        let map = |entries: Vec<(&str, Node)>| {
            let entry = |(key, value): (&str, Node)| Entry {
                key: key.into(),
                key_span: span.clone(),
                value,
            };
            Node::new(Value::Map(entries.into_iter().map(entry).collect()), &span)
        };
        let keys = self.fixed_keys();
        let stated = || keys.iter().filter(|(_, value)| **value != KeyValue::Unknown);
        let absence =
            stated().map(|(key, value)| (key, list(&[value.values().is_empty().to_string()])));
        let values = stated().filter(|(_, value)| !value.values().is_empty());
        let conditions = map(vec![
            ("Null", map(absence.collect())),
            (
                "ForAllValues:StringEquals",
                map(values.map(|(key, v)| (key, list(v.values()))).collect()),
            ),
        ]);
        let statement = map(vec![
            ("Effect", Node::string("Allow", &span)),
            ("Action", list(&self.actions)),
            ("Resource", list(&self.resources)),
            ("Condition", conditions),
        ]);
        let mut policy = Policy::parse(map(vec![("Statement", statement)]));
        // A set may be written in ways that a policy may not, such as `*:Delete*`.
        policy.statements.iter_mut().for_each(|statement| statement.gap = None);
        Arc::new(policy)
    }
}
