use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::policy::Effect;
use crate::iam::sets;
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "redundant-statement",
    group: Group::Ineffective,
    severity: Severity::Note,
    summary: "other statements already do all that this one does",
    explanation: "\
        Every request that the statement applies to is covered by other statements of the same \
        policy with the same effect, so removing it changes nothing. Where it is the narrower one, \
        its resources and conditions limit nothing, which is seldom what was meant. This is proved \
        over all requests, with wildcards and conditions.",
    aws_codes: &["REDUNDANT_STATEMENT"],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "sqs:ReceiveMessage", "Resource": "arn:aws:sqs:*:*:jobs-*"},
{"Effect": "Allow", "Action": "sqs:ReceiveMessage", "Resource": "arn:aws:sqs:*:*:jobs-eu"}"#,
        good: r#"{"Effect": "Allow", "Action": "sqs:ReceiveMessage", "Resource": "arn:aws:sqs:*:*:jobs-*"}"#,
    },
    check: RunsOn::Document(check),
};

fn check(document: &Document<'_>, findings: &mut Findings<'_>) {
    let statements = &document.policy.statements;
    let mut redundant = Vec::new();
    // Of two that are alike, the later one is reported and the earlier one stays.
    for (position, statement) in statements.iter().enumerate().rev() {
        let may_cover = |other: usize| {
            statements[other].effect == statement.effect && !redundant.contains(&other)
        };
        let Some(cover) = sets::cover(document.policy, position, &may_cover) else { continue };
        // One block of source that a loop repeats cannot be removed.
        if statements.iter().filter(|other| other.span == statement.span).count() > 1 {
            continue;
        }
        redundant.push(position);
        let verb = if statement.effect == Some(Effect::Deny) { "denies" } else { "allows" };
        let message = format!("this statement {verb} nothing that others do not");
        let finding = findings.add(&statement.anchor(), message).in_statement(statement);
        for other in cover.iter().take(3) {
            finding.label(&other.anchor(), format!("this {verb} it too"));
        }
        finding.help("remove it, or narrow the others if it was meant as a limit");
    }
}
