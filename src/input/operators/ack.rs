//! The roles, users, groups and policies of ACK's IAM controller.

use super::reader::{Reader, identity_kind, settings};
use crate::iam::policy::Kind;
use crate::input::inventory::Attached;
use crate::text::Node;

impl Reader<'_> {
    pub fn ack(&mut self, object: &Node) {
        let (kind, spec) = (object.text_at("kind").unwrap_or_default(), settings(object));
        if kind == "Policy" {
            return self.managed_policy(object, &["policyDocument"]);
        }
        let Some(kind) = identity_kind(kind) else { return };
        let holder = self.identity(object, kind, &["assumeRolePolicyDocument"]);
        self.attach_each(&holder, spec.get("policies"), Attached::Managed);
        let references = [
            ("policyRefs", Attached::Managed as fn(String) -> Attached),
            ("permissionsBoundaryRef", Attached::Boundary),
        ];
        for (key, attached) in references {
            for name in spec.items_at(key).iter().filter_map(|item| item.dig(&["from", "name"])) {
                self.attach(&holder, attached(self.policy_arn(object, name)), &name.span, None);
            }
        }
        for inline in spec.get("inlinePolicies").map(Node::entries).unwrap_or_default() {
            let policy = self.policy(object, &inline.key, Kind::Inline, &inline.value);
            self.attach(&holder, Attached::Inline(policy), &inline.key_span, None);
        }
    }
}
