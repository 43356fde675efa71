use crate::check::parts::is_allow;
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::policy::{Kind, Statement};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "not-principal",
    group: Group::Risk,
    severity: Severity::Error,
    summary: "`NotPrincipal` reaches more callers than it seems to",
    explanation: "\
        An Allow with `NotPrincipal` grants to everyone who is not listed, anonymous callers \
        included. A Deny with it is a note: it also hits a listed role unless its account and \
        session are listed too, and any caller that has a permissions boundary.",
    aws_codes: &["ALLOW_WITH_NOT_PRINCIPAL"],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "s3:GetObject",
 "NotPrincipal": {"AWS": "111122223333"},
 "Resource": "arn:aws:s3:::reports/*"}"#,
        good: r#"{"Effect": "Allow", "Action": "s3:GetObject",
 "Principal": {"AWS": "444455556666"},
 "Resource": "arn:aws:s3:::reports/*"}"#,
    },
    check: RunsOn::Statement(check),
};

fn check(document: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    let Some(principals) = statement.principals.as_ref().filter(|principals| principals.negated)
    else {
        return;
    };
    // In the other kinds it is not valid at all.
    if !matches!(document.kind, Kind::Resource | Kind::Key | Kind::Endpoint) {
        return;
    }
    if is_allow(statement) {
        let finding = findings.add(&principals.key_span, "this allows everyone who is not listed");
        finding.help("list those who are allowed, under `Principal`");
        if !statement.conditions.is_empty() {
            finding.demote(Severity::Warning);
        }
    } else {
        findings
            .add(
                &principals.key_span,
                "a Deny with `NotPrincipal` can also hit those that it lists",
            )
            .demote(Severity::Note)
            .help("deny `*`, with `ArnNotEquals` on `aws:PrincipalArn`");
    }
}
