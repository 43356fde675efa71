//! What an answer rests on besides the inputs: defaults, and rules that AWS leaves undocumented.

use super::Group;
use crate::iam::catalog;
use crate::iam::eval::{Assessment, Evaluation, KeyValue, Layer};
use crate::iam::policy::{
    ArnPattern, Clause, Condition, Effect, Operand, Quantifier, Statement, Test, Truth,
};
use crate::text::{Assumption, Flag, Remarks};

#[derive(Default)]
struct Caveats(Remarks);

pub fn caveats(check: &Evaluation<'_>, assessment: &Assessment) -> Remarks {
    let mut caveats = Caveats::default();
    caveats.about_request(check, assessment);
    for (layer, _, policies) in check.groups() {
        for (_, statement, _) in
            policies.iter().flat_map(|policy| policy.statements_for(&check.action))
        {
            caveats.about_statement(check, statement, layer);
        }
    }
    caveats.0
}

impl Caveats {
    fn about_request(&mut self, check: &Evaluation<'_>, assessment: &Assessment) {
        let caller = check.request.caller.as_ref();
        if let Some(layer) = assessment.assumed.filter(|_| assessment.grant.account == Truth::Yes) {
            let title = Group { layer, level: 0, policies: &[] }.title();
            self.0.assumptions.push(Flag::ResourcePolicy.overrides(format!("{title} of `{}` was not given, so it is taken to leave the decision to the caller's own policies",
                check.request.resource
            )));
        }
        if let Some((caller, id)) = caller.and_then(|caller| Some((caller, caller.instance_id()?)))
        {
            self.0.notes.push(format!(
                "the session is named `{id}`, so these are node credentials: the instance's own role, `{}`; if the program is \
                 meant to have a role of its own, through Pod Identity or IRSA, mend that and do not widen the node role",
                caller.name
            ));
        }
        let on_bucket = check.arn.is_some_and(|arn| arn.service == "s3" && arn.account.is_empty());
        if on_bucket
            && check.request.resource_account.is_none()
            && caller.is_some_and(|caller| caller.is_in_an_account())
        {
            self.0.assumptions.push(Flag::ResourceAccount.overrides(
                "an S3 ARN names no owner, so the bucket is taken to be in the caller's account",
            ));
        }
        let under_organization = !check.layers.scp.is_empty() || !check.layers.rcp.is_empty();
        if under_organization && check.by_service_linked_role() {
            self.0.notes.push(match caller.is_some_and(|caller| caller.path_is_assumed()) {
                true => "the role is taken to be service-linked because of its name, and SCPs and RCPs do not apply to those".to_owned(),
                false => "SCPs and RCPs do not apply to a service-linked role".to_owned(),
            });
        }
    }

    /// A rule is mentioned only where the rest of its statement matches, so that it decides.
    fn about_statement(&mut self, check: &Evaluation<'_>, statement: &Statement, layer: Layer) {
        let effect = statement.effect.unwrap_or(Effect::Deny);
        let resource = check.resource_matches(statement, layer);
        let of_resource =
            statement.resources.as_ref().and_then(|clause| resource_rule(check, clause, layer));
        if resource == Truth::No && of_resource.is_none() {
            return;
        }
        let of_conditions: Vec<_> = statement
            .conditions
            .iter()
            .map(|condition| (condition_rule(check, condition), default_used(check, condition)))
            .collect();
        let not_principal = statement.principals.as_ref().is_some_and(|clause| clause.negated);
        if of_resource.is_none()
            && !not_principal
            && of_conditions.iter().all(|found| *found == (None, None))
        {
            return;
        }
        let principal = statement
            .principals
            .as_ref()
            .map_or(Truth::Yes, |clause| check.principal_matches(clause, effect).any());
        let conditions: Vec<_> =
            statement.conditions.iter().map(|condition| check.holds(condition)).collect();
        let failing = conditions
            .iter()
            .chain([&resource, &principal])
            .filter(|truth| **truth == Truth::No)
            .count();
        let decides = |truth: Truth| failing == usize::from(truth == Truth::No);
        self.undocumented(of_resource.filter(|_| decides(resource)));
        if let Some(principals) =
            statement.principals.as_ref().filter(|clause| clause.negated && decides(principal))
        {
            self.undocumented(match effect {
                Effect::Allow => Some("AWS's pages disagree on `NotPrincipal` with Allow; it is taken to grant to everyone unlisted"),
                Effect::Deny => (principal == Truth::Yes && check.listed(principals).any() == Truth::Yes && !check.has_boundary())
                    .then_some("whether a partial `NotPrincipal` list spares a caller depends on the service; it is taken not to"),
            });
        }
        for ((rule, default), truth) in of_conditions.into_iter().zip(conditions.iter().copied()) {
            if decides(truth) {
                self.undocumented(rule);
                self.0.assumptions.extend(default);
            }
        }
    }

    fn undocumented(&mut self, rule: Option<&str>) {
        self.0.notes.extend(rule.map(|rule| {
            format!(
                "this answer rests on a rule that AWS leaves undocumented or contradictory: {rule}"
            )
        }));
    }
}

fn resource_rule(
    check: &Evaluation<'_>,
    resources: &Clause<ArnPattern>,
    layer: Layer,
) -> Option<&'static str> {
    resources.items.iter().find_map(|item| {
        let whole = item.pattern.whole();
        let is_short = item.pattern.is_padded();
        let matched = || check.pattern_matches(&item.pattern) == Truth::Yes;
        if whole.variables().any(catalog::is_multivalued) {
            Some("a key with several values is taken to have none as a policy variable")
        } else if resources.negated && whole.resolve(&|key| check.variable(key)).is_none() {
            Some("a `NotResource` entry whose variable has no value is taken to exclude nothing")
        } else if check.arn.is_none() && check.action == "s3:listallmybuckets" && !whole.is_any() && matched() {
            Some("`s3:ListAllMyBuckets` has no resource, but is taken to match `arn:aws:s3:::*`, as in AWS's examples")
        } else if is_short && !matched() && whole.matches(&check.request.resource) == Truth::Yes {
            Some("a `*` in an ARN's first five fields is taken to stay inside its field")
        } else if is_short && !matches!(layer, Layer::Identity | Layer::Boundary) && matched() {
            Some("an ARN with too few fields is taken to be padded with `*`, as it is in identity policies")
        } else {
            None
        }
    })
}

fn condition_rule(check: &Evaluation<'_>, condition: &Condition) -> Option<&'static str> {
    let operator = condition.operator;
    let mut variables = condition
        .values
        .iter()
        .filter_map(|item| item.pattern.glob())
        .flat_map(|glob| glob.variables())
        .peekable();
    if operator.test == Test::Bool && variables.peek().is_some() {
        return Some("a policy variable under `Bool` is taken to be substituted");
    }
    if variables.any(catalog::is_multivalued) {
        return Some("a key with several values is taken to have none as a policy variable");
    }
    // An absent or unknown key matters to one rule only, and finding out which it is costs the most.
    let is_optional_any = operator.quantifier == Some(Quantifier::Any) && operator.if_exists;
    let is_tag =
        condition.lookup.contains("tag/") && !condition.lookup.starts_with(check.service());
    if is_tag && !is_optional_any && check.request.context.get(&condition.lookup).is_none() {
        return None;
    }
    match &*check.key(&condition.lookup) {
        KeyValue::Absent if is_optional_any => {
            Some("`ForAnyValue:…IfExists` is taken to be false when the key is absent")
        }
        KeyValue::Present(values) if operator.test == Test::Null => {
            (values == &[""]).then_some("an empty value is taken to be present for `Null`")
        }
        KeyValue::Present(values) if values.len() > 1 && operator.quantifier.is_none() => Some(
            "without `ForAllValues` or `ForAnyValue`, a test of several values is taken to need one to match (or, if negated, none)",
        ),
        KeyValue::Present(_) if condition.values.is_empty() => {
            Some("an empty list of values is taken to match nothing")
        }
        KeyValue::Present(_) if matches!(operator.test, Test::StringEquals | Test::StringLike) => {
            None
        }
        KeyValue::Present(values) => {
            let ill_typed = |value: &String| {
                matches!(
                    Operand::new(operator.test, crate::iam::policy::Glob::literal(value)),
                    Operand::Invalid
                )
            };
            let mistyped = values.iter().any(ill_typed)
                || condition.values.iter().any(|item| matches!(item.pattern, Operand::Invalid));
            mistyped
                .then_some("a value that is not of its operator's type is taken to match nothing")
        }
        KeyValue::Absent | KeyValue::Unknown => None,
    }
}

/// A key that the request does not state, and that was given a default.
fn default_used(check: &Evaluation<'_>, condition: &Condition) -> Option<Assumption> {
    let stated = |key: &str| check.request.context.get(key).is_some();
    let (claim, otherwise) = match condition.lookup.as_str() {
        "aws:currenttime" | "aws:epochtime"
            if !stated("aws:currenttime") && !stated("aws:epochtime") =>
        {
            ("the request is taken to be made now", "aws:CurrentTime=…")
        }
        "aws:securetransport" => ("the request is taken to use TLS", "aws:SecureTransport=false"),
        "aws:viaawsservice" if !stated("aws:calledvia") => {
            ("the call is taken to be direct, not forwarded by a service", "aws:ViaAWSService=true")
        }
        "aws:principalarn" if check.request.caller.as_ref()?.path_is_assumed() => (
            "a session's ARN does not show its role's path, so the path is taken to be `/`",
            "aws:PrincipalArn=…",
        ),
        _ => return None,
    };
    (!stated(&condition.lookup)).then(|| Flag::ContextKey(otherwise).overrides(claim))
}
