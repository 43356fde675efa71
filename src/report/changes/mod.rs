//! What `diff` found, in each format.

mod blocks;
pub mod json;
pub mod markdown;
mod paths;
mod rules;
mod workloads;

use super::findings::{github, sarif};
use super::snippet::Drawing;
use crate::check::{Finding, Rule};
use crate::diff::{Comparison, Name, SettingChange, Verdict};
use crate::iam::sets::Direction;
use crate::report::assumptions;
use crate::text::{Severity, Span, words};

/// One thing to tell, ready for any format.
pub struct Block {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub title: String,
    pub details: Vec<String>,
    /// Labelled places on each side.
    pub new: Vec<(Span, String)>,
    pub old: Vec<(Span, String)>,
    pub notes: Vec<String>,
    pub helps: Vec<String>,
    /// Where the subject is defined on the new side.
    pub home: Option<Span>,
    pub sid: Option<String>,
}

impl Block {
    pub fn new(rule: &'static Rule, title: String) -> Self {
        let (details, notes, helps) = Default::default();
        Self {
            rule,
            severity: rule.severity,
            title,
            details,
            new: Vec::new(),
            old: Vec::new(),
            notes,
            helps,
            home: None,
            sid: None,
        }
    }
}

pub fn text(comparison: &Comparison, verbose: bool) -> String {
    let mut text: String =
        blocks::all(comparison).into_iter().map(|block| draw(block) + "\n").collect();
    let roster = comparison.roster.iter().map(roster_line);
    let settings =
        comparison.settings.iter().map(|it| format!("{} ({})", setting_line(it), place(&it.span)));
    let assumed = assumptions::of_comparison(&comparison.assumptions, verbose)
        .into_iter()
        .map(|assumption| format!("assumed: {assumption}"));
    for line in roster.chain(settings).chain(assumed).chain([summary(comparison)]) {
        text += &words::one_line(&line);
        text.push('\n');
    }
    text
}

pub fn sarif(comparison: &Comparison) -> serde_json::Value {
    sarif::document(&findings(comparison), true)
}

pub fn github(comparison: &Comparison) -> String {
    let roster = comparison.roster.iter().map(|names| github::log_line(&roster_line(names)));
    github::annotations(&findings(comparison))
        + &roster.collect::<String>()
        + &github::log_line(&summary(comparison))
}

fn draw(block: Block) -> String {
    let Block { rule, severity, title, details, new, old, notes, helps, .. } = block;
    let labels = new.into_iter().chain(old).collect();
    Drawing { details, labels, notes, helps, ..Drawing::new(severity, rule.id, title) }.draw()
}

/// A code host can point only into the new files, so places in the old ones become notes.
fn findings(comparison: &Comparison) -> Vec<Finding> {
    let of_blocks = blocks::all(comparison).into_iter().map(|block| {
        let Block { rule, severity, title, details, new, old, notes, helps, home, sid } = block;
        let (mut labels, elsewhere): (Vec<_>, Vec<_>) =
            new.into_iter().partition(|(span, _)| span.file().path().is_some());
        if labels.is_empty() {
            labels.extend(home.map(|span| (span, String::new())));
        }
        let elsewhere = elsewhere
            .into_iter()
            .chain(old)
            .map(|(span, label)| format!("`{}`: {label}", place(&span)));
        let notes = elsewhere.chain(notes).collect();
        Finding { severity, details, labels, notes, helps, sid, ..Finding::new(rule, title) }
    });
    let of_settings = comparison.settings.iter().map(|setting| Finding {
        labels: Vec::from_iter(setting.added.then(|| (setting.span.clone(), String::new()))),
        ..Finding::new(&rules::SETTINGS, setting_line(setting))
    });
    of_blocks.chain(of_settings).collect()
}

fn place(span: &crate::text::Span) -> String {
    format!("{}:{}", span.file().name(), span.start().line)
}

fn roster_line(names: &[Option<Name>; 2]) -> String {
    match names {
        [Some(old), Some(new)] if old.noun != new.noun => {
            format!("paired: {} with {}", old.phrase(), new.phrase())
        }
        [Some(old), Some(new)] => format!("renamed: {} is now `{}`", old.phrase(), new.label),
        [None, Some(new)] => format!("added: {} (`{}`)", new.phrase(), place(&new.span)),
        [Some(old), None] => format!("removed: {} (`{}`)", old.phrase(), place(&old.span)),
        [None, None] => String::new(),
    }
}

fn setting_line(setting: &SettingChange) -> String {
    format!(
        "{} {}: `{}`",
        setting.kind,
        if setting.added { "added" } else { "removed" },
        setting.text
    )
}

/// "wider: access is gained in 1 of 3 roles and policies".
fn summary(comparison: &Comparison) -> String {
    let verdict = comparison.verdict();
    let compared = match comparison.subjects {
        0 => "neither side has a role or policy".to_owned(),
        1 => "1 role or policy compared".to_owned(),
        number => format!("{number} roles and policies compared"),
    };
    let meaning = match verdict {
        Verdict::Equal => "both sides allow the same requests",
        Verdict::Wider => "access is gained",
        Verdict::Narrower => "access is lost, and none is gained",
        Verdict::Both => "access is gained and lost",
        Verdict::Unknown if !comparison.paths.is_empty() => "there may be a new path",
        Verdict::Unknown if comparison.changes.iter().any(|it| it.direction == Direction::Lost) => {
            "access is lost, and no gain was found"
        }
        Verdict::Unknown => "no change was found",
    };
    let undecided = match comparison.undecided.len() {
        0 => String::new(),
        1 => ", but 1 part is undecided".to_owned(),
        number => format!(", but {number} parts are undecided"),
    };
    let is_broken = comparison.impact.broken.iter().any(|result| result.decision.is_deny());
    let broken = if is_broken { "a workload breaks; " } else { "" };
    format!("{broken}{}: {meaning}{undecided} ({compared})", verdict.name())
}
