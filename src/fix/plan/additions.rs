//! New statements for the checks that no existing one was meant for, and where each goes.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::case::{Case, is_purpose_key, tag_of};
use super::scope::{self, Naming, Wanted};
use super::{Planner, advice, allows, causes_under, probe};
use crate::fix::change::{self, document, parsed};
use crate::fix::write::Writer;
use crate::iam::causes::{Cause, Fault};
use crate::iam::eval::{self, Evaluation, KeyValue, Layer, Layers, Request};
use crate::iam::policy::{Condition, Policy, Statement, Truth};
use crate::text::{distinct, hole, words};

pub struct Addition {
    pub json: Value,
    pub statement: NewStatement,
    pub home: Home,
    /// The identity policies that it joins.
    pub beside: Vec<Arc<Policy>>,
    pub notes: Vec<String>,
}

/// A statement that may list very many resources, and is asked about each of them.
pub struct NewStatement {
    whole: Arc<Policy>,
    /// The same on every resource, which answers alike for those that are `listed` exactly.
    on_any: Arc<Policy>,
    listed: HashSet<String>,
}

impl NewStatement {
    fn new(json: &Value) -> Option<Self> {
        let mut on_any = json.clone();
        on_any["Resource"] = "*".into();
        let exact = change::texts(&json["Resource"])
            .into_iter()
            .filter(|arn| !arn.contains(['*', '?', '$']));
        Some(Self {
            listed: exact.map(str::to_owned).collect(),
            whole: document(json)?.into(),
            on_any: document(&on_any)?.into(),
        })
    }

    pub fn whole(&self) -> Option<&Statement> {
        self.whole.statements.first()
    }

    fn policy_for(&self, request: &Request) -> &Arc<Policy> {
        if self.listed.contains(&request.resource) { &self.on_any } else { &self.whole }
    }

    pub fn may_allow(&self, check: &Evaluation<'_>) -> bool {
        let mut statements = self.policy_for(check.request).statements.iter();
        statements.any(|statement| allows(check, statement, Layer::Identity) != Truth::No)
    }
}

pub enum Home {
    Policy(Arc<Policy>),
    /// A new policy, because this one would pass this quota.
    Overflow(Arc<Policy>, usize),
    /// The user has to put it somewhere.
    Nowhere,
}

/// The checks under one set of policies whose statements go to the same one.
type Group<'a> = (Option<Arc<Policy>>, Vec<(&'a Case<'a>, Wanted)>);

impl Planner<'_> {
    pub(super) fn add_statements(&mut self, cases: &[&Case<'_>]) {
        let mut groups: Vec<Group<'_>> = Vec::new();
        for &case in cases {
            let layers = self.drafts.over(&case.result.layers);
            let causes = causes_under(&layers, case.request());
            if let Some(advice) = obstacle(case, &causes) {
                self.advice.push((case.index, advice));
                continue;
            }
            let closest = causes
                .iter()
                .find(|it| it.layer == Layer::Identity)
                .and_then(|it| it.statement.as_ref());
            let first = closest.map(|found| self.drafts.original(found.policy()));
            let mut homes = first.into_iter().chain(&case.result.layers.identity);
            let home =
                homes.find_map(|policy| Some((Arc::clone(policy), self.appender(case, policy)?)));
            let (home, writer) = home.filter(|_| self.elsewhere.is_none()).unzip();
            let kept =
                closest.map(|found| limits_to_keep(case, found.statement())).unwrap_or_default();
            let Some(wanted) = Wanted::new(case, &kept, Naming(self.elsewhere.or(writer.as_ref())))
            else {
                self.advice.push((
                    case.index,
                    "name the exact resource, with `--set` or `--resource`, to get a fix for it"
                        .to_owned(),
                ));
                continue;
            };
            let belongs = |(other, members): &&mut Group<'_>| {
                other.as_ref().map(Arc::as_ptr) == home.as_ref().map(Arc::as_ptr)
                    && members.first().is_none_or(|(it, _)| {
                        same_policies(&it.result.layers.identity, &case.result.layers.identity)
                    })
            };
            match groups.iter_mut().find(belongs) {
                Some((_, members)) => members.push((case, wanted)),
                None => groups.push((home, vec![(case, wanted)])),
            }
        }
        for (home, members) in groups {
            self.place(home.as_ref(), members);
        }
    }

    fn appender(&self, case: &Case<'_>, policy: &Arc<Policy>) -> Option<Writer> {
        (!self.is_off_limits(case, policy, policy.span()))
            .then(|| self.writers.after_last(policy))
            .flatten()
    }

    fn place(&mut self, home: Option<&Arc<Policy>>, mut members: Vec<(&Case<'_>, Wanted)>) {
        members.retain(|(case, wanted)| self.is_tight(case, wanted));
        let grants =
            members.iter().map(|(_, it)| it).filter(|it| it.kept.is_empty()).map(|it| &it.grant);
        let unconditional = distinct(grants.filter(|it| it.conditions.is_empty())).into_iter();
        let unconditional: Vec<Value> = unconditional.map(|grant| grant.to_json().into()).collect();
        let unconditional =
            LazyCell::new(|| Vec::from_iter(unconditional.iter().filter_map(parsed)));
        members.retain(|(case, wanted)| {
            let covers = |it| allows(&case.result.check(), it, Layer::Identity) == Truth::Yes;
            wanted.grant.conditions.is_empty() || !unconditional.iter().any(covers)
        });
        let Some(&(first, _)) = members.first() else { return };
        let beside = first.result.layers.identity.clone();
        let statements = beside.iter().flat_map(|policy| &self.drafts.current(policy).statements);
        let mut taken: BTreeSet<_> =
            statements.filter_map(|it| it.sid().map(str::to_owned)).collect();
        let has_sids = home.is_none_or(|home| home.statements.iter().any(|it| it.sid().is_some()));
        let wanted: Vec<_> = members.iter().map(|(_, wanted)| wanted).collect();
        for json in scope::statements(&wanted, has_sids, &mut taken) {
            let Some(statement) = NewStatement::new(&json) else { continue };
            let Some(whole) = statement.whole() else { continue };
            let served =
                members.iter().filter(|(case, _)| statement.may_allow(&case.result.check()));
            let notes = distinct(served.flat_map(|(case, wanted)| notes(case, wanted)));
            let home = home.map_or(Home::Nowhere, |home| self.find_room(first, home, &json, whole));
            self.additions.push(Addition { json, statement, home, beside: beside.clone(), notes });
        }
    }

    /// Whether the statement keeps the check's probes denied. If not, the user is told what is missing.
    fn is_tight(&mut self, case: &Case<'_>, wanted: &Wanted) -> bool {
        let Some(statement) = wanted.statement() else { return false };
        let mut probes = self
            .probes
            .iter()
            .filter(|(index, _)| *index == case.index || self.run[*index].remedy.is_expected);
        let is_tight = probes.all(|(_, probe)| {
            let check = Evaluation::new(&case.result.layers, probe);
            !probe::gets_through(probe, allows(&check, &statement, Layer::Identity))
        });
        if !is_tight {
            let advice = match case.bounds() {
                Some(_) => {
                    "a new statement could not be limited to this cluster's resources; pass `--cluster NAME` to get one"
                }
                None => {
                    "a statement for this would also allow a request that must stay denied, so write it by hand"
                }
            };
            self.advice.push((case.index, advice.to_owned()));
        }
        is_tight
    }

    fn find_room(
        &mut self,
        case: &Case<'_>,
        home: &Arc<Policy>,
        json: &Value,
        statement: &Statement,
    ) -> Home {
        let mut passed = None;
        for policy in std::iter::once(home).chain(&case.result.layers.identity) {
            let writer = self.appender(case, policy);
            if writer.and_then(|it| it.append(policy, std::slice::from_ref(json))).is_none() {
                continue;
            }
            let draft = self.drafts.with(policy, usize::MAX, statement.clone());
            match self.drafts.quota_passed(&draft, case.result, Layer::Identity) {
                Some(quota) => passed = passed.or(Some(quota)),
                None => {
                    self.drafts.put(draft);
                    return Home::Policy(Arc::clone(policy));
                }
            }
        }
        passed.map_or(Home::Nowhere, |quota| Home::Overflow(Arc::clone(home), quota))
    }

    /// The decision once everything that is planned has been done, by hand or not.
    pub(super) fn passes_in_the_end(&self, case: &Case<'_>) -> bool {
        let mut layers: Layers = self.drafts.over(&case.result.layers);
        let apart = self.additions.iter().filter(|it| {
            !matches!(it.home, Home::Policy(_))
                && same_policies(&it.beside, &case.result.layers.identity)
        });
        layers.identity.extend(apart.map(|it| Arc::clone(it.statement.policy_for(case.request()))));
        !eval::decide(&layers, case.request()).is_deny()
    }
}

pub fn same_policies(one: &[Arc<Policy>], other: &[Arc<Policy>]) -> bool {
    one.iter().map(Arc::as_ptr).eq(other.iter().map(Arc::as_ptr))
}

/// Why a new statement would be wrong: it would get round a condition, or the fault is not in the
/// identity policies.
fn obstacle(case: &Case<'_>, causes: &[Cause]) -> Option<String> {
    let check = case.result.check();
    let in_identity = causes.iter().any(|cause| cause.layer == Layer::Identity);
    let needs_resource_policy = check.assess().same_account != Truth::Yes
        || check.resource_layer() != Some(Layer::Resource);
    let counts =
        |cause: &&Cause| cause.layer == Layer::Identity || !in_identity || needs_resource_policy;
    let limited = causes.iter().filter(counts).find_map(|cause| {
        let found = cause.statement.as_ref().filter(|it| super::is_authored(it.statement()))?;
        let statement = found.statement();
        let covers =
            cause.rank == 0 || check.resource_matches(statement, cause.layer) == Truth::Yes;
        let failing: Vec<_> =
            statement.conditions.iter().filter(|it| check.holds(it) == Truth::No).collect();
        let is_limit =
            !failing.is_empty() && failing.iter().all(|it| case.is_limited_by(&check, it));
        let is_meant = statement.matches_action(&check.action) != Truth::No
            && cause.fault != Fault::PrincipalDiffers;
        (covers && is_limit && is_meant)
            .then(|| advice::meet_limits(case, &check, &found.name(), &failing))
    });
    let elsewhere = causes
        .iter()
        .filter(counts)
        .find(|it| it.layer != Layer::Identity && it.fault != Fault::OnlyDelegates);
    limited.or_else(|| Some(advice::let_in(case, elsewhere?.layer)))
}

/// The conditions that the author chose for this action, apart from what a grant says by itself.
fn limits_to_keep<'a>(case: &Case<'_>, closest: &'a Statement) -> Vec<&'a Condition> {
    let check = case.result.check();
    if closest.matches_action(&check.action) == Truth::No || !super::is_authored(closest) {
        return Vec::new();
    }
    let kept = closest.conditions.iter().filter(|it| {
        let is_own = tag_of(&it.key).is_some_and(|(_, tag)| case.need.tags.is_own(tag));
        let is_implied = (is_own && case.bounds().is_some()) || is_purpose_key(&it.lookup);
        let is_there = match &*check.key(&it.lookup) {
            KeyValue::Present(_) => true,
            KeyValue::Unknown => tag_of(&it.key).is_none(),
            KeyValue::Absent => false,
        };
        !is_implied && case.is_limited_by(&check, it) && (is_there || check.holds(it) == Truth::No)
    });
    kept.collect()
}

fn notes(case: &Case<'_>, wanted: &Wanted) -> Vec<String> {
    let mut notes = Vec::new();
    let settable =
        wanted.unnamed.iter().filter(|it| ["cluster", "region", "account"].contains(&it.as_str()));
    let flags: Vec<_> = settable.map(|name| format!("--{name}")).collect();
    if !flags.is_empty() {
        notes.push(format!("pass {} for a tighter statement", words::quoted(flags, "and")));
    }
    let is_any = |it: &String| it.ends_with("/*") && !it.contains(":ec2:");
    let has_owner = wanted.grant.conditions.keys().any(|(_, key)| tag_of(key).is_some());
    if !has_owner
        && hole::any_in(&case.request().resource)
        && case.need.check.purpose.as_ref().is_none_or(|it| it.granted_on.is_none())
    {
        let flag = if case.bounds().is_some() { "--set" } else { "--resource" };
        let any = wanted.grant.resources.iter().find(|it| is_any(it));
        notes.extend(any.map(|it| {
            format!(
                "the exact resource is not known, so this is for all of `{it}`; `{flag}` names it"
            )
        }));
    }
    let managed = case.need.check.purpose.as_ref().and_then(|it| it.managed_policy.as_ref());
    let is_cure = |name: &&String| {
        case.result.main_causes().any(|it| it.help.iter().any(|help| help.contains(*name)))
    };
    notes.extend(
        managed
            .filter(is_cure)
            .map(|name| format!("or attach the AWS managed policy `{name}`, which allows this")),
    );
    notes
}
