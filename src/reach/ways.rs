//! Gathers the ways into one node, trying only the principals that the indexes name and the search still wants.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::ask::Object;
use super::edges::{self, EdgeKind};
use super::graph::Graph;
use super::index::{Gate, Index};
use super::names::Setting;
use super::node::{Actor, Form, Id, Link, Node, Proof};
use crate::iam::eval::KeyValue;
use crate::iam::policy::{Effect, Truth, same_text};
use crate::text::{Gap, Span, hole, limits};

/// How the keys start that describe a sign-in or a network.
const OF_THE_CONNECTION: [&str; 3] = ["aws:multifactorauth", "aws:sourceip", "aws:sourcevpc"];

/// What one search has learnt about the holders in each index.
#[derive(Default)]
pub struct Tried {
    /// What is left of each bucket, by its index's address.
    left: HashMap<(*const Index, usize), Vec<Id>>,
    /// How often a holder's way was possible but not sure.
    doubts: HashMap<(Gate, Id), usize>,
    /// The holders whose way is possible, and can be no better to another target.
    never_sure: HashSet<(Gate, Id)>,
}

impl Tried {
    /// For a search that wants other nodes.
    pub fn start_again(&mut self) {
        self.left.clear();
        self.never_sure.clear();
    }
}

pub struct Ways<'w, 'a> {
    pub graph: &'w Graph<'a>,
    pub target: Id,
    /// It must never take back a refusal, since those refused are struck from `tried`.
    pub wanted: &'w dyn Fn(Id) -> bool,
    pub tried: &'w mut Tried,
    pub takes_guesses: bool,
    pub found: Vec<Link>,
    pub sure: HashSet<Id>,
}

/// Says how an actor gets in, if it does.
pub type Attempt<'t, 'a> = &'t dyn Fn(Id, &Actor<'a>) -> Option<(String, Proof)>;

impl<'a> Ways<'_, 'a> {
    pub fn node(&self) -> &Node<'a> {
        &self.graph.nodes[self.target]
    }

    /// Tries the holders in `account` whose statements could be about `object`.
    pub fn try_holders(
        &mut self,
        gate: Gate,
        account: &str,
        object: &Object<'_>,
        attempt: Attempt<'_, 'a>,
    ) {
        let index = self.graph.index(gate, account);

        let mut holders = Vec::new();
        for bucket in index.find(&object.arn, Some(&object.facts).filter(|_| object.tags_are_known))
        {
            let Tried { left, doubts, never_sure } = &mut *self.tried;
            let left = left.entry((Rc::as_ptr(&index), bucket));
            let left = left.or_insert_with(|| index.buckets[bucket].clone());
            left.retain(|&id| {
                (self.wanted)(id)
                    && !never_sure.contains(&(gate, id))
                    && doubts.get(&(gate, id)).is_none_or(|&count| count < limits::PATH_DOUBTS)
            });
            holders.extend_from_slice(left);
        }
        holders.sort_unstable();
        holders.dedup();
        for holder in holders {
            if self.try_one(holder, false, attempt) == Truth::Unknown {
                *self.tried.doubts.entry((gate, holder)).or_default() += 1;
                if self.graph.is_never_sure(holder, gate) {
                    self.tried.never_sure.insert((gate, holder));
                }
                if let (Gate::Unseen(_), Some(link)) = (gate, self.found.last_mut()) {
                    link.is_guess = true;
                }
            }
        }
    }

    /// `is_named` if the target's own policy names it, which links their scopes.
    pub fn try_one(&mut self, from: Id, is_named: bool, attempt: Attempt<'_, 'a>) -> Truth {
        let (graph, target) = (self.graph, &self.graph.nodes[self.target]);
        let Some(actor) = &graph.nodes[from].actor else { return Truth::No };
        if from == self.target || self.sure.contains(&from) || !(self.wanted)(from) {
            return Truth::No;
        }
        let account = target.account().unwrap_or(&graph.places[target.place].account);
        let beside = graph.is_beside(from, target.place, account);
        if beside == Truth::No && !is_named {
            return Truth::No;
        }
        let way = match graph.afford_pair() {
            true => attempt(from, actor),
            false => actor.identity.map(|identity| untried(&identity.span)),
        };
        let Some((how, proof)) = way else { return Truth::No };
        let is_apart = beside == Truth::No || (beside == Truth::Unknown && !is_named);
        let gap = is_apart.then(|| graph.may_be_apart(from, target.place, &proof.span));
        let link = self.found.push_mut(Link::new(from, self.target, how, proof.with_gap(gap)));
        if !link.is_sure() {
            return Truth::Unknown;
        }
        self.sure.insert(from);
        Truth::Yes
    }
}

fn untried(span: &Span) -> (String, Proof) {
    let reason = format!("the search passed its limit of {} pairs", limits::PATH_PAIRS);
    let gap = Gap::new(reason, span).with_remedy("give fewer paths, such as those of one account");
    ("has a statement that may lead there".to_owned(), Proof::at(span).with_gap(Some(gap)))
}

impl Graph<'_> {
    /// The principals of the inputs with a statement that may allow `action`.
    pub(super) fn holders(&self, action: &str) -> Rc<Vec<Id>> {
        let lookup = action.to_ascii_lowercase();
        let mut known = self.memory.holders.borrow_mut();
        let (seen, holders) = known.entry(lookup.clone()).or_default();
        for id in *seen..self.nodes.len() {
            let Node { actor: Some(actor), form, .. } = &self.nodes[id] else { continue };
            let acts = !actor.is_outside && (*form != Form::Launcher || lookup == "iam:passrole");
            if acts && actor.may_hold(&lookup) {
                Rc::make_mut(holders).push(id);
            }
        }
        *seen = self.nodes.len();
        Rc::clone(holders)
    }

    pub(super) fn index(&self, gate: Gate, account: &str) -> Rc<Index> {
        let key = (gate, account.to_owned());
        if let Some(known) = self.memory.indexes.borrow().get(&key) {
            return Rc::clone(known);
        }
        let index = Rc::new(self.make_index(gate, account));
        self.memory.indexes.borrow_mut().insert(key, Rc::clone(&index));
        index
    }

    fn make_index(&self, gate: Gate, account: &str) -> Index {
        let mut index = Index::default();
        let (action, holders) = match gate {
            Gate::Edge(edge) | Gate::Unseen(edge) => {
                let action = edges::all()[edge].action();
                (action, self.holders(action))
            }
            Gate::Pass(_) => ("iam:PassRole", self.holders("iam:PassRole")),
            Gate::Anyone => ("", Rc::new((0..self.nodes.len()).collect())),
        };
        for &id in holders.iter() {
            let Node { actor: Some(actor), form, .. } = &self.nodes[id] else { continue };
            match gate {
                Gate::Anyone if actor.is_outside || *form == Form::Launcher => {}
                Gate::Anyone => index.add_for_all(id),
                _ if same_text(&actor.caller.account, account) == Truth::No => {}
                Gate::Unseen(edge) if self.calls_of(id, edge).is_none() => {}
                Gate::Unseen(_) => index.add_for_all(id),
                _ if !self.may_ever_pass(id, actor, gate, action) => {}
                _ => {
                    let retags = self.may_retag(actor, &self.any_target(id, actor, gate));
                    index.add(id, actor, &action.to_ascii_lowercase(), retags);
                }
            }
        }
        index
    }

    /// Whether each of the holder's Allows turns on something that no target settles.
    fn is_never_sure(&self, id: Id, gate: Gate) -> bool {
        let action = match gate {
            Gate::Unseen(_) => return true,
            Gate::Anyone => return false,
            Gate::Pass(_) => "iam:passrole".to_owned(),
            Gate::Edge(edge) => edges::all()[edge].action().to_ascii_lowercase(),
        };
        let is_open = |key: &String| {
            OF_THE_CONNECTION.iter().any(|start| key.starts_with(start))
                && self.stated.get(key).is_none()
        };
        let policies = self.nodes[id].actor.iter().flat_map(|actor| &actor.layers.identity);
        policies.flat_map(|policy| policy.statements_for(&action)).all(|(_, statement, _)| {
            statement.effect == Some(Effect::Deny)
                || statement.gap.is_some()
                || statement.conditions.iter().any(|condition| is_open(&condition.lookup))
        })
    }

    /// An ARN that stands for all that a gate leads to.
    fn any_target(&self, id: Id, actor: &Actor<'_>, gate: Gate) -> String {
        let open = |name| hole::new(hole::Kind::Path, name);
        let (service, start) = match gate {
            Gate::Edge(edge) => {
                let first = edges::all()[edge].needs.first().and_then(|call| call.resource());
                first.map_or(("", ""), |(service, start, _)| (service, start))
            }
            _ => ("iam", "role/"),
        };
        let region = if service == "iam" { String::new() } else { open("any region") };
        let (partition, account) =
            (&self.places[self.nodes[id].place].partition, &actor.caller.account);
        format!("arn:{partition}:{service}:{region}:{account}:{start}{}", open("any name"))
    }

    /// Rules out, once, a holder that a Deny, a boundary or a missing call stops at every target.
    fn may_ever_pass(&self, id: Id, actor: &Actor<'_>, gate: Gate, action: &str) -> bool {
        let (place, arn) = (&self.places[self.nodes[id].place], self.any_target(id, actor, gate));
        let Gate::Pass(runner) = gate else {
            return !self.is_denied(actor, action, &Object::at(arn));
        };
        let to = KeyValue::one(self.service_name(runner, self.nodes[id].place, None));
        let runs = |(position, edge): (usize, &edges::Edge)| {
            edge.service == runner && self.calls_of(id, position).is_some()
        };
        let starts = match self.nodes[id].form {
            Form::Launcher => runner == "ec2",
            _ => edges::of_kind(EdgeKind::Pass).any(runs),
        };
        let is_refused = place.partition != "aws-cn"
            && self.is_denied(actor, action, &Object::at(arn).with("iam:PassedToService", to));
        starts && !is_refused
    }

    /// Whether a node can make an edge's calls on some resource that the inputs do not define.
    pub(super) fn calls_of(&self, id: Id, position: usize) -> Option<Proof> {
        if let Some(known) = self.memory.calls.borrow().get(&(id, position)) {
            return known.clone();
        }
        let (node, edge) = (&self.nodes[id], &edges::all()[position]);
        let is_defined = |arn: &str| {
            let places = self.places.list.iter();
            let mut compute = places.flat_map(|place| &place.inventory.runtime.compute);
            edge.kind == EdgeKind::Enter
                && compute.any(|compute| is_same_resource(&compute.arn, arn))
        };
        let setting = Setting { is_taken: Some(&is_defined), ..Setting::default() };
        let proof = self.makes_calls(node.actor.as_ref()?, node.place, edge, &setting);
        self.memory.calls.borrow_mut().insert((id, position), proof.clone());
        proof
    }

    /// China has a second name for some services, which `trust` may use.
    pub(super) fn service_name(
        &self,
        service: &str,
        place: usize,
        trust: Option<&crate::iam::policy::Policy>,
    ) -> String {
        let chinese = format!("{service}.amazonaws.com.cn");
        let is_chinese = self.places[place].partition == "aws-cn"
            && trust.is_some_and(|trust| crate::project::binding::trusts_service(trust, &chinese));
        if is_chinese { chinese } else { format!("{service}.amazonaws.com") }
    }
}

/// A stack's ARN goes on after its name, with an id that a policy writes as `*`.
fn is_same_resource(defined: &str, named: &str) -> bool {
    let name = |arn| {
        let resource = crate::iam::policy::Arn::parse(arn)?.resource;
        let mut parts = resource.split(['/', ':']);
        Some((parts.next()?, parts.next()?))
    };
    name(defined) == name(named)
}
