//! Who can reach something, in each format.

pub mod diagram;
pub mod json;

use std::collections::HashSet;

use super::{assumptions, markdown};
use crate::reach::{Answer, Goal, Party, Principal, PrincipalKind};
use crate::text::{Gap, Span, distinct, hole, words};

/// Things that were not read, past which they are only counted.
const MOST_UNREAD: usize = 8;

/// One principal, ready for text or Markdown.
struct Entry {
    title: String,
    lines: Vec<String>,
}

pub fn text(answer: &Answer) -> String {
    let bold = anstyle::Style::new().bold();
    let mut text = String::new();
    for Entry { title, lines } in entries(answer) {
        text += &format!("{bold}{}{bold:#}\n", words::one_line(&title));
        lines.iter().for_each(|line| text += &format!("  - {}\n", words::one_line(line)));
        text.push('\n');
    }
    for line in remarks(answer).into_iter().chain([summary(answer)]) {
        text += &(words::one_line(&line) + "\n");
    }
    text
}

pub fn markdown(answer: &Answer) -> String {
    let mut page = format!("### Who can\n\n{}\n\n", markdown::text(&summary(answer)));
    for Entry { title, lines } in entries(answer) {
        page += &format!("- **{}**\n", markdown::text(&title));
        lines.iter().for_each(|line| page += &format!("  - {}\n", markdown::text(line)));
    }
    if !answer.principals.is_empty() {
        let picture = diagram::Diagram::of_answer(answer).mermaid();
        page += &format!("\n{}\n", markdown::block("mermaid", &picture));
    }
    remarks(answer).iter().for_each(|line| page += &format!("- {}\n", markdown::text(line)));
    page
}

fn entries(answer: &Answer) -> Vec<Entry> {
    let parties = || answer.principals.iter().map(|principal| &principal.party);
    let mut seen = HashSet::new();
    let shared: HashSet<_> =
        parties().map(|party| &party.name).filter(|name| !seen.insert(*name)).collect();
    let entry = |principal: &Principal| {
        let party = &principal.party;
        let verb = if principal.is_sure { "can" } else { "may" };
        let mut title = format!("{verb}: {} `{}`", noun(party), party.name);
        if shared.contains(&party.name) {
            let home = party.home.as_ref().filter(|home| hole::whole(home).is_none());
            let home = home.map(|home| format!(", {home}")).unwrap_or_default();
            title += &format!(" (`{}`{home})", party.scope);
        }
        Entry { title, lines: lines(principal) }
    };
    answer.principals.iter().map(entry).collect()
}

/// Each hop, where the goal is allowed, and the doubts in their places.
pub fn lines(principal: &Principal) -> Vec<String> {
    let mut lines = Vec::new();
    for hop in &principal.path {
        lines.push(format!("{hop}, at `{}`", place(&hop.span)));
        lines.extend(hop.doubt.as_ref().map(doubt_line));
    }
    if let Some(span) = &principal.allowed_at {
        let verb = if principal.doubt.is_some() { "may be" } else { "is" };
        lines.push(format!("`{}` {verb} allowed it, at `{}`", principal.holder.name, place(span)));
    }
    lines.extend(principal.doubt.as_ref().map(doubt_line));
    lines
}

fn doubt_line(gap: &Gap) -> String {
    let remedy = gap.remedy.as_ref().map(|remedy| format!("; {remedy}")).unwrap_or_default();
    format!("not sure, because {}{remedy}", gap.reason)
}

fn noun(party: &Party) -> &'static str {
    match party.kind {
        Some(PrincipalKind::User) => "user",
        Some(PrincipalKind::Role) => "role",
        Some(PrincipalKind::ServiceAccount) => "service account",
        Some(PrincipalKind::External) => "outside principal",
        None => "",
    }
}

fn place(span: &Span) -> String {
    format!("{}:{}", span.file().name(), span.start().line)
}

fn remarks(answer: &Answer) -> Vec<String> {
    let assumed = assumptions::lines(&answer.assumptions).into_iter();
    let unread = words::at_most(unread(answer), MOST_UNREAD, "more, which `iamcheck show` lists");
    let unread = unread.into_iter().map(|line| format!("not read: {line}"));
    assumed.map(|line| format!("assumed: {line}")).chain(unread).collect()
}

fn unread(answer: &Answer) -> Vec<String> {
    let mut all: Vec<_> = answer.unread.iter().collect();
    all.sort_by_key(|each| (!each.holds_iam, each.kind));
    let gaps = all.into_iter().map(|each| &each.gap);
    let mut told = HashSet::new();
    let lines = distinct(gaps.map(|gap| (place(&gap.span), &gap.reason, &gap.remedy))).into_iter();
    let lines = lines.map(|(place, reason, remedy)| match remedy {
        Some(remedy) if told.insert(remedy) => format!("`{place}`: {reason}; {remedy}"),
        _ => format!("`{place}`: {reason}"),
    });
    lines.collect()
}

/// "`s3:GetObject` on any resource"
pub fn goal(goal: &Goal) -> String {
    match goal {
        Goal::Admin => "full access".to_owned(),
        Goal::Access { action, resource: None } => format!("`{action}` on some resource"),
        Goal::Access { action, resource: Some(resource) } => format!("`{action}` on `{resource}`"),
    }
}

/// "2 principals can reach `s3:GetObject` on some resource, and 1 may (9 roles and users read)".
fn summary(answer: &Answer) -> String {
    let sure = answer.principals.iter().filter(|principal| principal.is_sure).count();
    let what = goal(&answer.goal);
    let found = match (sure, answer.principals.len() - sure) {
        (0, 0) if answer.unread.is_empty() => format!("nobody can reach {what}"),
        (0, 0) => format!("nobody in what was read can reach {what}"),
        (0, possible) => format!("{} may reach {what}", words::count(possible, "principal")),
        (_, 0) => format!("{} can reach {what}", words::count(sure, "principal")),
        (_, more) => {
            format!("{} can reach {what}, and {more} more may", words::count(sure, "principal"))
        }
    };
    match answer.identities {
        0 => format!("{found} (the inputs define no role or user)"),
        1 => format!("{found} (1 role or user read)"),
        number => format!("{found} ({number} roles and users read)"),
    }
}
