//! The policies that bear on a request.

use std::sync::Arc;

use crate::iam::policy::{Kind, Policy};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Layer {
    Identity,
    Boundary,
    Session,
    Scp,
    Rcp,
    Endpoint,
    Resource,
    Trust,
    Key,
}

impl Layer {
    /// The name in JSON output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Identity => "identity",
            Self::Boundary => "boundary",
            Self::Session => "session",
            Self::Scp => "scp",
            Self::Rcp => "rcp",
            Self::Endpoint => "endpoint",
            Self::Resource => "resource",
            Self::Trust => "trust",
            Self::Key => "key",
        }
    }

    /// The grammar that this layer's policies follow.
    pub fn kind(self) -> Kind {
        match self {
            Self::Identity => Kind::Identity,
            Self::Boundary => Kind::Managed,
            Self::Session => Kind::Session,
            Self::Scp => Kind::Scp,
            Self::Rcp => Kind::Rcp,
            Self::Endpoint => Kind::Endpoint,
            Self::Resource => Kind::Resource,
            Self::Trust => Kind::Trust,
            Self::Key => Kind::Key,
        }
    }
}

/// An empty boundary, session or endpoint list is no such layer. An empty SCP level allows nothing.
#[derive(Clone, Debug, Default)]
pub struct Layers {
    pub identity: Vec<Arc<Policy>>,
    pub boundary: Vec<Arc<Policy>>,
    pub session: Vec<Arc<Policy>>,
    pub endpoint: Vec<Arc<Policy>>,
    /// One list per level of the organization, root first.
    pub scp: Vec<Vec<Arc<Policy>>>,
    pub rcp: Vec<Vec<Arc<Policy>>>,
    /// On the resource being asked for: also a role's trust policy or a key's policy.
    pub resource: Vec<Arc<Policy>>,
    /// Whether a resource policy that is left out is known not to exist. If not, a key, trust or
    /// cross-account policy that is left out is taken to defer to the caller's own policies.
    pub complete: bool,
    /// The organization's management account, which SCPs and RCPs leave alone.
    pub management_account: Option<String>,
}

impl Layers {
    /// Every policy, of any layer.
    pub fn policies(&self) -> impl Iterator<Item = &Arc<Policy>> {
        let single =
            [&self.identity, &self.boundary, &self.session, &self.endpoint, &self.resource];
        single.into_iter().chain(&self.scp).chain(&self.rcp).flatten()
    }

    /// The same, in the same order.
    pub fn policies_mut(&mut self) -> impl Iterator<Item = &mut Arc<Policy>> {
        let Self { identity, boundary, session, endpoint, resource, scp, rcp, .. } = self;
        [identity, boundary, session, endpoint, resource]
            .into_iter()
            .chain(scp)
            .chain(rcp)
            .flatten()
    }
}
