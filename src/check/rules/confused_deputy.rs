use crate::check::parts::{is_allow, listed};
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::policy::{Kind, PrincipalPattern, Statement};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "confused-deputy",
    group: Group::Pedantic,
    severity: Severity::Note,
    summary: "a resource policy allows a service on behalf of any account",
    explanation: "\
        Without a condition on `aws:SourceArn`, `aws:SourceAccount` or `aws:SourceOrgID`, \
        another customer may be able to point the service at the resource. Not every service \
        sends those keys.",
    aws_codes: &[
        "RESTRICT_ACCESS_TO_SERVICE_PRINCIPAL",
        "RECOMMENDED_CONDITION_KEY_FOR_SERVICE_PRINCIPAL",
    ],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "sqs:SendMessage",
 "Principal": {"Service": "sns.amazonaws.com"},
 "Resource": "arn:aws:sqs:eu-west-1:111122223333:jobs"}"#,
        good: r#"{"Effect": "Allow", "Action": "sqs:SendMessage",
 "Principal": {"Service": "sns.amazonaws.com"},
 "Resource": "arn:aws:sqs:eu-west-1:111122223333:jobs",
 "Condition": {"StringEquals": {"aws:SourceAccount": "111122223333"}}}"#,
    },
    check: RunsOn::Statement(check),
};

const SOURCE_KEYS: [&str; 4] =
    ["aws:sourcearn", "aws:sourceaccount", "aws:sourceorgid", "aws:sourceorgpaths"];

fn check(document: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    let is_guarded = statement.gap.is_some()
        || statement.conditions.iter().any(|it| SOURCE_KEYS.contains(&it.lookup.as_str()));
    if matches!(document.kind, Kind::Resource | Kind::Key) && is_allow(statement) && !is_guarded {
        for entry in listed(&statement.principals) {
            if let PrincipalPattern::Service(name) = &entry.pattern {
                findings.add(&entry.span, format!("`{name}` is allowed on behalf of any account"));
            }
        }
    }
}
