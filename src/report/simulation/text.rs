//! `simulate` and `explain` for a terminal.

use anstyle::{AnsiColor, Style};

use super::{failure, grid, summary};
use crate::iam::causes;
use crate::report::assumptions;
use crate::simulate::{CheckResult, Simulation, Verdict, failures};
use crate::text::{distinct, words};

const BOLD: Style = Style::new().bold();

/// With `verbose`, every check is listed with the statements that allow it, and every assumption.
pub fn render(simulation: &Simulation, verbose: bool) -> String {
    let mut sections = findings(simulation, verbose);
    sections.push(last_line(simulation.verdict(), &summary(simulation)));
    sections.join("\n")
}

pub fn last_line(verdict: Verdict, summary: &str) -> String {
    let style = style(verdict);
    format!("{style}{}{style:#}: {}\n", verdict.name(), words::printable(summary))
}

/// Every section but the last line, each ending in a line break.
pub fn findings(simulation: &Simulation, verbose: bool) -> Vec<String> {
    let mut sections = drawings(&simulation.results);
    sections.push(table(&grid::rows(&simulation.results)));
    // One call's checks are the answer to "what does this call need", so they are always shown.
    if verbose || simulation.results.iter().all(|result| result.workload.is_none()) {
        sections
            .push(simulation.results.iter().map(|result| check_line(result, verbose)).collect());
    }
    sections.push(list("assumed", &assumptions::of_simulation(simulation, verbose)));
    sections.push(list("notes", &simulation.remarks.notes));
    sections.retain(|section| !section.is_empty());
    sections
}

/// Each failure among the results. Environments that share their code often fail alike.
pub fn drawings(results: &[CheckResult]) -> Vec<String> {
    distinct(failures(results).iter().map(|found| failure::drawing(found).draw()))
}

pub fn style(verdict: Verdict) -> Style {
    let colour = match verdict {
        Verdict::Allow => AnsiColor::Green,
        Verdict::Unknown => AnsiColor::Yellow,
        Verdict::Deny => AnsiColor::Red,
    };
    colour.on_default().bold()
}

pub fn check_line(result: &CheckResult, verbose: bool) -> String {
    let style = style(result.decision.into());
    let operation = result.workload.as_ref().map(|check| match &check.version {
        Some(version) => format!("  [{version} {}]", check.operation),
        None => format!("  [{}]", check.operation),
    });
    let check = format!(
        "{} on {}{}",
        result.request.action,
        result.request.resource,
        operation.unwrap_or_default()
    );
    let mut lines =
        format!("{style}{:<13}{style:#} {}\n", result.decision.name(), one_line(&check));
    if verbose && Verdict::from(result.decision) == Verdict::Allow {
        for (layer, found) in causes::allowed_by(&result.check()) {
            let by =
                format!("by {} ({}, {})", found.name(), layer.name(), found.statement().anchor());
            lines.push_str(&format!("{:<13} {}\n", "", one_line(&by)));
        }
    }
    lines
}

pub fn one_line(text: &str) -> String {
    words::printable(text).replace('\n', "\\n")
}

/// A heading with its bullets, or nothing if there are none.
pub fn list(heading: &str, items: &[String]) -> String {
    let bullets: String = items
        .iter()
        .map(|item| format!("  - {}\n", words::paragraph(item).replace('\n', "\n    ")))
        .collect();
    if items.is_empty() { bullets } else { format!("{BOLD}{heading}:{BOLD:#}\n{bullets}") }
}

fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max()
    };
    let lines = rows.iter().enumerate().map(|(number, row)| {
        let cells = row.iter().enumerate().map(|(column, cell)| {
            let style = match cell.as_str() {
                _ if number == 0 => BOLD,
                _ if column == 0 => Style::new(),
                "ok" | "-" => Style::new(),
                "unknown" | "degraded" => style(Verdict::Unknown),
                _ => style(Verdict::Deny),
            };
            let width = if column + 1 == row.len() { 0 } else { width(column).unwrap_or(0) };
            format!("{style}{:<width$}{style:#}", one_line(cell))
        });
        cells.collect::<Vec<_>>().join("  ") + "\n"
    });
    lines.collect()
}
