//! Whom a trust or resource policy names: principals of the inputs, accounts, and outsiders.

use std::sync::Arc;

use super::choose::{MADE_UP, example};
use super::graph::{Graph, document};
use super::node::{Actor, Id, Named, PrincipalKind};
use crate::iam::eval::{Caller, CallerKind, Context, Layers};
use crate::iam::policy::{
    Arn, Condition, Effect, Item, Operand, PrincipalPattern, Statement, Truth, same_text,
};
use crate::input::inventory::{IdentityKind, NamedPolicy, Reference};
use crate::project::binding::SUBJECT_PREFIX;
use crate::text::{Flag, distinct, hole};

impl Graph<'_> {
    /// A service is somebody only to a resource. To a role it is a way in, which the edges cover.
    pub(super) fn named_in(
        &mut self,
        policy: &NamedPolicy,
        place: usize,
        account: &str,
    ) -> Vec<Named> {
        let is_trust = policy.kind == crate::iam::policy::Kind::Trust;
        let mut named = Vec::new();
        let statements = policy.policy.statements.iter();
        for statement in statements.filter(|statement| statement.effect != Some(Effect::Deny)) {
            let Some(clause) = statement.principals.as_ref().filter(|clause| !clause.negated)
            else {
                if statement.principals.is_some() {
                    named.extend([Named::Everyone, self.anyone(place)]);
                } else if statement.gap.is_some() {
                    named.push(Named::Account(account.to_owned()));
                    named.push(self.somebody(&hole::new(hole::Kind::Arn, "principal"), place));
                }
                continue;
            };
            for item in &clause.items {
                match &item.pattern {
                    PrincipalPattern::Service(_) if is_trust => {}
                    PrincipalPattern::Service(name) => {
                        named.extend(self.outsider(name, name, place).map(Named::Node));
                    }
                    PrincipalPattern::Federated(provider) => {
                        named.extend(self.federated(provider, statement, place));
                    }
                    PrincipalPattern::Arn(text) => self.name_arn(text, place, account, &mut named),
                    PrincipalPattern::Everyone => {
                        self.name_many(None, statement, place, &mut named)
                    }
                    PrincipalPattern::Account(id) => {
                        self.name_many(Some(id), statement, place, &mut named);
                    }
                    // What is left of a deleted identity lets nobody in.
                    PrincipalPattern::UniqueId(_) => {}
                    PrincipalPattern::CanonicalUser(id) => named.push(self.somebody(id, place)),
                }
            }
        }
        distinct(named)
    }

    fn name_arn(&mut self, text: &str, place: usize, account: &str, named: &mut Vec<Named>) {
        let found = self.principals_at(text, place);
        let is_sure = |&id: &Id| {
            let own = self.nodes[id].account().zip(Arn::parse(text));
            own.is_none_or(|(own, named)| own == named.account)
        };
        named.extend(found.iter().copied().map(Named::Node));
        if found.iter().any(is_sure) {
            return;
        }
        let reference = reference(text);
        if Arn::parse(text).is_none() || !reference.crosses_scopes() {
            // Otherwise every principal of the inputs may be it.
            self.assume(Flag::Var.overrides(
                "a trusted principal whose name is not known is an account, or is not in the inputs",
            ));
            named.push(Named::Account(account.to_owned()));
        } else if found.is_empty() {
            let possible = self.directory.possible(reference).into_iter();
            named.extend(possible.filter_map(|entry| entry.node).map(Named::Node));
        }
        named.push(Named::Node(self.outside_principal(text, place)));
    }

    /// `*` or an account, as far as the statement's conditions say who is meant.
    fn name_many(
        &mut self,
        account: Option<&String>,
        statement: &Statement,
        place: usize,
        named: &mut Vec<Named>,
    ) {
        if let Some(arns) = demanded(statement, "aws:principalarn") {
            return arns.iter().for_each(|arn| self.name_matching(arn, account, place, named));
        }
        let keys = ["aws:principalaccount", "kms:calleraccount"];
        let accounts = match (account, keys.iter().find_map(|key| demanded(statement, key))) {
            (Some(account), _) => vec![account],
            (None, Some(accounts)) => {
                named.push(Named::Everyone);
                accounts.iter().map(|account| &account.text).collect()
            }
            (None, None) => return named.extend([Named::Everyone, self.anyone(place)]),
        };
        for account in accounts {
            named.push(Named::Account(account.clone()));
            if !self.directory.accounts.contains(account.as_str())
                && *account != self.places[place].account
            {
                let [name, caller] = ["root".to_owned(), format!("role/{}", open_name())]
                    .map(|resource| self.places[place].arn("iam", account, &resource));
                named.extend(self.outsider(&name, &caller, place).map(Named::Node));
            }
        }
    }

    fn name_matching(
        &mut self,
        value: &Item<Operand>,
        account: Option<&String>,
        place: usize,
        named: &mut Vec<Named>,
    ) {
        let Some(glob) = value.pattern.glob().filter(|glob| glob.has_wildcards()) else {
            let own = self.places[place].account.clone();
            return self.name_arn(&value.text, place, &own, named);
        };
        let found = self.directory.matching(&crate::iam::policy::ArnPattern::new(glob.clone()));
        named.extend(found.iter().filter_map(|(entry, _)| entry.node).map(Named::Node));
        let some = example(glob);
        let Some(arn) = Arn::parse(&some).filter(|arn| arn.resource.contains('/')) else {
            return named.extend([Named::Everyone, self.anyone(place)]);
        };
        let owner = account.map_or(arn.account, String::as_str);
        if !self.directory.accounts.contains(owner) || found.iter().all(|(_, is)| *is != Truth::Yes)
        {
            let caller = self.places[place].arn("iam", owner, arn.resource);
            named.extend(self.outsider(&value.text, &caller, place).map(Named::Node));
        }
    }

    /// One for each subject that the statement admits. The cluster links its own service accounts.
    fn federated(&mut self, provider: &str, statement: &Statement, place: usize) -> Vec<Named> {
        if is_for_cluster(provider, statement) {
            return Vec::new();
        }
        let issuer = provider.split_once("-provider/").map_or(provider, |(_, issuer)| issuer);
        let subjects: Vec<_> = subjects(statement).map(Some).collect();
        let subjects = if subjects.is_empty() { vec![None] } else { subjects };
        let add = |subject: Option<(&Condition, &Item<Operand>)>| {
            let mut actor = self.outside_actor(provider_caller(provider, statement));
            let mut name = provider.to_owned();
            if let Some((condition, value)) = subject {
                let claim = value.pattern.glob().map_or(value.text.clone(), example);
                actor.keys.set_one(&condition.key, claim);
                name = format!("{issuer} ({})", value.text);
            }
            Named::Node(self.add_outsider(&name, actor, place))
        };
        subjects.into_iter().map(add).collect()
    }

    /// The roles or users of the inputs that a name or an ARN stands for.
    pub(super) fn principals_at(&self, text: &str, place: usize) -> Vec<Id> {
        let session = Caller::parse(text).filter(|caller| caller.session.is_some());
        let text = session.as_ref().map_or(text, |caller| &caller.arn);
        let found = self.directory.find(reference(text), place, &self.places);
        found.into_iter().filter_map(|entry| entry.node).collect()
    }

    /// The same, or else the outsider that it names.
    pub(super) fn principals_or_outsider(&mut self, text: &str, place: usize) -> Vec<Id> {
        let found = self.principals_at(text, place);
        if found.is_empty() { vec![self.outside_principal(text, place)] } else { found }
    }

    fn outside_principal(&mut self, text: &str, place: usize) -> Id {
        let caller = Caller::parse(text).filter(Caller::is_in_an_account);
        let caller = caller.unwrap_or_else(|| open_caller(text, &self.places[place].account));
        self.add_outsider(text, self.outside_actor(caller), place)
    }

    fn somebody(&mut self, name: &str, place: usize) -> Named {
        Named::Node(self.outside_principal(name, place))
    }

    /// Somebody in an account that the inputs know nothing of.
    fn anyone(&mut self, place: usize) -> Named {
        let arn = self.places[place].arn("iam", "999999999999", &format!("role/{MADE_UP}"));
        let caller = Caller::parse(&arn).unwrap_or_else(|| open_caller(&arn, ""));
        Named::Node(self.add_outsider("*", self.outside_actor(caller), place))
    }

    fn outsider(&mut self, name: &str, caller: &str, place: usize) -> Option<Id> {
        Some(self.add_outsider(name, self.outside_actor(Caller::parse(caller)?), place))
    }

    fn add_outsider(&mut self, name: &str, actor: Actor<'static>, place: usize) -> Id {
        let key = (name.to_owned(), Some(place).filter(|_| hole::any_in(name)));
        if let Some(&known) = self.directory.outsiders.get(&key) {
            return known;
        }
        let id = self.add(name.to_owned(), Some(PrincipalKind::External), place);
        self.nodes[id].actor = Some(actor);
        self.directory.outsiders.insert(key, id);
        id
    }

    pub(super) fn outside_actor(&self, caller: Caller) -> Actor<'static> {
        let layers = Layers { identity: vec![document(&self.allow_all)], ..Layers::default() };
        Actor {
            identity: None,
            caller,
            policies: Vec::new().into(),
            boundary: None,
            layers: Arc::new(layers),
            keys: Context::default(),
            tags_are_known: false,
            own_tags: Vec::new(),
            tagger: None,
            passes_tags: false,
            is_outside: true,
        }
    }
}

fn reference(text: &str) -> Reference<'_> {
    let is_user = Arn::parse(text).is_some_and(|arn| arn.resource_type() == "user");
    Reference::identity(if is_user { IdentityKind::User } else { IdentityKind::Role }, text)
}

fn open_name() -> String {
    hole::new(hole::Kind::Path, "caller")
}

/// A role whose ARN is not known, and is spelt unlike any other.
pub fn open_caller(text: &str, account: &str) -> Caller {
    Caller {
        kind: CallerKind::Role,
        text: text.to_owned(),
        arn: format!("arn:aws:iam::{account}:role/{}", open_name()),
        account: account.to_owned(),
        name: open_name(),
        session: None,
        creator: None,
    }
}

/// The values of which a key must have one for the statement to apply.
fn demanded<'s>(statement: &'s Statement, lookup: &str) -> Option<&'s [Item<Operand>]> {
    let mut conditions = statement.conditions.iter();
    let found = conditions.find(|each| {
        each.lookup == lookup
            && !each.operator.negated
            && each.operator.test != crate::iam::policy::Test::Null
    });
    found.map(|condition| condition.values.as_slice())
}

/// The values that a statement wants for a token's `sub`.
pub fn subjects(statement: &Statement) -> impl Iterator<Item = (&Condition, &Item<Operand>)> {
    let conditions = statement
        .conditions
        .iter()
        .filter(|condition| condition.lookup.ends_with(":sub") && !condition.operator.negated);
    let values = conditions.flat_map(|each| each.values.iter().map(move |value| (each, value)));
    values.filter(|(_, value)| value.pattern.glob().is_some())
}

pub fn is_for_cluster(provider: &str, statement: &Statement) -> bool {
    let is_eks = |text: &str| text.contains("oidc.eks.") || text.contains("oidc-eks.");
    is_eks(provider) || subjects(statement).any(|(_, value)| value.text.starts_with(SUBJECT_PREFIX))
}

/// Where the issuer is not known, the statement's keys are taken to spell it rightly.
pub fn provider_caller(provider: &str, statement: &Statement) -> Caller {
    let own = provider.split_once("-provider/").map(|(_, issuer)| issuer);
    let mut issuers = statement.conditions.iter().filter_map(|condition| {
        condition.key.strip_suffix(":sub").or(condition.key.strip_suffix(":aud"))
    });
    let issuer = issuers.find(|issuer| own.is_none_or(|own| same_text(own, issuer) != Truth::No));
    Caller {
        kind: CallerKind::Provider,
        text: provider.to_owned(),
        arn: provider.to_owned(),
        account: Arn::parse(provider).map_or("", |arn| arn.account).to_owned(),
        name: issuer.or(own).unwrap_or(provider).to_owned(),
        session: None,
        creator: None,
    }
}
