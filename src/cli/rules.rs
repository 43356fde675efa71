//! `iamcheck rules`

use super::{Console, Exit, Format};
use crate::check::rules;
use crate::report::rules as report;
use crate::text::Errors;

#[derive(clap::Args)]
pub struct Args {
    /// The rule to explain [default: list them all]
    id: Option<String>,
    /// How to print it
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
}

pub fn run(args: Args, console: &mut Console) -> Result<Exit, Errors> {
    let chosen = args.id.as_deref().map(rules::find).transpose()?;
    match (args.format, chosen) {
        (Format::Text, None) => console.print(&report::list(rules::ALL)),
        (Format::Text, Some(rule)) => console.print(&report::explain(rule)),
        (Format::Json, None) => console.print_json(&report::json(rules::ALL)),
        (Format::Json, Some(rule)) => console.print_json(&report::json(&[rule])),
        (Format::Markdown, None) => console.print(&report::page(rules::ALL)),
        (Format::Markdown, Some(rule)) => console.print(&report::section(rule)),
    }
    Ok(Exit::Clean)
}
