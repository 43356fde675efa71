//! `iamcheck simulate`

use std::path::PathBuf;

use super::question::QuestionArgs;
use super::setup::SetupArgs;
use super::{Console, Exit, Format, OutputArgs, requests};
use crate::fix::{self, Goal};
use crate::report::simulation::{json, markdown, text};
use crate::simulate::Verdict;
use crate::text::{Error, Errors};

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
    /// Policies, templates, manifests or folders; `-` is standard input [default: ., unless flags give the policies]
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
    let OutputArgs { format, verbose } = args.output;
    let lines =
        args.requests.as_deref().map(|path| requests::open(path, &args.paths)).transpose()?;
    let project = args.question.project(&args.setup, &args.paths, console)?;
    if let Some(lines) = lines {
        return requests::run(lines, &project, format, verbose, console);
    }
    let question = args.question.question().ok_or_else(|| Error::usage("say what to simulate"))?;
    let mut simulation = question.ask(&project)?;
    simulation.results = fix::suggest(&project, Goal::Denies(&question), simulation.results)?;
    if simulation
        .results
        .iter()
        .flat_map(|result| &result.remedy.fixes)
        .any(|fix| !fix.edits.is_empty())
    {
        simulation.remarks.note("`iamcheck fix` with the same arguments prints the fixes as a diff, and `--write` makes them");
    }
    match format {
        Format::Text => console.print(&text::render(&simulation, verbose)),
        Format::Json => console.print_json(&json::Document::new(&simulation)),
        Format::Markdown => console.print(&markdown::render(&simulation, verbose)),
    }
    let verdict = simulation.verdict();
    // The process is about to end, and freeing every check is a twentieth of a run.
    std::mem::forget((simulation, project));
    Ok(verdict.into())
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
