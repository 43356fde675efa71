//! Asks the evaluator whether a dangerous request would get through.
//!
//! A probe states only the keys that the caller is free to choose, and leaves the rest absent. So a
//! real condition on an Allow fails, a guarding Deny fires, and whatever turns on a hole is unknown.
//! In each of those cases the answer is "not surely", and no finding follows.

use std::sync::Arc;

use super::parts::{entries, is_allow, listed};
use super::{Document, Finding, Findings, Holder};
use crate::iam::eval::{Caller, Context, Evaluation, KeyValue, Layer, Layers, Request, Unstated};
use crate::iam::policy::{
    Arn, ArnPattern, Effect, Field, Glob, Item, PrincipalPattern, Statement, Token, Truth,
};
use crate::input::inventory::NamedPolicy;
use crate::reach::edges;
use crate::text::{Severity, Span, hole};

/// Keys that limit where or how a permission is used, but not what it can be used on.
const INCIDENTAL_KEYS: [&str; 7] = [
    "iam:passedtoservice",
    "iam:associatedresourcearn",
    "aws:requestedregion",
    "aws:resourceaccount",
    "aws:principalaccount",
    "aws:principalorgid",
    "ec2:region",
];

/// Each grant is held against every Deny, so their number bounds the work.
const MOST_GRANTS: usize = 32;

const ACCOUNT: &str = "111122223333";

/// A name that only a wildcard matches.
pub fn any_name() -> String {
    hole::new(hole::Kind::Generated, "any")
}

/// What a probe asks for.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    /// Any resource of the action's service whose ARN ends with this and then a name.
    Any(&'a str),
    /// The same, in the service named first.
    AnyIn(&'a str, &'a str),
    /// The IAM resource of the holder's account whose ARN ends with this.
    Own(&'a str),
    Star,
}

impl Target<'_> {
    /// A made-up name never ends in fixed text, so most entries need no request to be built.
    fn may_be_in(self, entry: &Item<ArnPattern>) -> bool {
        let (Self::Any(kind) | Self::AnyIn(_, kind)) = self else { return true };
        let Some([.., name]) = entry.pattern.fields() else { return true };
        let fixed = |token: Option<&Token>| {
            token.and_then(Token::text).filter(|it| !hole::any_in(it)).map(str::len)
        };
        fixed(name.tokens().last()).is_none()
            && fixed(name.tokens().first()).is_none_or(|length| length <= kind.len())
    }
}

/// A statement through which a holder surely gets an action.
pub struct Granted<'a> {
    pub named: &'a NamedPolicy,
    pub statement: &'a Statement,
    pub action: &'a str,
    resource: Option<&'a Item<ArnPattern>>,
}

impl<'a> Holder<'a> {
    /// The statements that allow `action` on `target` despite every Deny and the boundary, the
    /// user's own first. `stated` is added to the context.
    pub fn grants(
        &self,
        action: &'a str,
        target: Target<'_>,
        stated: &Context,
    ) -> Vec<Granted<'a>> {
        let lookup = action.to_ascii_lowercase();
        let policies = |managed| self.policies.iter().filter(move |it| it.aws_managed == managed);
        let policies = policies(false).chain(policies(true)).filter(|named| !named.is_generated());
        let candidates = policies.flat_map(|named| {
            let statements = named.policy.statements_for(&lookup);
            let allows =
                statements.filter(|(_, it, matched)| *matched == Truth::Yes && is_allow(it));
            allows.map(move |(_, statement, _)| Granted {
                named,
                statement,
                action,
                resource: None,
            })
        });
        candidates.filter_map(|it| self.confirm(it, target, stated)).take(MOST_GRANTS).collect()
    }

    /// How bad a grant can be. What AWS's own policy gives a role that only AWS's own code can
    /// assume is how that service works.
    pub fn ceiling(&self, granted: &Granted<'_>) -> Severity {
        let trust = self.identity.and_then(|identity| identity.trust.as_ref());
        let statements = trust.iter().flat_map(|trust| &trust.policy.statements);
        let mut trusted = statements.flat_map(|statement| listed(&statement.principals)).peekable();
        // Such as `AWSBatchServiceRole`, which is not for the roles that the service runs code as.
        let is_services_own =
            granted.named.arn.as_ref().is_some_and(|arn| arn.contains("/service-role/"));
        let is_aws = |entry: &Item<PrincipalPattern>| {
            let name = entry.text.split(".amazonaws.").next().unwrap_or_default();
            matches!(entry.pattern, PrincipalPattern::Service(_))
                && ((is_services_own && !["ec2", "lambda", "ecs-tasks"].contains(&name))
                    || edges::runners().all(|runner| runner != name))
        };
        let is_routine =
            granted.named.aws_managed && trusted.peek().is_some() && trusted.all(is_aws);
        if is_routine { Severity::Note } else { Severity::Error }
    }

    fn confirm(
        &self,
        granted: Granted<'a>,
        target: Target<'_>,
        stated: &Context,
    ) -> Option<Granted<'a>> {
        let Granted { statement, action, .. } = granted;
        let clause = statement.resources.as_ref()?;
        let hints = listed(&statement.resources).iter().map(Some);
        let hints = hints.filter(|hint| hint.is_some_and(|hint| target.may_be_in(hint)));
        hints.chain(clause.negated.then_some(None)).find_map(|hint| {
            let mut request = self.request(action, target, hint)?;
            let check = Evaluation::new(&self.layers, &request);
            if hint.is_some_and(|hint| check.pattern_matches(&hint.pattern) != Truth::Yes) {
                return None;
            }
            for limit in self.layers.boundary.iter().flat_map(|policy| &policy.statements) {
                choose(&mut request.context, limit, |key| INCIDENTAL_KEYS.contains(&key));
            }
            choose(&mut request.context, statement, |key| INCIDENTAL_KEYS.contains(&key));
            request.context.overlay(stated);
            let check = Evaluation::new(&self.layers, &request);
            passes(&check, statement, Layer::Identity)
                .then_some(Granted { resource: hint, ..granted })
        })
    }

    /// A request in the place that `hint`, an entry of the statement, speaks of.
    fn request(
        &self,
        action: &str,
        target: Target<'_>,
        hint: Option<&Item<ArnPattern>>,
    ) -> Option<Request> {
        let own = self.identity.and_then(|identity| Arn::parse(&identity.arn));
        let own_account = own.map(|arn| arn.account).filter(|account| !hole::any_in(account));
        let place = ArnPrefix::of(hint, own);
        let place = ArnPrefix { account: own_account.unwrap_or(place.account), ..place };
        let resource = match target {
            Target::Any(kind) => {
                place.arn(action.split(':').next()?, &(kind.to_owned() + &any_name()))
            }
            Target::AnyIn(service, kind) => place.arn(service, &(kind.to_owned() + &any_name())),
            // A pattern for AWS's own policies says nothing of the holder's account.
            Target::Own(_) if place.account == "aws" => return None,
            Target::Own(resource) => place.arn("iam", resource),
            Target::Star => "*".to_owned(),
        };
        let caller = own.map_or("role/caller", |arn| arn.resource);
        let mut request = Request::new(action, resource);
        request.caller = Caller::parse(&place.arn("iam", caller));
        request.context.set_one("aws:MultiFactorAuthPresent", "false");
        // The caller can always get new credentials.
        let now = Evaluation::new(&self.layers, &request).key("aws:currenttime").into_owned();
        request.context.set("aws:TokenIssueTime", now);
        Some(request)
    }
}

/// Where a resource is.
#[derive(Clone, Copy)]
pub struct ArnPrefix<'a> {
    partition: &'a str,
    region: &'a str,
    account: &'a str,
}

impl<'a> ArnPrefix<'a> {
    /// The fields that `hint` fixes, else those of `fallback`, else ordinary ones.
    pub fn of(hint: Option<&'a Item<ArnPattern>>, fallback: Option<Arn<'a>>) -> Self {
        let field = |field, default| {
            let fixed = hint.and_then(|hint| hint.pattern.field(field)?.as_literal());
            let known = [fixed, fallback.map(|arn| arn.field(field))].into_iter().flatten();
            known.into_iter().find(|text| !text.is_empty()).unwrap_or(default)
        };
        Self {
            partition: field(Field::Partition, "aws"),
            region: field(Field::Region, "us-east-1"),
            account: field(Field::Account, ACCOUNT),
        }
    }

    pub fn arn(&self, service: &str, resource: &str) -> String {
        let region = if service == "iam" { "" } else { self.region };
        let account = if resource.starts_with("image/") { "" } else { self.account };
        format!("arn:{}:{service}:{region}:{account}:{resource}", self.partition)
    }
}

impl Granted<'_> {
    /// The entry that names the action; for an AWS managed policy, its attachment.
    pub fn action_span(&self) -> &Span {
        let lookup = self.action.to_ascii_lowercase();
        let names = |entry: &&Item<Glob>| entry.pattern.matches(&lookup) == Truth::Yes;
        let entry = listed(&self.statement.actions).iter().find(names).map(|entry| &entry.span);
        self.place(entry.or(self.statement.actions.as_ref().map(|clause| &clause.key_span)))
    }

    /// The entry that names the resource; for an AWS managed policy, its attachment.
    pub fn resource_span(&self) -> &Span {
        let clause = self.statement.resources.as_ref().map(|clause| &clause.key_span);
        self.place(self.resource.map(|entry| &entry.span).or(clause))
    }

    fn place<'s>(&'s self, span: Option<&'s Span>) -> &'s Span {
        span.filter(|_| !self.named.aws_managed).unwrap_or(&self.named.span)
    }

    /// Reports `what` is allowed at `span`, which is one of this grant's.
    pub fn report<'f>(
        &self,
        findings: &'f mut Findings<'_>,
        span: &Span,
        what: &str,
    ) -> &'f mut Finding {
        if self.named.aws_managed {
            let finding = findings.add(span, format!("`{}` allows {what}", self.named.name));
            finding.subject = Some(self.named.name.clone());
            return finding;
        }
        findings.add(span, format!("this statement allows {what}")).in_statement(self.statement)
    }
}

impl Document<'_> {
    /// Whether `statement` lets `caller` in, if it states the keys that `free` accepts as the
    /// statement wants them, and `stated` over those.
    pub fn admits(
        &self,
        statement: &Statement,
        caller: &Caller,
        free: impl Fn(&str) -> bool,
        stated: &Context,
    ) -> bool {
        let layers = Layers { resource: vec![Arc::clone(&self.named.policy)], ..Layers::default() };
        // Wildcards in a request are data, so an entry's own text is something that it matches.
        let resources = listed(&statement.resources).iter().map(|entry| entry.text.as_str());
        let resources: Vec<_> = resources.chain(self.resource).chain(["*"]).take(8).collect();
        let service = resources.iter().find_map(|arn| Some(Arn::parse(arn)?.service));
        let everything = match self.kind {
            crate::iam::policy::Kind::Trust => "sts:AssumeRole".to_owned(),
            _ => format!("{}:*", service.unwrap_or("kms")),
        };
        let named = entries(&statement.actions).filter(|entry| !entry.pattern.is_any());
        let actions = named.map(|entry| entry.text.as_str()).chain([everything.as_str()]);
        let mut context = Context::default();
        choose(&mut context, statement, free);
        context.overlay(stated);
        let mut pairs = actions.flat_map(|action| resources.iter().map(move |arn| (action, *arn)));
        pairs.any(|(action, resource)| {
            let (caller, context) = (Some(caller.clone()), context.clone());
            let request = Request { caller, context, ..Request::new(action, resource) };
            let check = Evaluation::new(&layers, &request);
            statement.matches_action(&check.action) == Truth::Yes
                && passes(&check, statement, Layer::Resource)
        })
    }
}

/// States each key that is `free` with a value that the statement's Allow asks for.
fn choose(context: &mut Context, statement: &Statement, free: impl Fn(&str) -> bool) {
    let wanted =
        statement.conditions.iter().filter(|it| is_allow(statement) && !it.operator.negated);
    for condition in wanted.filter(|condition| free(&condition.lookup)) {
        if let Some(value) = condition.values.first().filter(|value| !value.text.contains("${")) {
            context.set_one(&condition.key, &value.text);
        }
    }
}

/// The statement surely applies, the boundary surely allows, and no Deny may apply. A statement
/// that is wholly unknown is not taken for a Deny: one list of extra policies would hide all risk.
fn passes(check: &Evaluation<'_>, statement: &Statement, layer: Layer) -> bool {
    let Layers { identity, boundary, resource, .. } = check.layers;
    let policies = identity.iter().chain(boundary).chain(resource);
    let mut others = policies.flat_map(|policy| policy.statements_for(&check.action));
    check.applies(statement, layer, Effect::Allow).any() == Truth::Yes
        && (boundary.is_empty() || check.tally(Layer::Boundary, boundary).0.any() == Truth::Yes)
        && !others.any(|(_, other, _)| {
            other.effect == Some(Effect::Deny)
                && check.applies(other, layer, Effect::Deny).any() != Truth::No
        })
}

/// A request of which nothing more is known, so that only keys that are never sent are absent.
pub fn open_request(action: &str, resource: &str) -> Request {
    let context = Context::new(Unstated::UnknownIfSent {
        request_tags_complete: false,
        resource_tags_complete: false,
        principal_tags_complete: false,
    });
    Request { context, ..Request::new(action, resource) }
}

/// Whether AWS may send the key `lookup` with `action` on `resource`.
pub fn may_send(action: &str, resource: &str, lookup: &str) -> bool {
    *Evaluation::new(&Layers::default(), &open_request(action, resource)).key(lookup)
        != KeyValue::Absent
}
