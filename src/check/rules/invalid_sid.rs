use std::collections::HashMap;

use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::policy::Kind;
use crate::text::{Severity, hole};

pub static RULE: Rule = Rule {
    id: "invalid-sid",
    group: Group::Validity,
    severity: Severity::Error,
    summary: "a Sid has characters that IAM refuses, or is used twice",
    explanation: "\
        In identity and trust policies a Sid holds only letters and digits, and is unique in its \
        document. Other services have their own rules, so in their policies a repeated Sid is \
        only a note.",
    aws_codes: &["UNSUPPORTED_SID", "UNIQUE_SIDS_REQUIRED", "UNIQUE_SIDS_RECOMMENDED"],
    example: Example::Statements {
        bad: r#"{"Sid": "read-subnets", "Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*"}"#,
        good: r#"{"Sid": "ReadSubnets", "Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*"}"#,
    },
    check: RunsOn::Document(check),
};

fn check(document: &Document<'_>, findings: &mut Findings<'_>) {
    let is_strict = matches!(
        document.kind,
        Kind::Managed | Kind::Inline | Kind::Identity | Kind::Session | Kind::Trust
    );
    let mut seen = HashMap::new();
    for statement in &document.policy.statements {
        let Some(sid) = statement.sid() else { continue };
        let span = statement.anchor();
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || hole::is_part(c);
        if is_strict && !sid.chars().all(is_allowed) {
            let message = format!("the Sid `{sid}` may hold only letters and digits");
            let finding = findings.add(&span, message).in_statement(statement);
            finding.correct(sid, sid.replace(|c| !is_allowed(c), ""));
        }
        // Statements that may not exist are often alternatives, and a hole may differ each time.
        if statement.gap.is_none()
            && !hole::any_in(sid)
            && let Some(first) = seen.insert(sid, span.clone())
        {
            findings
                .add(&span, format!("the Sid `{sid}` is used twice"))
                .label(&first, "also here")
                .in_statement(statement)
                .demote(if is_strict { Severity::Error } else { Severity::Note });
        }
    }
}
