//! `iamcheck explain`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::question::load_for;
use super::setup::{Invocation, SetupArgs};
use super::{Console, Exit, Format, OutputArgs};
use crate::explain::{self, Case, Suspect};
use crate::fix::{self, Observed};
use crate::iam::causes::Fault;
use crate::iam::policy::Policy;
use crate::input::errors::{self, Denial, Incident};
use crate::input::inventory::Inventory;
use crate::project::Setup;
use crate::report::diagnosis as report;
use crate::simulate::{CheckResult, Verdict};
use crate::text::{Error, Errors, Flag};
use crate::workload::{Selection, Workload};

const EXAMPLES: &str = "\
Examples:
  kubectl logs -n kube-system deploy/karpenter | iamcheck explain ./infra --error -
  iamcheck explain policy.json --scp scp.json --workload karpenter@1.8 --error error.txt
  iamcheck explain --managed AmazonEKS_CNI_Policy --error events.txt";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Policies, templates, manifests or folders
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
    let from_input = args.error == Path::new("-");
    if from_input && args.paths.contains(&args.error) {
        return Err(Error::usage("standard input cannot be both the error and a policy").into());
    }
    let mut invocation = args.setup.invocation(&args.paths)?;
    let named = args.workload.as_deref().map(|name| invocation.select(name)).transpose()?;
    let workloads = explain::workloads(named.as_ref());
    let incident = errors::read(&args.error, &explain::phrases(&workloads))?;
    let stated_cluster = invocation.options.cluster.clone();
    let inventory = load(&mut invocation, &incident)?;
    let setup = invocation.setup(None)?;
    let suspects = suspects(&invocation, &setup, &workloads, named)?;
    let case =
        Case { incident: &incident, inventory: &inventory, setup: &setup, suspects: &suspects };
    let name = if from_input { "<stdin>".to_owned() } else { args.error.display().to_string() };
    let mut diagnosis = case.diagnose()?.ok_or_else(|| case.nothing_found(&name))?;
    if diagnosis.verdict == Verdict::Deny {
        let (results, read) = (diagnosis.simulation.results, policies(&inventory, &setup));
        diagnosis.simulation.results = with_fixes(results, &read, &invocation, &incident)?;
    }
    if let Some(cluster) = setup.cluster.as_ref().filter(|_| stated_cluster.is_none()) {
        diagnosis.simulation.remarks.assume(
            Flag::Cluster.overrides(format!("the cluster is `{cluster}`, as in the error")),
        );
    }
    match args.output.format {
        Format::Text => console.print(&report::text(&diagnosis, args.output.verbose)),
        Format::Json => console.print_json(&report::Document::new(&diagnosis)),
        Format::Markdown => console.print(&report::markdown(&diagnosis, args.output.verbose)),
    }
    Ok(diagnosis.verdict.into())
}

/// The same checks are asked again of each fix, since a new diagnosis would look for other ones.
fn with_fixes(
    results: Vec<CheckResult>,
    before: &[Arc<Policy>],
    invocation: &Invocation,
    incident: &Incident,
) -> Result<Vec<CheckResult>, Errors> {
    // A cause that is only likely, or that lies in a policy that was not given, has nothing to mend yet.
    let is_settled =
        |result: &CheckResult| result.causes.iter().all(|cause| cause.fault != Fault::Unknown);
    let asked: Vec<_> = results.iter().filter(|result| is_settled(result)).cloned().collect();
    let replay = |options: &_| {
        let mut invocation = invocation.reading(options);
        let after = policies(&load(&mut invocation, incident)?, &invocation.setup(None)?);
        let findings = invocation.unmet_expectations()?;
        Ok(Observed { findings, ..Observed::again(&asked, before, &after) })
    };
    let observed = Observed { results: asked.clone(), findings: invocation.unmet_expectations()? };
    let mut mended = fix::suggest(observed, &invocation.options, &replay).into_iter();
    Ok(results
        .into_iter()
        .filter_map(|result| if is_settled(&result) { mended.next() } else { Some(result) })
        .collect())
}

/// Every policy that was read, in an order that is the same each time.
fn policies(inventory: &Inventory, setup: &Setup) -> Vec<Arc<Policy>> {
    let loaded = inventory.all_policies().map(|named| &named.policy);
    loaded.chain(setup.layers.policies()).cloned().collect()
}

/// Loads the inputs, with the values that they leave open taken from the error.
fn load(invocation: &mut Invocation, incident: &Incident) -> Result<Inventory, Errors> {
    let first = |value: fn(&Denial) -> Option<&str>| incident.denials.iter().find_map(value);
    let (region, account) = (first(Denial::region), first(Denial::account));
    let somewhere =
        format!("arn:aws:iam:{}:{}:*", region.unwrap_or_default(), account.unwrap_or_default());
    if invocation.options.partition.is_none() && invocation.options.region.is_none() {
        let partition = first(Denial::partition).filter(|partition| *partition != "aws");
        invocation.options.partition = partition.map(str::to_owned);
    }
    // The diagnosis discloses what it takes from the error.
    let load =
        |invocation: &Invocation| load_for(invocation, &mut Setup::default(), Some(&somewhere));
    let inventory = load(invocation)?;
    let shown = explain::open_cluster(&inventory, &incident.denials);
    if shown.is_none() || invocation.options.cluster.is_some() {
        return Ok(inventory);
    }
    invocation.options.cluster = shown;
    load(invocation)
}

/// Each workload with the settings that are meant for it. Every setting must be some workload's.
fn suspects(
    invocation: &Invocation,
    setup: &Setup,
    workloads: &[Arc<Workload>],
    mut named: Option<Selection>,
) -> Result<Vec<Suspect>, Errors> {
    for (name, value) in &setup.settings {
        let takers = workloads.iter().take(if named.is_some() { 1 } else { workloads.len() });
        let taker =
            takers.clone().find(|workload| workload.setting(name).is_some()).or(workloads.first());
        taker.map(|workload| workload.accept_setting(name, value)).transpose()?;
    }
    let mut suspects = Vec::new();
    for workload in workloads {
        let name = workload.name.as_str();
        let is_configured = invocation.configured_run(name).is_some();
        let mut setup = if is_configured { invocation.setup(Some(name))? } else { setup.clone() };
        setup.settings.retain(|(name, value)| workload.accept_setting(name, value).is_ok());
        let suspect = match named.take() {
            Some(selection) => Suspect { selection, setup, named: true },
            None => Suspect { selection: invocation.select(name)?, setup, named: false },
        };
        suspects.push(suspect);
    }
    Ok(suspects)
}
