//! The request format: one check as one line of JSON.

pub mod fields;
mod holes;
mod read;

use crate::iam::eval::{Context, Decision, KeyValue, Layers, Request};
use crate::text::hole;
pub use holes::Holes;
use serde_json::{Map, Value as Json};

/// What one line says.
pub struct RequestLine {
    pub name: Option<String>,
    pub request: Request,
    /// The line's own policies, which then are all that exist.
    pub layers: Option<Layers>,
    pub management_account: Option<String>,
    pub expect: Option<Expect>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expect {
    Exactly(Decision),
    /// A deny of either kind.
    Deny,
}

impl Expect {
    const ALL: [Self; 4] = [
        Self::Exactly(Decision::Allow),
        Self::Deny,
        Self::Exactly(Decision::ImplicitDeny),
        Self::Exactly(Decision::ExplicitDeny),
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Exactly(decision) => decision.name(),
            Self::Deny => "deny",
        }
    }

    pub fn is_met_by(self, decision: Decision) -> bool {
        match self {
            Self::Exactly(expected) => decision == expected,
            Self::Deny => decision.is_deny(),
        }
    }
}

/// A request as a line without `policies`. Holes are written as `{{name}}`, which is read back.
pub fn write(request: &Request) -> Json {
    let caller = request.caller.as_ref();
    let fields = [
        ("principal", caller.map(|caller| &caller.text)),
        ("federated_by", caller.and_then(|caller| caller.creator.as_ref())),
        ("action", Some(&request.action)),
        ("resource", Some(&request.resource)),
        ("resource_account", request.resource_account.as_ref()),
    ];
    let given = fields.into_iter().filter_map(|(name, text)| Some((name, shown(text?))));
    given.chain([("context", write_context(&request.context))]).collect()
}

/// The stated keys, an absent one as `null`. The format has no way to say that a key is unknown.
pub fn write_context(context: &Context) -> Json {
    let entries = context.iter().filter_map(|(key, value)| {
        let value = match value {
            KeyValue::Unknown => return None,
            KeyValue::Absent => Json::Null,
            KeyValue::Present(values) => match values.as_slice() {
                [only] if !crate::iam::catalog::is_multivalued(key) => shown(only),
                _ => values.iter().map(|value| shown(value)).collect(),
            },
        };
        Some((hole::show(key).into_owned(), value))
    });
    Json::Object(Map::from_iter(entries))
}

fn shown(text: &str) -> Json {
    hole::show(text).into()
}
