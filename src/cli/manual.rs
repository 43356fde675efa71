//! `iamcheck completions` and `iamcheck man`, both made from the definitions of the flags.

use std::path::PathBuf;

use clap::CommandFactory;

use super::{Cli, Console, Exit};
use crate::text::{Error, Errors};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  iamcheck completions zsh > ~/.zfunc/_iamcheck")]
pub struct CompletionsArgs {
    /// The shell
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  iamcheck man | man -l -\n  iamcheck man --into ~/.local/share/man/man1"
)]
pub struct ManArgs {
    /// Write iamcheck.1, and a page for each command, into this folder
    #[arg(long, value_name = "FOLDER")]
    into: Option<PathBuf>,
}

pub fn completions(args: &CompletionsArgs, console: &mut Console) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "iamcheck", &mut script);
    console.print(&String::from_utf8_lossy(&script));
    Exit::Clean
}

pub fn man(args: &ManArgs, console: &mut Console) -> Result<Exit, Errors> {
    let mut page = Vec::new();
    let command = Cli::command().disable_help_subcommand(true);
    let written = match &args.into {
        Some(folder) => crate::input::files::write::folder(folder)
            .and_then(|()| clap_mangen::generate_to(command, folder)),
        None => clap_mangen::Man::new(command).render(&mut page),
    };
    written
        .map_err(|error| Error::new("output", format!("cannot write the man pages: {error}")))?;
    console.print(&String::from_utf8_lossy(&page));
    Ok(Exit::Clean)
}
