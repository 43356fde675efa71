use crate::check::parts::entries;
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::catalog;
use crate::iam::policy::{Glob, Item, Statement};
use crate::text::{Severity, words};

pub static RULE: Rule = Rule {
    id: "unknown-action",
    group: Group::Validity,
    severity: Severity::Error,
    summary: "an action or its service does not exist",
    explanation: "\
        IAM accepts an action that does not exist, and it then allows or denies nothing. A name \
        that is close to a real one is an error. Any other is a warning, because the built-in \
        catalogue may be older than the action. A common verb with a wildcard, such as `Get*` on \
        a service that has no such action yet, is a note.",
    aws_codes: &["INVALID_ACTION", "INVALID_SERVICE_IN_ACTION"],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "ec2:DescribeSubnet", "Resource": "*"}"#,
        good: r#"{"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*"}"#,
    },
    check: RunsOn::Statement(check),
};

fn check(_: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    for entry in entries(&statement.actions).filter(|entry| is_unknown(entry)) {
        let text = entry.text.as_str();
        let prefix = text.split(':').next().unwrap_or_default();
        let message = match (catalog::knows_service(prefix), entry.pattern.has_wildcards()) {
            (false, _) => format!("`{text}` names no known service"),
            (true, true) => format!("`{text}` matches no known action"),
            (true, false) => format!("`{text}` is not a known action"),
        };
        let finding = findings.add(&entry.span, message);
        match suggestion(entry) {
            Some(action) if is_slip(text, &action) => finding.correct(text, action),
            Some(action) => {
                finding.demote(Severity::Warning).help(format!("did you mean `{action}`?"))
            }
            None if is_speculative(text) => finding.demote(Severity::Note),
            None => finding.demote(Severity::Warning),
        };
        finding.note(format!("the catalogue of actions is from {}", catalog::actions_date()));
    }
}

/// Read-only policies list the usual verbs for every service, whether it has them or not.
fn is_speculative(text: &str) -> bool {
    let Some((prefix, verb)) = text.strip_suffix('*').and_then(|it| it.split_once(':')) else {
        return false;
    };
    let common = [
        "Get", "BatchGet", "List", "Describe", "View", "Search", "Lookup", "Create", "Update",
        "Put", "Delete", "Tag", "Untag",
    ];
    catalog::knows_service(prefix) && common.iter().any(|it| it.eq_ignore_ascii_case(verb))
}

/// A malformed action is the parser's to report.
fn is_unknown(entry: &Item<Glob>) -> bool {
    if catalog::knows_action(&entry.text) {
        return false;
    }
    let Some((prefix, name)) = entry.text.split_once(':') else { return false };
    if entry.pattern.has_holes()
        || prefix.is_empty()
        || prefix.contains(['*', '?'])
        || name.contains([':', '$'])
    {
        return false;
    }
    !entry.pattern.has_wildcards() || !catalog::knows_action_matching(&entry.pattern)
}

fn suggestion(entry: &Item<Glob>) -> Option<String> {
    let trimmed = entry.text.replace(char::is_whitespace, "");
    if !entry.pattern.has_wildcards() {
        return catalog::suggest_action(&trimmed).map(str::to_owned);
    }
    let (prefix, name) = trimmed.split_once(':')?;
    let prefix = words::closest(prefix, catalog::services().iter().map(|service| service.prefix))?;
    let pattern = format!("{prefix}:{name}");
    let exists =
        catalog::actions_matching(&Glob::new(&pattern.to_ascii_lowercase())).next().is_some();
    exists.then_some(pattern)
}

/// Whether the two differ by a slip of the keyboard, rather than by a word.
fn is_slip(written: &str, action: &str) -> bool {
    let (written, action) = (written.to_ascii_lowercase(), action.to_ascii_lowercase());
    let same_service = written.split(':').next() == action.split(':').next();
    words::slips(&written, &action, if same_service { 2 } else { 1 }).is_some()
}
