//! Whether a statement's `Principal` or `NotPrincipal` covers the caller, and how strongly.

use super::Grant;
use super::check::SESSION_ACTIONS;
use super::{Caller, CallerKind, Evaluation};
use crate::iam::policy::{Arn, Clause, Effect, PrincipalPattern, Truth, same_text};
use crate::text::hole;

impl Grant {
    pub const NONE: Self = Self { direct: Truth::No, issuer: Truth::No, account: Truth::No };

    pub fn direct(direct: Truth) -> Self {
        Self { direct, ..Self::NONE }
    }

    pub fn any(self) -> Truth {
        self.direct | self.issuer | self.account
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            direct: self.direct | other.direct,
            issuer: self.issuer | other.issuer,
            account: self.account | other.account,
        }
    }

    pub fn only_if(self, truth: Truth) -> Self {
        Self {
            direct: self.direct & truth,
            issuer: self.issuer & truth,
            account: self.account & truth,
        }
    }
}

impl Evaluation<'_> {
    pub fn principal_matches(&self, clause: &Clause<PrincipalPattern>, effect: Effect) -> Grant {
        match (clause.negated, effect) {
            (false, _) => self.listed(clause),
            (true, Effect::Allow) => Grant::direct(!self.listed(clause).any()),
            (true, Effect::Deny) => Grant::direct(!self.exempt_from_deny(clause)),
        }
    }

    /// How the clause's entries name the caller, before any `Not`.
    pub fn listed(&self, clause: &Clause<PrincipalPattern>) -> Grant {
        let grants = clause
            .items
            .iter()
            .map(|item| self.entry(&item.pattern).only_if(item.limit(Truth::Yes)));
        grants.fold(Grant::NONE, Grant::union)
    }

    /// AWS may test the account, the role and the session in turn, so only listing all is safe.
    fn exempt_from_deny(&self, clause: &Clause<PrincipalPattern>) -> Truth {
        if self.has_boundary() {
            return Truth::No;
        }
        let everyone = clause
            .items
            .iter()
            .map(|item| item.limit((item.pattern == PrincipalPattern::Everyone).into()));
        let listed = self.listed(clause);
        Truth::any(everyone)
            | match self.request.caller.as_ref().map_or(CallerKind::Role, |caller| caller.kind) {
                CallerKind::Role => listed.direct & listed.issuer & listed.account,
                CallerKind::User | CallerKind::FederatedUser => listed.direct & listed.account,
                _ => listed.any(),
            }
    }

    fn entry(&self, entry: &PrincipalPattern) -> Grant {
        let account = |account| Grant { account, ..Grant::NONE };
        let Some(caller) = &self.request.caller else {
            return match entry {
                PrincipalPattern::Everyone => Grant::direct(Truth::Yes),
                PrincipalPattern::Account(id) => {
                    account(self.owner().map_or(Truth::Unknown, |owner| same_text(id, owner)))
                }
                PrincipalPattern::Service(_) | PrincipalPattern::Federated(_) => Grant::NONE,
                _ => Grant { direct: Truth::Unknown, issuer: Truth::Unknown, account: Truth::No },
            };
        };
        match (entry, caller.kind) {
            (PrincipalPattern::Everyone, _) => Grant::direct(Truth::Yes),
            (PrincipalPattern::Service(name), CallerKind::Service) => {
                Grant::direct(same_text(name, &caller.name))
            }
            (PrincipalPattern::Federated(provider), CallerKind::Provider)
                if self.provider_may_call(caller) =>
            {
                Grant::direct(same_text(provider, &caller.arn))
            }
            // Text that is wholly unknown could be `*`, an account or any ARN.
            (PrincipalPattern::Arn(text), _) if text != &caller.arn && is_wholly_unknown(text) => {
                let in_account = Truth::from(caller.is_in_an_account()) & Truth::Unknown;
                let could_be_star =
                    hole::whole(text).is_some_and(|hole| hole.kind == hole::Kind::Text);
                let direct = in_account | (Truth::from(could_be_star) & Truth::Unknown);
                Grant { direct, issuer: in_account, account: in_account }
            }
            _ if !caller.is_in_an_account() => Grant::NONE,
            (PrincipalPattern::Account(id), _) => account(same_text(id, &caller.account)),
            (PrincipalPattern::CanonicalUser(_), _) => account(Truth::Unknown),
            (PrincipalPattern::UniqueId(id), _) => self.unique_id(id, caller),
            (PrincipalPattern::Arn(text), _) => named(text, caller),
            (PrincipalPattern::Service(_) | PrincipalPattern::Federated(_), _) => Grant::NONE,
        }
    }

    /// Each kind of provider has its own way to assume a role, and can do nothing else.
    fn provider_may_call(&self, provider: &Caller) -> bool {
        let is_saml = provider.arn.contains(":saml-provider/");
        match self.action.as_str() {
            "sts:assumerolewithsaml" => is_saml,
            "sts:assumerolewithwebidentity" => !is_saml,
            action => SESSION_ACTIONS.contains(&action),
        }
    }

    /// A unique id is usually what remains of a deleted identity, so it matches only when stated.
    fn unique_id(&self, id: &str, caller: &Caller) -> Grant {
        let stated =
            self.request.context.get("aws:userid").and_then(|value| value.values().first());
        let same = Truth::from(stated.is_some_and(|stated| stated.split(':').next() == Some(id)));
        if caller.kind == CallerKind::Role {
            Grant { issuer: same, ..Grant::NONE }
        } else {
            Grant::direct(same)
        }
    }
}

fn is_wholly_unknown(text: &str) -> bool {
    hole::any_in(text) && Arn::parse(text).is_none()
}

fn named(text: &str, caller: &Caller) -> Grant {
    let issuer = |issuer| Grant { issuer, ..Grant::NONE };
    let Some(arn) = Arn::parse(text) else { return Grant::NONE };
    let same_account =
        same_text(arn.partition, caller.partition()) & same_text(arn.account, &caller.account);
    let grant = match (arn.service, arn.resource_type(), caller.kind) {
        // Names are unique in an account, and a session does not show its role's path.
        ("iam", "role", CallerKind::Role) => issuer(
            same_text(arn.name(), &caller.name) | (same_text(text, &caller.arn) & Truth::Unknown),
        ),
        ("sts", "assumed-role", CallerKind::Role) => Grant::direct(same_text(
            arn.resource,
            &format!("assumed-role/{}/{}", caller.name, caller.session_name()),
        )),
        ("iam", "user", CallerKind::User)
        | ("sts", "federated-user", CallerKind::FederatedUser) => {
            Grant::direct(same_text(text, &caller.arn))
        }
        ("iam", "user", CallerKind::FederatedUser) => issuer(
            caller.creator.as_ref().map_or(Truth::Unknown, |creator| same_text(text, creator)),
        ),
        (_, resource_type, _) if hole::any_in(resource_type) => {
            Grant { direct: Truth::Unknown, issuer: Truth::Unknown, account: Truth::Unknown }
        }
        _ => Grant::NONE,
    };
    grant.only_if(same_account)
}
