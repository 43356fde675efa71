use crate::check::{Document, Example, Findings, Group, Rule, RunsOn, public_access};
use crate::iam::policy::{Kind, Statement};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "open-trust",
    group: Group::Risk,
    severity: Severity::Error,
    summary: "anyone with an AWS account can assume the role",
    explanation: "\
        The trust policy names every principal, and no condition or Deny keeps strangers out. A \
        condition on something that the caller chooses, such as `sts:ExternalId` or the name of \
        its role, makes this a warning.",
    aws_codes: &[],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "sts:AssumeRole",
 "Principal": {"AWS": "*"}}"#,
        good: r#"{"Effect": "Allow", "Action": "sts:AssumeRole",
 "Principal": {"AWS": "*"},
 "Condition": {"StringEquals": {"aws:PrincipalOrgID": "o-a1b2c3d4e5"}}}"#,
    },
    check: RunsOn::Statement(check),
};

fn check(document: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    if document.kind == Kind::Trust
        && let Some(span) = public_access::opening(document, statement)
    {
        let finding = findings.add(span, "any AWS account can assume this role");
        finding.help("name the principals, or require `aws:PrincipalOrgID`");
        if let Some(condition) = statement.conditions.first() {
            finding
                .demote(Severity::Warning)
                .label(&condition.key_span, "a stranger can meet this");
        }
    }
}
