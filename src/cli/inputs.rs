//! The flags that say how to read the inputs, which most commands share.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::console::{self, Console};
use crate::iam::policy::arn::is_account_id;
use crate::input::{self, config::Config, modules::Fetcher};
use crate::text::{hole, words};

#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Values that the inputs leave open")]
pub struct InputArgs {
    /// The cluster's name; fills the parameter or variable that the policy uses for it
    #[arg(long, value_name = "NAME")]
    pub cluster: Option<String>,
    /// The region
    #[arg(long)]
    pub region: Option<String>,
    /// The account id
    #[arg(long, value_name = "ID", value_parser = account_id)]
    pub account: Option<String>,
    /// The partition [default: the region's, else aws]
    #[arg(long)]
    pub partition: Option<String>,
    /// A CloudFormation parameter, Terraform variable or placeholder; repeatable
    #[arg(long = "var", value_name = "K=V", value_parser = pair)]
    pub vars: Vec<(String, String)>,
    /// A tfvars file or a CloudFormation parameter file; repeatable
    #[arg(long = "var-file", value_name = "FILE")]
    pub var_files: Vec<PathBuf>,
    /// Let Terraform functions, module sources and symlinks read outside the repository
    #[arg(long)]
    pub allow_outside: bool,
    /// Download the Terraform modules that are not installed, with git
    #[arg(long, help_heading = "What to read")]
    pub fetch: bool,
    /// Leave out the files that match, even if they are named; repeatable
    #[arg(long, value_name = "GLOB", help_heading = "What to read")]
    pub exclude: Vec<String>,
    #[arg(skip)]
    asked: input::VarLookups,
}

impl InputArgs {
    pub fn options(&self) -> input::Options {
        let Self {
            cluster,
            region,
            account,
            partition,
            vars,
            var_files,
            allow_outside,
            fetch,
            exclude,
            asked,
        } = self.clone();
        input::Options {
            vars,
            asked,
            var_files,
            tf_vars: tf_vars(),
            cluster,
            region,
            account,
            partition,
            allow_outside,
            fetch,
            exclude,
            fetcher: Fetcher::reporting_to(console::show_progress),
            ..Default::default()
        }
    }

    /// For a command that takes nothing else from the configuration, and so does not fail on it.
    pub fn options_with_configured_fetch(&self, config: Option<&Path>) -> input::Options {
        let mut options = self.options();
        options.fetch |= Config::find(config, &options.files).is_ok_and(|config| config.fetch);
        options
    }

    /// A mistyped `--var` leaves a default in force, which would otherwise pass unseen.
    pub fn warn_of_misspelt_vars(&self, console: &Console) {
        let given: Vec<_> = self.vars.iter().map(|(name, _)| name.as_str()).collect();
        for (name, meant) in self.asked.misspelt(&given) {
            let warning = format!("`--var {name}` had no effect: did you mean `{meant}`?");
            console.tell(&format!("warning: {}\n", words::one_line(&warning)));
        }
    }
}

fn tf_vars() -> Vec<(String, String)> {
    let read = |(name, value): (OsString, OsString)| {
        let name = name.to_str()?.strip_prefix("TF_VAR_")?.to_owned();
        Some((name, hole::scrub(value.to_string_lossy())))
    };
    std::env::vars_os().filter_map(read).collect()
}

/// Reads `K=V`.
pub fn pair(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((key, value)) if !key.is_empty() => Ok((key.to_owned(), value.to_owned())),
        _ => Err("write it as KEY=VALUE".to_owned()),
    }
}

pub fn account_id(text: &str) -> Result<String, String> {
    let valid = is_account_id(text);
    valid.then(|| text.to_owned()).ok_or_else(|| "an account id is 12 digits".to_owned())
}
