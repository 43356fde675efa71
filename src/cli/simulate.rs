//! `iamcheck simulate`

use std::path::PathBuf;

use super::question::QuestionArgs;
use super::setup::SetupArgs;
use super::{Console, Exit, Format, OutputArgs};
use crate::fix::{self, Observed};
use crate::report::simulation::{json, markdown, text};
use crate::simulate::{Simulation, Verdict};
use crate::text::Errors;

const EXAMPLES: &str = "\
Examples:
  iamcheck simulate cloudformation.yaml --workload karpenter@1.8
  iamcheck simulate ./infra --workload karpenter@0.37..1.14 --scp scp.json
  iamcheck simulate policy.json --action ec2:RunInstances --tag team=a
  iamcheck simulate policy.json --requests requests.jsonl";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group(clap::ArgGroup::new("question").required(true).args(["workload", "action", "requests"])))]
pub struct Args {
    /// Policies, templates, manifests or folders; `-` is standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    question: QuestionArgs,
    /// A batch of checks, one JSON object a line; `-` is standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["resource", "settings"], help_heading = "What to simulate")]
    requests: Option<PathBuf>,
    #[command(flatten)]
    pub setup: SetupArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: Args, console: &mut Console) -> Result<Exit, Errors> {
    let invocation = args.setup.invocation(&args.paths)?;
    if let Some(path) = &args.requests {
        return super::requests::run(
            path,
            &invocation,
            args.output.format,
            args.output.verbose,
            console,
        );
    }
    let mut simulation = args.question.ask(&invocation)?;
    if simulation.verdict() == Verdict::Deny {
        let findings = invocation.unmet_expectations()?;
        let observed = Observed { results: std::mem::take(&mut simulation.results), findings };
        let replay = |options: &_| super::fix::observe(&args.question, &invocation, options);
        simulation.results = fix::suggest(observed, &invocation.options, &replay);
        if simulation.results.iter().flat_map(|it| &it.remedy.fixes).any(|it| !it.edits.is_empty())
        {
            simulation.remarks.note("`iamcheck fix` with the same arguments prints the fixes as a diff, and `--write` makes them");
        }
    }
    print(&simulation, args.output.format, args.output.verbose, console);
    let verdict = simulation.verdict();
    // The process is about to end, and freeing every check is a twentieth of a run.
    std::mem::forget(simulation);
    Ok(verdict.into())
}

pub fn print(simulation: &Simulation, format: Format, verbose: bool, console: &mut Console) {
    match format {
        Format::Text => console.print(&text::render(simulation, verbose)),
        Format::Json => console.print_json(&json::Document::new(simulation)),
        Format::Markdown => console.print(&markdown::render(simulation, verbose)),
    }
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Allow => Self::Clean,
            Verdict::Deny => Self::Found,
            Verdict::Unknown => Self::Unknown,
        }
    }
}
