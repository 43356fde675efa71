//! `iamcheck fix`

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use super::question::QuestionArgs;
use super::setup::{Invocation, SetupArgs};
use super::{Console, Exit, Format};
use crate::check::Job;
use crate::fix::{self, Aim, Observed, Repair};
use crate::input;
use crate::input::config::Config;
use crate::report::fix as report;
use crate::text::{Error, Errors, words};

const EXAMPLES: &str = "\
Examples:
  iamcheck fix cloudformation.yaml --workload karpenter@1.8 | git apply
  iamcheck fix ./infra --workload karpenter@0.37..1.14 --write
  iamcheck fix policy.json --action sqs:SendMessage --resource arn:aws:sqs:us-east-1:111122223333:jobs
  iamcheck fix --write";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Policies, templates, manifests or folders [default, for the findings of `check`: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    question: QuestionArgs,
    /// A batch of checks, one JSON object a line; those that expect a deny stay denied
    #[arg(long, value_name = "FILE", conflicts_with_all = ["workload", "action", "settings"], help_heading = "What to simulate")]
    requests: Option<PathBuf>,
    #[command(flatten)]
    pub setup: SetupArgs,
    /// Make the changes, instead of only printing them
    #[arg(long, help_heading = "Output")]
    write: bool,
    /// The output format; as text, the diff goes to standard output and the rest to standard error
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
}

pub fn run(args: Args, console: &mut Console) -> Result<Exit, Errors> {
    let repair =
        match (&args.requests, args.question.workload.as_ref().or(args.question.action.as_ref())) {
            (Some(path), _) => of_requests(path, &args)?,
            (None, Some(_)) => of_question(&args)?,
            (None, None) => of_findings(&args)?,
        };
    if args.write {
        fix::write_all(&repair.revisions)?;
    }
    match args.format {
        Format::Text => {
            let patch = report::patch(&repair);
            match io::stdout().is_terminal() {
                true => console.print(&for_terminal(&patch)),
                false => console.print_exactly(&patch),
            }
            console.tell(&report::text(&repair, args.write));
        }
        Format::Json => console.print_json(&report::Document::new(&repair, args.write)),
        Format::Markdown => console.print(&report::markdown(&repair, args.write)),
    }
    let is_proposed = !args.write && !repair.revisions.is_empty();
    let is_left = !repair.remaining.is_empty() || repair.needs_attaching();
    Ok(if is_proposed || is_left { Exit::Found } else { Exit::Clean })
}

fn of_question(args: &Args) -> Result<Repair, Errors> {
    let invocation = args.setup.invocation(&args.paths)?;
    let replay = |options: &input::Options| observe(&args.question, &invocation, options);
    Ok(fix::repair(replay(&invocation.options)?, Aim::Denies, &invocation.options, &replay))
}

fn of_requests(path: &Path, args: &Args) -> Result<Repair, Errors> {
    let invocation = args.setup.invocation(&args.paths)?;
    let (name, lines) = super::requests::read_all(path, &invocation)?;
    let replay = |options: &input::Options| {
        let invocation = invocation.reading(options);
        let results = super::requests::answer_all(&name, &lines, &invocation)?;
        Ok(Observed { results, findings: invocation.unmet_expectations()? })
    };
    Ok(fix::repair(replay(&invocation.options)?, Aim::Denies, &invocation.options, &replay))
}

/// Asks the question of the files that `options` give.
pub fn observe(
    question: &QuestionArgs,
    invocation: &Invocation,
    options: &input::Options,
) -> Result<Observed, Errors> {
    let invocation = invocation.reading(options);
    Ok(Observed {
        results: question.ask(&invocation)?.results,
        findings: invocation.unmet_expectations()?,
    })
}

fn of_findings(args: &Args) -> Result<Repair, Errors> {
    if !args.setup.is_only_about_inputs() {
        let help =
            "without one, `fix` takes roles, SCPs and settings from iamcheck.toml, as `check` does";
        return Err(Error::usage("these flags need `--workload`, `--action` or `--requests`")
            .with_help(help)
            .into());
    }
    let options = args.setup.inputs.options();
    let config = Config::find(args.setup.config.as_deref(), &options.files)?;
    let job = Job {
        environment: args.setup.environment.as_deref(),
        ..Job::new(&args.paths, &options, &config)
    };
    let mut first = job.run()?;
    Errors::check(first.bad_inputs())?;
    let replay = |options: &input::Options| Observed::of_job(Job { options, ..job });
    Ok(fix::repair(Observed::take_from(&mut first), Aim::Findings, &options, &replay))
}

fn for_terminal(patch: &str) -> String {
    let lines = patch.lines().map(|line| {
        let style = match line.as_bytes() {
            [b'+', ..] => anstyle::AnsiColor::Green.on_default(),
            [b'-', ..] => anstyle::AnsiColor::Red.on_default(),
            _ => anstyle::Style::new(),
        };
        format!("{style}{}{style:#}\n", words::printable(&line.replace('\t', "    ")))
    });
    lines.collect()
}
