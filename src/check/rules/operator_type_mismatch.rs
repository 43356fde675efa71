use crate::check::parts::known_key;
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::catalog::KeyType;
use crate::iam::policy::{Condition, Statement, Test};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "operator-type-mismatch",
    group: Group::Validity,
    severity: Severity::Warning,
    summary: "an operator compares another type than its key holds",
    explanation: "\
        A numeric, date, Boolean, address or ARN operator fails on a key of another type. String \
        operators work on the text of any key, so they are reported only where text is the wrong \
        thing to compare: an address against a range.",
    aws_codes: &["TYPE_MISMATCH"],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*",
 "Condition": {"StringEquals": {"aws:SourceIp": "203.0.113.0/24"}}}"#,
        good: r#"{"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*",
 "Condition": {"IpAddress": {"aws:SourceIp": "203.0.113.0/24"}}}"#,
    },
    check: RunsOn::Statement(check),
};

fn check(_: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    for condition in &statement.conditions {
        let Some(key) = known_key(condition).filter(|key| !suits(condition, key.key_type)) else {
            continue;
        };
        let (holds, operators) = match key.key_type {
            KeyType::String => ("text", "a `String…` operator"),
            KeyType::Arn => ("an ARN", "an `Arn…` operator"),
            KeyType::Numeric => ("a number", "a `Numeric…` operator"),
            KeyType::Date => ("a date", "a `Date…` operator"),
            KeyType::Bool => ("a Boolean", "`Bool`"),
            KeyType::Binary => ("bytes", "`BinaryEquals`"),
            KeyType::IpAddress => ("an address", "`IpAddress` or `NotIpAddress`"),
        };
        let Condition { key, operator, .. } = condition;
        let message = format!("`{key}` holds {holds}, which `{operator}` does not compare");
        findings.add(&condition.key_span, message).help(format!("use {operators}"));
    }
}

fn suits(condition: &Condition, key_type: KeyType) -> bool {
    match (condition.operator.test, key_type) {
        (
            Test::StringEquals | Test::StringEqualsIgnoreCase | Test::StringLike,
            KeyType::IpAddress,
        ) => !condition.values.iter().any(|value| value.text.contains('/')),
        // A service's text keys often hold ARNs, numbers or Booleans, and so may any tag.
        (_, KeyType::String)
            if !condition.lookup.starts_with("aws:") || condition.lookup.contains('/') =>
        {
            true
        }
        (Test::StringEquals | Test::StringEqualsIgnoreCase | Test::StringLike | Test::Null, _)
        | (Test::Arn, KeyType::Arn)
        | (Test::Numeric(_), KeyType::Numeric | KeyType::Date)
        | (Test::Date(_), KeyType::Date)
        | (Test::Bool, KeyType::Bool)
        | (Test::Binary, KeyType::Binary)
        | (Test::IpAddress, KeyType::IpAddress) => true,
        (Test::Arn, KeyType::String) => condition.lookup == "aws:federatedprovider",
        _ => false,
    }
}
