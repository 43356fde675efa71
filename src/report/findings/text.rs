//! Findings for a terminal.

use crate::check::{Finding, Report};
use crate::report::assumptions;
use crate::report::snippet::Drawing;
use crate::text::words;

/// With `verbose`, also what was assumed.
pub fn render(report: &Report, verbose: bool) -> String {
    let shown = super::worst_first(super::coverage::shown(report, verbose));
    let mut text = crate::text::parallel::map(&shown, 16, |it| draw(it) + "\n").concat();
    let assumed = assumptions::lines(&report.assumptions)
        .into_iter()
        .map(|assumption| format!("assumed: {assumption}"));
    for line in assumed
        .filter(|_| verbose)
        .chain(super::coverage::lines(report, verbose))
        .chain(super::runs::lines(&report.runs, verbose))
        .chain([super::summary(report)])
    {
        text += &words::printable(&line);
        text.push('\n');
    }
    text
}

pub fn draw(finding: &Finding) -> String {
    let drawing = Drawing {
        details: finding.details.clone(),
        labels: finding.labels.clone(),
        notes: super::notes(finding),
        helps: finding.helps.clone(),
        ..Drawing::new(finding.severity, finding.rule.id, &finding.message)
    };
    drawing.draw()
}
