//! `check --base`: which findings a change brought.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::rules::unreadable_input;
use super::{Finding, Report, gaps, run, suppress};
use crate::iam::policy::{Truth, same_text};
use crate::input::config::{Config, Root};
use crate::input::files::Files;
use crate::input::files::snapshot::Snapshot;
use crate::input::inventory::Unread;
use crate::project::{Inputs, Project};
use crate::simulate::{CheckResult, Verdict};
use crate::text::{Errors, Span, parallel};

/// Checks the project, and marks the findings that `revision` had too. What cannot be read there counts
/// as having had none.
pub fn run_since(
    inputs: Inputs,
    revision: &str,
    use_baseline: bool,
) -> Result<(Project, Report), Errors> {
    Snapshot::verify(revision)?;
    let is_for_files = inputs.paths.iter().any(|path| inputs.options.files.is_file(path));
    let now = || {
        let project = Project::load(inputs.clone())?.with_linked_scopes()?;
        Ok::<_, Errors>((run(&project, use_baseline)?, project))
    };
    let then = || {
        let project = Project::load(inputs.at(Snapshot::of(revision)?));
        Ok::<_, Errors>(
            project.and_then(|project| Ok((run(&project, use_baseline)?, project.inputs))).ok(),
        )
    };
    // A few files mostly have no findings, and then the base need not be read.
    let (now, then) = if is_for_files {
        let now = now()?;
        let then = if now.0.findings.is_empty() { None } else { then()? };
        (now, then)
    } else {
        let (now, then) = parallel::both(now, then);
        (now?, then?)
    };
    let (mut report, project) = now;
    report.base = Some(revision.to_owned());
    if let Some((old, old_inputs)) = then {
        let checked =
            project.environments.iter().flat_map(|environment| &environment.inventory.files);
        let checked: HashSet<_> = checked.map(|file| inputs.config.root.key(file)).collect();
        let sides = Sides {
            root: &inputs.config.root,
            old_root: &old_inputs.config.root,
            files: &inputs.options.files,
            checked,
        };
        sides.mark_findings(&mut report.findings, &old.findings, revision);
        let homes = Homes::new([(&old, &old_inputs.config), (&report, &inputs.config)], revision);
        homes.mark_denies(&mut report.findings, &old.findings);
    }
    Ok((project, report))
}

struct Sides<'a> {
    root: &'a Root,
    old_root: &'a Root,
    files: &'a Files,
    /// The work tree's files that were checked.
    checked: HashSet<String>,
}

impl Sides<'_> {
    /// Each old finding excuses one about the same text: in its own file, or else where its text has moved.
    fn mark_findings(&self, findings: &mut [Finding], old: &[Finding], revision: &str) {
        let mut left: HashMap<_, Vec<(String, &Finding)>> = HashMap::new();
        for finding in old.iter().filter(|finding| !is_about_checks(finding)) {
            left.entry(identity(finding, revision))
                .or_default()
                .push((suppress::file_key(finding, self.old_root), finding));
        }
        for may_have_moved in [false, true] {
            for finding in
                findings.iter_mut().filter(|finding| !finding.is_old && !is_about_checks(finding))
            {
                let Some(alike) = left.get_mut(&identity(finding, revision)) else { continue };
                let file = suppress::file_key(finding, self.root);
                let excuses = |(old_file, old): &(String, &Finding)| {
                    let has_left = || {
                        self.checked.contains(old_file)
                            || !self.files.exists(&self.root.resolve(old_file))
                    };
                    (*old_file == file || (may_have_moved && has_left()))
                        && old.severity >= finding.severity
                        && finding.values.iter().all(|value| {
                            old.values.iter().any(|old| same_text(old, value) != Truth::No)
                        })
                        && (finding.is_switched_off || !old.is_switched_off)
                        && finding
                            .holders
                            .iter()
                            .all(|holder| old.holders.binary_search(holder).is_ok())
                };
                finding.is_old = alike
                    .iter()
                    .position(excuses)
                    .map(|position| alike.swap_remove(position))
                    .is_some();
            }
        }
    }
}

fn is_about_checks(finding: &Finding) -> bool {
    !finding.results.is_empty() && finding.results.iter().all(|result| result.workload.is_some())
}

/// Where workloads ran on each side: in a configured environment, or else in a scope.
struct Homes<'a> {
    revision: &'a str,
    old_config: &'a Config,
    config: &'a Config,
    old: HashSet<String>,
    new: HashSet<String>,
}

impl<'a> Homes<'a> {
    fn new([old, new]: [(&Report, &'a Config); 2], revision: &'a str) -> Self {
        let homes = |report: &Report| {
            report.runs.iter().map(|run| without_label(&run.scope, revision)).collect()
        };
        Self { revision, old_config: old.1, config: new.1, old: homes(old.0), new: homes(new.0) }
    }

    /// A workload's finding is old if each of its checks fared as badly, in whatever version and words.
    fn mark_denies(&self, findings: &mut [Finding], old: &[Finding]) {
        let key = |result: &CheckResult| {
            let class =
                result.workload.as_ref().map(|check| (check.name.clone(), check.variant.clone()));
            let is_denied = Verdict::from(result.decision) == Verdict::Deny;
            (result.role.clone(), class, result.name.clone(), is_denied)
        };
        let mut before: HashMap<_, Vec<_>> = HashMap::new();
        for finding in old.iter().filter(|finding| is_about_checks(finding)) {
            for result in &finding.results {
                let place = self.place(finding, result, self.old_config);
                before.entry(key(result)).or_default().push((place, finding.severity));
            }
        }
        for finding in findings.iter_mut().filter(|finding| is_about_checks(finding)) {
            let was_as_bad = |result| {
                let place = self.place(finding, result, self.config);
                let mut earlier = before.get(&key(result)).into_iter().flatten();
                earlier.any(|(old, level)| *level >= finding.severity && self.is_same(old, &place))
            };
            finding.is_old = finding.results.iter().all(was_as_bad);
        }
    }

    fn place(&self, finding: &Finding, result: &CheckResult, config: &Config) -> Place {
        let scope = without_label(result.scope.as_deref().unwrap_or_default(), self.revision);
        let Some(configured) = config.environments.iter().find(|x| x.name.value == finding.scope)
        else {
            return Place { home: scope.clone(), scope, var_files: Vec::new() };
        };
        let var_files = configured.var_files.iter().map(|file| config.root.absolute(file));
        Place { home: finding.scope.clone(), scope, var_files: var_files.collect() }
    }

    /// An environment that is named or renamed is the same one. One that is added beside it is not.
    fn is_same(&self, old: &Place, new: &Place) -> bool {
        if old.home == new.home {
            return old.scope == new.scope;
        }
        // Without a configuration, each variable file is a scope.
        let reads = |one: &Place, other: &Place| {
            one.var_files.contains(&self.config.root.absolute(Path::new(&other.scope)))
        };
        !self.new.contains(&old.home)
            && !self.old.contains(&new.home)
            && (old.scope == new.scope || reads(new, old) || reads(old, new))
    }
}

/// Where one check was made.
struct Place {
    home: String,
    scope: String,
    var_files: Vec<PathBuf>,
}

/// A finding's rule and the text that it is about, wherever in its file that stands.
fn identity(
    finding: &Finding,
    revision: &str,
) -> (&'static str, Option<String>, Option<Unread>, String) {
    let rule = finding.rule.id;
    let about = match finding.span() {
        // Nothing is known of what a change does to a part that cannot be read.
        Some(span) if rule == unreadable_input::RULE.id => span.file().text().to_owned(),
        Some(span) if gaps::is_unread(finding) => block(span),
        // A file that could not be opened has no text, and only the error names it.
        None if finding.subject.is_none() => without_label(&finding.message, revision),
        _ => suppress::subject(finding),
    };
    (rule, finding.sid.clone(), finding.unread, about.split_whitespace().collect())
}

/// The line that `span` starts on, with the deeper ones that hang from it; all of a file that it starts.
fn block(span: &Span) -> String {
    let text = span.file().text();
    if span.range().start == 0 && span.range().end == text.len() {
        return text.to_owned();
    }
    let depth = |line: &str| line.len() - line.trim_start().len();
    let mut lines = text[span.file().lines_around(span.range()).start..].lines();
    let first = lines.next().unwrap_or_default();
    let deeper = lines.take_while(|line| line.trim().is_empty() || depth(line) > depth(first));
    [first].into_iter().chain(deeper).chain([span.text()]).collect()
}

/// A revision's files are named `REVISION:PATH`.
fn without_label(text: &str, revision: &str) -> String {
    text.replace(&format!("{revision}:"), "")
}
