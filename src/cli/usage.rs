//! Parses the arguments, with help and usage errors that obey `--color` and are safe to print.

use std::ffi::OsString;

use clap::{ColorChoice, CommandFactory, FromArgMatches, ValueEnum};

use super::Cli;
use crate::text::{hole, words};

/// Exits after help, the version or a usage error.
pub fn parse() -> Cli {
    let scrub = |argument: OsString| argument.into_string().map(hole::scrub);
    let arguments = std::env::args_os().map(scrub);
    let arguments: Vec<_> = arguments.map(|text| text.map_or_else(|raw| raw, Into::into)).collect();
    attempt(&arguments).unwrap_or_else(|error| {
        // clap quotes arguments as they are, so the error is made again from harmless ones.
        let safe = arguments.iter().map(|it| words::one_line(&it.to_string_lossy()).into());
        attempt(&safe.collect::<Vec<_>>())
            .err()
            .unwrap_or_else(|| clap::Error::new(error.kind()))
            .exit()
    })
}

fn attempt(arguments: &[OsString]) -> Result<Cli, clap::Error> {
    let command = Cli::command().color(color(arguments).unwrap_or_default());
    Cli::from_arg_matches_mut(&mut command.try_get_matches_from(arguments)?)
}

fn color(arguments: &[OsString]) -> Option<ColorChoice> {
    let mut words = arguments.iter().filter_map(|it| it.to_str()).flat_map(|it| it.splitn(2, '='));
    words.find(|word| *word == "--color")?;
    ColorChoice::from_str(words.next()?, false).ok()
}
