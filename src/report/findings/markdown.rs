//! Findings for a step summary or a pull request's comment.

use crate::check::{Finding, Report};
use crate::report::markdown::{code, text};
use crate::text::words;

/// A comment is refused above 65,536 characters, and may also hold a diff.
const MOST_BYTES: usize = 40_000;
const LINE_CHARACTERS: usize = 1000;

/// The findings must still fit below them.
const MOST_RUNS: usize = 50;

pub fn render(report: &Report) -> String {
    let mut page = format!("### iamcheck\n\n{}\n", text(&super::summary(report)));
    if !report.runs.is_empty() {
        page.push('\n');
        page.extend(
            super::runs::lines(&report.runs, false)
                .iter()
                .take(MOST_RUNS)
                .map(|line| format!("- {}\n", text(line))),
        );
    }
    let coverage = super::coverage::lines(report, false);
    if !coverage.is_empty() {
        page.push('\n');
        page.extend(coverage.iter().map(|line| format!("- {}\n", text(line))));
    }
    let findings = super::worst_first(super::coverage::shown(report, false));
    if !findings.is_empty() {
        page += "\n| Level | Rule | Place | Finding |\n| --- | --- | --- | --- |\n";
    }
    for (shown, finding) in findings.iter().enumerate() {
        let row = row(finding);
        if page.len() + row.len() > MOST_BYTES {
            let rest = words::count(findings.len() - shown, "more finding");
            return page + &format!("\n{rest} did not fit; `iamcheck check` lists them all.\n");
        }
        page += &row;
    }
    page
}

fn row(finding: &Finding) -> String {
    let place = finding.span().map(|it| code(&format!("{}:{}", it.file().name(), it.start().line)));
    let lines = [finding.message.clone()].into_iter().chain(super::elaboration(finding));
    let shorten = |line: &str| words::printable(line).chars().take(LINE_CHARACTERS).collect();
    let lines: Vec<_> = lines.map(|line| shorten(&line)).map(|line: String| text(&line)).collect();
    let (severity, place) = (finding.severity.name(), place.unwrap_or_default());
    format!("| {severity} | `{}` | {place} | {} |\n", finding.rule.id, lines.join("<br>"))
}
