use crate::check::parts::known_key;
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::policy::{Condition, Statement, Test};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "missing-set-operator",
    group: Group::Validity,
    severity: Severity::Warning,
    summary: "a key with several values is tested without a set operator",
    explanation: "\
        Keys such as `aws:TagKeys` hold a set. AWS does not say what a plain operator does with \
        one, so say whether every value (`ForAllValues:`) or some value (`ForAnyValue:`) has to \
        match.",
    aws_codes: &["MISSING_QUALIFIER"],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "ec2:CreateTags", "Resource": "*",
 "Condition": {"StringEquals": {"aws:TagKeys": ["team", "cost"]}}}"#,
        good: r#"{"Effect": "Allow", "Action": "ec2:CreateTags", "Resource": "*",
 "Condition": {"ForAllValues:StringEquals": {"aws:TagKeys": ["team", "cost"]}}}"#,
    },
    check: RunsOn::Statement(check),
};

fn check(_: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    for condition @ Condition { key, operator, .. } in &statement.conditions {
        if operator.quantifier.is_none()
            && operator.test != Test::Null
            && known_key(condition).is_some_and(|key| key.multivalued)
        {
            // The catalogue calls many a service's key a set that holds one value in practice.
            let is_sure = condition.lookup.starts_with("aws:");
            findings
                .add(
                    &condition.key_span,
                    format!("`{key}` holds a set, but `{operator}` tests one value"),
                )
                .demote(if is_sure { Severity::Warning } else { Severity::Note })
                .help(format!("write `ForAllValues:{operator}` or `ForAnyValue:{operator}`"));
        }
    }
}
