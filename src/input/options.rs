//! What the command line and the configuration tell the readers.

use std::path::PathBuf;
use std::sync::Arc;

use super::errors::ticket::Ticket;
use super::files::Files;
use super::modules::Fetcher;
use super::switches::SwitchedOn;
use super::terraform::ParsedFiles;
use super::{VarLookups, naming};
use crate::iam::catalog;
use crate::iam::policy::arn;
use crate::text::hole;

#[derive(Clone, Default)]
pub struct Options {
    pub files: Files,
    pub parsed: ParsedFiles,
    /// Notes the modules that reading wants. They are fetched only if `fetch` is set.
    pub fetcher: Fetcher,
    pub fetch: bool,
    /// CloudFormation parameters, Terraform variables and placeholders. A later one wins.
    pub vars: Vec<(String, String)>,
    pub asked: VarLookups,
    pub var_files: Vec<PathBuf>,
    /// The `TF_VAR_` variables of the process, without that prefix. Nothing else of it is read.
    pub tf_vars: Vec<(String, String)>,
    /// Reads a root or template once for each variable file that is found for it.
    pub each_environment: bool,
    /// Reads every module and template by itself, as when the first baselines were written.
    pub defaults_only: bool,
    pub cluster: Option<String>,
    pub region: Option<String>,
    pub account: Option<String>,
    pub partition: Option<String>,
    /// Globs of files to leave out, besides those that the configuration does.
    pub exclude: Vec<String>,
    /// Lets inputs read files outside the repository.
    pub allow_outside: bool,
    /// Values for holes, by the hole's name. `--cluster` lands here once its hole has been found.
    pub filled: Vec<(String, String)>,
    /// The inventory is to be compared with another, so it needs its `opaque` parts.
    pub for_diff: bool,
    /// Paths are to be searched for, so the inventory needs all its `runtime`.
    pub for_paths: bool,
    /// The paths that the user gave. Outside a repository, inputs may read anywhere under them.
    pub trees: Vec<PathBuf>,
    /// Files given as a boundary, an SCP or the like. A folder that holds one does not offer it as a grant.
    pub layer_files: Vec<PathBuf>,
    /// The paste whose documents `-` stands for.
    pub ticket: Option<Arc<Ticket>>,
    /// Set to read what is switched off as if it were on.
    pub switched_on: Option<Arc<SwitchedOn>>,
}

impl Options {
    pub fn reads_runtime(&self) -> bool {
        self.for_paths || self.for_diff
    }

    /// Every reader makes its holes here, so that they can be filled.
    pub fn hole(&self, kind: hole::Kind, name: &str) -> String {
        let filled = self.filled.iter().rfind(|(hole, _)| hole == name);
        filled.map_or_else(|| hole::new(kind, name), |(_, value)| value.clone())
    }

    /// What stands for a parameter or placeholder that has no value: a hole of the kind that its
    /// name suggests. An OIDC provider's ARN keeps its shape, since templates take it apart.
    pub fn open_value(&self, name: &str) -> String {
        match naming::hole_kind(name) {
            hole::Kind::Arn
                if naming::plain(name).contains("oidc")
                    && !naming::plain(name).contains("role") =>
            {
                self.iam_arn(&format!(
                    "oidc-provider/{}",
                    self.hole(hole::Kind::Path, &format!("{name}.issuer"))
                ))
            }
            kind => self.hole(kind, name),
        }
    }

    pub fn var(&self, name: &str) -> Option<&str> {
        if !self.vars.is_empty() {
            self.asked.add(name);
        }
        self.vars.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// A variable file that is given picks the environment.
    pub fn finds_environments(&self) -> bool {
        self.each_environment && self.var_files.is_empty() && !self.defaults_only
    }

    pub fn tf_var(&self, name: &str) -> Option<&str> {
        self.tf_vars.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn region(&self) -> String {
        self.region.clone().unwrap_or_else(hole::region)
    }

    pub fn account(&self) -> String {
        self.account.clone().unwrap_or_else(hole::account)
    }

    /// The ARN of an IAM resource in the account: `role/NAME`.
    pub fn iam_arn(&self, resource: &str) -> String {
        format!("arn:{}:iam::{}:{resource}", self.partition(&self.region()), self.account())
    }

    /// The ARN of a resource in the region and the account.
    pub fn arn(&self, service: &str, resource: &str) -> String {
        let region = self.region();
        format!("arn:{}:{service}:{region}:{}:{resource}", self.partition(&region), self.account())
    }

    /// What stands after the service in its host names: `amazonaws.com`.
    pub fn dns_suffix(&self) -> &'static str {
        catalog::dns_suffix(self.partition(&self.region())).unwrap_or("amazonaws.com")
    }

    /// The partition as given, else that of `region`.
    pub fn partition(&self, region: &str) -> &str {
        self.partition.as_deref().unwrap_or_else(|| arn::partition_of(region))
    }
}
