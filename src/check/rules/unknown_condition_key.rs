use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::catalog;
use crate::iam::policy::{Condition, Statement};
use crate::text::{Severity, hole};

pub static RULE: Rule = Rule {
    id: "unknown-condition-key",
    group: Group::Validity,
    severity: Severity::Error,
    summary: "a condition key does not exist",
    explanation: "\
        No request holds a key that does not exist. So an Allow that needs it never applies, and \
        a Deny that tests it fires always or never. A key that is malformed or close to a real \
        one is an error. Any other is a warning, because the built-in catalogue may be older \
        than the key.",
    aws_codes: &[
        "INVALID_SERVICE",
        "INVALID_CONDITION_KEY_FORMAT",
        "MISSING_TAG_KEY_IN_CONDITION",
        "INVALID_GLOBAL_CONDITION_KEY",
        "UNSUPPORTED_GLOBAL_CONDITION_KEY",
        "DEPRECATED_GLOBAL_CONDITION_KEY",
        "INVALID_SERVICE_CONDITION_KEY",
    ],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*",
 "Condition": {"StringEquals": {"aws:RequestRegion": "eu-west-1"}}}"#,
        good: r#"{"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*",
 "Condition": {"StringEquals": {"aws:RequestedRegion": "eu-west-1"}}}"#,
    },
    check: RunsOn::Statement(check),
};

fn check(_: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    for Condition { key, key_span, .. } in &statement.conditions {
        if let Some(issuer) = key.strip_prefix("https://") {
            let message = "the key of a provider's claim does not start with `https://`";
            findings.add(key_span, message).correct(key, issuer);
            continue;
        }
        let stem = key.split('/').next().unwrap_or_default();
        // A provider may send claims of its own, and a module's default may leave its name empty.
        let is_claim = key.contains(':')
            && stem.split(':').next().is_some_and(|it| it.contains('.') || it.is_empty());
        if hole::any_in(stem) || stem.contains("${") || is_claim || catalog::knows_key(key) {
            continue;
        }
        let finding = findings.add(key_span, format!("`{key}` is not a known condition key"));
        match catalog::suggest_key(key) {
            Some(known) if known.contains("${") => {
                finding.help(format!("the key's form is `{known}`"))
            }
            Some(known) => finding.correct(key, known),
            None if !key.contains(':') => finding.help("a key's form is `service:name`"),
            None => finding
                .demote(Severity::Warning)
                .note(format!("the catalogue of keys is from {}", catalog::actions_date())),
        };
    }
}
