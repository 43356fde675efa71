//! `iamcheck.toml`, suppressions and the baseline.

mod baseline;
mod comments;
mod parse;
mod root;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::Files;
use crate::input;
use crate::text::{Error, Errors, Located, Severity, SourceFile, Span};
pub use baseline::{Baseline, BaselineEntry};
pub use comments::IgnoreComment;
pub use root::Root;

pub const FILE_NAME: &str = "iamcheck.toml";

/// The project's settings. Its paths are ready to open from the working directory.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// `None` if there is no configuration file.
    pub file: Option<Arc<SourceFile>>,
    pub root: Root,
    /// Globs over paths relative to `root`.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// As the file names it. See [`Config::baseline_path`].
    pub baseline: Option<PathBuf>,
    /// As `--fetch`.
    pub fetch: bool,
    pub environments: Vec<Environment>,
    /// Rule ids with their levels. `None` is off.
    pub rules: Vec<(Located<String>, Option<Severity>)>,
    pub ignores: Vec<Ignore>,
}

/// Inputs that are judged together, under one set of values.
#[derive(Clone, Debug)]
pub struct Environment {
    pub name: Located<String>,
    pub paths: Vec<PathBuf>,
    pub var_files: Vec<PathBuf>,
    pub vars: Vec<(String, String)>,
    pub cluster: Option<String>,
    pub region: Option<String>,
    pub account: Option<String>,
    pub partition: Option<String>,
    /// One list of files per level of the organization, root first.
    pub scp: Vec<Vec<PathBuf>>,
    pub rcp: Vec<Vec<PathBuf>>,
    pub workloads: Vec<WorkloadRun>,
    pub expectations: Vec<Expectation>,
}

/// Whose permissions a workload or an expectation is about. Both may be left out.
#[derive(Clone, Debug, Default)]
pub struct RoleSelector {
    pub role: Option<Located<String>>,
    pub policies: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct WorkloadRun {
    /// As `--workload` takes it: `NAME[@VERSION]`, or the path of a workload file.
    pub name: Located<String>,
    pub subject: RoleSelector,
    /// By the names that `--set` takes.
    pub settings: Vec<(String, Located<String>)>,
    /// The user's extra tags on what the workload creates.
    pub tags: Vec<(String, String)>,
}

/// "This role can…" or "this role cannot…".
#[derive(Clone, Debug)]
pub struct Expectation {
    pub subject: RoleSelector,
    pub can: bool,
    /// May hold wildcards, as may `resource`.
    pub action: String,
    pub resource: Option<String>,
    pub context: Vec<(String, Vec<String>)>,
    /// Set for `cannot-reach`.
    pub by_path: Option<PathExpectation>,
    pub span: Span,
}

/// What only an expectation about paths can say.
#[derive(Clone, Debug)]
pub struct PathExpectation {
    /// In place of an action.
    pub is_admin: bool,
    /// In place of a role.
    pub service_account: Option<Located<String>>,
}

/// An `[[ignore]]` table.
#[derive(Clone, Debug)]
pub struct Ignore {
    pub rule: Located<String>,
    /// A path relative to the root, a folder or a glob. `None` is every file.
    pub file: Option<(String, globset::GlobMatcher)>,
    pub sid: Option<String>,
    pub reason: Option<String>,
}

impl Config {
    /// Reads `path`, or else the nearest `iamcheck.toml` at or above the working directory.
    pub fn find(path: Option<&Path>, files: &Files) -> Result<Self, Errors> {
        match path.map(Path::to_owned).or_else(|| nearest(files)) {
            Some(path) => Self::parse(&files.read_argument(&path)?),
            None => Ok(Self::default()),
        }
    }

    pub fn environment(&self, name: &str) -> Result<&Environment, Error> {
        let names: Vec<_> = self.environments.iter().map(|it| it.name.value.as_str()).collect();
        self.environments.iter().find(|it| it.name.value == name).ok_or_else(|| {
            let help = match names.as_slice() {
                [] => format!("define it with `[[environment]]` in `{FILE_NAME}`"),
                names => crate::text::words::suggest_or_list(name, names),
            };
            Error::usage(format!("there is no environment `{name}`")).with_help(help)
        })
    }

    /// Where the baseline is, or would be written.
    pub fn baseline_path(&self) -> PathBuf {
        self.baseline.clone().unwrap_or_else(|| self.root.resolve(Baseline::FILE_NAME))
    }
}

impl Environment {
    /// The files that its workloads and expectations name as `policies`.
    pub fn subject_policies(&self) -> impl Iterator<Item = &PathBuf> {
        let subjects = self.workloads.iter().map(|it| &it.subject);
        subjects.chain(self.expectations.iter().map(|it| &it.subject)).flat_map(|it| &it.policies)
    }

    /// The environment's values, with `flags` over them.
    pub fn options(&self, flags: &input::Options) -> input::Options {
        let mut options = flags.clone();
        options.vars.splice(..0, self.vars.iter().cloned());
        options.var_files.splice(..0, self.var_files.iter().cloned());
        options.each_environment = false;
        options.for_paths |= self.expectations.iter().any(|each| each.by_path.is_some());
        options.cluster = options.cluster.or_else(|| self.cluster.clone());
        options.region = options.region.or_else(|| self.region.clone());
        options.account = options.account.or_else(|| self.account.clone());
        options.partition = options.partition.or_else(|| self.partition.clone());
        options
    }
}

impl Ignore {
    /// `file` is as [`Root::key`] gives it.
    pub fn covers_file(&self, file: &str) -> bool {
        self.file
            .as_ref()
            .is_none_or(|(text, glob)| Path::new(file).starts_with(text) || glob.is_match(file))
    }
}

fn nearest(files: &Files) -> Option<PathBuf> {
    let depth = files.absolute(Path::new("")).ancestors().count();
    let candidates = (0..depth).map(|up| Path::new(&"../".repeat(up)).join(FILE_NAME));
    candidates.into_iter().find(|path| files.is_file(path))
}
