//! One check to ask about.

use crate::iam::eval::{self, KeyValue};
use crate::simulate::request_line::fields;
use crate::text::Error;

/// One action, on one resource, in one context.
///
/// A context key that is neither given nor derived from the principal and the resource is absent.
#[derive(Clone, Debug)]
pub struct Request(pub(super) eval::Request);

impl Request {
    /// `action` is `service:Action`, and `resource` an ARN or `*`. Until [`Self::principal`] says
    /// otherwise, the caller is some role session in the resource's account.
    pub fn new(action: &str, resource: &str) -> Result<Self, Error> {
        let action = fields::action(action.to_owned())?;
        Ok(Self(eval::Request::new(action, fields::resource(resource.to_owned())?)))
    }

    /// Sets the caller: the ARN of a user, role, session, federated user, root user or identity
    /// provider, a service's name, or `anonymous`.
    pub fn principal(mut self, principal: &str) -> Result<Self, Error> {
        self.0.caller = Some(fields::caller(principal.to_owned())?);
        Ok(self)
    }

    /// Names the user who created the federated user that was set as the principal.
    pub fn federated_by(mut self, user_arn: &str) -> Result<Self, Error> {
        fields::set_creator(self.0.caller.as_mut(), user_arn)?;
        Ok(self)
    }

    /// Sets the resource's owner, which is otherwise the account in its ARN, or else the caller's.
    pub fn resource_account(mut self, id: &str) -> Result<Self, Error> {
        self.0.resource_account = Some(fields::account(id.to_owned())?);
        Ok(self)
    }

    /// Sets a context key, whose name ignores case. With no values, the key is absent.
    #[must_use]
    pub fn context(mut self, key: &str, values: impl IntoIterator<Item: Into<String>>) -> Self {
        self.0.context.set(key, KeyValue::Present(values.into_iter().map(Into::into).collect()));
        self
    }
}
