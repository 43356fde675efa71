//! Policy documents, and the layers that they are put in.

use std::sync::Arc;

use super::{Explanation, Request};
use crate::iam::catalog;
use crate::iam::eval::{self, Decision, Evaluation, Layers};
use crate::iam::policy::{self, Kind};
use crate::simulate::request_line::fields;
use crate::text::{self, Error, Errors, SourceFile};

/// A parsed policy document. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Policy(Arc<policy::Policy>);

impl Policy {
    /// Parses JSON. Errors and causes give `name` as the file.
    ///
    /// # Errors
    ///
    /// Everything that IAM would refuse in any kind of policy.
    pub fn parse(name: &str, json: &str) -> Result<Self, Errors> {
        let file = SourceFile::in_memory(name, text::Encoding::decode(json.as_bytes()).0);
        let policy = policy::Policy::parse(text::json::parse(&file)?);
        Errors::check(policy.problems.clone())?;
        Ok(Self(Arc::new(policy)))
    }

    /// The embedded copy of an AWS managed policy, by its name or ARN.
    pub fn aws_managed(name_or_arn: &str) -> Option<Self> {
        catalog::managed_policy(name_or_arn).map(|managed| Self(managed.policy))
    }

    fn fit_for(&self, kind: Kind) -> Result<Arc<policy::Policy>, Errors> {
        Errors::check(self.0.problems_as(kind)).map(|()| Arc::clone(&self.0))
    }
}

/// Every policy that bears on a request. A layer that is not added does not exist.
///
/// Adding a policy fails if its layer does not accept it, as with a `Principal` in a boundary.
#[derive(Clone, Debug)]
pub struct Policies(Layers);

impl Default for Policies {
    fn default() -> Self {
        Self::new()
    }
}

impl Policies {
    /// No policies at all.
    pub fn new() -> Self {
        Self(Layers { complete: true, ..Layers::default() })
    }

    /// Adds a policy of the calling user or role.
    pub fn identity(mut self, policy: &Policy) -> Result<Self, Errors> {
        self.0.identity.push(policy.fit_for(Kind::Identity)?);
        Ok(self)
    }

    /// Sets the caller's permissions boundary.
    pub fn boundary(mut self, policy: &Policy) -> Result<Self, Errors> {
        self.0.boundary = vec![policy.fit_for(Kind::Managed)?];
        Ok(self)
    }

    /// Adds a session policy.
    pub fn session(mut self, policy: &Policy) -> Result<Self, Errors> {
        self.0.session.push(policy.fit_for(Kind::Session)?);
        Ok(self)
    }

    /// Sets the policy of the VPC endpoint that requests go through.
    pub fn endpoint(mut self, policy: &Policy) -> Result<Self, Errors> {
        self.0.endpoint = vec![policy.fit_for(Kind::Endpoint)?];
        Ok(self)
    }

    /// Sets the policy on the resource, which may be a role's trust policy or a key policy.
    pub fn resource(mut self, policy: &Policy) -> Result<Self, Errors> {
        let is_key = policy.0.apparent_kind() == Kind::Key;
        self.0.resource = vec![policy.fit_for(if is_key { Kind::Key } else { Kind::Resource })?];
        Ok(self)
    }

    /// Adds the SCPs of one level of the organization, root first. `FullAWSAccess` is not assumed.
    pub fn scp_level(mut self, policies: &[Policy]) -> Result<Self, Errors> {
        self.0.scp.push(level(policies, Kind::Scp)?);
        Ok(self)
    }

    /// Adds the RCPs of one level of the organization, root first.
    pub fn rcp_level(mut self, policies: &[Policy]) -> Result<Self, Errors> {
        self.0.rcp.push(level(policies, Kind::Rcp)?);
        Ok(self)
    }

    /// Names the organization's management account, which SCPs and RCPs leave alone.
    pub fn management_account(mut self, id: &str) -> Result<Self, Error> {
        self.0.management_account = Some(fields::account(id.to_owned())?);
        Ok(self)
    }

    /// What IAM would answer.
    pub fn evaluate(&self, request: &Request) -> Decision {
        eval::decide(&self.0, &request.0)
    }

    /// The answer with its causes. It costs far more than [`Self::evaluate`].
    pub fn explain(&self, request: &Request) -> Explanation {
        Explanation::new(&Evaluation::new(&self.0, &request.0))
    }
}

fn level(policies: &[Policy], kind: Kind) -> Result<Vec<Arc<policy::Policy>>, Errors> {
    policies.iter().map(|policy| policy.fit_for(kind)).collect()
}
