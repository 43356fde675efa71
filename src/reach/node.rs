//! The nodes of the graph, and the links between them.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use crate::iam::causes::{self, NoBackground};
use crate::iam::eval::{Caller, Context, Evaluation, Layers, Request};
use crate::iam::policy::{Effect, Policy};
use crate::input::inventory::{Compute, Identity, NamedPolicy};
use crate::project::subject::documents;
use crate::text::{Gap, Span};

/// A node's position.
pub type Id = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum PrincipalKind {
    ServiceAccount,
    User,
    Role,
    /// Someone whom the inputs name, and do not define.
    External,
}

impl PrincipalKind {
    /// The name in JSON output.
    pub fn name(self) -> &'static str {
        match self {
            Self::ServiceAccount => "service-account",
            Self::User => "user",
            Self::Role => "role",
            Self::External => "external",
        }
    }
}

/// How a node stands for its principal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Own,
    /// A role as one Pod Identity association gives it, with its tags and session policy.
    Session,
    /// An identity after an edit to its policies.
    Edited,
    /// A controller's role, as far as a node class can steer it: it passes roles to EC2.
    Launcher,
}

pub struct Node<'a> {
    pub name: String,
    /// `None` for what only lies on paths, such as the pods of a namespace.
    pub kind: Option<PrincipalKind>,
    pub place: usize,
    pub form: Form,
    /// The node that it is a form of, or itself.
    pub base: Id,
    /// Its sessions and edited forms.
    pub forms: Vec<Id>,
    /// The name of the cluster that it belongs to.
    pub cluster: Option<String>,
    pub actor: Option<Actor<'a>>,
    /// The ways into it that are settled when the graph is built.
    pub links: Vec<Link>,
    /// Whom its trust policy names.
    pub trusted: Vec<Named>,
    pub compute: Vec<&'a Compute>,
    pub has_profile: bool,
    /// It can run a pod in some cluster.
    pub has_pod: bool,
    /// How IAM's calls can get it, if it is a right in a cluster.
    pub entrance: Option<Entrance>,
}

/// What an access entry has to say to give some right in a cluster.
pub struct Entrance {
    pub cluster_arn: String,
    /// The keys of each request that would do.
    pub requests: Vec<Context>,
    pub is_group: bool,
    /// The cluster takes no access entries until its mode is changed.
    pub is_closed: bool,
    /// Those that have an entry.
    pub members: Rc<Vec<Id>>,
}

/// Whoever makes requests.
#[derive(Clone)]
pub struct Actor<'a> {
    pub identity: Option<&'a Identity>,
    pub caller: Caller,
    pub policies: Cow<'a, [NamedPolicy]>,
    pub boundary: Option<NamedPolicy>,
    pub layers: Arc<Layers>,
    /// The keys that all its requests carry.
    pub keys: Context,
    pub tags_are_known: bool,
    /// The keys of the tags that it has given itself, whose values are its to choose.
    pub own_tags: Vec<String>,
    /// Whoever assumed it, and can write tags for it.
    pub tagger: Option<Id>,
    /// Its session has transitive tags, so it needs `sts:TagSession` to assume a role.
    pub passes_tags: bool,
    /// Its own policies are not in the inputs, and are taken to allow everything.
    pub is_outside: bool,
}

/// An entry of a `Principal`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Named {
    Node(Id),
    /// Whoever in this account has a policy that allows the request.
    Account(String),
    Everyone,
}

/// A way from one node to another. It has several steps where one principal edits another and then enters it.
#[derive(Clone)]
pub struct Link {
    pub from: Id,
    pub steps: Vec<Step>,
    /// It rests on something that the inputs give no sign of.
    pub is_guess: bool,
}

#[derive(Clone)]
pub struct Step {
    pub from: Id,
    pub to: Id,
    pub how: String,
    pub proof: Proof,
}

/// Where something is allowed, and why that is not sure.
#[derive(Clone)]
pub struct Proof {
    pub span: Span,
    pub doubt: Option<Doubt>,
    /// The change of a tag that has to come first: "after `ci` sets the tag `team`".
    pub after: Option<Rc<str>>,
}

#[derive(Clone)]
pub enum Doubt {
    Said(Rc<Gap>),
    /// Finding the cause costs more than the decision, so it waits until it is shown.
    Undecided(Rc<(Arc<Layers>, Request)>),
}

impl<'a> Node<'a> {
    pub fn new(id: Id, name: String, kind: Option<PrincipalKind>, place: usize) -> Self {
        Self {
            name,
            kind,
            place,
            form: Form::Own,
            base: id,
            forms: Vec::new(),
            cluster: None,
            actor: None,
            links: Vec::new(),
            trusted: Vec::new(),
            compute: Vec::new(),
            has_profile: false,
            has_pod: false,
            entrance: None,
        }
    }

    /// The role or user that it is, as the inputs have it.
    pub fn identity(&self) -> Option<&'a Identity> {
        self.actor.as_ref().filter(|_| self.form == Form::Own)?.identity
    }

    pub fn account(&self) -> Option<&str> {
        self.actor.as_ref().map(|actor| actor.caller.account.as_str())
    }
}

impl Actor<'_> {
    pub fn with_policies(&self, policies: Vec<NamedPolicy>, boundary: Option<NamedPolicy>) -> Self {
        let layers = Layers {
            identity: documents(&policies),
            boundary: documents(boundary.as_slice()),
            ..Layers::clone(&self.layers)
        };
        Self { policies: policies.into(), boundary, layers: Arc::new(layers), ..self.clone() }
    }

    /// Whether some statement of its own may allow `action`, which is in lower case.
    pub fn may_hold(&self, action: &str) -> bool {
        self.layers.identity.iter().any(|policy| may_allow(policy, action))
    }
}

pub fn may_allow(policy: &Policy, action: &str) -> bool {
    policy.statements_for(action).any(|(_, statement, _)| statement.effect != Some(Effect::Deny))
}

pub fn has_deny(named: &NamedPolicy) -> bool {
    named.policy.statements.iter().any(|statement| statement.effect == Some(Effect::Deny))
}

impl Link {
    pub fn new(from: Id, to: Id, how: impl Into<String>, proof: Proof) -> Self {
        Self { from, steps: vec![Step { from, to, how: how.into(), proof }], is_guess: false }
    }

    pub fn is_sure(&self) -> bool {
        self.steps.iter().all(|step| step.proof.is_sure())
    }
}

impl Proof {
    pub fn at(span: &Span) -> Self {
        Self { span: span.clone(), doubt: None, after: None }
    }

    pub fn is_sure(&self) -> bool {
        self.doubt.is_none()
    }

    /// Both are needed. The place is the first one's.
    pub fn and(self, other: Self) -> Self {
        Self { doubt: self.doubt.or(other.doubt), after: self.after.or(other.after), ..self }
    }

    pub fn doubted(self, reason: Option<impl Into<String>>) -> Self {
        let gap = reason.map(|reason| Gap::new(reason, &self.span));
        self.with_gap(gap)
    }

    pub fn with_gap(self, gap: Option<Gap>) -> Self {
        Self { doubt: self.doubt.or(gap.map(|gap| Doubt::Said(Rc::new(gap)))), ..self }
    }

    /// Why it is not sure.
    pub fn gap(&self) -> Option<Gap> {
        let (layers, request) = match self.doubt.as_ref()? {
            Doubt::Said(gap) => return Some(Gap::clone(gap)),
            Doubt::Undecided(check) => &**check,
        };
        let check = Evaluation::new(layers, request);
        let cause = causes::causes(&check, &check.assess(), &NoBackground).into_iter().next();
        Some(match cause {
            Some(cause) => Gap { remedy: cause.help, ..Gap::new(cause.message, &self.span) },
            None => Gap::new(format!("`{}` could not be decided", request.action), &self.span),
        })
    }
}

/// The first that is sure, or else the first. It takes no more of them than it must.
pub fn best<T>(all: impl IntoIterator<Item = T>, is_sure: impl Fn(&T) -> bool) -> Option<T> {
    let mut first = None;
    for each in all {
        if is_sure(&each) {
            return Some(each);
        }
        first = first.or(Some(each));
    }
    first
}
