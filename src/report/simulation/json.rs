//! The JSON of `simulate` and `explain`.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use crate::iam::causes::Cause;
use crate::iam::eval::{Context, KeyValue};
use crate::report::assumptions;
use crate::report::json::FixRecord;
use crate::report::json::{Location, SCHEMA};
use crate::simulate::{CheckResult, Simulation};

#[derive(Serialize)]
pub struct Document<'a> {
    schema: u32,
    pub decision: &'static str,
    assumptions: Vec<String>,
    pub notes: Cow<'a, [String]>,
    results: Vec<Record<'a>>,
}

#[derive(Serialize)]
pub struct Record<'a> {
    name: &'a str,
    action: &'a str,
    resource: &'a str,
    decision: &'static str,
    scope: Option<&'a str>,
    role: Option<&'a str>,
    #[serde(serialize_with = "context")]
    context: &'a Context,
    #[serde(flatten)]
    workload: Option<Workload<'a>>,
    causes: Vec<CauseRecord<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<FixRecord<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    advice: &'a [String],
}

#[derive(Serialize)]
struct Workload<'a> {
    workload: &'a str,
    version: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    node_class: Option<&'a str>,
    operation: &'a str,
    effect: &'static str,
}

#[derive(Serialize)]
struct CauseRecord<'a> {
    layer: &'static str,
    kind: &'static str,
    message: String,
    sid: Option<&'a str>,
    key: Option<&'a str>,
    #[serde(flatten)]
    place: Location<'a>,
}

impl<'a> Document<'a> {
    pub fn new(simulation: &'a Simulation) -> Self {
        Self {
            schema: SCHEMA,
            decision: simulation.verdict().name(),
            assumptions: assumptions::lines(&simulation.remarks.assumptions),
            notes: Cow::Borrowed(&simulation.remarks.notes),
            results: simulation.results.iter().map(Record::new).collect(),
        }
    }
}

impl<'a> Record<'a> {
    pub fn new(result: &'a CheckResult) -> Self {
        let workload = result.workload.as_ref().map(|check| Workload {
            workload: &check.name,
            version: check.version.as_deref(),
            node_class: check.variant.as_deref(),
            operation: &check.operation,
            effect: check.effect.name(),
        });
        Self {
            name: &result.name,
            action: &result.request.action,
            resource: &result.request.resource,
            decision: result.decision.name(),
            scope: result.scope.as_deref(),
            role: result.role.as_deref(),
            context: &result.request.context,
            workload,
            causes: result.causes.iter().map(CauseRecord::new).collect(),
            fix: FixRecord::new(&result.remedy.fixes),
            advice: &result.remedy.advice,
        }
    }
}

impl<'a> CauseRecord<'a> {
    fn new(cause: &'a Cause) -> Self {
        Self {
            layer: cause.layer.name(),
            kind: cause.fault.name(),
            message: cause.full_message(),
            sid: cause.sid(),
            key: cause.key.as_deref(),
            place: Location::new(cause.span()),
        }
    }
}

/// The keys that are present: a string each, or a list for a key that holds a set.
fn context<S: Serializer>(context: &&Context, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Values<'a> {
        One(&'a str),
        Set(&'a [String]),
    }
    serializer.collect_map(context.iter().filter_map(|(key, value)| match value {
        KeyValue::Present(values) => Some(match values.as_slice() {
            [one] if !key.eq_ignore_ascii_case("aws:TagKeys") => (key, Values::One(one)),
            set => (key, Values::Set(set)),
        }),
        KeyValue::Absent | KeyValue::Unknown => None,
    }))
}
