//! `iamcheck show`

use std::path::PathBuf;

use super::inputs::InputArgs;
use super::{Console, Exit, Format};
use crate::input::inventory::{Identity, Inventory};
use crate::input::load;
use crate::report::inventory as report;
use crate::report::inventory::View;
use crate::text::{Error, Errors, hole, words};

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
    let mut inventory = load::joined(&args.paths, &args.inputs.options());
    let errors = Errors::check(std::mem::take(&mut inventory.errors));
    // What could be read is still worth showing.
    if inventory.all_policies().next().is_none() {
        errors.clone()?;
    }
    if let Some(name) = &args.role {
        inventory = only_role(inventory, name)?;
    }
    let view = View { inventory: &inventory, documents: args.verbose };
    match args.format {
        Format::Text => console.print(&report::text(&view)),
        Format::Json => console.print_json(&report::json(&inventory)),
        Format::Markdown => console.print(&report::markdown(&view)),
    }
    errors.map(|()| Exit::Clean)
}

fn only_role(inventory: Inventory, name: &str) -> Result<Inventory, Error> {
    let is_called = |role: &&Identity| {
        [&role.name, &role.arn]
            .into_iter()
            .chain(&role.addresses)
            .any(|known| hole::show(known) == name)
    };
    let identities: Vec<_> = inventory.identities.iter().filter(is_called).cloned().collect();
    if identities.is_empty() {
        let labels: Vec<_> = inventory.roles().map(|role| hole::show(role.label())).collect();
        let listed = (!labels.is_empty())
            .then(|| format!("they have {}", words::quoted_some(&labels, 10, "and")));
        let help = words::did_you_mean(name, labels.iter().map(AsRef::as_ref)).or(listed);
        return Err(Error::usage(format!("the inputs have no role `{name}`")).suggest(help));
    }
    let Inventory { unresolved, assumptions, parts, .. } = inventory;
    Ok(Inventory { identities, unresolved, assumptions, parts, ..Inventory::default() })
}
