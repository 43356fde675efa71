//! Which files, scopes and environments a run covers.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::Job;
use crate::iam::policy::Kind;
use crate::input;
use crate::input::config::{Config, Environment, Root};
use crate::input::inventory::Inventory;
use crate::input::load;
use crate::text::{Error, Errors};

/// What is judged together.
pub struct Unit<'a> {
    pub environment: Option<&'a Environment>,
    pub options: input::Options,
    pub inventory: Inventory,
}

/// The units, and whether they are all that the project has.
pub fn units<'a>(job: &Job<'a>) -> Result<(Vec<Unit<'a>>, bool), Errors> {
    let (config, root) = (job.config, &job.config.root);
    let filter = Filter::new(job)?;
    let keep = |path: &Path| filter.keeps(path);
    let selection = load::Selection { keep: &keep, skip_unrelated: true };
    let mut paths = paths(job);
    let project = root.absolute(root.folder());
    let is_whole = paths.iter().any(|path| project.starts_with(root.absolute(path)))
        && job.environment.is_none()
        && job.include.is_empty()
        && job.exclude.is_empty();

    let environments = match job.environment {
        Some(name) => std::slice::from_ref(config.environment(name)?),
        None => &config.environments,
    };
    let mut units = Vec::new();
    let mut claimed = HashSet::new();
    for environment in environments {
        let options = environment.options(job.options);
        let inventory = read(environment, &options, &keep);
        let inputs = inputs(environment, &inventory, root);
        let touches = |path: &&PathBuf| {
            let path = root.absolute(path);
            // Standard input, or a misspelt name, belongs to no environment.
            path.exists() && inputs.iter().any(|it| it.starts_with(&path) || path.starts_with(it))
        };
        let touching: Vec<_> = paths.iter().filter(touches).cloned().collect();
        if !touching.is_empty() || (job.environment.is_some() && job.paths.is_empty()) {
            claimed.extend(touching);
            units.push(Unit { environment: Some(environment), options, inventory });
        }
    }
    paths.retain(|path| !claimed.contains(path) && job.environment.is_none());
    if !paths.is_empty() {
        let scopes = load::scopes(&paths, job.options, &selection).into_iter();
        units.extend(scopes.map(|inventory| Unit {
            environment: None,
            options: job.options.clone(),
            inventory,
        }));
    }
    Ok((units, is_whole))
}

/// An environment's paths, with the files that it names for a role or for the organization.
fn read(
    environment: &Environment,
    options: &input::Options,
    keep: &(dyn Fn(&Path) -> bool + Sync),
) -> Inventory {
    let root = Root::default();
    let levels = [(Kind::Scp, &environment.scp), (Kind::Rcp, &environment.rcp)];
    let limits =
        levels.iter().flat_map(|&(kind, levels)| levels.iter().flatten().map(move |it| (kind, it)));
    let is_among = |path: &Path, list: &mut dyn Iterator<Item = &PathBuf>| {
        list.map(|listed| root.absolute(listed)).any(|listed| listed == root.absolute(path))
    };
    let keep = |path: &Path| {
        is_among(path, &mut environment.subject_policies())
            || (keep(path) && !is_among(path, &mut limits.clone().map(|(_, path)| path)))
    };
    let paths: Vec<_> =
        environment.paths.iter().chain(environment.subject_policies()).cloned().collect();
    let selection = load::Selection { keep: &keep, skip_unrelated: false };
    let mut inventory = load::environment(&paths, options, &selection);
    for (kind, path) in limits.clone() {
        match load::policy_file(path, kind, options) {
            Ok(policies) => {
                inventory.files.extend(policies.iter().map(|named| Arc::clone(named.span.file())));
                inventory.organization_policies.extend(policies);
            }
            Err(errors) => inventory.errors.extend(errors.0),
        }
    }
    inventory
}

/// A change to the configuration or the baseline bears on the whole project.
fn paths(job: &Job<'_>) -> Vec<PathBuf> {
    let Config { file, root, .. } = job.config;
    let baseline = job.config.baseline_path();
    let settings = file.iter().filter_map(|file| file.path()).chain([baseline.as_path()]);
    let settings: Vec<_> = settings.map(|path| root.absolute(path)).collect();
    let (named, mut paths): (Vec<_>, Vec<_>) =
        job.paths.iter().cloned().partition(|path| settings.contains(&root.absolute(path)));
    if !named.is_empty() {
        let project = root.absolute(root.folder());
        paths.retain(|path| {
            !job.config.environments.is_empty() || !root.absolute(path).starts_with(&project)
        });
        paths.insert(0, root.folder().to_owned());
    }
    if paths.is_empty() { vec![".".into()] } else { paths }
}

/// Every file and folder that bears on an environment, as absolute paths.
fn inputs(environment: &Environment, inventory: &Inventory, root: &Root) -> Vec<PathBuf> {
    let Environment { paths, var_files, scp, rcp, workloads, .. } = environment;

    let named = paths.iter().chain(var_files).chain(scp.iter().chain(rcp).flatten());
    let named = named.chain(environment.subject_policies()).map(PathBuf::as_path);
    let own_workloads =
        workloads.iter().map(|it| Path::new(&it.name.value)).filter(|it| it.is_file());
    let read = inventory.files.iter().filter_map(|file| file.path());
    named.chain(own_workloads).chain(read).map(|path| root.absolute(path)).collect()
}

/// The include and exclude globs. One that matches a folder matches all that is in it.
struct Filter<'a> {
    root: &'a Root,
    include: GlobSet,
    exclude: GlobSet,
}

impl<'a> Filter<'a> {
    fn new(job: &Job<'a>) -> Result<Self, Error> {
        let include = if job.include.is_empty() { &job.config.include } else { job.include };
        Ok(Self {
            root: &job.config.root,
            include: globs(include.iter())?,
            exclude: globs(job.config.exclude.iter().chain(job.exclude))?,
        })
    }

    fn keeps(&self, path: &Path) -> bool {
        if self.include.is_empty() && self.exclude.is_empty() {
            return true;
        }
        let path = self.root.relative(path);
        let matches =
            |globs: &GlobSet| !globs.is_empty() && path.ancestors().any(|it| globs.is_match(it));
        (self.include.is_empty() || matches(&self.include)) && !matches(&self.exclude)
    }
}

/// As in `.gitignore`, a glob without a slash matches at any depth.
fn globs<'a>(patterns: impl Iterator<Item = &'a String>) -> Result<GlobSet, Error> {
    let invalid = |error: globset::Error| Error::usage(error.to_string());
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let pattern = pattern.trim_end_matches('/');
        let anchored = match pattern.strip_prefix("./") {
            None if !pattern.contains('/') => format!("**/{pattern}"),
            stripped => stripped.unwrap_or(pattern).to_owned(),
        };
        set.add(GlobBuilder::new(&anchored).literal_separator(true).build().map_err(invalid)?);
    }
    set.build().map_err(invalid)
}
