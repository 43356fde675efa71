use crate::check::finding::Series;
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::policy::Kind;
use crate::iam::policy::quota::{self, size};
use crate::input::inventory::{Identity, IdentityKind, Inventory};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "policy-too-large",
    group: Group::Validity,
    severity: Severity::Error,
    summary: "a policy is over the size quota for its kind",
    explanation: "\
        The quotas, in characters: managed policy 6,144; all inline policies of a role 10,240, \
        of a group 5,120 and of a user 2,048; trust policy 2,048; session policy 2,048; SCP \
        10,240; RCP 5,120; bucket and VPC endpoint policy 20,480; key policy 32,768. White space \
        between tokens is not counted, and a value that the inputs leave open counts at its \
        shortest.\n\n\
        It is a warning where there is a way out: a trust policy's quota can be raised to 8,192, \
        and a loose file may be meant as a role's inline policy.",
    aws_codes: &[
        "POLICY_SIZE_EXCEEDS_SCP_QUOTA",
        "POLICY_SIZE_EXCEEDS_RCP_QUOTA",
        "POLICY_SIZE_EXCEEDS_IDENTITY_POLICY_QUOTA",
        "POLICY_SIZE_EXCEEDS_RESOURCE_POLICY_QUOTA",
        "POLICY_SIZE_EXCEEDS_ROLE_TRUST_POLICY_QUOTA",
    ],
    example: Example::None,
    check: RunsOn::Scope(check),
};

fn check(inventory: &Inventory, findings: &mut Findings<'_>) {
    for document in Document::all_in(inventory, None) {
        one_policy(&document, findings);
    }
    inventory.identities.iter().for_each(|identity| inline_policies(identity, findings));
}

fn one_policy(document: &Document<'_>, findings: &mut Findings<'_>) {
    let is_on_bucket = document.resource.is_some_and(|arn| arn.contains(":s3:::"));
    // The usual quota, and the most that could be accepted.
    let (quota, most, what) = match document.kind {
        Kind::Identity => (quota::MANAGED, quota::ROLE_INLINE, Kind::Managed),
        kind @ Kind::Managed => (quota::MANAGED, quota::MANAGED, kind),
        kind @ Kind::Trust => (quota::TRUST, 8192, kind),
        kind @ Kind::Session => (2048, 2048, kind),
        kind @ Kind::Scp => (10_240, 10_240, kind),
        kind @ Kind::Rcp => (5120, 5120, kind),
        kind @ Kind::Key => (32_768, 32_768, kind),
        kind @ Kind::Endpoint => (20_480, 20_480, kind),
        kind @ Kind::Resource if is_on_bucket => (20_480, 20_480, kind),
        Kind::Inline | Kind::Resource => return,
    };
    let size = size(&document.policy.tree);
    if size > quota {
        let message =
            format!("the policy has {size} characters, and {} may have {quota}", what.describe());
        let finding = findings
            .add(&document.named.span, message)
            .demote(if size > most { Severity::Error } else { Severity::Warning })
            .help("split it, or shorten it: Sids and repeated conditions count too");
        // One raised quota settles them all.
        if document.kind == Kind::Trust && size <= most {
            finding.series = Some(Series { holder: None, rank: 0 });
        }
    }
}

fn inline_policies(identity: &Identity, findings: &mut Findings<'_>) {
    let (quota, noun) = match identity.kind {
        IdentityKind::Role => (quota::ROLE_INLINE, "role"),
        IdentityKind::Group => (5120, "group"),
        IdentityKind::User => (2048, "user"),
    };
    let inline = || identity.policies.iter().filter(|named| named.kind == Kind::Inline);
    let total: usize = inline().map(|named| size(&named.policy.tree)).sum();
    if let Some(largest) = inline().filter(|_| total > quota).max_by_key(|it| size(&it.policy.tree))
    {
        let name = identity.label();
        let message = format!(
            "the inline policies of `{name}` have {total} characters, and a {noun} may have {quota}"
        );
        // A user's policies include those of its groups, which have their own quota.
        let severity =
            if identity.kind == IdentityKind::User { Severity::Warning } else { Severity::Error };
        findings
            .add(&largest.span, message)
            .demote(severity)
            .help("move statements to a managed policy");
    }
}
