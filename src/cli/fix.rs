//! `iamcheck fix`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use super::question::QuestionArgs;
use super::setup::SetupArgs;
use super::{Console, Exit, Format, requests};
use crate::fix::{self, Goal};
use crate::project::{Grouping, Inputs, Project};
use crate::report::fix as report;
use crate::simulate::Question;
use crate::simulate::batch::Requests;
use crate::text::{Error, Errors, words};

const EXAMPLES: &str = "\
Examples:
  iamcheck fix cloudformation.yaml --workload karpenter@1.8 | git apply
  iamcheck fix ./infra --workload karpenter@0.37..1.14 --write
  iamcheck fix policy.json --action sqs:SendMessage --resource arn:aws:sqs:us-east-1:111122223333:jobs
  iamcheck fix ./infra --workload karpenter --tighten
  iamcheck fix --write";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Policies, templates, manifests or folders [default: ., unless flags give the policies]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    question: QuestionArgs,
    /// A batch of checks, one JSON object a line; those that expect a deny stay denied
    #[arg(long, value_name = "FILE", conflicts_with_all = ["workload", "action", "settings"], help_heading = "What to simulate")]
    requests: Option<PathBuf>,
    #[command(flatten)]
    pub setup: SetupArgs,
    /// Take away what the workload does not need, instead of adding what it lacks
    #[arg(long, conflicts_with_all = ["action", "requests"], help_heading = "What to simulate")]
    tighten: bool,
    /// Make the changes, instead of only printing them
    #[arg(long, help_heading = "Output")]
    write: bool,
    /// The output format; as text, the diff goes to standard output and the rest to standard error
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
}

pub fn run(args: Args, console: &mut Console) -> Result<Exit, Errors> {
    let question = match &args.requests {
        Some(path) => Some(Question::Requests(Requests::read(requests::open(path, &args.paths)?)?)),
        None => args.question.question(),
    };
    let change = if args.tighten { fix::tighten } else { fix::repair };
    let repair = match &question {
        Some(question) => change(
            &args.question.project(&args.setup, &args.paths, console)?,
            Goal::Denies(question),
        )?,
        None => change(&as_check_reads_it(&args)?, Goal::Findings { use_baseline: true })?,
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
    let is_left = !repair.remaining.is_empty() || repair.needs_attaching() || repair.is_left_open;
    Ok(match (is_proposed || is_left, repair.is_undecided) {
        (true, _) => Exit::Found,
        (false, true) => Exit::Unknown,
        (false, false) => Exit::Clean,
    })
}

fn as_check_reads_it(args: &Args) -> Result<Project, Errors> {
    if !args.setup.is_only_about_inputs() {
        let help =
            "without one, `fix` takes roles, SCPs and settings from iamcheck.toml, as `check` does";
        return Err(Error::usage("these flags need `--workload`, `--action` or `--requests`")
            .with_help(help)
            .into());
    }
    Project::load(Inputs {
        grouping: Grouping::ByScopeSkippingUnrelated,
        ..args.setup.inputs(&args.paths)?
    })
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
