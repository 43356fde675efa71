//! One run of `check`, from paths to the findings that are left to show.

use std::sync::Arc;

use super::coverage::{self, CoverageEntry};
use super::levels::Levels;
use super::merge::{Origins, merge};
use super::node_groups::OpenGroups;
use super::rules::{unreadable_input, workload_unknown};
use super::runs::RunSummary;
use super::suppress::{self, Checked};
use super::{
    Finding, Group, apply, denies, expectations, gaps, module_calls, older_baseline, switched_off,
    workloads,
};
use crate::input::config::Baseline;
use crate::workload;

use crate::input::files::write;
use crate::project::{Environment, Inputs, Project, archive_of, unlinked};
use crate::simulate::{self, CheckResult};
use crate::text::{Assumption, Error, Errors, Severity, distinct, parallel};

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
    /// The revision that it was compared with, and the findings that were there already.
    pub base: Option<String>,
    pub old: Vec<Finding>,
    pub runs: Vec<RunSummary>,
    pub coverage: Vec<CoverageEntry>,
    pub expectations: usize,
    pub assumptions: Vec<Assumption>,
    /// Every check of every workload, which a fix must not make worse.
    pub results: Vec<CheckResult>,
    /// The files that were checked, for a baseline that is rewritten in part. `None` is all.
    covered: Option<Vec<String>>,
}

/// Fails only on the configuration and the baseline. An input that cannot be read is a finding.
pub fn run(project: &Project, use_baseline: bool) -> Result<Report, Errors> {
    let Project { inputs, environments, is_whole, .. } = project;
    let (config, levels) = (&inputs.config, Levels::new(&inputs.config)?);
    let mut checked = Checked { files: Default::default(), is_whole: *is_whole };
    let mut report = Report::default();
    let all: Vec<_> = environments.iter().chain(&project.switched_off).collect();
    let mut outcomes = parallel::map(&all, 2, |environment| judge(environment, &levels));
    let of_switched_off = outcomes.split_off(environments.len());
    let has_controller = outcomes.iter().any(Report::ran_node_launcher);
    let open_groups = OpenGroups::of(environments);
    for (Environment { configured, inventory, .. }, mut outcome) in
        environments.iter().zip(outcomes)
    {
        open_groups.excuse(&mut outcome.findings, inventory);
        if has_controller && !outcome.ran_node_launcher() && configured.is_none() {
            let is_retired = archive_of(&inventory.scope).is_some();
            report.findings.extend(unlinked::all(inventory).map(|gap| Finding {
                scope: inventory.scope.clone(),
                severity: if is_retired { Severity::Note } else { workload_unknown::RULE.severity },
                ..Finding::from_gap(&workload_unknown::RULE, &gap)
            }));
        }
        checked
            .files
            .extend(inventory.files.iter().map(|file| (config.root.key(file), Arc::clone(file))));
        report.coverage.extend(coverage::entries(inventory));
        report.absorb(outcome);
    }
    let mut known = switched_off::Known::new(&report.findings, &report.runs);
    for (Environment { inventory, .. }, outcome) in project.switched_off.iter().zip(of_switched_off)
    {
        let files = inventory.files.iter().map(|file| (config.root.key(file), Arc::clone(file)));
        checked.files.extend(files);
        report.policies += switched_off::count_policies(inventory);
        report.findings.extend(known.new_findings(inventory, outcome.findings));
        report.runs.extend(known.new_runs(outcome.runs));
        report.coverage.extend(switched_off::not_read(inventory));
    }
    coverage::sort(&mut report.coverage);
    report.files = checked.files.len();
    report.assumptions = distinct(report.assumptions);
    let findings = &mut report.findings;
    levels.adjust(findings);
    let origins = environments.iter().flat_map(|environment| &environment.inventory.origins);
    let origins: Origins<'_> = origins.map(|origin| (origin.scope.as_str(), origin)).collect();
    merge(findings, &origins);
    report.suppressed = suppress::suppress(findings, &checked, config, &levels);
    let (path, files) = (config.baseline_path(), &inputs.options.files);
    if use_baseline && (config.baseline.is_some() || files.exists(&path)) {
        let file = files.read(&path)?;
        let mut baseline = Baseline::parse(&file)?;
        if !origins.is_empty() && older_baseline::may_apply(findings, &baseline, &config.root) {
            let mut inputs = inputs.clone();
            inputs.options.defaults_only = true;
            let earlier = run(&Project::load(inputs)?, false)?.findings;
            older_baseline::translate(&mut baseline, &earlier, findings, &config.root);
        }
        // The baseline cannot tell whether what is not read has changed, and a base can.
        let is_kept = |finding: &Finding| inputs.base.is_some() && gaps::is_unread(finding);
        report.in_baseline =
            suppress::apply_baseline(findings, &file, baseline, &checked, &config.root, is_kept);
    }
    findings.sort_by(|a, b| order(a).cmp(&order(b)));
    // Against a base, an old finding is not shown, and so cannot speak for a new one.
    let shows_all = inputs.base.is_none();
    if shows_all && *is_whole {
        super::repeats::one_for_each_archive(findings, &config.root);
    }
    super::repeats::demote(findings);
    if shows_all {
        super::repeats::tell_once(findings);
    }
    levels.adjust(findings);
    report.covered = (!is_whole).then(|| checked.files.into_keys().collect());
    Ok(report)
}

impl Report {
    /// The report of a run that could not start.
    pub fn of_errors(errors: &Errors) -> Self {
        Self { findings: errors.0.iter().map(gaps::unreadable).collect(), ..Self::default() }
    }

    /// Leaves only the new findings to show and to fail on.
    pub fn set_old_aside(&mut self) {
        self.old = self.findings.extract_if(.., |finding| finding.is_old).collect();
    }

    /// Whether some input could not be read.
    pub fn has_bad_input(&self) -> bool {
        !bad_inputs(&self.findings).is_empty()
    }

    /// Moves the findings into the baseline, which keeps its entries for files that were not checked.
    pub fn write_baseline(&mut self, Inputs { config, options, .. }: &Inputs) -> Result<(), Error> {
        let path = config.baseline_path();
        let _lock = write::lock(&path);
        let old = options.files.exists(&path).then(|| Baseline::parse(&options.files.read(&path)?));
        let old = old.transpose()?;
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
        Baseline::new(entries).write(&path)
    }

    fn ran_node_launcher(&self) -> bool {
        self.results
            .iter()
            .flat_map(|it| &it.workload)
            .any(|check| workload::launches_nodes(&check.name))
    }

    fn absorb(&mut self, other: Self) {
        self.policies += other.policies;
        self.expectations += other.expectations;
        self.findings.extend(other.findings);
        self.results.extend(other.results);
        self.workloads.extend(other.workloads);
        self.runs.extend(other.runs);
        self.assumptions.extend(other.assumptions);
    }
}

/// The findings on inputs that could not be read, as errors.
pub fn bad_inputs(findings: &[Finding]) -> Vec<Error> {
    let errors = findings.iter().filter(|it| it.severity == Severity::Error);
    let unread = errors.filter(|finding| finding.rule.id == unreadable_input::RULE.id);
    let error = |it: &Finding| Error {
        span: it.in_module.as_ref().map(|inner| &inner.span).or(it.span()).cloned(),
        help: it.helps.first().cloned(),
        ..Error::new(it.rule.id, &it.message)
    };
    unread.map(error).collect()
}

fn judge(environment: &Environment, levels: &Levels) -> Report {
    let Environment { configured, inventory, options, .. } = environment;
    let ((findings, policies), workloads::Runs { done: runs, summaries, findings: failures }) =
        parallel::join(
            || apply::apply(inventory, options, levels),
            || workloads::run_all(environment),
        );
    let assumptions = inventory.assumptions.clone();
    let mut report =
        Report { findings, policies, assumptions, runs: summaries, ..Report::default() };
    report.findings.extend(failures);
    for run in &runs {
        let checks: Vec<_> = run.simulation.results.iter().flat_map(|it| &it.workload).collect();
        let who = run.installation.label();
        report.workloads.push(format!("{} as `{who}`", simulate::subject(&checks)));
        report.assumptions.extend(run.simulation.remarks.assumptions.iter().cloned());
        report.findings.extend(denies::findings(run));
    }
    report.results = runs.into_iter().flat_map(|run| run.simulation.results).collect();
    report.findings.extend(expectations::check(environment));
    report.expectations = configured.as_ref().map_or(0, |configured| configured.expectations.len());
    module_calls::place(&mut report.findings, inventory);
    for finding in &mut report.findings {
        if configured.is_some() {
            environment.name().clone_into(&mut finding.scope);
            if finding.rule.group == Group::Workloads {
                finding.note(format!("in the environment `{}`", finding.scope));
            }
        } else if finding.scope.is_empty() {
            finding.scope.clone_from(&inventory.scope);
        }
    }
    report
}

fn order(finding: &Finding) -> impl Ord + '_ {
    let place = finding.span().map(|span| (span.file().name(), span.range().start));
    (place, finding.rule.id, &finding.scope, &finding.message)
}
