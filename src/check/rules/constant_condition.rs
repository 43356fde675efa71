use crate::check::parts::listed;
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::policy::{Arn, Clause, Condition, PrincipalPattern, Quantifier, Statement, Test};
use crate::text::{Severity, Span};

pub static RULE: Rule = Rule {
    id: "constant-condition",
    group: Group::Ineffective,
    severity: Severity::Warning,
    summary: "a condition or list decides the same way for every request",
    explanation: "\
        The condition is always true or always false: `Null` under a set operator, a key with no \
        values, a session's ARN under `aws:PrincipalArn` (which holds the role's), or a key of \
        accounts and organizations tested on a service principal. An empty `Action`, `Resource` \
        or `Principal` list matches nothing, and is a note.",
    aws_codes: &[
        "NULL_WITH_QUALIFIER",
        "EMPTY_ARRAY_CONDITION",
        "EMPTY_ARRAY_CONDITION_FORALLVALUES",
        "EMPTY_ARRAY_CONDITION_FORANYVALUE",
        "EMPTY_ARRAY_CONDITION_IFEXISTS",
        "EMPTY_ARRAY_ACTION",
        "EMPTY_ARRAY_RESOURCE",
        "EMPTY_ARRAY_PRINCIPAL",
        "EMPTY_OBJECT_PRINCIPAL",
        "UNSUPPORTED_CONDITION_KEY_FOR_SERVICE_PRINCIPAL",
    ],
    example: Example::Statements {
        bad: r#"{"Effect": "Deny", "Action": "ec2:*", "Resource": "*",
 "Condition": {"ArnNotLike": {"aws:PrincipalArn": "arn:aws:sts::*:assumed-role/admin/*"}}}"#,
        good: r#"{"Effect": "Deny", "Action": "ec2:*", "Resource": "*",
 "Condition": {"ArnNotLike": {"aws:PrincipalArn": "arn:aws:iam::*:role/admin"}}}"#,
    },
    check: RunsOn::Statement(check),
};

const KEYS_OF_ACCOUNTS: [&str; 3] =
    ["aws:principalorgid", "aws:principalorgpaths", "aws:principalarn"];

fn check(_: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    if statement.gap.is_some() {
        return;
    }
    let lists =
        [empty(&statement.actions), empty(&statement.resources), empty(&statement.principals)];
    for span in lists.into_iter().flatten() {
        findings
            .add(span, "the list is empty, so the statement matches nothing")
            .demote(Severity::Note);
    }
    let principals = listed(&statement.principals);
    let only_services = !principals.is_empty()
        && principals.iter().all(|it| matches!(it.pattern, PrincipalPattern::Service(_)));
    for condition @ Condition { key, key_span, operator, .. } in &statement.conditions {
        if let Some(quantifier) = operator.quantifier.filter(|_| operator.test == Test::Null) {
            let always = quantifier == Quantifier::All;
            findings
                .add(&condition.operator_span, format!("`{operator}` is always {always}"))
                .help("use `Null`");
        } else if condition.values.is_empty() {
            findings
                .add(key_span, format!("`{key}` is compared with no values"))
                .demote(Severity::Note);
        } else if only_services && KEYS_OF_ACCOUNTS.contains(&condition.lookup.as_str()) {
            findings
                .add(key_span, format!("a service principal has no `{key}`"))
                .help("use `aws:SourceOrgID`, `aws:SourceAccount` or `aws:SourceArn`");
        } else if condition.lookup == "aws:principalarn" {
            sessions(condition, findings);
        }
    }
}

fn empty<T>(clause: &Option<Clause<T>>) -> Option<&Span> {
    clause.as_ref().filter(|it| !it.negated && it.items.is_empty()).map(|it| &it.key_span)
}

fn sessions(condition: &Condition, findings: &mut Findings<'_>) {
    let arns = || condition.values.iter().filter_map(|it| Some((it, Arn::parse(&it.text)?)));
    for (value, arn) in arns().filter(|(_, arn)| arn.resource_type() == "assumed-role") {
        let name = arn.resource.split('/').nth(1).unwrap_or("*");
        let role = format!("arn:{}:iam::{}:role/{name}", arn.partition, arn.account);
        if !arns().any(|(_, other)| other.resource_type() == "role" && other.name() == name) {
            let message = "`aws:PrincipalArn` holds the role's ARN, never a session's";
            findings
                .add(&value.span, message)
                .help(format!("write `{role}`, with the role's path if it has one"));
        }
    }
}
