//! `iamcheck explain`

use std::path::{Path, PathBuf};

use super::setup::SetupArgs;
use super::{Console, Exit, Format, OutputArgs};
use crate::report::diagnosis as report;
use crate::text::{Error, Errors};
use crate::{explain, fix};

const EXAMPLES: &str = "\
Examples:
  kubectl logs -n kube-system deploy/karpenter | iamcheck explain ./infra --error -
  iamcheck explain policy.json --scp scp.json --workload karpenter@1.8 --error error.txt
  iamcheck explain --managed AmazonEKS_CNI_Policy --error events.txt
  iamcheck explain --error ticket.txt";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Policies, templates, manifests or folders [default: the documents in the paste]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A pasted error, a log, events or CloudTrail records; `-` is standard input
    #[arg(long, value_name = "FILE", help_heading = "What to explain")]
    error: PathBuf,
    /// The workload that the error comes from [default: the one that the error or the policies show]
    #[arg(long, value_name = "NAME[@VERSION]", help_heading = "What to explain")]
    workload: Option<String>,
    #[command(flatten)]
    pub setup: SetupArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: Args, console: &mut Console) -> Result<Exit, Errors> {
    if args.error == Path::new("-") && args.paths.contains(&args.error) {
        return Err(Error::usage("standard input cannot be both the error and a policy").into());
    }
    let (project, mut diagnosis) =
        explain::explain(args.setup.inputs(&args.paths)?, &args.error, args.workload.as_deref())?;
    let results = &mut diagnosis.answer.simulation.results;
    *results = fix::suggest_for_error(&project, std::mem::take(results))?;
    match args.output.format {
        Format::Text => console.print(&report::text(&diagnosis, args.output.verbose)),
        Format::Json => console.print_json(&report::Document::new(&diagnosis)),
        Format::Markdown => console.print(&report::markdown(&diagnosis, args.output.verbose)),
    }
    Ok(diagnosis.verdict().into())
}
