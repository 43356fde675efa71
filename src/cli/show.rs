//! `iamcheck show`

use std::path::PathBuf;

use super::inputs::InputArgs;
use super::{Console, Exit, Format};
use crate::project::{self, Inputs, Project};
use crate::report::inventory::{self as report, View};
use crate::text::Errors;

#[derive(clap::Args)]
pub struct Args {
    /// Files or directories, or `-` for standard input
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// Only this role: its name, ARN, logical id or Terraform address
    #[arg(long, value_name = "NAME")]
    role: Option<String>,
    /// Print each policy's document too, as JSON output always does
    #[arg(short, long)]
    verbose: bool,
    /// The output format
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
    #[command(flatten)]
    pub inputs: InputArgs,
}

pub fn run(args: Args, console: &mut Console) -> Result<Exit, Errors> {
    let project = Project::load(Inputs {
        paths: args.paths,
        options: args.inputs.options_with_configured_fetch(None),
        ..Inputs::default()
    })?;
    let mut inventory =
        project.environments.into_iter().next().map(|only| only.inventory).unwrap_or_default();
    let errors = Errors::check(std::mem::take(&mut inventory.errors));
    // What could be read is still worth showing.
    if inventory.all_policies().next().is_none() {
        errors.clone()?;
    }
    if let Some(name) = &args.role {
        inventory = project::narrowed_to(&inventory, name)?;
    }
    let view = View { inventory: &inventory, documents: args.verbose };
    match args.format {
        Format::Text => console.print(&report::text(&view)),
        Format::Json => console.print_json(&report::json(&inventory)),
        Format::Markdown => console.print(&report::markdown(&view)),
    }
    errors.map(|()| Exit::Clean)
}
