//! The results of `--requests`, written as they come: a start, one piece a request, and an end.

use serde::Serialize;

use super::simulation::json::Record;
use super::simulation::{markdown as sections, text};
use super::{json, markdown};
use crate::iam::causes;
use crate::report::assumptions;
use crate::simulate::Verdict;
use crate::simulate::batch::{Answer, Outcome, Tally};
use crate::text::words;

/// One output format.
pub trait Writer: Sync {
    fn start(&self) -> String {
        String::new()
    }

    /// What stands between two answers.
    fn separator(&self) -> &'static str {
        ""
    }

    fn answer(&self, answer: &Answer) -> String;

    fn end(&self, tally: &Tally) -> String;
}

pub struct Text {
    pub verbose: bool,
}

pub struct Json;

pub struct Markdown {
    pub verbose: bool,
}

impl Writer for Text {
    fn answer(&self, answer: &Answer) -> String {
        let style = text::style(colour(answer.outcome()));
        let (decision, name) = (answer.result.decision.name(), text::one_line(&answer.result.name));
        let expected = expectation(answer).map(|words| format!(" ({words})")).unwrap_or_default();
        let head =
            format!("{style}{decision:<13}{style:#} line {}: {name}{expected}\n", answer.line);
        let reasons = reasons(answer, self.verbose);
        reasons.iter().fold(head, |lines, reason| lines + "  " + &text::one_line(reason) + "\n")
    }

    fn end(&self, tally: &Tally) -> String {
        let (style, status) = (text::style(overall(tally)), status(tally));
        let parts = [
            text::list("assumed", &assumptions::lines(&tally.remarks.assumptions)),
            text::list("notes", &tally.remarks.notes),
            format!("{style}{status}{style:#}: {}\n", summary(tally)),
        ];
        parts.iter().filter(|part| !part.is_empty()).flat_map(|part| ["\n", part]).collect()
    }
}

impl Writer for Json {
    fn start(&self) -> String {
        format!("{{\n  \"schema\": {},\n  \"results\": [", json::SCHEMA)
    }

    fn separator(&self) -> &'static str {
        ","
    }

    fn answer(&self, answer: &Answer) -> String {
        #[derive(Serialize)]
        struct Numbered<'a> {
            #[serde(flatten)]
            record: Record<'a>,
            line: usize,
            #[serde(skip_serializing_if = "Option::is_none")]
            expect: Option<&'static str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            met: Option<bool>,
        }
        let numbered = Numbered {
            record: Record::new(&answer.result),
            line: answer.line,
            expect: answer.expect.map(|expect| expect.name()),
            met: answer.expect.map(|_| answer.outcome() == Outcome::Passed),
        };
        "\n    ".to_owned() + &compact(&numbered)
    }

    fn end(&self, tally: &Tally) -> String {
        let fields = [
            ("decision", compact(&tally.verdict().name())),
            ("bad_lines", compact(&tally.bad_lines)),
            ("assumptions", compact(&assumptions::lines(&tally.remarks.assumptions))),
            ("notes", compact(&tally.remarks.notes)),
        ];
        let fields = fields.map(|(name, value)| format!(",\n  \"{name}\": {value}"));
        format!("\n  ]{}\n}}\n", fields.concat())
    }
}

impl Writer for Markdown {
    fn start(&self) -> String {
        "## iamcheck\n\n| Line | Request | Decision | Why |\n| --- | --- | --- | --- |\n".to_owned()
    }

    fn answer(&self, answer: &Answer) -> String {
        let decision = answer.result.decision.name();
        let decision = match expectation(answer) {
            None => decision.to_owned(),
            Some(words) if answer.outcome() == Outcome::Passed => format!("{decision} ({words})"),
            Some(words) => format!("**{decision}** ({words})"),
        };
        let reasons = reasons(answer, self.verbose);
        let reasons: Vec<_> = reasons.iter().map(|reason| markdown::text(reason)).collect();
        let name = markdown::code(&answer.result.name);
        format!("| {} | {name} | {decision} | {} |\n", answer.line, reasons.join("<br>"))
    }

    fn end(&self, tally: &Tally) -> String {
        let parts = [
            format!("**{}**: {}\n", status(tally), summary(tally)),
            sections::list("Assumed", &assumptions::lines(&tally.remarks.assumptions)),
            sections::list("Notes", &tally.remarks.notes),
        ];
        parts.iter().filter(|part| !part.is_empty()).flat_map(|part| ["\n", part]).collect()
    }
}

/// Records hold only strings, numbers and lists, which always serialise.
fn compact(value: &impl Serialize) -> String {
    json::printable(serde_json::to_string(value).unwrap_or_default())
}

fn expectation(answer: &Answer) -> Option<String> {
    answer.expect.map(|expect| match answer.outcome() {
        Outcome::Passed => "as expected".to_owned(),
        Outcome::Unknown | Outcome::Failed => format!("expected {}", expect.name()),
    })
}

/// Why the request got its answer, unless that is the answer that was wanted.
fn reasons(answer: &Answer, verbose: bool) -> Vec<String> {
    if answer.outcome() == Outcome::Passed && !verbose {
        return Vec::new();
    }
    if Verdict::from(answer.result.decision) == Verdict::Allow {
        let statements = causes::allowed_by(&answer.result.check()).into_iter();
        let reasons = statements.map(|(layer, found)| {
            format!(
                "{}: allowed by {} ({})",
                found.statement().anchor(),
                found.name(),
                layer.name()
            )
        });
        return reasons.collect();
    }
    let reasons = answer.result.main_causes().map(|cause| match cause.span() {
        Some(span) => format!("{span}: {}", cause.full_message()),
        None => cause.full_message(),
    });
    reasons.collect()
}

/// A line that did what was wanted is green, even if that is a deny.
fn colour(outcome: Outcome) -> Verdict {
    match outcome {
        Outcome::Passed => Verdict::Allow,
        Outcome::Unknown => Verdict::Unknown,
        Outcome::Failed => Verdict::Deny,
    }
}

fn overall(tally: &Tally) -> Verdict {
    if tally.bad_lines > 0 { Verdict::Deny } else { colour(tally.outcome) }
}

fn status(tally: &Tally) -> &'static str {
    match tally.outcome {
        _ if tally.bad_lines > 0 => "error",
        Outcome::Passed if tally.expected > 0 => "passed",
        Outcome::Failed if tally.expected > 0 => "failed",
        outcome => colour(outcome).name(),
    }
}

/// "3 requests, 2 allowed and 1 denied; 2 of 3 expectations met".
fn summary(tally: &Tally) -> String {
    let counts = [(tally.allowed, "allowed"), (tally.denied, "denied"), (tally.unknown, "unknown")];
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let counts = words::join(counts.map(|(count, word)| format!("{count} {word}")), "and");
    let (requests, expected, bad) = (tally.requests(), tally.expected, tally.bad_lines);
    let parts = [
        (requests > 0).then(|| format!("{}, {counts}", words::count(requests, "request"))),
        (expected > 0)
            .then(|| format!("{} of {} met", tally.met, words::count(expected, "expectation"))),
        (bad > 0).then(|| format!("{} could not be read", words::count(bad, "line"))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
