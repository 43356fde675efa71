//! Undoes what Markdown, redaction and a short selection do to a policy.

use crate::iam::catalog;
use crate::iam::policy::Arn;
use crate::iam::policy::arn::is_account_id;
use crate::input::errors::redaction;
use crate::text::{Entry, Node, Value};

/// Drops the statements that were cut before their end. False if that leaves a policy with none.
pub fn keep_whole_statements(tree: &mut Node) -> bool {
    let is_whole = |statement: &Node| {
        let has = |keys: &[&str]| keys.iter().any(|key| statement.get(key).is_some());
        has(&["Effect"])
            && has(&["Action", "NotAction"])
            && has(&["Resource", "NotResource", "Principal"])
    };
    let mut has_statements = tree.get("Version").is_none() || tree.get("Statement").is_some();
    each_entry(tree, &mut |entry| match (entry.key.as_str(), &mut entry.value.value) {
        ("Statement", Value::List(statements)) => {
            statements.retain(is_whole);
            has_statements &= !statements.is_empty();
        }
        ("Statement", _) => has_statements &= is_whole(&entry.value),
        _ => {}
    });
    has_statements
}

/// Markdown takes asterisks for emphasis. If any value is senseless without one, puts back all
/// that can be told, and says so.
pub fn restore_asterisks(tree: &mut Node) -> bool {
    let mut is_damaged = false;
    each_pattern(tree, &mut |text| is_damaged |= is_senseless(text));
    if is_damaged {
        each_pattern(tree, &mut |text| *text = with_asterisks(text));
    }
    is_damaged
}

fn is_senseless(pattern: &str) -> bool {
    match Arn::parse(pattern) {
        Some(arn) => {
            arn.resource.is_empty()
                || (arn.resource.ends_with('/') && !matches!(arn.service, "iam" | "s3"))
        }
        None => pattern.is_empty() || (pattern.ends_with(':') && pattern.matches(':').count() == 1),
    }
}

fn with_asterisks(pattern: &str) -> String {
    let is_open =
        pattern.is_empty() || pattern.ends_with(['/', ':', '-']) || is_start_of_actions(pattern);
    let end = if is_open { "*" } else { "" };
    let Some(arn) = Arn::parse(pattern).filter(|arn| arn.service != "s3") else {
        return format!("{pattern}{end}");
    };
    let or_any = |field| if str::is_empty(field) { "*" } else { field };
    let region = if arn.service == "iam" { arn.region } else { or_any(arn.region) };
    let resource = arn.resource.replace("//", "/*/").replace("//", "/*/");
    format!(
        "arn:{}:{}:{region}:{}:{resource}{end}",
        arn.partition,
        arn.service,
        or_any(arn.account)
    )
}

/// `ec2:Describe`
fn is_start_of_actions(text: &str) -> bool {
    let service = text.split_once(':').and_then(|(prefix, _)| catalog::service(prefix));
    !catalog::knows_action(text)
        && service.is_some_and(|service| {
            service.actions().iter().any(|action| action.name.starts_with(text))
        })
}

/// Turns `xxx`, `***` and ids of the wrong length into the placeholders that policy files may have.
pub fn mark_redactions(tree: &mut Node) {
    tree.edit_strings(&mut |text| {
        if let Some(arn) = Arn::parse(text) {
            let is_made_up = arn.account.bytes().all(|byte| byte.is_ascii_digit())
                && !is_account_id(arn.account);
            let is_hidden =
                !arn.account.is_empty() && (is_made_up || redaction::is_mask(arn.account));
            let account = if is_hidden { "<account>" } else { arn.account };
            let region = if redaction::is_mask(arn.region) { "<region>" } else { arn.region };
            *text = format!(
                "arn:{}:{}:{region}:{account}:{}",
                arn.partition, arn.service, arn.resource
            );
        }
        *text = redaction::as_placeholders(text);
    });
}

/// The strings in which a policy takes wildcards.
fn each_pattern(tree: &mut Node, edit: &mut impl FnMut(&mut String)) {
    each_entry(tree, &mut |entry| {
        let is_like = entry.key.contains("Like");
        let elements = ["Action", "NotAction", "Resource", "NotResource"];
        match &mut entry.value.value {
            Value::Map(tests) if is_like => {
                tests.iter_mut().for_each(|test| test.value.edit_strings(edit))
            }
            Value::List(_) | Value::String(_) if elements.contains(&entry.key.as_str()) => {
                entry.value.edit_strings(edit);
            }
            _ => {}
        }
    });
}

fn each_entry(node: &mut Node, visit: &mut impl FnMut(&mut Entry)) {
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(|item| each_entry(item, visit)),
        Value::Map(entries) => {
            for entry in entries {
                visit(entry);
                each_entry(&mut entry.value, visit);
            }
        }
        _ => {}
    }
}
