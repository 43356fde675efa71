//! `iamcheck who-can`

use std::path::PathBuf;

use clap::{ArgGroup, ValueEnum};

use super::inputs::{InputArgs, account_id};
use super::setup::SetupArgs;
use super::{Console, Exit};
use crate::project::{Grouping, Inputs, Project, RequestPlace};
use crate::reach::{Goal, Graph};
use crate::report::paths::{self, diagram::Diagram};
use crate::text::Errors;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("goal").required(true).args(["action", "admin"]))]
pub struct Args {
    /// Files or directories, or `-` for standard input [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The action; with wildcards, any action that they match
    #[arg(long, help_heading = "What to reach")]
    action: Option<String>,
    /// The resource; with wildcards, any that they match [default: any]
    #[arg(long, value_name = "ARN", conflicts_with = "admin", help_heading = "What to reach")]
    resource: Option<String>,
    /// Everything on everything
    #[arg(long, help_heading = "What to reach")]
    admin: bool,
    /// The account that owns the resource, where its ARN does not say
    #[arg(long, value_name = "ID", value_parser = account_id, help_heading = "What to reach")]
    resource_account: Option<String>,
    /// One level of service control policies; repeat it for each level, root first
    #[arg(long, value_name = "FILE[,FILE]", help_heading = "Policies")]
    scp: Vec<String>,
    /// One level of resource control policies; repeat it for each level, root first
    #[arg(long, value_name = "FILE[,FILE]", help_heading = "Policies")]
    rcp: Vec<String>,
    /// The organization's management account, which SCPs and RCPs leave alone
    #[arg(long, value_name = "ID", value_parser = account_id, help_heading = "Policies")]
    management_account: Option<String>,
    /// A context key of every request; repeat it for several values, or leave out `=V` to make it absent
    #[arg(long, value_name = "K=V", help_heading = "Policies")]
    context: Vec<String>,
    /// The output format
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
    #[command(flatten)]
    pub inputs: InputArgs,
    /// Read only this environment of iamcheck.toml
    #[arg(long, value_name = "NAME", help_heading = "Configuration")]
    environment: Option<String>,
    /// The configuration file [default: the nearest iamcheck.toml]
    #[arg(long, value_name = "FILE", help_heading = "Configuration")]
    config: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Mermaid,
    Dot,
}

pub fn run(args: Args, console: &mut Console) -> Result<Exit, Errors> {
    let Args {
        scp,
        rcp,
        management_account,
        context,
        resource_account,
        inputs,
        environment,
        config,
        ..
    } = args;
    let goal = match &args.action {
        Some(action) => Goal::access(action, args.resource.as_deref())?,
        None => Goal::Admin,
    };
    let setup = SetupArgs {
        scp,
        rcp,
        management_account,
        context,
        resource_account,
        inputs,
        environment,
        config,
        ..SetupArgs::default()
    };
    let mut inputs = setup.inputs(&args.paths)?;
    inputs.options.for_paths = true;
    let request_place = RequestPlace::of(&inputs.given, args.resource.as_deref());
    let project =
        Project::load_for_request(Inputs { grouping: Grouping::ByScope, request_place, ..inputs })?;
    let unreadable =
        project.environments.iter().flat_map(|each| each.inventory.errors.iter().cloned());
    let unreadable = Errors::check(unreadable.collect());
    let answer = Graph::new(&project.environments, &project.inputs.given.context)?.who_can(&goal);
    // What could be read is still worth an answer, unless that would be "nobody".
    if answer.principals.is_empty() {
        unreadable.clone()?;
    }
    match args.format {
        Format::Text => console.print(&paths::text(&answer)),
        Format::Json => console.print_json(&paths::json::document(&answer)),
        Format::Markdown => console.print(&paths::markdown(&answer)),
        Format::Mermaid => console.print(&Diagram::of_answer(&answer).mermaid()),
        Format::Dot => console.print(&Diagram::of_answer(&answer).dot()),
    }
    unreadable.map(|()| Exit::Clean)
}
