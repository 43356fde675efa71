//! What a correction lets through that the mistake had kept shut.

use crate::iam::catalog::{self, Action};
use crate::iam::policy::{Glob, Statement};
use crate::text::words;

/// Services in which every change is one to who may do what.
const IDENTITY_SERVICES: [&str; 4] = ["iam", "sts", "organizations", "sso"];

const DESTRUCTIVE_VERBS: [&str; 5] = ["Delete", "Terminate", "Disable", "Purge", "ScheduleKey"];

fn is_dangerous(action: &Action) -> bool {
    let (access, name) = (action.access(), action.name.rsplit(':').next().unwrap_or_default());
    access.permissions
        || (access.write && IDENTITY_SERVICES.contains(&action.service()))
        || (access.write && DESTRUCTIVE_VERBS.iter().any(|verb| name.starts_with(verb)))
}

/// A note for changing `old` to `new` in `statement`, if that brings a dangerous action to life.
pub fn of_correction(statement: &Statement, old: &str, new: &str) -> Option<String> {
    let listed = statement.actions.as_ref().filter(|clause| !clause.negated)?;
    let patterns = match listed.items.iter().any(|item| item.text == old) {
        true => vec![Glob::new(&new.to_lowercase())],
        false => listed.items.iter().map(|item| item.pattern.clone()).collect(),
    };
    let opened = patterns.iter().flat_map(catalog::actions_matching);
    let opened: Vec<_> = opened.filter(|action| is_dangerous(action)).map(|x| x.name).collect();
    if opened.is_empty() {
        return None;
    }
    let resources = statement.resources.iter().filter(|clause| !clause.negated);
    let resources: Vec<_> = resources.flat_map(|clause| &clause.items).map(|x| &x.text).collect();
    let on = match resources.is_empty() {
        true => String::new(),
        false => format!(" on {}", words::quoted_some(resources, 2, "and")),
    };
    Some(format!(
        "correcting `{old}` gives new access: {}{on}, which can destroy things or change who has \
         access; if nobody has missed it, remove it instead",
        words::quoted_some(opened, 3, "and")
    ))
}
