//! The flags that say what to simulate, which `simulate` and `fix` share.

use super::setup::Invocation;
use crate::iam::policy::Arn;
use crate::input;
use crate::input::inventory::Inventory;
use crate::input::load;
use crate::project;
use crate::project::Setup;
use crate::simulate::{self, Simulation};
use crate::text::{Error, Errors, Flag, hole};
use crate::workload::Call;

#[derive(clap::Args, Clone)]
pub struct QuestionArgs {
    /// Every check that a workload causes: `karpenter`, `karpenter@1.8`, `karpenter@0.37..1.14` or FILE.toml
    #[arg(long, value_name = "NAME[@VERSION]", help_heading = "What to simulate")]
    pub workload: Option<String>,
    /// Every check behind one API call
    #[arg(long, conflicts_with = "workload", help_heading = "What to simulate")]
    pub action: Option<String>,
    /// With --action, exactly one check, on this resource
    #[arg(
        long,
        value_name = "ARN",
        requires = "action",
        conflicts_with = "workload",
        help_heading = "What to simulate"
    )]
    pub resource: Option<String>,
}

impl QuestionArgs {
    /// Loads the inputs and runs the workload or the call.
    pub fn ask(&self, invocation: &Invocation) -> Result<Simulation, Errors> {
        match (&self.workload, &self.action) {
            (Some(name), _) => run_workload(name, invocation),
            (None, Some(action)) => run_call(action, self.resource.as_deref(), invocation),
            (None, None) => {
                Err(Error::usage("say what to simulate with `--workload` or `--action`").into())
            }
        }
    }
}

fn run_workload(name: &str, invocation: &Invocation) -> Result<Simulation, Errors> {
    let configured = invocation.configured_run(name);
    let selection = invocation.select(name)?;
    let mut setup = invocation.setup(Some(name))?;
    let mut invocation = invocation.clone();
    if let Some(run) =
        configured.filter(|run| setup.role.is_none() && !run.subject.policies.is_empty())
    {
        invocation.paths.clone_from(&run.subject.policies);
    }
    let inventory = load_for(&invocation, &mut setup, None)?;
    let subject = project::choose(&inventory, &setup, Some(&selection.workload))?;
    simulate::run_workload(&subject, &setup, &selection)
}

fn run_call(
    action: &str,
    resource: Option<&str>,
    invocation: &Invocation,
) -> Result<Simulation, Errors> {
    if let Some(text) = resource.filter(|text| *text != "*" && Arn::parse(text).is_none()) {
        let help = "give `*`, or all six fields: `arn:aws:s3:::bucket/key`";
        return Err(Error::usage(format!("`{text}` is not an ARN")).with_help(help).into());
    }
    let mut setup = invocation.setup(None)?;
    if let Some((name, _)) =
        setup.settings.iter().find(|(name, _)| !Call::ROLE_SETTINGS.contains(&&**name))
    {
        return Err(Error::usage(format!("`--set {name}=…` needs `--workload`"))
            .with_help("give a context key with `--context`")
            .into());
    }
    let inventory = load_for(invocation, &mut setup, resource)?;
    simulate::run_call(&project::choose(&inventory, &setup, None)?, &setup, action, resource)
}

/// Loads the inputs. A region or account that they leave open is taken from the request's own ARNs.
pub fn load_for(
    invocation: &Invocation,
    setup: &mut Setup,
    resource: Option<&str>,
) -> Result<Inventory, Errors> {
    let inventory = load_all(invocation, &invocation.options)?;
    let arn = resource.and_then(Arn::parse);
    let of_caller = setup
        .principal
        .as_ref()
        .filter(|caller| caller.is_in_an_account())
        .map(|caller| caller.account.as_str());
    let account =
        of_caller.or(arn.map(|arn| arn.account).filter(|_| setup.resource_account.is_none()));
    let account = account.filter(|account| super::inputs::account_id(account).is_ok());
    let region = arn.map(|arn| arn.region).filter(|region| !matches!(*region, "" | "*"));
    if account.is_none() && region.is_none() {
        return Ok(inventory);
    }
    let holes = inventory.holes();
    let mut options = invocation.options.clone();
    let before = setup.assumptions.len();
    let open = [
        (Flag::Region, hole::region(), region, &mut options.region),
        (Flag::Account, hole::account(), account, &mut options.account),
    ];
    for (flag, hole, value, option) in open {
        let name = flag.name().to_owned();
        if let Some(value) =
            value.filter(|_| option.is_none() && holes.iter().any(|found| found.text == hole))
        {
            *option = Some(value.to_owned());
            setup.assumptions.push(flag.overrides(format!(
                "the inputs are deployed to the {name} of the request, `{value}`"
            )));
        }
    }
    if setup.assumptions.len() == before { Ok(inventory) } else { load_all(invocation, &options) }
}

fn load_all(invocation: &Invocation, options: &input::Options) -> Result<Inventory, Errors> {
    if invocation.paths.is_empty() {
        return Ok(Inventory::default());
    }
    let mut inventory = load::joined(&invocation.paths, options);
    Errors::check(std::mem::take(&mut inventory.errors))?;
    Ok(inventory)
}
