use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::policy::Effect;
use crate::iam::sets;
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "denied-statement",
    group: Group::Ineffective,
    severity: Severity::Warning,
    summary: "all that a statement allows is denied in the same policy",
    explanation: "\
        A Deny always wins, and the Denies of this policy cover every request that the statement \
        allows, so it grants nothing. An Allow cannot make an exception to a Deny: the exception \
        belongs in the Deny, as `NotAction`, `NotResource` or a condition.",
    aws_codes: &[],
    example: Example::Statements {
        bad: r#"{"Effect": "Deny", "Action": "sqs:Delete*", "Resource": "*"},
{"Effect": "Allow", "Action": "sqs:DeleteMessage", "Resource": "arn:aws:sqs:*:*:jobs"}"#,
        good: r#"{"Effect": "Deny", "Action": "sqs:Delete*", "NotResource": "arn:aws:sqs:*:*:jobs"},
{"Effect": "Allow", "Action": "sqs:DeleteMessage", "Resource": "arn:aws:sqs:*:*:jobs"}"#,
    },
    check: RunsOn::Document(check),
};

fn check(document: &Document<'_>, findings: &mut Findings<'_>) {
    let statements = &document.policy.statements;
    let denies = |position: usize| statements[position].effect == Some(Effect::Deny);
    if !(0..statements.len()).any(denies) {
        return;
    }
    for (position, statement) in statements.iter().enumerate() {
        let cover = (!denies(position)).then(|| sets::cover(document.policy, position, &denies));
        let Some(cover) = cover.flatten() else { continue };
        let message = "all that this statement allows is denied";
        let finding = findings.add(&statement.anchor(), message).in_statement(statement);
        for deny in cover.iter().take(3) {
            finding.label(&deny.anchor(), "denied here");
        }
        finding.help("put the exception in the Deny, or remove this statement");
    }
}
