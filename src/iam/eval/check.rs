//! One request held against its policies: which layers and statements apply.

use std::sync::Arc;

use super::{CallerKind, Grant, Layer, Layers, Request};
use crate::iam::catalog;
use crate::iam::policy::{
    Arn, ArnPattern, Condition, Effect, Item, Policy, Statement, Truth, same_text,
};

/// The actions that a role's trust policy governs, besides `sts:AssumeRole*`.
pub(super) const SESSION_ACTIONS: [&str; 3] =
    ["sts:tagsession", "sts:setsourceidentity", "sts:setcontext"];

/// KMS actions that are not about one key, besides those on custom key stores.
const KEYLESS_ACTIONS: [&str; 5] = [
    "kms:createkey",
    "kms:listkeys",
    "kms:listaliases",
    "kms:generaterandom",
    "kms:listretirablegrants",
];

pub struct Evaluation<'a> {
    pub layers: &'a Layers,
    pub request: &'a Request,
    /// In lower case.
    pub action: String,
    pub arn: Option<Arn<'a>>,
}

impl<'a> Evaluation<'a> {
    pub fn new(layers: &'a Layers, request: &'a Request) -> Self {
        Self {
            layers,
            request,
            action: request.action.to_ascii_lowercase(),
            arn: Arn::parse(&request.resource),
        }
    }

    pub fn service(&self) -> &str {
        self.action.split_once(':').map_or("", |(service, _)| service)
    }

    /// The resource's owner: as stated, else the ARN's account, else the caller's.
    pub fn owner(&self) -> Option<&'a str> {
        let from_arn =
            self.arn.map(|arn| arn.account).filter(|account| !matches!(*account, "" | "aws" | "*"));
        let of_caller = || self.request.caller.as_ref().map(|caller| caller.account.as_str());
        self.request
            .resource_account
            .as_deref()
            .or(from_arn)
            .or_else(of_caller)
            .filter(|owner| !owner.is_empty())
    }

    pub fn same_account(&self) -> Truth {
        match self.request.caller.as_ref().zip(self.owner()) {
            Some((caller, owner)) => same_text(&caller.account, owner),
            None => Truth::Yes,
        }
    }

    pub fn caller_kind(&self) -> Option<CallerKind> {
        self.request.caller.as_ref().map(|caller| caller.kind)
    }

    /// What the policy on this resource is for this action, if it has any say.
    pub fn resource_layer(&self) -> Option<Layer> {
        let is = |service, resource_type| match self.arn {
            Some(arn) => arn.service == service && arn.resource_type() == resource_type,
            None => {
                !self.layers.resource.is_empty()
                    || crate::text::hole::any_in(&self.request.resource)
            }
        };
        let action = self.action.as_str();
        if action.starts_with("sts:assumerole") || SESSION_ACTIONS.contains(&action) {
            return is("iam", "role").then_some(Layer::Trust);
        }
        match self.service() {
            "iam" => None,
            _ if self.arn.is_some_and(|arn| arn.service == "iam") => None,
            "kms" if KEYLESS_ACTIONS.contains(&action) || action.contains("customkeystore") => None,
            "kms" => is("kms", "key").then_some(Layer::Key),
            _ => Some(Layer::Resource),
        }
    }

    /// Each set of policies that applies to this caller and resource, with its level from 0.
    /// Policies within a set are a union.
    pub fn groups(&self) -> impl Iterator<Item = (Layer, usize, &'a [Arc<Policy>])> {
        use CallerKind::{FederatedUser, Role, User};
        let (layers, kind) = (self.layers, self.caller_kind());
        let has_policies = matches!(kind, None | Some(User | Role | FederatedUser));
        let has_session = match kind {
            None | Some(Role) => !layers.session.is_empty(),
            kind => kind == Some(FederatedUser),
        };
        let single = [
            has_policies.then_some((Layer::Identity, &layers.identity)),
            self.has_boundary().then_some((Layer::Boundary, &layers.boundary)),
            has_session.then_some((Layer::Session, &layers.session)),
            (!layers.endpoint.is_empty()).then_some((Layer::Endpoint, &layers.endpoint)),
            (!layers.resource.is_empty())
                .then(|| Some((self.resource_layer()?, &layers.resource)))
                .flatten(),
        ];
        let levels = |layer, levels: &'a [Vec<Arc<Policy>>], applies: fn(&Self) -> bool| {
            let levels = if !levels.is_empty() && applies(self) { levels } else { &[] };
            levels
                .iter()
                .enumerate()
                .map(move |(level, policies)| (layer, level, policies.as_slice()))
        };
        let single =
            single.into_iter().flatten().map(|(layer, policies)| (layer, 0, policies.as_slice()));
        single.chain(levels(Layer::Scp, &layers.scp, Self::under_scps)).chain(levels(
            Layer::Rcp,
            &layers.rcp,
            Self::under_rcps,
        ))
    }

    pub fn has_boundary(&self) -> bool {
        use CallerKind::{FederatedUser, Role, User};
        !self.layers.boundary.is_empty()
            && matches!(self.caller_kind(), None | Some(User | Role | FederatedUser))
    }

    /// Whether the caller is a service-linked role. A session ARN hides the path, so there the name counts.
    pub fn by_service_linked_role(&self) -> bool {
        self.request.caller.as_ref().is_some_and(|caller| {
            let stated = self
                .request
                .context
                .get("aws:principalarn")
                .and_then(|value| value.values().first());
            caller.kind == CallerKind::Role
                && match stated {
                    None if caller.path_is_assumed() => {
                        caller.name.starts_with("AWSServiceRoleFor")
                    }
                    _ => is_service_linked(stated.unwrap_or(&caller.arn)),
                }
        })
    }

    fn under_scps(&self) -> bool {
        let outside = |caller: &super::Caller| {
            !caller.is_in_an_account()
                || self.layers.management_account.as_ref() == Some(&caller.account)
        };
        !self.request.caller.as_ref().is_some_and(outside) && !self.by_service_linked_role()
    }

    fn under_rcps(&self) -> bool {
        let management = self.layers.management_account.as_deref();
        let exempt = self.by_service_linked_role()
            || (self.service() == "sts" && is_service_linked(&self.request.resource))
            || self.action == "kms:retiregrant"
            || self.on_aws_managed_key()
            || (management.is_some() && management == self.owner());
        !exempt && catalog::supports_rcp(self.service())
    }

    /// A key's ARN does not say who manages it, but only AWS can name an alias `alias/aws/…`.
    fn on_aws_managed_key(&self) -> bool {
        self.arn.filter(|arn| arn.service == "kms").is_some_and(|arn| {
            let aliases = self.request.context.get("kms:resourcealiases");
            let aliases = aliases.into_iter().flat_map(|aliases| aliases.values());
            let mut names = aliases.map(String::as_str).chain([arn.resource]);
            names.any(|name| name.starts_with("alias/aws/"))
        })
    }

    /// Whether all of a statement but its action applies, and how it names the caller.
    /// `effect` is the effect it is being tried as.
    pub fn applies(&self, statement: &Statement, layer: Layer, effect: Effect) -> Grant {
        let sure = if statement.gap.is_some() { Truth::Unknown } else { Truth::Yes };
        let conditions =
            || Truth::all(statement.conditions.iter().map(|condition| self.holds(condition)));
        let resource = || match self.disputed_entry(statement, effect) {
            Some(_) => Truth::Unknown,
            None => self.resource_matches(statement, layer),
        };
        let rest = sure.and_then(resource).and_then(conditions);
        match &statement.principals {
            _ if rest == Truth::No => Grant::NONE,
            Some(principals) => self.principal_matches(principals, effect).only_if(rest),
            None if layer.kind().has_principals() && statement.gap.is_none() => Grant::NONE,
            None => Grant::direct(rest),
        }
    }

    pub fn resource_matches(&self, statement: &Statement, layer: Layer) -> Truth {
        match &statement.resources {
            Some(resources) => resources.matches(|pattern| self.pattern_matches(pattern)),
            None if matches!(layer, Layer::Trust | Layer::Resource) => Truth::Yes,
            None if statement.gap.is_some() => Truth::Unknown,
            None => Truth::No,
        }
    }

    /// The entry that stops the request only if its `*` reaches past a colon. AWS's pages disagree on that.
    pub fn disputed_entry<'s>(
        &self,
        statement: &'s Statement,
        effect: Effect,
    ) -> Option<&'s Item<ArnPattern>> {
        let resources = statement.resources.as_ref()?;
        // With no colon in its last field, an ARN leaves a six-field pattern only one way to match.
        let may_shift = |pattern: &ArnPattern| {
            pattern.is_padded() || self.arn.is_some_and(|arn| arn.resource.contains(':'))
        };
        if resources.negated == (effect == Effect::Deny) {
            return None;
        }
        let variable = |key: &str| self.variable(key);
        let entry = resources.items.iter().find(|Item { pattern, .. }| {
            may_shift(pattern) && pattern.matches_across_fields(&self.request.resource, &variable)
        })?;
        let mut others = resources.items.iter();
        others.all(|item| self.pattern_matches(&item.pattern) == Truth::No).then_some(entry)
    }

    pub fn pattern_matches(&self, pattern: &ArnPattern) -> Truth {
        let variable = |key: &str| self.variable(key);
        let matched = pattern.matches(&self.request.resource, self.arn.as_ref(), &variable);
        // It has no resource, yet AWS's own examples allow it on all buckets.
        if self.arn.is_none() && self.action == "s3:listallmybuckets" {
            let partition = self.request.caller.as_ref().map_or("aws", |caller| caller.partition());
            let buckets = format!("arn:{partition}:s3:::*");
            return matched | pattern.matches(&buckets, Arn::parse(&buckets).as_ref(), &variable);
        }
        matched
    }

    pub fn holds(&self, condition: &Condition) -> Truth {
        super::holds(condition, &self.key(&condition.lookup), &|key| self.variable(key))
    }
}

fn is_service_linked(role_arn: &str) -> bool {
    role_arn.contains(":role/aws-service-role/")
}
