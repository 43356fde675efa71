//! Paths as JSON.

use serde::Serialize;

use crate::reach::{Answer, Hop, Principal, PrincipalKind};
use crate::report::assumptions;
use crate::report::json::{Location, SCHEMA};

#[derive(Serialize)]
pub struct Document<'a> {
    schema: u32,
    assumptions: Vec<String>,
    principals: Vec<Record<'a>>,
}

#[derive(Serialize)]
pub struct Record<'a> {
    name: &'a str,
    kind: Option<&'static str>,
    scope: &'a str,
    decision: &'static str,
    /// Why the decision is `unknown`.
    reason: Option<&'a str>,
    path: Vec<HopRecord<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    allowed_by: Option<Location<'a>>,
}

#[derive(Serialize)]
struct HopRecord<'a> {
    from: &'a str,
    to: &'a str,
    how: &'a str,
    #[serde(flatten)]
    place: Location<'a>,
}

pub fn document(answer: &Answer) -> Document<'_> {
    let mut assumptions = assumptions::lines(&answer.assumptions);
    assumptions.extend(super::unread(answer).into_iter().map(|line| format!("not read: {line}")));
    Document {
        schema: SCHEMA,
        assumptions,
        principals: answer.principals.iter().map(Record::new).collect(),
    }
}

impl<'a> Record<'a> {
    pub fn new(principal: &'a Principal) -> Self {
        let hop = |Hop { from, to, how, span, .. }: &'a Hop| HopRecord {
            from: &from.name,
            to: &to.name,
            how,
            place: Location::new(Some(span)),
        };
        Self {
            name: &principal.party.name,
            kind: principal.party.kind.map(PrincipalKind::name),
            scope: &principal.party.scope,
            decision: if principal.is_sure { "allow" } else { "unknown" },
            reason: principal.first_doubt().map(|gap| gap.reason.as_str()),
            path: principal.path.iter().map(hop).collect(),
            allowed_by: principal.allowed_at.as_ref().map(|span| Location::new(Some(span))),
        }
    }
}
