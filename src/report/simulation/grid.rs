//! Operations by versions: what breaks at which upgrade.

use crate::simulate::{CheckResult, Verdict, WorkloadCheck};
use crate::text::distinct;

/// A header row and a row for each operation. Neighbouring versions that agree share a column.
/// Empty unless there are several versions.
pub fn rows(results: &[CheckResult]) -> Vec<Vec<String>> {
    let checks: Vec<_> =
        results.iter().filter_map(|result| Some((result, result.workload.as_ref()?))).collect();
    let versions = distinct(checks.iter().filter_map(|(_, check)| check.version.as_deref()));
    if versions.len() < 2 {
        return Vec::new();
    }
    let operations = distinct(checks.iter().map(|(_, check)| check.operation.as_str()));
    let column = |version: &str| -> Vec<_> {
        let of_version: Vec<_> =
            checks.iter().filter(|(_, check)| check.version.as_deref() == Some(version)).collect();
        let cells = operations.iter().map(|operation| {
            cell(
                of_version
                    .iter()
                    .filter(|(_, check)| check.operation == *operation)
                    .map(|pair| **pair),
            )
        });
        cells.collect()
    };
    let columns: Vec<_> = versions.iter().map(|version| (*version, column(version))).collect();
    let mut rows: Vec<_> =
        ["operation"].iter().chain(&operations).map(|name| vec![(*name).to_owned()]).collect();
    for run in columns.chunk_by(|(_, left), (_, right)| left == right) {
        let (heading, cells) = match run {
            [(first, cells), .., (last, _)] => (format!("{first}-{last}"), cells),
            [(only, cells)] => ((*only).to_owned(), cells),
            [] => continue,
        };
        let texts = std::iter::once(heading).chain(cells.iter().map(|cell| (*cell).to_owned()));
        rows.iter_mut().zip(texts).for_each(|(row, text)| row.push(text));
    }
    rows
}

fn cell<'a>(checks: impl Iterator<Item = (&'a CheckResult, &'a WorkloadCheck)>) -> &'static str {
    let worst = checks.max_by_key(|(result, check)| {
        (Verdict::from(result.decision), std::cmp::Reverse(check.effect))
    });
    match worst.map(|(result, check)| (result.decision.into(), check.effect)) {
        None => "-",
        Some((Verdict::Allow, _)) => "ok",
        Some((Verdict::Unknown, _)) => "unknown",
        Some((Verdict::Deny, effect)) => effect.name(),
    }
}
