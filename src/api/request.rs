//! One check to ask about.

use crate::iam::eval::{self, KeyValue};
use crate::simulate::request_line::fields;
use crate::text::{Error, hole};

/// One action, on one resource, in one context.
///
/// A context key that is neither given nor derived from the principal and the resource is absent.
#[derive(Clone, Debug)]
pub struct Request(pub(super) eval::Request);

impl Request {
    /// `action` is `service:Action`, and `resource` an ARN or `*`. Until [`Self::principal`] says
    /// otherwise, the caller is some role session in the resource's account.
    pub fn new(action: &str, resource: &str) -> Result<Self, Error> {
        eval::set_time_once(jiff::Timestamp::now);
        let action = fields::action(hole::scrub(action))?;
        Ok(Self(eval::Request::new(action, fields::resource(hole::scrub(resource))?)))
    }

    /// Sets the caller: the ARN of a user, role, session, federated user, root user or identity
    /// provider, a service's name, or `anonymous`.
    pub fn principal(mut self, principal: &str) -> Result<Self, Error> {
        self.0.caller = Some(fields::caller(hole::scrub(principal))?);
        Ok(self)
    }

    /// Names the user who created the federated user that was set as the principal.
    pub fn federated_by(mut self, user_arn: &str) -> Result<Self, Error> {
        fields::set_creator(self.0.caller.as_mut(), &hole::scrub(user_arn))?;
        Ok(self)
    }

    /// Sets the resource's owner, which is otherwise the account in its ARN, or else the caller's.
    pub fn resource_account(mut self, id: &str) -> Result<Self, Error> {
        self.0.resource_account = Some(fields::account(hole::scrub(id))?);
        Ok(self)
    }

    /// Sets a context key, whose name ignores case. With no values, the key is absent.
    #[must_use]
    pub fn context(mut self, key: &str, values: impl IntoIterator<Item: Into<String>>) -> Self {
        let values = values.into_iter().map(hole::scrub).collect();
        self.0.context.set(hole::scrub(key), KeyValue::Present(values));
        self
    }
}
