//! Policies as identities hold them: AWS's own, and those that may not be attached.

use std::sync::Arc;

use super::{NamedPolicy, Reference};
use crate::iam::catalog;
use crate::iam::policy::{Kind, Policy};
use crate::text::{Entry, Error, Gap, Node, Span, Value};

impl NamedPolicy {
    /// One of AWS's managed policies, by name or ARN, as attached at `span`.
    pub fn aws_managed(name_or_arn: &str, span: &Span) -> Result<Self, Error> {
        let Some(found) = catalog::managed_policy(name_or_arn) else {
            let name = Reference::policy(name_or_arn).name();
            let help = catalog::suggest_managed_policy(name).map_or_else(
                || {
                    format!(
                        "this release knows the policies of {}",
                        catalog::managed_policies_date()
                    )
                },
                |name| format!("did you mean `{name}`?"),
            );
            let message = format!("AWS has no managed policy `{name}`");
            return Err(Error::new("unknown-managed-policy", message).at(span).with_help(help));
        };
        Ok(Self {
            is_shielded: None,
            name: found.name.to_owned(),
            arn: Some(found.arn),
            address: None,
            kind: Kind::Managed,
            policy: found.policy,
            span: span.clone(),
            aws_managed: true,
            group: String::new(),
            scope: String::new(),
        })
    }

    /// Stands for statements that a tool writes, which deny nothing and may allow anything.
    pub fn may_allow(name: &str, gap: Gap) -> Self {
        let span = gap.span.clone();
        let entry = |key: &str, value| Entry { key: key.to_owned(), key_span: span.clone(), value };
        let object = |entries| Node::new(Value::Map(entries), &span);
        let statement = object(vec![
            entry("Effect", Node::string("Allow", &span)),
            entry("Action", Node::unknown(gap.clone())),
            entry("Resource", Node::unknown(gap.clone())),
        ]);
        let version = entry("Version", Node::string("2012-10-17", &span));
        let policy = Policy::parse(object(vec![version, entry("Statement", statement)]));
        Self { aws_managed: true, ..Self::new(name, Kind::Inline, policy) }.doubted(&Arc::new(gap))
    }

    /// The same policy, none of whose statements is sure to be there.
    pub fn doubted(self, gap: &Arc<Gap>) -> Self {
        let mut tree = self.policy.tree.clone();
        if let Value::Map(entries) = &mut tree.value {
            for entry in entries.iter_mut().filter(|entry| entry.key == "Statement") {
                let doubtful = Value::Maybe(Arc::clone(gap), Box::new(entry.value.clone()));
                entry.value = Node::new(doubtful, &entry.value.span);
            }
        }
        Self { policy: Arc::new(Policy::parse(tree)), ..self }
    }
}
