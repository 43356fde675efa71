//! What a message says about one deny.

use super::redaction;
use crate::iam::eval::{Caller, Context, Layer};
use crate::iam::policy::Arn;
use crate::iam::policy::arn::is_account_id;
use crate::workload::ServicePhrase;

/// Each part is as the message has it, redactions included, and is missing where it has none.
#[derive(Clone, Debug, Default)]
pub struct Denial {
    pub principal: Option<String>,
    /// The caller's role with its path, which only CloudTrail gives.
    pub role_arn: Option<String>,
    pub action: Option<String>,
    /// An ARN or `*`.
    pub resource: Option<String>,
    /// What stands for the resource where it is no ARN, as a secret's name does.
    pub resource_name: Option<String>,
    /// The API operation that was called, such as `CreateFleet`. It may differ from the action.
    pub call: Option<String>,
    /// The IAM prefix of the service that was called.
    pub service: Option<String>,
    /// The call was a program's own test of its permissions.
    pub dry_run: bool,
    /// The layer that AWS blames. It names one even when several deny.
    pub layer: Option<Layer>,
    /// Whether a Deny statement applied.
    pub explicit: Option<bool>,
    /// The ARN of the policy that holds the Deny.
    pub policy: Option<String>,
    pub statements: Vec<MatchedStatement>,
    /// Keys that the request is known to have had. Others may have been there too.
    pub context: Context,
    pub region: Option<String>,
    /// CloudTrail's `userAgent`, which may name the program and its version.
    pub user_agent: Option<String>,
    /// What the program logged in front of AWS's message.
    pub lead_in: String,
    /// The rest of the line, after a message that names no action.
    pub trailer: String,
    /// The service's own words show that something else which the call needs was denied.
    pub phrase: Option<&'static ServicePhrase>,
    /// An encoded authorization message. Empty if it was redacted or cut off.
    pub encoded: Option<String>,
    /// The id that IAM Access Troubleshooter takes.
    pub authorization_id: Option<String>,
    /// It was read from a decoded message, or from Access Troubleshooter's output.
    pub detailed: bool,
    /// Where it was first seen.
    pub line: usize,
    pub count: usize,
}

/// A Deny statement as AWS reports it: without its operators, and often without its policy.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MatchedStatement {
    pub sid: String,
    /// The condition keys that it tests.
    pub keys: Vec<String>,
}

impl Denial {
    pub fn caller(&self) -> Option<Caller> {
        Caller::parse(self.principal.as_deref()?)
    }

    fn resource_arn(&self) -> Option<Arn<'_>> {
        Arn::parse(self.resource.as_deref()?)
    }

    /// The caller's ARN, then the resource's.
    fn arns(&self) -> impl Iterator<Item = Arn<'_>> {
        self.principal.as_deref().and_then(Arn::parse).into_iter().chain(self.resource_arn())
    }

    pub fn account(&self) -> Option<&str> {
        self.arns().map(|arn| arn.account).find(|account| is_account_id(account))
    }

    pub fn partition(&self) -> Option<&str> {
        self.arns().map(|arn| arn.partition).find(|partition| partition.starts_with("aws"))
    }

    pub fn region(&self) -> Option<&str> {
        let in_arn = self.resource_arn().map(|arn| arn.region);
        let in_path = self.profile_path().map(|(region, _)| region);
        [in_arn, in_path, self.region.as_deref()]
            .into_iter()
            .flatten()
            .find(|region| redaction::is_region(region))
    }

    /// The cluster, where a resource's name or a tag gives it away.
    pub fn cluster(&self) -> Option<&str> {
        let named = self.resource_arn().and_then(|arn| match (arn.service, arn.resource_type()) {
            ("eks", "cluster" | "nodegroup") => arn.resource.split('/').nth(1),
            ("iam", "instance-profile") => {
                let (cluster, hash) = arn.name().rsplit_once('_')?;
                (hash.len() > 12 && hash.bytes().all(|byte| byte.is_ascii_digit()))
                    .then_some(cluster)
            }
            _ => None,
        });
        let tagged =
            self.context.iter().find_map(|(key, _)| key.split_once("/kubernetes.io/cluster/"));
        [self.profile_path().map(|(_, cluster)| cluster), tagged.map(|(_, cluster)| cluster), named]
            .into_iter()
            .flatten()
            .find(|cluster| !cluster.is_empty() && !redaction::any_in(cluster))
    }

    /// The region and cluster in the path under which Karpenter keeps its instance profiles.
    fn profile_path(&self) -> Option<(&str, &str)> {
        let path = self.resource_arn()?.resource.strip_prefix("instance-profile/karpenter/")?;
        let (region, rest) = path.split_once('/')?;
        Some((region, rest.split_once('/')?.0))
    }

    /// Takes from another account of the same deny whatever this one lacks.
    pub(super) fn absorb(&mut self, other: Self) {
        let texts = [
            (&mut self.principal, other.principal),
            (&mut self.role_arn, other.role_arn),
            (&mut self.action, other.action),
            (&mut self.resource, other.resource),
            (&mut self.call, other.call),
            (&mut self.service, other.service),
            (&mut self.policy, other.policy),
            (&mut self.region, other.region),
            (&mut self.user_agent, other.user_agent),
            (&mut self.encoded, other.encoded),
            (&mut self.authorization_id, other.authorization_id),
        ];
        for (own, theirs) in texts {
            *own = own.take().or(theirs);
        }
        self.layer = self.layer.or(other.layer);
        self.explicit = self.explicit.or(other.explicit);
        self.dry_run |= other.dry_run;
        self.detailed |= other.detailed;
        if self.statements.is_empty() {
            self.statements = other.statements;
        }
        if self.lead_in.is_empty() {
            self.lead_in = other.lead_in;
        }
        if self.context.iter().next().is_none() {
            self.context = other.context;
        }
    }
}
