//! One run of `check`, from paths to the findings that are left to show.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::detect::KARPENTER;
use super::levels::Levels;
use super::rules::{unreadable_input, workload_unknown};
use super::select::{self, Unit};
use super::suppress::{self, Checked};
use super::{Finding, Group, apply, denies, expectations, gaps, simulate, stray_node_classes};
use crate::input;
use crate::input::config::{Baseline, Config};
use crate::simulate::{self, CheckResult};
use crate::text::{Assumption, Error, Errors, Severity, parallel};

/// What to check.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// None is the working directory.
    pub paths: &'a [PathBuf],
    pub options: &'a input::Options,
    pub config: &'a Config,
    /// The only environment to check.
    pub environment: Option<&'a str>,
    /// Globs that replace the configuration's `include`, and globs that add to its `exclude`.
    pub include: &'a [String],
    pub exclude: &'a [String],
    pub use_baseline: bool,
}

/// What one run of `check` found.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// How many files and policies were checked.
    pub files: usize,
    pub policies: usize,
    /// By file and position.
    pub findings: Vec<Finding>,
    /// How many findings comments and `[[ignore]]` tables removed, and how many the baseline did.
    pub suppressed: usize,
    pub in_baseline: usize,
    /// What ran besides the rules: "Karpenter 1.8 as `KarpenterController`".
    pub workloads: Vec<String>,
    pub expectations: usize,
    pub assumptions: Vec<Assumption>,
    /// Every check of every workload, which a fix must not make worse.
    pub results: Vec<CheckResult>,
    /// The files that were checked, for a baseline that is rewritten in part. `None` is all.
    covered: Option<Vec<String>>,
}

impl<'a> Job<'a> {
    pub fn new(paths: &'a [PathBuf], options: &'a input::Options, config: &'a Config) -> Self {
        Self {
            paths,
            options,
            config,
            environment: None,
            include: &[],
            exclude: &[],
            use_baseline: true,
        }
    }

    /// Fails only on the configuration and the flags. An input that cannot be read is a finding.
    pub fn run(&self) -> Result<Report, Errors> {
        let (config, levels) = (self.config, Levels::new(self.config)?);
        let (units, is_whole) = select::units(self)?;
        let mut checked = Checked { files: Default::default(), is_whole };
        let mut report = Report::default();
        let outcomes = parallel::map(&units, apply::MANY, |unit| judge(unit, &levels));
        let has_controller = outcomes.iter().any(Report::ran_karpenter);
        for (unit, outcome) in units.iter().zip(outcomes) {
            if has_controller && !outcome.ran_karpenter() && unit.environment.is_none() {
                report.findings.extend(stray_node_classes(&unit.inventory).map(|gap| Finding {
                    scope: unit.inventory.scope.clone(),
                    ..Finding::from_gap(&workload_unknown::RULE, &gap)
                }));
            }
            let files = unit.inventory.files.iter();
            checked.files.extend(files.map(|file| (config.root.key(file), Arc::clone(file))));
            report.absorb(outcome);
        }
        parallel::discard(Vec::from_iter(units.into_iter().map(|unit| unit.inventory)));
        report.files = checked.files.len();
        let mut said = HashSet::new();
        report.assumptions.retain(|assumption| said.insert(assumption.clone()));
        let findings = &mut report.findings;
        levels.adjust(findings);
        merge(findings);
        report.suppressed = suppress::suppress(findings, &checked, config, &levels);
        let path = config.baseline_path();
        if self.use_baseline && (config.baseline.is_some() || path.exists()) {
            let file = self.options.files.read(&path)?;
            let baseline = Baseline::parse(&file)?;
            report.in_baseline =
                suppress::apply_baseline(findings, &file, baseline, &checked, &config.root);
        }
        levels.adjust(findings);
        findings.sort_by(|a, b| order(a).cmp(&order(b)));
        report.covered = (!is_whole).then(|| checked.files.into_keys().collect());
        Ok(report)
    }
}

impl Report {
    /// The report of a run that could not start.
    pub fn of_errors(errors: &Errors) -> Self {
        Self { findings: errors.0.iter().map(gaps::unreadable).collect(), ..Self::default() }
    }

    /// Whether some input could not be read.
    pub fn has_bad_input(&self) -> bool {
        !self.bad_inputs().is_empty()
    }

    pub fn bad_inputs(&self) -> Vec<Error> {
        let errors = self.findings.iter().filter(|it| it.severity == Severity::Error);
        let unread = errors.filter(|finding| finding.rule.id == unreadable_input::RULE.id);
        let error = |it: &Finding| Error {
            span: it.span().cloned(),
            help: it.helps.first().cloned(),
            ..Error::new(it.rule.id, &it.message)
        };
        unread.map(error).collect()
    }

    /// Moves the findings into a baseline. `old` keeps its entries for files that were not checked.
    pub fn take_baseline(&mut self, old: Option<Baseline>, config: &Config) -> Baseline {
        let mut entries = Vec::new();
        self.findings.retain(|it| {
            suppress::baseline_entry(it, &config.root).map(|it| entries.push(it)).is_none()
        });
        self.in_baseline = entries.len();
        if let Some((old, covered)) = old.zip(self.covered.as_ref()) {
            entries.extend(
                old.entries.into_iter().filter(|it| covered.binary_search(&it.file).is_err()),
            );
        }
        Baseline::new(entries)
    }

    fn ran_karpenter(&self) -> bool {
        self.results.iter().flat_map(|it| &it.workload).any(|it| it.name == KARPENTER)
    }

    fn absorb(&mut self, other: Self) {
        self.policies += other.policies;
        self.expectations += other.expectations;
        self.findings.extend(other.findings);
        self.results.extend(other.results);
        self.workloads.extend(other.workloads);
        self.assumptions.extend(other.assumptions);
    }
}

fn judge(unit: &Unit<'_>, levels: &Levels) -> Report {
    let apply_rules = || apply::apply(&unit.inventory, &unit.options, levels);
    let ((findings, policies), (runs, failures)) = parallel::join(apply_rules, || simulate(unit));
    let assumptions = unit.inventory.assumptions.clone();
    let mut report = Report { findings, policies, assumptions, ..Report::default() };
    report.findings.extend(failures);
    for run in &runs {
        let checks: Vec<_> = run.simulation.results.iter().flat_map(|it| &it.workload).collect();
        let policies = || run.subject.policies.first().map(|it| it.span.file().name().to_owned());
        let who = run.subject.role_name().or_else(policies).unwrap_or_default();
        report.workloads.push(format!("{} as `{who}`", simulate::subject(&checks)));
        report.assumptions.extend(run.simulation.remarks.assumptions.iter().cloned());
        report.findings.extend(denies::findings(run));
    }
    report.results = runs.into_iter().flat_map(|run| run.simulation.results).collect();
    report.findings.extend(expectations::check(unit));
    report.expectations = unit.environment.map_or(0, |environment| environment.expectations.len());
    for finding in &mut report.findings {
        match unit.environment {
            Some(environment) => finding.scope.clone_from(&environment.name.value),
            None if finding.scope.is_empty() => finding.scope.clone_from(&unit.inventory.scope),
            None => {}
        }
        if unit.environment.is_some() && finding.rule.group == Group::Workloads {
            finding.note(format!("in the environment `{}`", finding.scope));
        }
    }
    report
}

fn order(finding: &Finding) -> impl Ord + '_ {
    let place = finding.span().map(|span| (span.file().name(), span.range().start));
    (place, finding.rule.id, &finding.scope, &finding.message)
}

/// A policy that many roles hold, or a module that is called many times, is reported once.
fn merge(findings: &mut Vec<Finding>) {
    let mut positions = HashMap::new();
    for finding in std::mem::take(findings) {
        let place = finding.span().map(|span| (span.file().name().to_owned(), span.range()));
        // What a workload is allowed differs by environment, even under one policy.
        let scope = (finding.rule.group == Group::Workloads).then(|| finding.scope.clone());
        let about = (finding.severity.name(), finding.message.clone(), finding.subject.clone());
        let key = (finding.rule.id, place, scope, about);
        match positions.entry(key) {
            Entry::Occupied(first) => {
                let first: &mut Finding = &mut findings[*first.get()];
                first.holders.extend(finding.holders);
                first.results.extend(finding.results);
            }
            Entry::Vacant(vacant) => {
                vacant.insert(findings.len());
                findings.push(finding);
            }
        }
    }
    for finding in findings {
        finding.holders.sort_unstable();
        finding.holders.dedup();
    }
}
