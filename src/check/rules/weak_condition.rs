use crate::check::parts::{is_allow, known_key};
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::eval::{self, KeyValue};
use crate::iam::policy::{Condition, Quantifier, Statement, Test, Truth};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "weak-condition",
    group: Group::Risk,
    severity: Severity::Warning,
    summary: "a condition guards less than it seems to",
    explanation: "\
        An Allow with `ForAllValues` on a key that has one value also applies when the key is \
        missing. A Deny with `Bool` on `aws:MultiFactorAuthPresent` misses long-term keys, which \
        do not send it. `aws:VpcSourceIp` means little without the VPC, since anyone can use the \
        same private range. A key that the caller sets, such as `aws:Referer`, is a note.",
    aws_codes: &[
        "FORALLVALUES_WITH_SINGLE_VALUED_KEY",
        "FORANYVALUE_WITH_AUDIENCE_CLAIM_TYPE",
        "MISSING_PAIRED_CONDITION_KEYS",
        "UNTRUSTWORTHY_CONDITION_KEY",
    ],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "ec2:StopInstances", "Resource": "*",
 "Condition": {"ForAllValues:StringEquals": {"aws:ResourceTag/team": "data"}}}"#,
        good: r#"{"Effect": "Allow", "Action": "ec2:StopInstances", "Resource": "*",
 "Condition": {"StringEquals": {"aws:ResourceTag/team": "data"}}}"#,
    },
    check: RunsOn::Statement(check),
};

fn check(_: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    for condition @ Condition { key, key_span, operator, .. } in &statement.conditions {
        let is_single = || known_key(condition).is_some_and(|key| !key.multivalued);
        let has_key = |start| statement.conditions.iter().any(|it| it.lookup.starts_with(start));
        match (condition.lookup.as_str(), is_allow(statement)) {
            (_, true)
                if operator.quantifier == Some(Quantifier::All)
                    && !operator.negated
                    && is_single()
                    && !requires(statement, condition) =>
            {
                findings
                    .add(key_span, format!("`{operator}` also holds when `{key}` is missing"))
                    .demote(if is_in_every_token(key) { Severity::Note } else { Severity::Warning })
                    .help(format!("the key has one value, so use `{}`", operator.base));
            }
            ("aws:multifactorauthpresent", false)
                if operator.test == Test::Bool && !operator.if_exists && is_false(condition) =>
            {
                findings
                    .add(key_span, "this Deny misses requests made with long-term keys")
                    .help("use `BoolIfExists`");
            }
            ("aws:vpcsourceip", true) if !has_key("aws:sourcevpc") && !has_key("aws:vpce") => {
                findings
                    .add(key_span, "any VPC can have these addresses")
                    .help("also test `aws:SourceVpc` or `aws:SourceVpce`");
            }
            ("aws:referer" | "aws:useragent", true) => {
                findings
                    .add(key_span, format!("the caller can set `{key}` to anything"))
                    .demote(Severity::Note);
            }
            (claim, true)
                if operator.quantifier == Some(Quantifier::Any)
                    && claim.ends_with(":aud")
                    && is_single() =>
            {
                findings
                    .add(key_span, format!("`{key}` has one value, and needs no set operator"))
                    .demote(Severity::Note);
            }
            _ => {}
        }
    }
}

fn is_in_every_token(key: &str) -> bool {
    key.ends_with(":aud") || key.ends_with(":iss")
}

/// Whether another condition fails without the key.
fn requires(statement: &Statement, condition: &Condition) -> bool {
    let mut same_key = statement.conditions.iter().filter(|other| other.lookup == condition.lookup);
    same_key.any(|other| eval::holds(other, &KeyValue::Absent, &|_| None) != Truth::Yes)
}

fn is_false(condition: &Condition) -> bool {
    eval::holds(condition, &KeyValue::one("false"), &|_| None) == Truth::Yes
}
