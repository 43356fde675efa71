//! `iamcheck check`

use std::path::PathBuf;

use clap::ValueEnum;

use super::inputs::{self, InputArgs};
use super::{Console, Exit, ReviewFormat};
use crate::check::{self, Finding, Report};
use crate::fix;
use crate::input::config::Config;
use crate::project::{Grouping, Inputs, Project};
use crate::report::findings::{github, json, markdown, sarif, text};
use crate::text::{Errors, Severity, words};

#[derive(clap::Args)]
pub struct Args {
    /// Files and folders to check; `-` is standard input [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The configuration [default: the nearest iamcheck.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Use no configuration file
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
    /// Check only this environment of the configuration
    #[arg(long, value_name = "NAME")]
    environment: Option<String>,
    /// Check only the files that match; repeatable
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Fail only on findings that are new since this git revision
    #[arg(long, value_name = "REV", conflicts_with = "write_baseline")]
    base: Option<String>,
    /// For a pre-commit hook: if the paths are staged, judge only what the commit brings, and say nothing if that is nothing
    #[arg(long, conflicts_with = "write_baseline")]
    hook: bool,
    /// What makes the exit code 1
    #[arg(long, value_enum, value_name = "LEVEL", default_value_t)]
    fail_on: FailOn,
    /// Findings to excuse [default: iamcheck-baseline.toml, if it exists]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Also report the findings that are in the baseline
    #[arg(long, conflicts_with = "baseline")]
    no_baseline: bool,
    /// Record the present findings as the baseline
    #[arg(long, conflicts_with = "no_baseline")]
    write_baseline: bool,
    /// What to print on standard output
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: ReviewFormat,
    /// Also write a report to a file; repeatable
    #[arg(long = "output", value_name = "FORMAT=FILE", value_parser = output, help_heading = "Output")]
    outputs: Vec<(ReviewFormat, PathBuf)>,
    /// Also list all that was not read or is switched off, and what was assumed
    #[arg(long, short, help_heading = "Output")]
    verbose: bool,
    #[command(flatten)]
    pub inputs: InputArgs,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum FailOn {
    /// Errors
    #[default]
    Error,
    /// Errors and warnings
    Warning,
    /// Errors, and whatever could not be decided
    Unknown,
    /// Nothing
    Never,
}

impl FailOn {
    fn fails(self, finding: &Finding) -> bool {
        match self {
            Self::Error => finding.severity == Severity::Error,
            Self::Warning => finding.severity >= Severity::Warning,
            Self::Unknown => finding.severity == Severity::Error || finding.undecided,
            Self::Never => false,
        }
    }
}

fn output(text: &str) -> Result<(ReviewFormat, PathBuf), String> {
    let (format, path) = inputs::pair(text).map_err(|_| "write it as FORMAT=FILE")?;
    let formats = "the formats are text, json, markdown, sarif and github";
    Ok((ReviewFormat::from_str(&format, false).map_err(|_| formats)?, path.into()))
}

pub fn run(args: Args, console: &mut Console) -> Result<Exit, Errors> {
    let report = match check(&args, console) {
        Ok(report) => report,
        Err(errors) if args.format == ReviewFormat::Text && args.outputs.is_empty() => {
            return Err(errors);
        }
        // Whatever reads the output still gets a document, which says what went wrong.
        Err(errors) => Report::of_errors(&errors),
    };
    let is_quiet = args.hook
        && args.format == ReviewFormat::Text
        && !args.verbose
        && report
            .findings
            .iter()
            .all(|finding| finding.severity == Severity::Note && !args.fail_on.fails(finding));
    if !is_quiet {
        console.print(&render(&report, args.format, args.verbose));
    }
    for (format, path) in &args.outputs {
        let text = render(&report, *format, args.verbose);
        crate::input::files::write::file(path, &anstream::adapter::strip_str(&text).to_string())?;
    }
    let fails = report.findings.iter().any(|finding| args.fail_on.fails(finding));
    let exit = match (report.has_bad_input(), fails) {
        (true, _) => Exit::BadInput,
        (false, true) => Exit::Found,
        (false, false) => Exit::Clean,
    };
    // The process is about to end.
    std::mem::forget(report);
    Ok(exit)
}

fn check(args: &Args, console: &Console) -> Result<Report, Errors> {
    let mut options = args.inputs.options();
    let mut config = match args.no_config {
        true => Config::default(),
        false => Config::find(args.config.as_deref(), &options.files)?,
    };
    // The base is fetched for too, whatever its own configuration says.
    options.fetch |= config.fetch;
    config.baseline = args.baseline.clone().or(config.baseline);
    let mut inputs = Inputs {
        paths: args.paths.clone(),
        grouping: Grouping::ByScopeSkippingUnrelated,
        options,
        config,
        environment: args.environment.clone(),
        include: args.include.clone(),
        base: args.base.clone(),
        switch_on: true,
        ..Inputs::default()
    };
    if args.hook && !inputs.for_hook() {
        return Ok(Report::default());
    }
    let use_baseline = !args.no_baseline && !args.write_baseline;
    let (project, mut report) = match inputs.base.clone() {
        Some(revision) => check::run_since(inputs, &revision, use_baseline)?,
        None => {
            let project = Project::load(inputs)?;
            let report = check::run(&project, use_baseline)?;
            (project, report)
        }
    };
    // A baseline that was made without some input would lose that input's entries.
    if args.write_baseline && !report.has_bad_input() {
        report.write_baseline(&project.inputs)?;
        let path = project.inputs.config.baseline_path();
        console.tell(&words::printable(&format!("wrote `{}`\n", path.display())));
    }
    fix::suggest_for_findings(&project, use_baseline, &mut report);
    report.set_old_aside();
    std::mem::forget(project);
    Ok(report)
}

fn render(report: &Report, format: ReviewFormat, verbose: bool) -> String {
    use crate::report::json::document;
    match format {
        ReviewFormat::Text => text::render(report, verbose),
        ReviewFormat::Json => document(&json::document(report)),
        ReviewFormat::Markdown => markdown::render(report),
        ReviewFormat::Sarif => document(&sarif::document(
            &[&report.findings[..], &report.old].concat(),
            !report.has_bad_input(),
        )),
        ReviewFormat::Github => github::render(report),
    }
}
