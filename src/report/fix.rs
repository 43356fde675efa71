//! The results of `fix`.

use std::path::{Component, Path};
use std::sync::Arc;

use serde::Serialize;
use similar::TextDiff;

use super::json::SCHEMA;
use super::markdown::{block, text as escaped};
use super::simulation::{json, markdown, text};
use crate::fix::{FixRun, Revision};
use crate::input::files::Files;
use crate::simulate::{Failure, Fix, failures, orders};
use crate::text::{Encoding, distinct, words};

/// In more files than this, the fixes are mostly one change that is made again and again.
const MOST_FILES: usize = 12;

#[derive(Serialize)]
pub struct Document<'a> {
    schema: u32,
    written: bool,
    fixes: Vec<Summary<'a>>,
    files: Vec<ChangedFile<'a>>,
    remaining: Vec<json::Record<'a>>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Summary<'a> {
    description: String,
    file: Option<&'a str>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct ChangedFile<'a> {
    file: &'a str,
    diff: String,
}

impl<'a> Document<'a> {
    pub fn new(repair: &'a FixRun, written: bool) -> Self {
        let fixes = repair.fixes.iter().map(|fix| Summary {
            description: fix.description(),
            file: fix.place.as_ref().map(|span| span.file().name()),
            notes: &fix.notes,
        });
        let files = repair
            .revisions
            .iter()
            .map(|it| ChangedFile { file: it.original.name(), diff: diff(it) });
        Self {
            schema: SCHEMA,
            written,
            fixes: fixes.collect(),
            files: files.collect(),
            remaining: repair.remaining.iter().map(json::Record::new).collect(),
            notes: remarks(repair, written),
        }
    }
}

/// A patch for `git apply` or `patch -p1`. It holds the files' text as it is, so it is not safe to
/// show on a terminal.
pub fn patch(repair: &FixRun) -> String {
    repair.revisions.iter().map(diff).collect()
}

fn diff(Revision { original, text, is_new }: &Revision) -> String {
    let mark = if original.encoding() == Encoding::Utf8WithBom { "\u{feff}" } else { "" };
    let (old, new) = (format!("{mark}{}", original.text()), format!("{mark}{text}"));
    let old = if *is_new { "" } else { &old };
    // Both tools end lines only at a line feed.
    let lines = |text| str::split_inclusive(text, '\n').collect::<Vec<_>>();
    let (old, new) = (lines(old), lines(&new));
    let name = patch_name(original.path().unwrap_or(Path::new(original.name())));
    let end = if name.contains(' ') { "\t" } else { "" };
    let diff = TextDiff::configure().newline_terminated(true).diff_slices(&old, &new);
    let before = if *is_new { "/dev/null".to_owned() } else { format!("a/{name}{end}") };
    diff.unified_diff()
        .context_radius(if original.may_hold_secrets() { 0 } else { 3 })
        .header(&before, &format!("b/{name}{end}"))
        .to_string()
}

/// From the working directory where that is possible, and through any symbolic link.
fn patch_name(path: &Path) -> String {
    let files = Files::default();
    let real = files.canonical(path).unwrap_or_else(|| files.absolute(path));
    let relative = files.canonical(Path::new(".")).and_then(|here| real.strip_prefix(here).ok());
    let parts = relative.unwrap_or(path).components();
    let parts = parts.filter(|part| matches!(part, Component::Normal(_) | Component::ParentDir));
    let parts: Vec<_> = parts.map(|part| part.as_os_str().to_string_lossy()).collect();
    words::printable(&parts.join("/")).replace('\n', "\\n")
}

/// All but the patch.
pub fn text(repair: &FixRun, written: bool) -> String {
    let heading = match (written, repair.is_undecided) {
        (false, _) => "fixes",
        (true, true) => "changed",
        (true, false) => "fixed",
    };
    let mut sections = by_file(heading, &repair.fixes);
    if repair.is_tightening {
        sections.push(text::list("still denied", &denied(repair)));
    } else {
        sections.extend(text::drawings(&repair.remaining));
    }
    sections.push(text::list("notes", &notes(repair, written)));
    sections.push(words::printable(&summary(repair, written)) + "\n");
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

pub fn markdown(repair: &FixRun, written: bool) -> String {
    let mut sections = vec![
        format!("## iamcheck fix\n\n{}\n", escaped(&summary(repair, written))),
        markdown::list("Fixes", &orders(&repair.fixes)),
    ];
    sections.extend(
        (!repair.revisions.is_empty()).then(|| block("diff", &patch(repair).replace('\r', ""))),
    );
    if repair.is_tightening {
        sections.push(markdown::list("Still denied", &denied(repair)));
    } else {
        sections.extend(markdown::sections(&repair.remaining));
    }
    sections.push(markdown::list("Notes", &notes(repair, written)));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// One list, or one for each file if they are a few.
fn by_file(heading: &str, fixes: &[Arc<Fix>]) -> Vec<String> {
    fn file(fix: &Fix) -> Option<&str> {
        let placed = fix.place.as_ref().map(|span| span.file());
        fix.new_file.as_ref().or(placed).map(|file| file.name())
    }
    let files = distinct(fixes.iter().map(|fix| file(fix)));
    if !(2..=MOST_FILES).contains(&files.len()) {
        return vec![text::list(heading, &orders(fixes))];
    }
    let lists = files.into_iter().map(|name| {
        let own: Vec<_> = fixes.iter().filter(|fix| file(fix) == name).cloned().collect();
        let place = name.map(|name| format!(" in {}", words::one_line(name))).unwrap_or_default();
        text::list(&format!("{heading}{place}"), &orders(&own))
    });
    lists.collect()
}

/// A line for each failure, since tightening is not about them.
fn denied(repair: &FixRun) -> Vec<String> {
    distinct(failures(&repair.remaining).iter().map(Failure::title_with_cause))
}

fn notes(repair: &FixRun, written: bool) -> Vec<String> {
    let of_fixes = repair.fixes.iter().flat_map(|fix| fix.notes.iter().cloned());
    distinct(of_fixes.chain(remarks(repair, written)))
}

fn remarks(repair: &FixRun, written: bool) -> Vec<String> {
    let unpatchable = repair.revisions.iter().filter_map(|Revision { original, .. }| {
        let remark = match original.encoding() {
            Encoding::Utf16Le | Encoding::Utf16Be if !written => {
                "is not saved as UTF-8, so use `--write` rather than the diff"
            }
            Encoding::Lossy => {
                "holds bytes that are not UTF-8 or private-use characters, so `--write` refuses it \
                 and the diff may not apply"
            }
            _ => return None,
        };
        Some(format!("`{}` {remark}", original.name()))
    });
    let unknown = repair.unknown_checks();
    let unknown = (unknown > 0).then(|| {
        format!(
            "{} could not be decided; `iamcheck {}` says what would settle that",
            words::count(unknown, "check"),
            if repair.is_for_findings { "check" } else { "simulate" }
        )
    });
    let unread = repair.unread();
    let unread = unread.first().map(|first| {
        let help = first.helps.first().map(|help| format!("; {help}")).unwrap_or_default();
        let others = match unread.len() - 1 {
            0 => String::new(),
            count => format!(" (`iamcheck check` lists {count} more)"),
        };
        format!("some IAM was not read, because {}{others}{help}", first.message)
    });
    let errors = repair.other_errors();
    let errors = (errors > 0).then(|| {
        format!(
            "`iamcheck check` finds {} with no obvious correction",
            words::count(errors, "error")
        )
    });
    let own = unread.into_iter().chain(repair.notes.iter().cloned());
    own.chain(unpatchable).chain(unknown).chain(errors).collect()
}

fn summary(repair: &FixRun, written: bool) -> String {
    let files = words::count(repair.revisions.len(), "file");
    let noun = if repair.is_undecided { "change" } else { "verified fix" };
    let done = match repair.fixes.len() {
        0 if repair.remaining.is_empty() && !repair.is_undecided && !repair.is_left_open => {
            let limit = if repair.unread().is_empty() { "" } else { " in what was read" };
            return format!("nothing to fix{limit}");
        }
        0 => "no file was changed".to_owned(),
        count if written => format!("made {} in {files}", words::count(count, noun)),
        count => format!("{} for {files}, which `--write` makes", words::count(count, noun)),
    };
    match repair.remaining.len() {
        0 if repair.needs_attaching() => format!("{done}; a policy is still to be attached"),
        0 if repair.is_left_open => format!("{done}; a guard is still open"),
        0 if repair.is_undecided => format!("{done}; it is not known whether all is allowed"),
        0 => done,
        count => format!("{done}; {} still denied", words::count(count, "check")),
    }
}
