//! `iamcheck workloads`

use super::{Console, Exit, Format};
use crate::input::files::Files;
use crate::report::workloads as report;
use crate::report::workloads::{Description, Summary};
use crate::text::{Error, Errors};
use crate::workload;

#[derive(clap::Args)]
pub struct Args {
    /// The workload to describe, or a workload file; without it, all are listed
    #[arg(value_name = "NAME[@VERSION]")]
    workload: Option<String>,
    /// The form of the output
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
}

pub fn run(args: Args, console: &mut Console) -> Result<Exit, Errors> {
    match &args.workload {
        Some(name) => describe(name, args.format, console)?,
        None => list(args.format, console)?,
    }
    Ok(Exit::Clean)
}

fn list(format: Format, console: &mut Console) -> Result<(), Error> {
    let workloads = workload::built_in_names().into_iter().map(workload::built_in);
    let workloads: Vec<_> = workloads.collect::<Result<_, _>>()?;
    let summaries: Vec<_> = workloads.iter().map(|workload| Summary::new(workload)).collect();
    match format {
        Format::Text => console.print(&report::list_text(&summaries)),
        Format::Json => console.print_json(&report::list_json(&summaries)),
        Format::Markdown => console.print(&report::list_markdown(&summaries)),
    }
    Ok(())
}

fn describe(name: &str, format: Format, console: &mut Console) -> Result<(), Error> {
    let selection = workload::select(name, &|path| Files::default().read_argument(path))?;
    let description = Description::new(&selection)?;
    match format {
        Format::Text => console.print(&description.text()),
        Format::Json => console.print_json(&description),
        Format::Markdown => console.print(&description.markdown()),
    }
    Ok(())
}
