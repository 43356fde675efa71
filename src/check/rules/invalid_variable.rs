use crate::check::parts::entries;
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::catalog;
use crate::iam::policy::{Glob, Statement, Test};
use crate::text::{Severity, Span, hole};

pub static RULE: Rule = Rule {
    id: "invalid-variable",
    group: Group::Validity,
    severity: Severity::Error,
    summary: "a policy variable is malformed, or stands where it has no value",
    explanation: "\
        `${key}` is replaced only in resources and in the values of string and ARN operators, \
        only in version `2012-10-17`, and only for a key that has one value. Anywhere else it is \
        plain text or matches nothing.\n\n\
        A name that is no condition key is a warning: it is often a template's placeholder that \
        nothing fills.",
    aws_codes: &[
        "MISSING_BRACE_IN_VARIABLE",
        "MISSING_QUOTE_IN_VARIABLE",
        "UNSUPPORTED_SPACE_IN_VARIABLE",
        "EMPTY_VARIABLE",
        "VARIABLE_UNSUPPORTED_IN_ELEMENT",
        "VARIABLE_UNSUPPORTED_IN_VERSION",
        "INVALID_VARIABLE_FOR_OPERATOR",
    ],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "s3:GetObject",
 "Resource": "arn:aws:s3:::home/${aws:username/*"}"#,
        good: r#"{"Effect": "Allow", "Action": "s3:GetObject",
 "Resource": "arn:aws:s3:::home/${aws:username}/*"}"#,
    },
    check: RunsOn::Statement(check),
};

fn check(document: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    let version = document.policy.version.as_ref().map(|version| version.value.as_str());
    let has_variables = version.is_some_and(|version| version != "2008-10-17");
    let mut replaced: Vec<_> = entries(&statement.resources)
        .map(|entry| (&entry.text, &entry.span, Some(entry.pattern.whole())))
        .collect();
    for entry in entries(&statement.actions) {
        misplaced(&entry.text, &entry.span, "an action", findings);
    }
    for entry in entries(&statement.principals) {
        misplaced(&entry.text, &entry.span, "a principal", findings);
    }
    for condition in &statement.conditions {
        misplaced(&condition.key, &condition.key_span, "a condition key", findings);
        for value in &condition.values {
            match condition.operator.test {
                Test::Numeric(_) | Test::Date(_) | Test::Binary | Test::IpAddress | Test::Null => {
                    let place = format!("a value of `{}`", condition.operator);
                    misplaced(&value.text, &value.span, &place, findings);
                }
                _ => replaced.push((&value.text, &value.span, value.pattern.glob())),
            }
        }
    }
    for (text, span, glob) in replaced {
        if !has_variables && holds_variable(text) {
            findings
                .add(span, "policy variables are plain text without version `2012-10-17`")
                .help("give the policy `\"Version\": \"2012-10-17\"`");
        }
        glob.into_iter().flat_map(Glob::variables).for_each(|key| valueless(key, span, findings));
    }
}

/// Whether `text` has a `${prefix:name}`, rather than some template's `${name}`.
fn holds_variable(text: &str) -> bool {
    let names = || text.split("${").skip(1).filter_map(|rest| rest.split('}').next());
    text.contains('$') && names().any(catalog::knows_key)
}

fn misplaced(text: &str, span: &Span, place: &str, findings: &mut Findings<'_>) {
    if holds_variable(text) {
        findings.add(span, format!("a policy variable is not replaced in {place}"));
    }
}

fn valueless(key: &str, span: &Span, findings: &mut Findings<'_>) {
    let is_claim =
        key.split(':').next().is_some_and(|prefix| prefix.contains('.')) && key.contains(':');
    if hole::any_in(key) || is_claim {
        return;
    }
    if catalog::is_multivalued(key) {
        findings.add(span, format!("`{key}` has several values, so it cannot be a variable"));
    } else if !catalog::knows_key(key) {
        let message =
            format!("the variable `{key}` is not a condition key, so this matches nothing");
        let finding = findings.add(span, message).demote(Severity::Warning);
        finding.helps.extend(catalog::suggest_key(key).map(|key| format!("did you mean `{key}`?")));
    }
}
