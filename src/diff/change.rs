//! The changes in access between two versions of one subject.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::lines::{self, Grant};
use super::pairing::Pair;
use super::side::Side;
use super::subject::{Class, Name, Subject};
use super::view::{self, View};
use super::{Undecided, callers, unknowns};
use crate::analysis::push_once;
use crate::catalog;
use crate::eval::{Check, Request};
use crate::explain::Cause;
use crate::inventory::NamedPolicy;
use crate::policy::{Kind, Statement};
use crate::sets::{self, Difference, Direction, Doubt};
use crate::source::{Gap, Span};

/// Actions of one service that one statement allows on only one side.
#[derive(Clone, Debug)]
pub struct Change {
    pub subject: Name,
    pub direction: Direction,
    /// Empty for all the services that no policy names.
    pub service: String,
    /// Those that matter most first.
    pub actions: Vec<String>,
    /// For a resource or trust policy, some of the callers that it holds for.
    pub principals: Vec<String>,
    /// Replayed on both sides.
    pub witness: Request,
    /// The witness's caller also needs an identity policy of its own.
    pub needs_own_access: bool,
    /// On the side that allows. `None` where the subject only ever limits access.
    pub grant: Option<Grant>,
    /// On the other side.
    pub refusal: Vec<Cause>,
}

impl Change {
    /// Whether the catalogue knows of no such request, so that the change may have no effect.
    pub fn is_unlikely(&self) -> bool {
        !sets::is_plausible(&self.witness)
    }

    /// The lower, the sooner a reviewer should see it.
    pub fn rank(&self) -> impl Ord + use<> {
        let worst = self.actions.first().map(|action| sets::weight(action));
        (self.is_unlikely(), self.sensitive().next().is_none(), worst)
    }

    /// The actions that let their holder change who may do what.
    pub fn sensitive(&self) -> impl Iterator<Item = &String> {
        self.actions.iter().filter(|name| {
            *name == "iam:PassRole"
                || catalog::action(name).is_some_and(|action| action.access().permissions)
        })
    }
}

#[derive(Default)]
pub struct Changes {
    pub found: Vec<Change>,
    pub undecided: Vec<Undecided>,
}

pub fn between(pair: Pair<'_, '_>, sides: [&Side; 2]) -> Changes {
    let Some((subject, name)) = pair[1].or(pair[0]).and_then(|each| Some((each, each.name()?)))
    else {
        return Changes::default();
    };
    let is_shared = unknowns::shared(pair);
    let mut finder =
        Finder { pair, sides, name, is_shared: &is_shared, changes: Changes::default() };
    if subject.class == Class::OnResource {
        let arns: Vec<_> = pair.iter().flatten().filter_map(|each| each.resource).collect();
        finder.on_resource(pair.map(|each| each?.policies.first().copied()), &arns);
        // The Denies of a resource that comes or goes with its policy change nothing.
        let is_defined = |side: &Side| {
            let mut resources = side.parts.iter().flat_map(|part| &part.inventory.resources);
            resources.any(|resource| arns.contains(&&*resource.value))
        };
        match (pair.map(|each| each.is_some()), sides.map(is_defined)) {
            ([false, true], [false, true]) => finder.keep_only(Direction::Gained),
            ([true, false], [true, false]) => finder.keep_only(Direction::Lost),
            _ => {}
        }
    } else {
        let differs = |part: fn(&Subject<'_>) -> Vec<Arc<crate::policy::Policy>>| {
            let prints = |policies: Vec<Arc<_>>| {
                policies
                    .iter()
                    .map(|each| sets::fingerprint(each, &is_shared))
                    .collect::<BTreeSet<_>>()
            };
            pair[0].map(part).map(prints) != pair[1].map(part).map(prints)
        };
        if differs(|each| each.documents())
            || differs(|each| {
                each.boundary().map(|it| Arc::clone(&it.policy)).into_iter().collect()
            })
        {
            finder.look(&view::of_permissions(pair));
        }
        // An identity that is only attached to, or a bare policy that stands for one, shows no trust.
        if pair[1].is_some() && pair.iter().flatten().all(|each| each.trust().is_some()) {
            finder.name.noun = "trust policy of";
            let arns = Vec::from_iter(subject.identity.map(|identity| identity.arn.as_str()));
            finder.on_resource(pair.map(|each| each?.trust()), &arns);
        }
    }
    finder.finish()
}

struct Finder<'s, 'a> {
    pair: Pair<'s, 'a>,
    sides: [&'s Side; 2],
    name: Name,
    is_shared: &'s dyn Fn(&Gap) -> bool,
    changes: Changes,
}

impl<'a> Finder<'_, 'a> {
    fn on_resource(&mut self, policies: [Option<&NamedPolicy>; 2], arns: &[&str]) {
        let [old, new] =
            policies.map(|named| Some(sets::fingerprint(&named?.policy, self.is_shared)));
        if old == new {
            return;
        }
        let kinds: Vec<_> = policies.iter().flatten().map(|named| named.kind).collect();
        let kind = kinds.first().copied().filter(|first| kinds.iter().all(|kind| kind == first));
        let documents = policies.map(|named| named.map(|named| &named.policy));
        for view in view::of_resource(documents, kind.unwrap_or(Kind::Resource), arns) {
            self.look(&view);
        }
        for entry in documents.into_iter().flatten().flat_map(|policy| callers::unmatched(policy)) {
            let doubt =
                Doubt::new(format!("who `{}` is cannot be known", entry.text)).at(&entry.span);
            self.changes.undecided.push(Undecided::whole(Some(self.name.clone()), doubt));
        }
    }

    fn look(&mut self, view: &View) {
        for difference in sets::differences(view.layers.each_ref(), &view.requests, self.is_shared)
        {
            let Difference { direction, granted_by, service, actions, witness } = difference;
            let wider = usize::from(direction == Direction::Gained);
            let holder =
                granted_by.and_then(|statement| Some((self.holder(wider, statement)?, statement)));
            let hidden = holder.and_then(|(named, _)| self.unread_module(wider, named));
            let witness = match hidden.map_or(witness, |gap| Err(gap.into())) {
                Ok(witness) => witness,
                Err(doubt) => {
                    let source = holder.map(|(_, statement)| statement.span.clone());
                    let subject = Some(self.name.clone());
                    self.changes.undecided.push(Undecided {
                        subject,
                        direction: Some(direction),
                        actions,
                        source,
                        doubt,
                    });
                    continue;
                }
            };
            let source = holder.map(|(named, statement)| source_of(named, statement));
            let principal = witness.caller.as_ref().filter(|_| view.names_caller);
            let principals = Vec::from_iter(principal.map(|caller| caller.text.clone()));
            let is_same = |change: &&mut Change| {
                (&change.subject, change.direction, &change.service)
                    == (&self.name, direction, &service)
                    && change.grant.as_ref().map(|grant| &grant.source) == source
            };
            if let Some(change) = self.changes.found.iter_mut().find(is_same) {
                change.actions.extend(actions);
                principals
                    .into_iter()
                    .for_each(|principal| push_once(&mut change.principals, principal));
                if merit(&witness) < merit(&change.witness) && !view.names_caller {
                    (change.grant, change.refusal) = explain(view, wider, holder, &witness);
                    change.witness = witness;
                }
                continue;
            }
            let (grant, refusal) = explain(view, wider, holder, &witness);
            let needs_own_access = view.names_caller && !view.layers[wider].identity.is_empty();
            let subject = self.name.clone();
            self.changes.found.push(Change {
                subject,
                direction,
                service,
                actions,
                principals,
                witness,
                needs_own_access,
                grant,
                refusal,
            });
        }
    }

    fn keep_only(&mut self, direction: Direction) {
        self.changes.found.retain(|change| change.direction == direction);
        self.changes.undecided.retain(|part| part.direction.is_none_or(|its| its == direction));
    }

    /// The policy on one side that holds `statement`.
    fn holder(&self, side: usize, statement: &Statement) -> Option<&'a NamedPolicy> {
        let holds = |named: &&NamedPolicy| {
            named.policy.statements.as_ptr_range().contains(&std::ptr::from_ref(statement))
        };
        self.pair[side]?.every_policy().find(holds)
    }

    /// What seems to be on one side alone may be in a module that the other side could not read.
    fn unread_module(&self, side: usize, named: &NamedPolicy) -> Option<&Gap> {
        let of_subject = self.pair[side].and_then(Subject::address);
        let mut addresses = named.address.as_deref().into_iter().chain(of_subject);
        addresses.find_map(|address| unknowns::unread_module(self.sides[1 - side], address))
    }

    fn finish(mut self) -> Changes {
        let Changes { found, undecided } = &mut self.changes;
        for change in found.iter_mut() {
            change
                .actions
                .sort_by_cached_key(|action| (sets::weight(action), action.to_lowercase()));
            change.actions.dedup();
        }
        // What is proved for one caller or context need not be doubted for another.
        for part in undecided.iter_mut() {
            for change in
                found.iter().filter(|change| Some(&change.subject) == part.subject.as_ref())
            {
                if Some(change.direction) == part.direction {
                    part.actions.retain(|action| !change.actions.contains(action));
                }
            }
        }
        undecided.retain(|part| part.direction.is_none() || !part.actions.is_empty());
        self.changes
    }
}

fn source_of<'a>(named: &'a NamedPolicy, statement: &'a Statement) -> &'a Span {
    if named.aws_managed { &named.span } else { &statement.span }
}

/// The lower, the better an example it is.
fn merit(witness: &Request) -> impl Ord + use<> {
    (!sets::is_plausible(witness), sets::weight(&witness.action))
}

fn explain(
    view: &View,
    wider: usize,
    holder: Option<(&NamedPolicy, &Statement)>,
    witness: &Request,
) -> (Option<Grant>, Vec<Cause>) {
    let refusal = lines::refusal(&view.layers[1 - wider], witness);
    let check = Check::new(&view.layers[wider], witness);
    (holder.map(|(named, statement)| lines::grant(named, statement, &check, &refusal)), refusal)
}
