use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "missing-version",
    group: Group::Pedantic,
    severity: Severity::Note,
    summary: "a policy does not have version `2012-10-17`",
    explanation: "\
        Without it, policy variables are plain text. `invalid-variable` reports the policies in \
        which that matters.",
    aws_codes: &["MISSING_VERSION"],
    example: Example::File {
        name: "policy.json",
        bad: r#"{"Statement": [{"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*"}]}"#,
        good: r#"{"Version": "2012-10-17",
 "Statement": [{"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*"}]}"#,
        beside: &[],
    },
    check: RunsOn::Document(check),
};

fn check(document: &Document<'_>, findings: &mut Findings<'_>) {
    let policy = document.policy;
    match &policy.version {
        Some(version) if version.value == "2008-10-17" => {
            findings.add(&version.span, "`2008-10-17` is the old version of the language");
        }
        None if policy.tree.get("Statement").is_some() && policy.tree.get("Version").is_none() => {
            findings.add(policy.span(), "the policy has no `Version`");
        }
        _ => {}
    }
}
