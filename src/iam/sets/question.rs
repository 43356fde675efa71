//! The statements that one question is about, as formulas for one class of actions at a time.

use std::collections::{BTreeSet, HashMap};
use std::ptr;
use std::rc::Rc;

use super::ProofGap;
use super::actions::{Actions, Class};
use super::budget::Budget;
use super::formula::Formula;
use super::space::Space;
use super::translate::{Translator, twin_service};
use super::unknown::{Fingerprint, Unknowns};
use super::value::Origin;
use crate::iam::eval::{Evaluation, Grant, Layer};
use crate::iam::policy::{Clause, Effect, Policy, PrincipalPattern, Statement, Truth};

/// A statement, by its policy and its position there.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub policy: &'a Policy,
    pub position: usize,
    pub statement: &'a Statement,
}

impl<'a> Member<'a> {
    pub fn all_of(policy: &'a Policy) -> impl Iterator<Item = Self> {
        let statements = policy.statements.iter().enumerate();
        statements.map(move |(position, statement)| Self { policy, position, statement })
    }
}

/// The first member is the set of requests that is being asked about.
pub struct Question<'a> {
    pub members: Vec<Member<'a>>,
    pub actions: Rc<Actions<'a>>,
    pub translator: Translator<'a>,
    twin_services: BTreeSet<&'a str>,
    /// Resources and conditions, by member and by the service whose tag keys are merged.
    bodies: HashMap<(usize, &'a str), Formula>,
    wordings: HashMap<usize, usize>,
    first_to_say: HashMap<Fingerprint, usize>,
}

/// The requests in which a statement names the caller directly, by its issuer, and by its account.
pub type Strengths = [Formula; 3];

impl<'a> Question<'a> {
    pub fn new(members: Vec<Member<'a>>, unknowns: Unknowns<'a>, budget: Budget) -> Self {
        let conditions = || members.iter().flat_map(|member| &member.statement.conditions);
        let twin_services = conditions().filter_map(|each| twin_service(&each.lookup)).collect();
        let quantified = conditions().filter(|each| each.operator.quantifier.is_some());
        let translator = Translator {
            space: Space::new(budget),
            unknowns,
            quantified: quantified.map(|each| each.lookup.as_str()).collect(),
            known: HashMap::new(),
        };
        let actions = Actions::new(members.iter().map(|member| member.statement), &twin_services);
        let (bodies, wordings, first_to_say) = Default::default();
        Self {
            members,
            actions: actions.into(),
            translator,
            twin_services,
            bodies,
            wordings,
            first_to_say,
        }
    }

    /// The members that may apply to the actions of `class`, in order.
    pub fn candidates(&self, class: &Class) -> BTreeSet<usize> {
        let listed = class.listings.iter().map(|(number, _)| *number);
        listed.chain(self.actions.unlisted.iter().copied()).collect()
    }

    /// The candidates that belong to `policy`.
    pub fn candidates_in(&self, class: &Class, policy: &Policy) -> Vec<usize> {
        let candidates = self.candidates(class).into_iter();
        candidates.filter(|&number| ptr::eq(self.members[number].policy, policy)).collect()
    }

    /// Equal for two sides that treat `class` alike because they say the same about it.
    pub fn outline(
        &mut self,
        class: &Class,
        check: &Evaluation<'_>,
    ) -> Vec<(Layer, BTreeSet<(usize, Formula)>)> {
        let groups = check.groups().map(|(layer, _, policies)| {
            let numbers = policies.iter().flat_map(|policy| self.candidates_in(class, policy));
            let numbers: Vec<_> = numbers.collect();
            (
                layer,
                numbers
                    .into_iter()
                    .map(|number| (self.wording(number), self.action(number, class)))
                    .collect(),
            )
        });
        groups.collect()
    }

    /// The first member seen that differs from this one only in its actions.
    fn wording(&mut self, number: usize) -> usize {
        *self.wordings.entry(number).or_insert_with(|| {
            let Member { policy, position, .. } = self.members[number];
            *self
                .first_to_say
                .entry(self.translator.unknowns.all_but_actions(policy, position))
                .or_insert(number)
        })
    }

    /// The requests that a member applies to as `effect`, whoever the caller is.
    pub fn applies(
        &mut self,
        number: usize,
        class: &Class,
        check: &Evaluation<'_>,
        effect: Effect,
    ) -> Formula {
        let action = self.action(number, class);
        if action == Formula::FALSE {
            return action;
        }
        let Member { policy, position, statement } = self.members[number];
        let is_there = statement.gap.as_deref().map_or(Formula::TRUE, |gap| {
            let identity = Fingerprint::Effect(effect)
                .and(self.translator.unknowns.statement(policy, position));
            self.translator.space.open(identity, || gap.into())
        });
        Formula::all([action, is_there, self.body(number, check)])
    }

    /// As [`Evaluation::applies`], for a whole class of requests.
    pub fn grants(
        &mut self,
        number: usize,
        class: &Class,
        check: &Evaluation<'_>,
        layer: Layer,
        effect: Effect,
    ) -> Strengths {
        let statement = self.members[number].statement;
        let is_whole = statement.gap.is_none();
        let needs_resource = !matches!(layer, Layer::Trust | Layer::Resource);
        let lacks_element = (statement.resources.is_none() && needs_resource)
            || (statement.principals.is_none() && layer.kind().has_principals());
        let named = match &statement.principals {
            _ if is_whole && lacks_element => return [Formula::FALSE; 3],
            Some(clause) => self.principals(clause, check, effect),
            None => [Formula::TRUE, Formula::FALSE, Formula::FALSE],
        };
        let applies = self.applies(number, class, check, effect);
        named.map(|named| if named == Formula::FALSE { named } else { named & applies.clone() })
    }

    fn action(&mut self, number: usize, class: &Class) -> Formula {
        let statement = self.members[number].statement;
        let Some(clause) = &statement.actions else { return statement.gap.is_some().into() };
        let listings = class.listings.iter().filter(|(listed, _)| *listed == number);
        let listed = Formula::any(listings.map(|(_, doubtful)| {
            let item = doubtful.and_then(|position| clause.items.get(position));
            item.map_or(Formula::TRUE, |item| self.translator.entry_is_there("action", item))
        }));
        if clause.negated { !listed } else { listed }
    }

    fn body(&mut self, number: usize, check: &Evaluation<'_>) -> Formula {
        let statement = self.members[number].statement;
        // The resource of an `sts:` action is a role.
        let service = if check.service() == "sts" { "iam" } else { check.service() };
        let service = self.twin_services.get(service).copied().unwrap_or_default();
        let body = self.bodies.entry((number, service)).or_insert_with(|| {
            let mut parts: Vec<_> =
                statement.resources.iter().map(|each| self.translator.resources(each)).collect();
            let conditions = statement.conditions.iter();
            parts.extend(conditions.map(|each| self.translator.condition(each, service)));
            Formula::all(parts)
        });
        if check.action != "s3:listallmybuckets" {
            return body.clone();
        }
        // It is only ever checked on `*`, which the evaluator matches in a way of its own.
        let space = &self.translator.space;
        body.given(&|fact| match &space.predicate_of(fact)?.origin {
            Origin::Resources(patterns) => {
                Some(patterns.iter().any(|pattern| check.pattern_matches(pattern) == Truth::Yes))
            }
            Origin::Condition(_) => None,
        })
    }

    fn principals(
        &mut self,
        clause: &Clause<PrincipalPattern>,
        check: &Evaluation<'_>,
        effect: Effect,
    ) -> Strengths {
        if clause.negated {
            let identity =
                Fingerprint::Effect(effect).and(self.translator.unknowns.items(&clause.items));
            let doubt =
                || ProofGap::new("whom `NotPrincipal` lists is not known").at(&clause.key_span);
            return self.strengths(check.principal_matches(clause, effect), &identity, &doubt);
        }
        let mut union = [Formula::FALSE; 3];
        let mut alone = clause.clone();
        for item in &clause.items {
            alone.items = vec![item.clone()];
            let identity = Fingerprint::Principal(item.pattern.clone())
                .and(self.translator.unknowns.item(item));
            let named = self.strengths(check.listed(&alone), &identity, &|| ProofGap::about(item));
            for (sum, named) in union.iter_mut().zip(named) {
                *sum = sum.clone() | named;
            }
        }
        union
    }

    fn strengths(
        &mut self,
        grant: Grant,
        identity: &Fingerprint,
        doubt: &dyn Fn() -> ProofGap,
    ) -> Strengths {
        let strengths =
            [("direct", grant.direct), ("issuer", grant.issuer), ("account", grant.account)];
        strengths.map(|(name, truth)| match truth {
            Truth::Unknown => self.translator.space.open(identity.clone().tagged(name), doubt),
            truth => (truth == Truth::Yes).into(),
        })
    }
}
