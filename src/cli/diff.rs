//! `iamcheck diff`

use std::path::PathBuf;

use super::inputs::InputArgs;
use super::{Console, Exit, ReviewFormat};
use crate::diff::{self, Verdict};
use crate::input::Options;
use crate::report::changes;
use crate::text::{Error, Errors};

#[derive(clap::Args)]
#[command(
    override_usage = "iamcheck diff [OPTIONS] OLD NEW\n       iamcheck diff [OPTIONS] --base REV [PATH]..."
)]
pub struct Args {
    /// OLD and NEW, each a file or a directory; with --base, what to compare [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare the work tree with this git revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// With --base, the configuration file [default: the nearest iamcheck.toml]
    #[arg(long, value_name = "FILE", requires = "base")]
    config: Option<PathBuf>,
    /// Report only this role, user or group: its name, ARN, logical id or Terraform address
    #[arg(long, value_name = "NAME")]
    role: Option<String>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: ReviewFormat,
    /// List all that was not read and is taken not to have changed
    #[arg(short, long, help_heading = "Output")]
    verbose: bool,
    #[command(flatten)]
    pub inputs: InputArgs,
}

pub fn run(args: Args, console: &mut Console) -> Result<Exit, Errors> {
    let options = args.inputs.options_with_configured_fetch(args.config.as_deref());
    let options = Options { for_diff: true, ..options };
    let mut comparison = match (&args.base, args.paths.as_slice()) {
        (Some(revision), paths) => {
            diff::against_base(revision, paths, args.config.as_deref(), &options)?
        }
        (None, [old, new]) => diff::of_paths(old, new, &options)?,
        _ => {
            let error = Error::usage("`diff` needs two paths, or a revision to compare with");
            return Err(error
                .with_help("run `iamcheck diff OLD NEW` or `iamcheck diff --base REV`")
                .into());
        }
    };
    if let Some(role) = &args.role {
        comparison.narrow_to(role)?;
    }
    match args.format {
        ReviewFormat::Text => console.print(&changes::text(&comparison, args.verbose)),
        ReviewFormat::Json => console.print_json(&changes::json::document(&comparison)),
        ReviewFormat::Markdown => {
            console.print(&changes::markdown::render(&comparison, args.verbose))
        }
        ReviewFormat::Sarif => console.print_json(&changes::sarif(&comparison)),
        ReviewFormat::Github => console.print(&changes::github(&comparison)),
    }
    Ok(match comparison.verdict() {
        Verdict::Equal | Verdict::Narrower => Exit::Clean,
        Verdict::Wider | Verdict::Both => Exit::Found,
        Verdict::Unknown => Exit::Unknown,
    })
}
