//! `simulate` and `explain` for a pull request or a ticket.

use super::{failure, grid, summary};
use crate::iam::causes;
use crate::report::assumptions;
use crate::report::markdown::{block, code, text};
use crate::simulate::{CheckResult, Failure, Simulation, failures};
use crate::text::distinct;

/// With `verbose`, a table lists every check with the statements that allow it.
pub fn render(simulation: &Simulation, verbose: bool) -> String {
    let heading =
        format!("## iamcheck: {}\n\n{}\n", simulation.verdict().name(), text(&summary(simulation)));
    let mut sections = vec![heading];
    sections.extend(findings(simulation, verbose));
    sections.join("\n")
}

/// Every section but the heading, each ending in a line break.
pub fn findings(simulation: &Simulation, verbose: bool) -> Vec<String> {
    let grid = grid::rows(&simulation.results);
    let mut sections =
        vec![table(grid.iter().map(|row| row.iter().map(|cell| text(cell)).collect()))];
    sections.extend(self::sections(&simulation.results));
    if verbose || simulation.results.iter().all(|result| result.workload.is_none()) {
        sections.push(checks(simulation));
    }
    sections.push(list("Assumed", &assumptions::of_simulation(simulation, verbose)));
    sections.push(list("Notes", &simulation.remarks.notes));
    sections.retain(|section| !section.is_empty());
    sections
}

/// Each failure among the results.
pub fn sections(results: &[CheckResult]) -> Vec<String> {
    distinct(failures(results).iter().map(section))
}

fn section(found: &Failure<'_>) -> String {
    let drawing = failure::drawing(found);
    let drawn = anstream::adapter::strip_str(&drawing.draw()).to_string();
    let body = drawn.split_once('\n').map_or("", |(_, body)| body);
    format!("### {}\n\n{}", text(&drawing.title), block("text", body))
}

pub fn checks(simulation: &Simulation) -> String {
    let rows = simulation.results.iter().map(|result| {
        let allowed_by =
            causes::allowed_by(&result.check()).into_iter().filter(|_| result.causes.is_empty());
        let names: Vec<_> = allowed_by.map(|(_, found)| text(&found.name())).collect();
        vec![
            result.decision.name().to_owned(),
            code(&result.request.action),
            code(&result.request.resource),
            names.join(", "),
        ]
    });
    let header = ["Decision", "Action", "Resource", "Allowed by"].map(str::to_owned).to_vec();
    if simulation.results.is_empty() {
        String::new()
    } else {
        table(std::iter::once(header).chain(rows))
    }
}

fn table(rows: impl Iterator<Item = Vec<String>>) -> String {
    let lines = rows.enumerate().map(|(number, cells)| {
        let rule = if number == 0 {
            format!("|{}\n", " --- |".repeat(cells.len()))
        } else {
            String::new()
        };
        format!("| {} |\n{rule}", cells.join(" | "))
    });
    lines.collect()
}

pub fn list(heading: &str, items: &[String]) -> String {
    let bullets: String = items.iter().map(|item| format!("- {}\n", text(item))).collect();
    if items.is_empty() { bullets } else { format!("### {heading}\n\n{bullets}") }
}
