//! Which files, scopes and configured environments some paths stand for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::{Environment, Grouping, Inputs, RequestPlace, join};
use crate::iam::policy::Kind;
use crate::input::config::{self, Config, Root};
use crate::input::files::Files;
use crate::input::inventory::Inventory;
use crate::input::{self, load};
use crate::text::{Assumption, Error, Errors, Flag, hole, words};

/// The paths as one environment: the one named, else the only one whose paths cover them all.
pub fn together(inputs: &Inputs) -> Result<Environment, Errors> {
    let files = &inputs.options.files;
    let real = |paths: &[PathBuf]| Vec::from_iter(paths.iter().map(|path| files.canonical(path)));
    let given = real(&inputs.paths);
    let is_under = |path: &Option<PathBuf>, roots: &[Option<PathBuf>]| {
        path.as_ref().is_some_and(|path| roots.iter().flatten().any(|root| path.starts_with(root)))
    };
    let (mut covering, mut touched) = (Vec::new(), Vec::new());
    for environment in &inputs.config.environments {
        let roots = real(&environment.paths);
        if !given.is_empty() && given.iter().all(|path| is_under(path, &roots)) {
            covering.push(environment);
        }
        if given.iter().any(|path| is_under(path, &roots))
            || roots.iter().any(|root| is_under(root, &given))
        {
            touched.push(&environment.name.value);
        }
    }
    let configured = match (&inputs.environment, covering.as_slice()) {
        (Some(name), _) => Some(inputs.config.environment(name)?),
        (None, [only]) => Some(*only),
        (None, _) => None,
    };
    let mut assumptions = Vec::new();
    let (mut paths, mut options) = (&inputs.paths, inputs.options.clone());
    if let Some(environment) = configured {
        options = environment.options(&options);
        if paths.is_empty() {
            paths = &environment.paths;
        }
        assumptions.push(Flag::Environment.overrides(format!(
            "values are from the environment `{}` of the configuration",
            environment.name.value
        )));
    } else if !touched.is_empty() {
        assumptions.push(Flag::Environment.overrides(format!(
            "the configuration's SCPs and settings for {} do not apply, since the paths are not those of one environment",
            words::quoted_some(touched, 3, "and")
        )));
    }
    if options.partition.is_none() && options.region.is_none() {
        options.partition.clone_from(&inputs.request_place.partition);
    }
    options.layer_files = inputs.layers.over(configured).guardrails();
    // The configuration's globs say what to check, and these paths were asked about by name.
    let exclude = globs(options.exclude.iter())?;
    let filter = Filter { root: &inputs.config.root, include: GlobSet::empty(), exclude };
    let inventory = read_at(&inputs.request_place, paths, &filter, &options, &mut assumptions);
    Ok(Environment::new(inputs, configured, options, inventory, assumptions))
}

/// Reads the paths, and again if the request shows a region or account that they leave open.
fn read_at(
    place: &RequestPlace,
    paths: &[PathBuf],
    filter: &Filter<'_>,
    options: &input::Options,
    assumptions: &mut Vec<Assumption>,
) -> Inventory {
    if paths.is_empty() {
        return Inventory::default();
    }
    let keep = |path: &Path| filter.keeps(path);
    let selection =
        load::Selection { keep: &keep, link: join::by_workload, ..load::Selection::ALL };
    let read = |options| load::environment(paths, options, &selection);
    let inventory = read(options);
    if place.region.is_none() && place.account.is_none() {
        return inventory;
    }
    let holes = inventory.holes();
    let mut filled = options.clone();
    let fields = [
        (Flag::Region, hole::region(), &place.region, &mut filled.region),
        (Flag::Account, hole::account(), &place.account, &mut filled.account),
    ];
    for (flag, open, shown, option) in fields {
        let (Some(value), None) = (shown, &option) else { continue };
        if holes.iter().any(|hole| hole.text == open) {
            *option = Some(value.clone());
            let claim =
                format!("the inputs are deployed to the {} of the request, `{value}`", flag.name());
            if !place.is_from_error {
                assumptions.push(flag.overrides(claim));
            }
        }
    }
    if (&filled.region, &filled.account) == (&options.region, &options.account) {
        return inventory;
    }
    read(&filled)
}

/// The environments, and whether they are all that the project has.
pub fn by_scope(inputs: &Inputs) -> Result<(Vec<Environment>, bool), Errors> {
    let (config, root) = (&inputs.config, &inputs.config.root);
    let filter = Filter::new(inputs)?;
    let keep = |path: &Path| filter.keeps(path);
    let mut paths = paths(inputs);
    let project = root.absolute(root.folder());
    let is_whole = paths.iter().any(|path| project.starts_with(root.absolute(path)))
        && inputs.environment.is_none()
        && inputs.include.is_empty()
        && inputs.options.exclude.is_empty();
    let configured = match &inputs.environment {
        Some(name) => std::slice::from_ref(config.environment(name)?),
        None => &config.environments,
    };
    let (mut environments, mut claimed) = (Vec::new(), HashSet::new());
    for environment in configured {
        let options = environment.options(&inputs.options);
        let (inventory, switched_on) = read(environment, &options, &keep, inputs.switch_on);
        let bearing = bearing_on(environment, &inventory, root, &options.files);
        let touches = |path: &&PathBuf| {
            let path = root.absolute(path);
            // Standard input, or a misspelt name, belongs to no environment.
            options.files.exists(&path)
                && bearing.iter().any(|file| file.starts_with(&path) || path.starts_with(file))
        };
        let touching: Vec<_> = paths.iter().filter(touches).cloned().collect();
        if !touching.is_empty() || (inputs.environment.is_some() && inputs.paths.is_empty()) {
            claimed.extend(touching);
            environments.extend(switched_on.map(|inventory| {
                Environment::switched_off(inputs, Some(environment), options.clone(), inventory)
            }));
            environments.push(Environment::new(
                inputs,
                Some(environment),
                options,
                inventory,
                Vec::new(),
            ));
        }
    }
    paths.retain(|path| !claimed.contains(path) && inputs.environment.is_none());
    if !paths.is_empty() {
        let skip_unrelated = inputs.grouping == Grouping::ByScopeSkippingUnrelated;
        let selection = load::Selection {
            keep: &keep,
            skip_unrelated,
            link: join::by_workload,
            switch_on: inputs.switch_on,
        };
        let (inventories, switched_on) = load::scopes(&paths, &inputs.options, &selection);
        for inventory in switched_on {
            environments.push(Environment::switched_off(
                inputs,
                None,
                inputs.options.clone(),
                inventory,
            ));
        }
        for inventory in inventories {
            environments.push(Environment::new(
                inputs,
                None,
                inputs.options.clone(),
                inventory,
                Vec::new(),
            ));
        }
    }
    Ok((environments, is_whole))
}

/// An environment's paths, with the files that it names for a role or for the organization.
fn read(
    environment: &config::Environment,
    options: &input::Options,
    keep: &(dyn Fn(&Path) -> bool + Sync),
    switch_on: bool,
) -> (Inventory, Option<Inventory>) {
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
    let selection =
        load::Selection { keep: &keep, skip_unrelated: false, link: join::by_workload, switch_on };
    let (mut inventory, switched_on) = load::environment_twice(&paths, options, &selection);
    for (kind, path) in limits.clone() {
        match load::policy_file(path, kind, options) {
            Ok(policies) => {
                inventory.files.extend(policies.iter().map(|named| Arc::clone(named.span.file())));
                inventory.organization_policies.extend(policies);
            }
            Err(errors) => inventory.errors.extend(errors.0),
        }
    }
    (inventory, switched_on)
}

/// A change to the configuration or the baseline bears on the whole project.
fn paths(inputs: &Inputs) -> Vec<PathBuf> {
    let Config { file, root, .. } = &inputs.config;
    let baseline = inputs.config.baseline_path();
    let settings = file.iter().filter_map(|file| file.path()).chain([baseline.as_path()]);
    let settings: Vec<_> = settings.map(|path| root.absolute(path)).collect();
    let (named, mut paths): (Vec<_>, Vec<_>) =
        inputs.paths.iter().cloned().partition(|path| settings.contains(&root.absolute(path)));
    if !named.is_empty() {
        let project = root.absolute(root.folder());
        paths.retain(|path| {
            !inputs.config.environments.is_empty() || !root.absolute(path).starts_with(&project)
        });
        paths.insert(0, root.folder().to_owned());
    }
    if paths.is_empty() { vec![".".into()] } else { paths }
}

/// Every file and folder that bears on an environment, as absolute paths.
fn bearing_on(
    environment: &config::Environment,
    inventory: &Inventory,
    root: &Root,
    files: &Files,
) -> Vec<PathBuf> {
    let config::Environment { paths, var_files, scp, rcp, workloads, .. } = environment;

    let named = paths.iter().chain(var_files).chain(scp.iter().chain(rcp).flatten());
    let named = named.chain(environment.subject_policies()).map(PathBuf::as_path);
    let own_workloads =
        workloads.iter().map(|it| Path::new(&it.name.value)).filter(|path| files.is_file(path));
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
    fn new(inputs: &'a Inputs) -> Result<Self, Error> {
        let include =
            if inputs.include.is_empty() { &inputs.config.include } else { &inputs.include };
        Ok(Self {
            root: &inputs.config.root,
            include: globs(include.iter())?,
            exclude: globs(inputs.config.exclude.iter().chain(&inputs.options.exclude))?,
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
