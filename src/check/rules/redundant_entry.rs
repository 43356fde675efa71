use std::collections::HashMap;

use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::policy::{Arn, Clause, Item, Statement, Truth};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "redundant-entry",
    group: Group::Pedantic,
    severity: Severity::Note,
    summary: "an action or resource is covered by another in the same list",
    explanation: "\
        The entry is repeated, or a wildcard beside it already matches it. Removing it changes \
        nothing and saves space.",
    aws_codes: &["REDUNDANT_ACTION", "REDUNDANT_RESOURCE"],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": ["ec2:Describe*", "ec2:DescribeSubnets"], "Resource": "*"}"#,
        good: r#"{"Effect": "Allow", "Action": "ec2:Describe*", "Resource": "*"}"#,
    },
    check: RunsOn::Statement(check),
};

fn check(_: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    if let Some(actions) = &statement.actions {
        covered(actions, findings, |pattern, text| pattern.matches(&text.to_ascii_lowercase()));
    }
    if let Some(resources) = &statement.resources {
        covered(resources, findings, |pattern, text| {
            pattern.matches(text, Arn::parse(text).as_ref(), &|_| None)
        });
    }
}

/// A pattern without `?` that matches another's text matches all that the other does.
fn covered<T>(
    clause: &Clause<T>,
    findings: &mut Findings<'_>,
    matches: impl Fn(&T, &str) -> Truth,
) {
    let sure = || clause.items.iter().filter(|item| item.gap.is_none());
    let wide: Vec<_> =
        sure().filter(|it| it.text.contains('*') && !it.text.contains('?')).collect();
    let mut seen = HashMap::new();
    for item @ Item { text, .. } in sure() {
        let covers =
            |wide: &&Item<T>| wide.text != *text && matches(&wide.pattern, text) == Truth::Yes;
        if let Some(other) = seen.insert(text, item).or_else(|| wide.iter().copied().find(covers)) {
            findings
                .add(&item.span, format!("`{text}` adds nothing"))
                .label(&other.span, "this covers it");
        }
    }
}
