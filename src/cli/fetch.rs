//! `iamcheck fetch`

use std::path::PathBuf;

use super::inputs::InputArgs;
use super::{Console, Exit};
use crate::input::config::Config;
use crate::input::modules::Outcome;
use crate::project::{Grouping, Inputs, Project};
use crate::report;
use crate::text::Errors;

#[derive(clap::Args)]
pub struct Args {
    /// Files and folders whose modules to fetch [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The configuration [default: the nearest iamcheck.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    pub inputs: InputArgs,
}

pub fn run(args: Args, console: &mut Console) -> Result<Exit, Errors> {
    let mut options = args.inputs.options();
    options.fetch = true;
    let project = Project::load(Inputs {
        paths: args.paths,
        grouping: Grouping::ByScopeSkippingUnrelated,
        config: Config::find(args.config.as_deref(), &options.files)?,
        options,
        ..Inputs::default()
    })?;
    let outcomes = project.inputs.options.fetcher.outcomes();
    console.print(&report::fetch::text(&outcomes));
    // A file that cannot be read may call more modules.
    let inventories = project.environments.iter().map(|environment| &environment.inventory);
    Errors::check(inventories.flat_map(|inventory| inventory.errors.clone()).collect())?;
    let lacks_some = outcomes.iter().any(|outcome| matches!(outcome, Outcome::Missing(..)));
    Ok(if lacks_some { Exit::Found } else { Exit::Clean })
}
