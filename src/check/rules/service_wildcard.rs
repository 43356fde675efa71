use crate::check::parts::{is_allow, listed};
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::policy::{Kind, Statement};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "service-wildcard",
    group: Group::Pedantic,
    severity: Severity::Note,
    summary: "every action of a service is allowed",
    explanation: "\
        `service:*` also allows the actions that the service gains later, and those that change \
        who has access.",
    aws_codes: &[],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "sqs:*",
 "Resource": "arn:aws:sqs:eu-west-1:111122223333:jobs"}"#,
        good: r#"{"Effect": "Allow", "Action": "sqs:SendMessage",
 "Resource": "arn:aws:sqs:eu-west-1:111122223333:jobs"}"#,
    },
    check: RunsOn::Statement(check),
};

fn check(document: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    if matches!(document.kind, Kind::Managed | Kind::Inline | Kind::Identity) && is_allow(statement)
    {
        for entry in listed(&statement.actions).iter().filter(|entry| entry.text.ends_with(":*")) {
            findings
                .add(&entry.span, format!("`{}` allows every action of the service", entry.text));
        }
    }
}
