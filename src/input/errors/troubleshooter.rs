//! The output of `aws iam-toolbox get-request-authorization-details`.

use super::fields::{self, Field};
use super::{Denial, MatchedStatement};
use crate::iam::eval::{Context, KeyValue, Layer};

pub const START: &str = "\"evaluations\"";

const EXPLICIT: &str = "EXPLICIT_DENY";

const POLICY_TYPES: [(&str, Layer); 7] = [
    ("IDENTITY_BASED_POLICY", Layer::Identity),
    ("PERMISSIONS_BOUNDARY", Layer::Boundary),
    ("RESOURCE_BASED_POLICY", Layer::Resource),
    ("RESOURCE_CONTROL_POLICY", Layer::Rcp),
    ("SERVICE_CONTROL_POLICY", Layer::Scp),
    ("SESSION_POLICY", Layer::Session),
    ("VPC_ENDPOINT_POLICY", Layer::Endpoint),
];

/// One denial for each evaluation that did not allow.
pub fn read(before: &str, rest: &str) -> Vec<Denial> {
    let all = fields::read(&fields::enclosing(before, rest, START));
    let evaluations = fields::items(fields::inside(&all, "evaluations"));
    evaluations.into_iter().filter_map(|evaluation| denial(evaluation, &all)).collect()
}

fn denial(evaluation: &[Field], all: &[Field]) -> Option<Denial> {
    let depth = evaluation.first()?.depth;
    let own = |name: &str| {
        let field = evaluation.iter().find(|field| field.depth == depth && field.name == name);
        field?.value().map(str::to_owned)
    };
    let effect = own("evaluatedEffect").filter(|effect| effect.ends_with("_DENY"))?;
    let mut context = Context::default();
    let keys =
        fields::inside(all, "requestContext").iter().chain(fields::inside(evaluation, "context"));
    for field in keys.take(fields::MOST_ITEMS) {
        context.set(&field.name, KeyValue::Present(field.values.clone()));
    }
    let stated = |key| context.get(key)?.values().first().cloned();
    let mut denial = Denial {
        principal: stated("aws:principalarn"),
        region: stated("aws:requestedregion"),
        action: Some(own("action")?),
        resource: own("resource").filter(|resource| !resource.is_empty()),
        explicit: Some(effect == EXPLICIT),
        detailed: true,
        context,
        ..Denial::default()
    };
    for policy in fields::items(fields::inside(evaluation, "matchedPolicies")) {
        let denies = fields::items(fields::inside(policy, "matchedStatements")).into_iter();
        let denies = denies
            .filter(|item| fields::value(item, "evaluatedEffect").as_deref() == Some(EXPLICIT));
        for statement in denies {
            let sid = fields::value(statement, "sid").unwrap_or_default();
            denial.statements.push(MatchedStatement { sid, keys: Vec::new() });
            let uri = fields::value(policy, "uri");
            denial.layer = denial.layer.or_else(|| layer(all, uri.as_ref()?));
            denial.policy = denial.policy.or(uri.filter(|uri| uri.starts_with("arn:")));
        }
    }
    Some(denial)
}

fn layer(all: &[Field], uri: &String) -> Option<Layer> {
    let mut policies = fields::items(fields::inside(all, "policies")).into_iter();
    let policy = policies.find(|policy| fields::value(policy, "uri").as_ref() == Some(uri))?;
    let kind = fields::value(policy, "type")?;
    POLICY_TYPES.iter().find(|(name, _)| *name == kind).map(|&(_, layer)| layer)
}
