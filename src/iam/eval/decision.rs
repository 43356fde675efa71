//! IAM's decision, as one table over what each layer says. `docs/evaluation.md` has it in prose.

use std::sync::Arc;

use super::{CallerKind, Evaluation, Grant, Layer};
use crate::iam::policy::{Effect, Policy, Truth};

/// What IAM would answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Decision {
    /// The request is allowed.
    Allow,
    /// Nothing that has to allow the request does.
    ImplicitDeny,
    /// A Deny statement applies.
    ExplicitDeny,
    /// The answer turns on something that the inputs do not give.
    Unknown,
}

impl Decision {
    /// `allow`, `implicit-deny`, `explicit-deny` or `unknown`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::ImplicitDeny => "implicit-deny",
            Self::ExplicitDeny => "explicit-deny",
            Self::Unknown => "unknown",
        }
    }

    /// Whether it is a deny of either kind.
    pub fn is_deny(self) -> bool {
        matches!(self, Self::ImplicitDeny | Self::ExplicitDeny)
    }
}

/// Which row of the table decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Situation {
    SameAccount,
    /// A KMS key or a role's trust, in the caller's account.
    Guarded,
    CrossAccount,
    /// A service, a provider or an anonymous caller: there is no identity side.
    Outsider,
}

/// Cases that no policy decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixedRule {
    GetCallerIdentity,
    GetSessionToken,
    RoleCannotGetToken,
    FederatedUserCannotCall,
    KmsActionStaysInAccount,
    PassRoleStaysInAccount,
}

const KMS_ACROSS_ACCOUNTS: [&str; 15] = [
    "kms:decrypt",
    "kms:derivesharedsecret",
    "kms:encrypt",
    "kms:generatedatakey",
    "kms:generatemac",
    "kms:reencrypt",
    "kms:sign",
    "kms:verify",
    "kms:describekey",
    "kms:getkeyrotationstatus",
    "kms:getpublickey",
    "kms:creategrant",
    "kms:listgrants",
    "kms:retiregrant",
    "kms:revokegrant",
];

/// What each layer says about one check.
#[derive(Clone, Copy, Debug)]
pub struct Assessment {
    /// A Deny applies, in any layer.
    pub denied: Truth,
    /// Every SCP level, and the endpoint policy, has an Allow.
    pub guardrails: Truth,
    /// An identity policy allows, or the caller is the root user.
    pub identity: Truth,
    /// The boundary and the session policies allow.
    pub limits: Truth,
    /// How the resource policy's Allows name the caller.
    pub grant: Grant,
    pub same_account: Truth,
    /// The row to use if the accounts are the same.
    pub situation: Situation,
    pub fixed: Option<FixedRule>,
    /// The resource policy is needed but was not supplied, and is taken to trust the caller's account.
    pub assumed: Option<Layer>,
}

impl Assessment {
    pub fn decision(&self) -> Decision {
        match (self.fixed, self.denied, self.allowed()) {
            (Some(FixedRule::GetCallerIdentity | FixedRule::GetSessionToken), ..) => {
                Decision::Allow
            }
            (_, Truth::Yes, _) => Decision::ExplicitDeny,
            (Some(_), ..) | (_, _, Truth::No) => Decision::ImplicitDeny,
            (None, Truth::No, Truth::Yes) => Decision::Allow,
            (None, ..) => Decision::Unknown,
        }
    }

    fn allowed(&self) -> Truth {
        let Self { grant, limits, .. } = *self;
        let own = self.identity & limits;
        let row = |situation| match situation {
            Situation::SameAccount => own | grant.direct | (grant.issuer & limits),
            Situation::Guarded => grant.direct | (grant.issuer & limits) | (grant.account & own),
            Situation::CrossAccount => own & grant.any(),
            Situation::Outsider => grant.any(),
        };
        self.guardrails
            & self.same_account.select(row(self.situation), row(Situation::CrossAccount))
    }
}

impl Evaluation<'_> {
    pub fn assess(&self) -> Assessment {
        let outsider =
            self.request.caller.as_ref().is_some_and(|caller| !caller.is_in_an_account());
        let resource_layer = self.resource_layer();
        let situation = match resource_layer {
            _ if outsider => Situation::Outsider,
            Some(Layer::Key | Layer::Trust) => Situation::Guarded,
            _ => Situation::SameAccount,
        };
        let same_account = if outsider { Truth::Yes } else { self.same_account() };
        let mut assessment = Assessment {
            denied: Truth::No,
            guardrails: Truth::Yes,
            identity: (self.caller_kind() == Some(CallerKind::Root)).into(),
            limits: Truth::Yes,
            grant: Grant::NONE,
            same_account,
            situation,
            fixed: self.fixed_rule(same_account),
            assumed: None,
        };
        for (layer, _, policies) in self.groups() {
            let (allowed, denied) = self.tally(layer, policies);
            assessment.denied = assessment.denied | denied;
            match layer {
                Layer::Identity => assessment.identity = allowed.any(),
                Layer::Boundary | Layer::Session => {
                    assessment.limits = assessment.limits & allowed.any()
                }
                Layer::Scp | Layer::Endpoint => {
                    assessment.guardrails = assessment.guardrails & allowed.any()
                }
                Layer::Resource | Layer::Trust | Layer::Key => assessment.grant = allowed,
                Layer::Rcp => {}
            }
        }
        let needed = situation != Situation::SameAccount || same_account != Truth::Yes;
        // IAM's own resources have no policy that could let anyone else in.
        let possible = self.service() != "iam" || !outsider && same_account != Truth::No;
        if needed && possible && self.layers.resource.is_empty() && !self.layers.complete {
            assessment.assumed = Some(resource_layer.unwrap_or(Layer::Resource));
            // An outsider has no policies of its own to defer to.
            assessment.grant.account = if outsider { Truth::Unknown } else { Truth::Yes };
        }
        assessment
    }

    /// What a set of policies allows, and whether it denies.
    pub fn tally(&self, layer: Layer, policies: &[Arc<Policy>]) -> (Grant, Truth) {
        let (mut allowed, mut denied) = (Grant::NONE, Truth::No);
        for (_, statement, action) in
            policies.iter().flat_map(|policy| policy.statements_for(&self.action))
        {
            if statement.effect != Some(Effect::Allow) {
                denied = denied | (action & self.applies(statement, layer, Effect::Deny).any());
            }
            if statement.effect != Some(Effect::Deny) && allowed.direct != Truth::Yes {
                allowed =
                    allowed.union(self.applies(statement, layer, Effect::Allow).only_if(action));
            }
        }
        (allowed, denied)
    }

    fn fixed_rule(&self, same_account: Truth) -> Option<FixedRule> {
        let across = same_account == Truth::No;
        match (self.action.as_str(), self.caller_kind()) {
            ("sts:getcalleridentity", kind) if kind != Some(CallerKind::Anonymous) => {
                Some(FixedRule::GetCallerIdentity)
            }
            ("sts:getsessiontoken", Some(CallerKind::User | CallerKind::Root)) => {
                Some(FixedRule::GetSessionToken)
            }
            ("sts:getfederationtoken" | "sts:getsessiontoken", Some(CallerKind::Role)) => {
                Some(FixedRule::RoleCannotGetToken)
            }
            (_, Some(CallerKind::FederatedUser)) if matches!(self.service(), "iam" | "sts") => {
                Some(FixedRule::FederatedUserCannotCall)
            }
            ("iam:passrole", _) if across => Some(FixedRule::PassRoleStaysInAccount),
            (action, _) if across && self.service() == "kms" => {
                let works = KMS_ACROSS_ACCOUNTS.iter().any(|prefix| action.starts_with(prefix));
                (!works).then_some(FixedRule::KmsActionStaysInAccount)
            }
            _ => None,
        }
    }
}
