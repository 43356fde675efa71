use crate::check::{Document, Example, Findings, Group, Replacement, Rule, RunsOn};
use crate::iam::policy::{Condition, Operator, Statement, Test};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "wildcard-without-like",
    group: Group::Ineffective,
    severity: Severity::Warning,
    summary: "a wildcard stands under an operator that takes it literally",
    explanation: "\
        `StringEquals` and its relatives compare `*` and `?` as plain characters. Only \
        `StringLike`, `StringNotLike` and the ARN operators have wildcards.",
    aws_codes: &["WILDCARD_WITHOUT_LIKE_OPERATOR"],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "ec2:TerminateInstances", "Resource": "*",
 "Condition": {"StringEquals": {"aws:ResourceTag/karpenter.sh/nodepool": "*"}}}"#,
        good: r#"{"Effect": "Allow", "Action": "ec2:TerminateInstances", "Resource": "*",
 "Condition": {"StringLike": {"aws:ResourceTag/karpenter.sh/nodepool": "*"}}}"#,
    },
    check: RunsOn::Statement(check),
};

/// Keys for HTTP headers, whose value may well be `*`.
const LITERAL_STARS: [&str; 2] = ["s3:if-none-match", "s3:if-match"];

fn check(_: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    let is_literal = |it: &&Condition| {
        matches!(it.operator.test, Test::StringEquals | Test::StringEqualsIgnoreCase)
            && !LITERAL_STARS.contains(&it.lookup.as_str())
    };
    for condition in statement.conditions.iter().filter(is_literal) {
        let operator = condition.operator;
        let Some(value) = condition.values.iter().find(|value| has_wildcard(&value.text)) else {
            continue;
        };
        let base = if operator.negated { "StringNotLike" } else { "StringLike" };
        let like = Operator { base, test: Test::StringLike, ..operator };
        let message =
            format!("`{operator}` reads the wildcard in `{}` as a plain character", value.text);
        let finding = findings.add(&value.span, message).label(&condition.operator_span, "");
        finding.help(format!("test `{}` with `{like}`", condition.key));
        // Renaming must neither change another key's test nor repeat an operator.
        let affected =
            statement.conditions.iter().filter(|it| [operator, like].contains(&it.operator));
        if affected.count() == 1 && operator.test == Test::StringEquals {
            let span = condition.operator_span.clone();
            finding.correction = Some(Replacement {
                span,
                old: operator.to_string(),
                new: like.to_string(),
                editable: None,
            });
        }
    }
}

fn has_wildcard(text: &str) -> bool {
    let text = text.replace("${*}", "").replace("${?}", "");
    text.contains('*') || (text.contains('?') && !text.contains("://"))
}
