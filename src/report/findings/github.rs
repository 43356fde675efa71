//! Workflow commands that GitHub Actions shows as annotations.

use crate::check::{Finding, Report};
use crate::input::config::Root;
use crate::report::snippet::first_line;
use crate::text::{Severity, Span, words};

/// GitHub shows this many of each level for one step, and cuts longer messages.
const MOST_PER_LEVEL: usize = 10;
const MESSAGE_CHARACTERS: usize = 4096;

pub fn render(report: &Report) -> String {
    let lines = super::coverage::lines(report, false).into_iter().chain([super::summary(report)]);
    annotations(&report.findings) + &lines.map(|line| log_line(&line)).collect::<String>()
}

/// The worst first. Those past GitHub's limit become plain lines of the log.
pub fn annotations(findings: &[Finding]) -> String {
    let root = Root::repository();
    let (mut commands, mut rest) = (String::new(), String::new());
    for level in super::worst_first(findings).chunk_by(|a, b| a.severity == b.severity) {
        commands.extend(level.iter().take(MOST_PER_LEVEL).map(|it| annotation(it, &root)));
        rest.extend(level.iter().skip(MOST_PER_LEVEL).map(|finding| {
            let place = finding.span().map(|span| format!("{span}: ")).unwrap_or_default();
            let (severity, id) = (finding.severity.name(), finding.rule.id);
            log_line(&format!("{severity}[{id}] {place}{}", finding.message))
        }));
    }
    commands + &rest
}

/// One line that the runner does not obey. `text` must start with a word of ours.
pub fn log_line(text: &str) -> String {
    words::one_line(text).replace("##[", "## [") + "\n"
}

fn annotation(finding: &Finding, root: &Root) -> String {
    let command = match finding.severity {
        Severity::Note => "notice",
        other => other.name(),
    };
    let place = finding.span().map(|span| place(span, root)).unwrap_or_default();
    let title = property(&format!("iamcheck: {}", finding.rule.id));
    let message: String = super::plain_text(finding).chars().take(MESSAGE_CHARACTERS).collect();
    format!("::{command} {place}title={title}::{}\n", data(&message))
}

/// The runner drops the columns of a place that has several lines.
fn place(span: &Span, root: &Root) -> String {
    let span = span.at(first_line(span));
    let (file, start) = (property(&words::printable(&root.key(span.file()))), span.start());
    format!("file={file},line={},col={},endColumn={},", start.line, start.column, span.end().column)
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A").replace("##[", "## [")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
