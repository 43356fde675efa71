//! `Request` + policies → `Decision`. No I/O and no message text.

mod caller;
mod check;
mod condition;
mod context;
mod decision;
mod keys;
mod layers;
mod principal;

/// How a caller is named. A stronger form escapes more of the caller's own limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grant {
    /// This very user, session or service, or everyone.
    pub direct: Truth,
    /// The session's role, or the federated user's creator.
    pub issuer: Truth,
    /// The caller's whole account.
    pub account: Truth,
}

#[cfg(test)]
mod tests;

use crate::iam::policy::Truth;
pub use caller::{Caller, CallerKind};
pub use check::Evaluation;
pub use condition::{holds, passes};
pub use context::{Context, KeyValue, Unstated};
pub use decision::{Assessment, Decision, FixedRule, Situation};
pub use keys::set_time_once;
pub use layers::{Layer, Layers};

/// Exactly one check: one action, on one resource, in one context.
#[derive(Clone, Debug)]
pub struct Request {
    /// `None` is some role session in the resource's own account.
    pub caller: Option<Caller>,
    pub action: String,
    /// An ARN or `*`. Wildcards in it are data.
    pub resource: String,
    /// The owner, where the ARN does not say or says otherwise.
    pub resource_account: Option<String>,
    pub context: Context,
}

impl Request {
    pub fn new(action: impl Into<String>, resource: impl Into<String>) -> Self {
        let (action, resource) = (action.into(), resource.into());
        Self { caller: None, action, resource, resource_account: None, context: Context::default() }
    }
}

pub fn decide(layers: &Layers, request: &Request) -> Decision {
    Evaluation::new(layers, request).assess().decision()
}
