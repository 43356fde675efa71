//! The graph's nodes, and what searches on it remember.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;

use super::directory::Directory;
use super::index::{Gate, Index};
use super::node::{Actor, Form, Id, Link, Named, Node, PrincipalKind, Proof};
use super::place::Places;
use crate::iam::eval::Context;
use crate::iam::policy::{Policy, Truth};
use crate::input::inventory::{Identity, NamedPolicy};
use crate::project::Environment;
use crate::text::{Assumption, Gap, Span, hole, limits};

pub struct Graph<'a> {
    pub(super) environments: &'a [Environment],
    pub(super) places: Places<'a>,
    pub(super) nodes: Vec<Node<'a>>,
    pub(super) directory: Directory<'a>,
    pub(super) guarded: Vec<Guarded<'a>>,
    /// The keys that the user states for every request.
    pub(super) stated: Context,
    pub(super) allow_all: NamedPolicy,
    pub(super) has_edits: bool,
    pub(super) memory: Memory,
}

/// A resource and its policy.
pub struct Guarded<'a> {
    /// `None` for a policy in a file of its own, which is on what its statements name.
    pub resource: Option<&'a str>,
    pub policy: &'a NamedPolicy,
    pub place: usize,
    pub named: Vec<Named>,
}

/// How many nodes have been looked at, and those of them that may hold some action.
type Holders = (usize, Rc<Vec<Id>>);

#[derive(Default)]
pub struct Memory {
    /// By action.
    pub holders: RefCell<HashMap<String, Holders>>,
    pub indexes: RefCell<HashMap<(Gate, String), Rc<Index>>>,
    /// Whether a node can make the calls of the edge at some position, whatever role is at stake.
    pub calls: RefCell<HashMap<(Id, usize), Option<Proof>>>,
    pub administrators: RefCell<HashMap<Id, Option<Proof>>>,
    pub pairs: Cell<usize>,
    /// The search for edits stopped at its limit.
    pub lacks_edits: Cell<bool>,
    pub assumptions: RefCell<IndexSet<Assumption>>,
}

impl<'a> Graph<'a> {
    pub(super) fn add(&mut self, name: String, kind: Option<PrincipalKind>, place: usize) -> Id {
        let id = self.nodes.len();
        self.nodes.push(Node::new(id, name, kind, place));
        id
    }

    /// Another form of the principal that `of` stands for.
    pub(super) fn add_form(&mut self, of: Id, form: Form, actor: Actor<'a>) -> Id {
        let Node { name, kind, place, base, has_pod, .. } = &self.nodes[of];
        let (base, has_pod) = (*base, *has_pod || form == Form::Session);
        let id = self.add(name.clone(), *kind, *place);
        let node = &mut self.nodes[id];
        (node.form, node.base, node.actor, node.has_pod) = (form, base, Some(actor), has_pod);
        if form != Form::Launcher {
            self.nodes[base].forms.push(id);
        }
        id
    }

    pub(super) fn link(&mut self, from: Id, to: Id, how: impl Into<String>, proof: Proof) {
        if from != to {
            self.nodes[to].links.push(Link::new(from, to, how, proof));
        }
    }

    /// A principal's node, and those of its sessions.
    pub(super) fn with_sessions(&self, id: Id) -> Vec<Id> {
        let forms = self.nodes[id].forms.iter().copied();
        [id].into_iter()
            .chain(forms.filter(|&form| self.nodes[form].form == Form::Session))
            .collect()
    }

    pub(super) fn assume(&self, assumption: impl Into<Assumption>) {
        self.memory.assumptions.borrow_mut().insert(assumption.into());
    }

    /// A policy that allows everything, as if it were attached at `span`.
    pub(super) fn allow_all_at(&self, span: &Span) -> NamedPolicy {
        NamedPolicy { span: span.clone(), ..self.allow_all.clone() }
    }

    /// Counts one pair of principals that is put to the evaluator, and says whether it may be.
    pub(super) fn afford_pair(&self) -> bool {
        self.memory.pairs.set(self.memory.pairs.get() + 1);
        !self.is_over_limit()
    }

    pub(super) fn is_over_limit(&self) -> bool {
        self.memory.pairs.get() > limits::PATH_PAIRS
    }

    /// Whether a limit may have hidden a path.
    pub fn is_cut(&self) -> bool {
        self.is_over_limit() || self.memory.lacks_edits.get()
    }

    /// Whether a node is deployed beside what lies in `place` and `account`. Known accounts are
    /// for the evaluator to compare, but an open one is spelt alike in every scope.
    pub(super) fn is_beside(&self, node: Id, place: usize, account: &str) -> Truth {
        let node = &self.nodes[node];
        let is_known = |account: &str| !hole::any_in(account);
        if node.place == place
            || node.kind == Some(PrincipalKind::External)
            || (is_known(account) && node.account().is_some_and(is_known))
        {
            return Truth::Yes;
        }
        if self.places.are_rivals(node.place, place) {
            return Truth::No;
        }
        let is_linked = self.places[node.place].environment == self.places[place].environment;
        if is_linked { Truth::Yes } else { Truth::Unknown }
    }

    pub(super) fn may_be_apart(&self, node: Id, place: usize, span: &Span) -> Gap {
        let [one, other] = [self.nodes[node].place, place].map(|place| self.places[place].scope());
        Gap::new(format!("it is not known whether `{one}` and `{other}` share an account"), span)
            .with_remedy("pass `--account ID`, or give each its account in `iamcheck.toml`")
    }
}

/// A role's trust policy. One that the inputs lack could say anything.
pub fn trust_of(role: &Identity) -> NamedPolicy {
    role.trust.clone().unwrap_or_else(|| {
        let reason = format!("the trust policy of `{}` is not in the inputs", role.label());
        let policy = Policy::unknown(Gap::new(reason, &role.span));
        NamedPolicy::new("trust", crate::iam::policy::Kind::Trust, policy)
    })
}

pub fn document(named: &NamedPolicy) -> Arc<Policy> {
    Arc::clone(&named.policy)
}
