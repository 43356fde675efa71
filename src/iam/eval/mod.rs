//! `Request` + policies → `Decision`. No I/O and no message text.

mod caller;
mod check;
mod condition;
mod context;
mod decision;
mod keys;
mod layers;
mod principal;
#[cfg(test)]
mod tests;

pub use caller::{Caller, CallerKind};
pub use check::Check;
pub use condition::{holds, passes};
pub use context::{Context, KeyValue, Unstated};
pub use decision::{Assessment, Decision, FixedRule, Situation};
pub use keys::set_time_once;
pub use layers::{Layer, Layers};
pub use principal::Grant;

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
    Check::new(layers, request).assess().decision()
}
