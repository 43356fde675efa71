//! Arguments and exit codes. One file per command.

mod check;
mod console;
mod diff;
mod explain;
mod fetch;
mod fix;
mod generate;
mod inputs;
mod manual;
mod question;
mod requests;
mod rules;
mod setup;
mod show;
mod simulate;
mod usage;
mod who_can;
mod workloads;

use std::process::ExitCode;

use crate::iam::catalog;
use crate::text::Errors;
use clap::{ColorChoice, Parser, Subcommand, ValueEnum};
use console::Console;
use inputs::InputArgs;

const EXAMPLES: &str = "\
Examples:
  iamcheck simulate ./infra --workload karpenter@1.8
  kubectl logs -n kube-system deploy/karpenter | iamcheck explain ./infra --error -
  iamcheck check
  iamcheck diff --base origin/main

Results come from AWS's documented rules, and were not checked against a live account.";

#[derive(Parser)]
#[command(name = "iamcheck", version = version(), about, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// When to use colour; `auto` honours NO_COLOR
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value = "auto",
        help_heading = "Output"
    )]
    color: ColorChoice,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Run a workload, an API call or a batch of requests against policies
    Simulate(simulate::Args),
    /// Find the cause of a pasted error or log
    Explain(explain::Args),
    /// Lint policies, and run the workloads and expectations found with them
    Check(check::Args),
    /// Propose or write verified fixes
    Fix(fix::Args),
    /// Show what a change does to effective access
    Diff(diff::Args),
    /// List who can reach an action or become an administrator, and by which path
    WhoCan(who_can::Args),
    /// Write a least-privilege policy for a workload
    Generate(generate::Args),
    /// Download the Terraform modules that the inputs call
    Fetch(fetch::Args),
    /// Print roles and policies as they were understood
    Show(show::Args),
    /// List the built-in workloads, or describe one
    Workloads(workloads::Args),
    /// List the rules, or explain one
    Rules(rules::Args),
    /// Print a shell's completion script
    Completions(manual::CompletionsArgs),
    /// Print the man page, or write one for each command
    Man(manual::ManArgs),
}

impl Command {
    fn inputs(&self) -> Option<&InputArgs> {
        match self {
            Self::Simulate(args) => Some(&args.setup.inputs),
            Self::Explain(args) => Some(&args.setup.inputs),
            Self::Fix(args) => Some(&args.setup.inputs),
            Self::Check(args) => Some(&args.inputs),
            Self::Diff(args) => Some(&args.inputs),
            Self::WhoCan(args) => Some(&args.inputs),
            Self::Fetch(args) => Some(&args.inputs),
            Self::Show(args) => Some(&args.inputs),
            _ => None,
        }
    }
}

/// The formats that every reporting command has.
#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

#[derive(clap::Args)]
struct OutputArgs {
    /// The output format
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
    /// List every check, with the statement that allows it, and every assumption
    #[arg(long, short, help_heading = "Output")]
    verbose: bool,
}

/// The formats of `check` and `diff`.
#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum ReviewFormat {
    #[default]
    Text,
    Json,
    Markdown,
    Sarif,
    Github,
}

/// `docs/reference.md` gives each code's meaning for each command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Clean = 0,
    Found = 1,
    BadInput = 2,
    Unknown = 3,
}

fn version() -> String {
    let (actions, policies) = (catalog::actions_date(), catalog::managed_policies_date());
    format!(
        "{} (actions of {actions}, AWS managed policies of {policies})",
        env!("CARGO_PKG_VERSION")
    )
}

/// Runs the command line.
pub fn main() -> ExitCode {
    let cli = usage::parse();
    crate::iam::eval::set_time_once(jiff::Timestamp::now);
    match cli.color {
        ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
        ColorChoice::Auto => {}
    }
    let mut console = Console::new();
    let inputs = cli.command.inputs().cloned().unwrap_or_default();
    let result = run(cli.command, &mut console);
    inputs.warn_of_misspelt_vars(&console);
    let result = console.finish().map_or(result, |error| Err(error.into()));
    let exit = result.unwrap_or_else(|errors| {
        errors.0.iter().for_each(|error| console.report(error));
        Exit::BadInput
    });
    ExitCode::from(exit as u8)
}

fn run(command: Command, console: &mut Console) -> Result<Exit, Errors> {
    match command {
        Command::Simulate(args) => simulate::run(args, console),
        Command::Explain(args) => explain::run(args, console),
        Command::Check(args) => check::run(args, console),
        Command::Fix(args) => fix::run(args, console),
        Command::Diff(args) => diff::run(args, console),
        Command::WhoCan(args) => who_can::run(args, console),
        Command::Generate(args) => generate::run(args, console),
        Command::Fetch(args) => fetch::run(args, console),
        Command::Show(args) => show::run(args, console),
        Command::Workloads(args) => workloads::run(args, console),
        Command::Rules(args) => rules::run(args, console),
        Command::Completions(args) => Ok(manual::completions(&args, console)),
        Command::Man(args) => manual::man(&args, console),
    }
}
