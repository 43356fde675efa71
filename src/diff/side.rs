//! One side of a comparison: what was read, and the settings that came with it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::input::Options;
use crate::input::config::{self, Baseline, Config};
use crate::project::{Environment, Grouping, Inputs, Project};
use crate::simulate::{self, CheckResult};
use crate::text::{Error, Errors, SourceFile};

#[derive(Default)]
pub struct Side {
    pub environments: Vec<Environment>,
    /// Those that have IAM switched off, as if it were on.
    pub switched_off: Vec<Environment>,
    /// The checks of the workloads that the configuration names, by the name of their environment.
    pub configured: Vec<(String, Vec<CheckResult>)>,
    pub config: Config,
    pub baseline: Option<(Arc<SourceFile>, Baseline)>,
    /// What the names of its files and scopes start with, and those of the other side do not.
    pub prefix: String,
    pub is_one_file: bool,
}

impl Side {
    /// A file or tree that the user named as OLD or NEW. All of it counts, whatever its configuration selects.
    pub fn of_path(path: &Path, options: &Options) -> Result<Self, Errors> {
        let (paths, files) = (vec![path.to_owned()], &options.files);
        let inputs = Inputs {
            paths,
            grouping: Grouping::ByScope,
            options: options.clone(),
            ..Inputs::default()
        };
        let tidy: PathBuf = path.strip_prefix(".").unwrap_or(path).components().collect();
        let Project { environments, switched_off, .. } =
            Project::load(Inputs { switch_on: true, ..inputs.clone() })?;
        let mut side = Self {
            environments,
            switched_off,
            prefix: tidy.display().to_string(),
            is_one_file: !files.is_dir(path),
            ..Self::default()
        };
        let own_config = path.join(config::FILE_NAME);
        if files.is_file(&own_config) {
            side.config = Config::find(Some(&own_config), files)?;
        }
        if side.config.environments.iter().any(|environment| !environment.workloads.is_empty()) {
            side.configured =
                run_configured(&Project::load(Inputs { config: side.config.clone(), ..inputs })?);
        }
        if !side.is_one_file {
            let baseline =
                side.config.baseline.clone().unwrap_or_else(|| path.join(Baseline::FILE_NAME));
            side.read_baseline(&baseline, options)?;
        }
        Ok(side)
    }

    /// What `check` would read of `paths` in the working directory. Those that are missing hold nothing.
    pub fn of_project(
        paths: &[PathBuf],
        options: &Options,
        config: Config,
    ) -> Result<Self, Errors> {
        let paths: Vec<_> =
            paths.iter().filter(|path| options.files.exists(path)).cloned().collect();
        let mut side = Self { config: config.clone(), ..Self::default() };
        if !paths.is_empty() {
            let grouping = Grouping::ByScopeSkippingUnrelated;
            let project = Project::load(Inputs {
                paths,
                grouping,
                options: options.clone(),
                config,
                switch_on: true,
                ..Inputs::default()
            })?;
            side.configured = run_configured(&project);
            (side.environments, side.switched_off) = (project.environments, project.switched_off);
        }
        side.read_baseline(&side.config.baseline_path(), options)?;
        Ok(side)
    }

    fn read_baseline(&mut self, path: &Path, options: &Options) -> Result<(), Error> {
        if options.files.is_file(path) {
            let file = options.files.read(path)?;
            self.baseline = Some((Arc::clone(&file), Baseline::parse(&file)?));
        }
        Ok(())
    }

    /// A file's or scope's name as the other side would spell it.
    pub fn relative<'a>(&self, name: &'a str) -> &'a str {
        let rest = name.strip_prefix(&self.prefix).unwrap_or(name).trim_start_matches(['/', '\\']);
        if self.is_one_file || rest == "." { "" } else { rest }
    }

    /// `text` without what only this side's file names start with.
    pub fn unlabelled(&self, text: &str) -> String {
        text.replace(&format!(" at {}/", self.prefix), " at ")
            .replace(&format!(" at {}", self.prefix), " at ")
    }

    /// Where this side's `moved` blocks take an address, or a name that starts with one.
    pub fn moved(&self, address: &str) -> String {
        let mut address = address.to_owned();
        for (from, to) in
            self.environments.iter().flat_map(|environment| &environment.inventory.moves)
        {
            let rest = address
                .strip_prefix(from)
                .filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']));
            if let (Some(rest), false) = (rest, address.starts_with(to) && to.starts_with(from)) {
                address = format!("{to}{rest}");
            }
        }
        address
    }

    /// The files that could not be read.
    pub fn unreadable(&self) -> impl Iterator<Item = &Error> {
        self.environments.iter().flat_map(|environment| &environment.inventory.errors)
    }

    /// The files that could not be read, and the policies that IAM would refuse.
    fn faults(&self) -> Vec<Error> {
        let policies =
            self.environments.iter().flat_map(|environment| environment.inventory.all_policies());
        let own = policies.filter(|named| !named.aws_managed);
        let invalid = own.flat_map(|named| named.policy.problems_as(named.kind));
        let mut errors: Vec<_> = self.unreadable().cloned().chain(invalid).collect();
        let mut seen = HashSet::new();
        errors.retain(|error| seen.insert(error.to_string()));
        errors
    }

    /// A fault as the other side would have it: the same words, in a file that is the same or at text that is.
    fn fault_key(&self, error: &Error) -> (String, Option<(String, String)>) {
        let is_unreadable = self.unreadable().any(|other| other.span == error.span);
        let place = error.span.as_ref().map(|span| {
            let text = if is_unreadable { span.file().text() } else { span.text() };
            (self.relative(span.file().name()).to_owned(), text.to_owned())
        });
        (error.message.replace(&self.prefix, ""), place)
    }

    /// Its faults that `other` does not have.
    pub fn faults_beside(&self, other: &Self) -> Vec<Error> {
        let theirs: HashSet<_> =
            other.faults().iter().map(|error| other.fault_key(error)).collect();
        let mut own = self.faults();
        own.retain(|error| self.is_one_file || !theirs.contains(&self.fault_key(error)));
        own
    }
}

/// One that cannot be run is for `check` to report.
fn run_configured(project: &Project) -> Vec<(String, Vec<CheckResult>)> {
    let run_all = |environment: &Environment| {
        let installations =
            environment.runs().iter().flat_map(|run| environment.configured_installation(run));
        let runs = installations.flat_map(|installation| {
            simulate::run_at(&installation, installation.versions.written_for)
        });
        (environment.name().to_owned(), runs.flat_map(|run| run.results).collect())
    };
    project
        .environments
        .iter()
        .filter(|environment| !environment.runs().is_empty())
        .map(run_all)
        .collect()
}
