//! One side of a comparison: what was read, and the settings that came with it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::check;
use crate::input::config::{self, Baseline, Config};
use crate::input::inventory::Inventory;
use crate::input::{Options, load};
use crate::project::{LayerFiles, Setup};
use crate::simulate::CheckResult;
use crate::text::{Error, Errors, SourceFile};

#[derive(Default)]
pub struct Side {
    pub parts: Vec<Part>,
    pub config: Config,
    pub baseline: Option<(Arc<SourceFile>, Baseline)>,
    /// What the names of its files and scopes start with, and those of the other side do not.
    pub prefix: String,
    pub is_one_file: bool,
}

/// A scope, or an environment of the configuration.
pub struct Part {
    /// Empty outside any environment.
    pub environment: String,
    /// What workloads are run with.
    pub setup: Setup,
    pub inventory: Inventory,
    /// The checks of the workloads that the configuration names.
    pub configured: Vec<CheckResult>,
}

impl Part {
    /// Everything that reads files happens here, while the side's own tree is at hand.
    fn new(unit: check::Unit<'_>) -> Result<Self, Errors> {
        let has_workloads = unit.environment.is_some_and(|it| !it.workloads.is_empty());
        let runs = if has_workloads { check::simulate(&unit).0 } else { Vec::new() };
        let configured = runs.into_iter().filter(|run| run.is_configured);
        let configured = configured.flat_map(|run| run.simulation.results).collect();
        let check::Unit { environment, options, inventory } = unit;
        let (scp, rcp) = environment.map(|it| (it.scp.clone(), it.rcp.clone())).unwrap_or_default();
        // An organization policy that is invalid is reported as a subject of its own.
        let setup = Setup::new(&LayerFiles { scp, rcp, ..LayerFiles::default() }, &options)
            .or_else(|_| Setup::new(&LayerFiles::default(), &options))?;
        let environment = environment.map(|it| it.name.value.clone()).unwrap_or_default();
        Ok(Self { environment, setup, inventory, configured })
    }
}

impl Side {
    /// A file or tree that the user named as OLD or NEW.
    pub fn of_path(path: &Path, options: &Options) -> Result<Self, Errors> {
        let scopes = load::scopes(&[path.to_owned()], options, &load::Selection::ALL);
        let parts = scopes.into_iter().map(|inventory| {
            Part::new(check::Unit { environment: None, options: options.clone(), inventory })
        });
        let tidy: PathBuf = path.strip_prefix(".").unwrap_or(path).components().collect();
        let mut side = Self {
            parts: parts.collect::<Result<_, _>>()?,
            prefix: tidy.display().to_string(),
            is_one_file: !path.is_dir(),
            ..Self::default()
        };
        let own_config = path.join(config::FILE_NAME);
        if own_config.is_file() {
            side.config = Config::find(Some(&own_config), &options.files)?;
        }
        if path.is_dir() {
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
        let paths: Vec<_> = paths.iter().filter(|path| path.exists()).cloned().collect();
        let mut parts = Vec::new();
        if !paths.is_empty() {
            let (units, _) = check::units(&check::Job::new(&paths, options, &config))?;
            parts = units.into_iter().map(Part::new).collect::<Result<_, _>>()?;
        }
        let baseline = config.baseline_path();
        let mut side = Self { parts, config, ..Self::default() };
        side.read_baseline(&baseline, options)?;
        Ok(side)
    }

    fn read_baseline(&mut self, path: &Path, options: &Options) -> Result<(), Error> {
        if path.is_file() {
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

    /// The files that could not be read.
    pub fn unreadable(&self) -> impl Iterator<Item = &Error> {
        self.parts.iter().flat_map(|part| &part.inventory.errors)
    }

    /// Fails on a file that could not be read, and on a policy that IAM would refuse.
    pub fn check(&self) -> Result<(), Errors> {
        let policies = self.parts.iter().flat_map(|part| part.inventory.all_policies());
        let own = policies.filter(|named| !named.aws_managed);
        let invalid = own.flat_map(|named| named.policy.problems_as(named.kind));
        let mut errors: Vec<_> = self.unreadable().cloned().chain(invalid).collect();
        let mut seen = std::collections::HashSet::new();
        errors.retain(|error| seen.insert(error.to_string()));
        Errors::check(errors)
    }
}
