use std::collections::HashSet;

use crate::check::parts::{entries, is_allow, is_allowed_anyway, listed};
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::catalog;
use crate::iam::policy::{Glob, Item, Statement, Truth};
use crate::text::{Severity, words};
use crate::workload;

pub static RULE: Rule = Rule {
    id: "unknown-action",
    group: Group::Validity,
    severity: Severity::Error,
    summary: "an action or its service does not exist",
    explanation: "\
        IAM accepts an action that does not exist, and it then allows or denies nothing. A name \
        that is close to a real one is an error. Any other is a warning, because the built-in \
        catalogue may be older than the action.\n\n\
        A harmless extra is a note: the statement also lists what was meant, as with \
        `sqs:SendMessageBatch` beside `sqs:SendMessage`, or it is an Allow of real actions of that \
        service and the name is like none that it lacks. So is a common verb with a wildcard, \
        such as `Get*` on a service that has no such action yet. Of a statement's names in one \
        service that are like no real one, only the first is a warning.",
    aws_codes: &["INVALID_ACTION", "INVALID_SERVICE_IN_ACTION"],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "ec2:DescribeSubnet", "Resource": "*"}"#,
        good: r#"{"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*"}"#,
    },
    check: RunsOn::Statement(check),
};

const SHORT_PREFIX: usize = 3;

fn check(document: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    let mut told_services = HashSet::new();
    for entry in entries(&statement.actions).filter(|entry| is_unknown(entry)) {
        let text = entry.text.as_str();
        let prefix = text.split(':').next().unwrap_or_default();
        let message = match (catalog::knows_service(prefix), entry.pattern.has_wildcards()) {
            (false, _) => format!("`{text}` names no known service"),
            (true, true) => format!("`{text}` matches no known action"),
            (true, false) => format!("`{text}` is not a known action"),
        };
        let finding = findings.add(&entry.span, message);
        let meant = permission_of(text).map(str::to_owned).or_else(|| suggestion(entry));
        match &meant {
            Some(action) if lists(statement, action) => finding
                .demote(Severity::Note)
                .help(format!("remove it: the statement has `{action}`")),
            // Such a call's action often takes other resources, and so has a statement of its own.
            Some(action)
                if permission_of(text).is_some() && is_beside(document, statement, action) =>
            {
                finding.demote(Severity::Note).help(format!("remove it: the policy has `{action}`"))
            }
            Some(action)
                if !is_slip(text, action) && is_allowed_anyway(document, statement, action) =>
            {
                finding
                    .demote(Severity::Note)
                    .help(format!("remove it: `{action}` is allowed anyway"))
            }
            Some(action) if is_slip(text, action) => finding.correct(text, action),
            Some(action) => {
                finding.demote(Severity::Warning).help(format!("did you mean `{action}`?"))
            }
            None if is_speculative(text) || is_extra(statement, text) => {
                finding.demote(Severity::Note)
            }
            None => finding.demote(Severity::Warning),
        };
        // What the catalogue lacks of a service, it usually lacks together.
        if meant.is_none() && finding.severity > Severity::Note && !told_services.insert(prefix) {
            finding.demote(Severity::Note);
        }
        finding.note(format!("the catalogue of actions is from {}", catalog::actions_date()));
    }
}

/// The action behind an API call that has none of its own name.
fn permission_of(call: &str) -> Option<&'static str> {
    workload::renamed_calls()
        .find(|(name, _)| name.eq_ignore_ascii_case(call))
        .map(|(_, action)| action)
}

fn is_beside(document: &Document<'_>, statement: &Statement, action: &str) -> bool {
    let action = action.to_ascii_lowercase();
    let mut others = document.policy.statements_for(&action);
    is_allow(statement)
        && others.any(|(_, other, matched)| matched == Truth::Yes && is_allow(other))
}

fn lists(statement: &Statement, action: &str) -> bool {
    let action = action.to_ascii_lowercase();
    entries(&statement.actions).any(|entry| entry.pattern.matches(&action) == Truth::Yes)
}

/// Whether an Allow has real actions of this service, and lacks none that the name is a start of
/// or an addition to, as `kms:Describe` is to `kms:DescribeKey`.
fn is_extra(statement: &Statement, text: &str) -> bool {
    let Some(service) = text.split(':').next().and_then(catalog::service) else { return false };
    let is_real = |entry: &Item<Glob>| {
        entry.text.split(':').next().is_some_and(|own| own.eq_ignore_ascii_case(service.prefix))
            && !is_unknown(entry)
    };
    if !is_allow(statement) || !listed(&statement.actions).iter().any(is_real) {
        return false;
    }
    if text.contains(":Batch") && lists(statement, &text.replacen(":Batch", ":", 1)) {
        return true;
    }
    let written = text.trim_end_matches('*').to_ascii_lowercase();
    let mut alike = service
        .actions()
        .iter()
        .filter(|action| {
            let name = action.name.to_ascii_lowercase();
            name.starts_with(&written) || written.starts_with(&name)
        })
        .peekable();
    alike.peek().is_none() || alike.any(|action| lists(statement, action.name))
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
    // Any short word is close to some service, and a bare `*` gives no second sign.
    if name == "*" && prefix.len() <= SHORT_PREFIX {
        return None;
    }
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
    // Two other letters at the start make another word, as in `Deauthorize` and `Unauthorize`.
    let initial = |text: &str| text.split_once(':').and_then(|(_, name)| name.chars().next());
    let most = if same_service && initial(&written) == initial(&action) { 2 } else { 1 };
    words::slips(&written, &action, most).is_some()
}
