//! Reads what was discovered, sorts it into scopes, and links them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::discover::{self, Discovery, Selection};
use super::loaded::{self, Reread, Unit};
use super::source::{Input, Source};
use super::{file, gather, imports, nearby, overlays, parameter_files, read, switched_on, unify};
use crate::iam::policy::Kind;
use crate::input::files::confine::{self, parent_of};
use crate::input::inventory::{self, Inventory, NamedPolicy, Scope};
use crate::input::switches::SwitchedOn;
use crate::input::terraform::terragrunt;
use crate::input::{Options, var_file};
use crate::text::{Error, Errors, parallel, words};

const MANY_INPUTS: usize = 4;

/// The paths as one inventory. A named file that is of no known format is an error.
pub fn joined(paths: &[PathBuf], options: &Options) -> Inventory {
    environment(paths, options, &Selection::ALL)
}

/// The selected files under the paths, as one inventory.
pub fn environment(paths: &[PathBuf], options: &Options, selection: &Selection<'_>) -> Inventory {
    environment_twice(paths, options, selection).0
}

/// The same, and the inventory with its switches on if that is asked for and any is off.
pub fn environment_twice(
    paths: &[PathBuf],
    options: &Options,
    selection: &Selection<'_>,
) -> (Inventory, Option<Inventory>) {
    let mut run = Run::new(paths, options, selection);
    run.together = true;
    let units = run.units();
    let switched_on = run.switched_on(&units).map(Inventory::join);
    let mut inventory = Inventory::join(run.linked_scopes(units));
    inventory.errors.splice(0..0, run.errors);
    (inventory, switched_on)
}

/// Each scope on its own, or with those whose roles and policies it names, in a stable order.
/// Second come those that have something switched off, with their switches on.
pub fn scopes(
    paths: &[PathBuf],
    options: &Options,
    selection: &Selection<'_>,
) -> (Vec<Inventory>, Vec<Inventory>) {
    let mut run = Run::new(paths, options, selection);
    run.options.each_environment = true;
    let units = run.units();
    let mut switched_on = run.switched_on(&units).map(Inventory::join_users).unwrap_or_default();
    switched_on.retain(|inventory| inventory.switched_off.iter().any(|off| off.has_content));
    let mut inventories = Inventory::join_users(run.linked_scopes(units));
    if !run.errors.is_empty() {
        inventories.push(Inventory { errors: run.errors, ..Inventory::default() });
    }
    (inventories, switched_on)
}

/// The policies of a file that is given for one layer. Of a template, those that are of that kind.
pub fn policy_file(path: &Path, kind: Kind, options: &Options) -> Result<Vec<NamedPolicy>, Errors> {
    let mut inventory = joined(&[path.to_owned()], options);
    if inventory.placed_policies().next().is_some() {
        inventory.found_policies.clear();
    }
    let is_loose = |named: &NamedPolicy| named.address.is_none() && named.arn.is_none();
    let fits = |named: &&NamedPolicy| match kind {
        Kind::Scp | Kind::Rcp | Kind::Endpoint => named.kind == kind,
        Kind::Trust | Kind::Key | Kind::Resource => {
            named.kind.has_principals() && named.kind != Kind::Rcp
        }
        _ => matches!(named.kind, Kind::Managed | Kind::Identity),
    };
    let defined: Vec<_> = inventory.all_policies().filter(|named| !named.aws_managed).collect();
    let chosen: Vec<_> = match defined.as_slice() {
        [only] if is_loose(only) || only.kind == Kind::Managed => vec![*only],
        all if all.iter().all(|named| is_loose(named)) && inventory.identities.is_empty() => {
            defined.clone()
        }
        all => all.iter().copied().filter(fits).collect(),
    };
    let chosen: Vec<_> =
        chosen.into_iter().map(|named| NamedPolicy { kind, ..named.clone() }).collect();
    let mut errors = inventory.errors.clone();
    if errors.is_empty() && chosen.is_empty() {
        errors.push(Error::usage(format!(
            "`{}` does not hold {}",
            path.display(),
            kind.describe()
        )));
    } else if chosen.len() > 1 && !matches!(kind, Kind::Scp | Kind::Rcp | Kind::Session) {
        let names = words::quoted_some(chosen.iter().map(|named| &named.name), 4, "and");
        let error = Error::usage(format!("`{}` holds several policies: {names}", path.display()));
        errors.push(error.with_help(format!("give a file that holds only {}", kind.describe())));
    }
    Errors::check(errors).map(|()| chosen)
}

struct Run<'a> {
    paths: &'a [PathBuf],
    selection: &'a Selection<'a>,
    options: Options,
    /// `--var` after the values of `--var-file`, for the readers that do not read those files.
    values: Vec<(String, String)>,
    /// The paths are one environment, unless they contradict that.
    together: bool,
    /// The canonical paths of the manifests that count only as part of a build.
    built_from: HashSet<PathBuf>,
    errors: Vec<Error>,
}

impl<'a> Run<'a> {
    fn new(paths: &'a [PathBuf], options: &Options, selection: &'a Selection<'a>) -> Self {
        let mut errors = Vec::new();
        let values = var_file::values(options, &mut errors);
        let mut options = options.clone();
        options.trees = paths.iter().filter(|path| options.files.is_dir(path)).cloned().collect();
        Self {
            paths,
            selection,
            options,
            values,
            together: false,
            built_from: HashSet::new(),
            errors,
        }
    }

    fn units(&mut self) -> Vec<Unit> {
        let mut found = discover::discover(self.paths, &self.options, self.selection);
        self.errors.append(&mut found.errors);
        let mut units = self.read_all(found);
        let changes = unify::changes(&units, &self.options, self.together);
        self.read_again(&mut units, &changes);
        let changes = imports::changes(&units);
        self.read_again(&mut units, &changes);
        units
    }

    /// All the scopes, after each unit that has something switched off is read with that on.
    fn switched_on(&self, units: &[Unit]) -> Option<Vec<Scope>> {
        if !self.selection.switch_on {
            return None;
        }
        let read = parallel::map(units, MANY_INPUTS, |unit| {
            let switched_off = &unit.contents.inventory.switched_off;
            let switched_on = Some(Arc::new(SwitchedOn::of(switched_off)?));
            let options = unit.options.as_deref().unwrap_or(&self.options).clone();
            let mut again = self.read(&unit.input, &Options { switched_on, ..options });
            switched_on::finish(&mut again.contents.inventory, switched_off);
            Some(again)
        });
        if read.iter().all(Option::is_none) {
            return None;
        }
        let units =
            read.into_iter().zip(units).map(|(again, unit)| again.unwrap_or_else(|| unit.clone()));
        Some(self.linked_scopes(units.collect()))
    }

    fn linked_scopes(&self, units: Vec<Unit>) -> Vec<Scope> {
        let options = Options { vars: self.values.clone(), ..self.options.clone() };
        let mut scopes = gather::gather(units, &options, self.together);
        inventory::link(&mut scopes);
        (self.selection.link)(&mut scopes);
        scopes
    }

    fn read_again(&self, units: &mut [Unit], changes: &[Reread]) {
        let read = parallel::map(changes, MANY_INPUTS, |change| {
            let old = &units[change.unit];
            let mut options = old.options.as_deref().unwrap_or(&self.options).clone();
            options.filled.extend(change.filled.iter().cloned());
            options.region = options.region.or(change.region.clone());
            options.account = options.account.or(change.account.clone());
            let assumptions = [&*old.assumptions, &change.assumptions].concat();
            Unit {
                contents: self.read(&old.input, &options).contents,
                input: old.input.clone(),
                options: Some(Box::new(options)),
                assumptions,
            }
        });
        changes.iter().zip(read).for_each(|(change, unit)| units[change.unit] = unit);
    }

    /// Terraform comes first, since the files that it reads are not loose files.
    fn read_all(&mut self, found: Discovery) -> Vec<Unit> {
        let read = |input: &Input| self.read(input, &self.options);
        let mut units = parallel::map(&found.roots, MANY_INPUTS, read);
        let named =
            discover::canonical(found.named_files.iter().map(PathBuf::as_path), &self.options);
        let readers = parallel::map(&found.possible_readers, MANY_INPUTS, read).into_iter();
        units.extend(readers.filter(|unit| !unit.files(&self.options).is_disjoint(&named)));
        self.add_dependencies(&mut units);
        let files = self.still_to_read(found.files, &units);
        let (builds, built_from) =
            overlays::find(&files, &units, &self.options, self.selection.skip_unrelated);
        self.built_from = built_from;
        for inputs in [&files, &builds] {
            units.extend(parallel::map(inputs, MANY_INPUTS, |input| {
                self.read(input, &self.options)
            }));
        }
        units.retain(|unit| !unit.contents.inventory.scope.is_empty());
        loaded::drop_nested_stacks(&mut units, &self.options);
        let mut refused = found.refused;
        if self.options.finds_environments() {
            let nearby = || {
                let paths = found.named_files.iter().filter(|_| self.selection.skip_unrelated);
                let keep = |path: &Path| {
                    parameter_files::may_hold_parameters(path) && (self.selection.keep)(path)
                };
                nearby::files(&Vec::from_iter(paths.map(PathBuf::as_path)), &self.options, &keep)
            };
            let read = |inputs: &[Input]| {
                parallel::map(inputs, MANY_INPUTS, |input| self.read(input, &self.options))
            };
            refused.extend(parameter_files::add_environments(
                &mut units,
                &files,
                &nearby,
                &read,
                &self.options,
            ));
        }
        units.extend(refused.into_iter().map(|(path, error)| {
            let contents = file::not_read(&path, error.message, error.help).into();
            Unit::new(Input { source: Source::File(path), named: false }, contents)
        }));
        if !self.together {
            units.sort_by(|left, right| left.input.source.path().cmp(right.input.source.path()));
        }
        units
    }

    /// Reads the Terragrunt units that those which were asked for cannot be judged without.
    fn add_dependencies(&self, units: &mut Vec<Unit>) {
        let absolute = |path: &Path| self.options.files.absolute(path);
        let is_unit = |unit: &&Unit| matches!(unit.input.source, Source::Terragrunt(_));
        let mut seen: HashSet<_> =
            units.iter().filter(is_unit).map(|unit| absolute(unit.input.source.path())).collect();
        let mut done = 0;
        while done < units.len() {
            let mut inputs = Vec::new();
            for Unit { contents, .. } in &units[done..] {
                for unit in contents
                    .reads
                    .iter()
                    .chain(&contents.needs)
                    .map(|folder| terragrunt::Unit::at(folder))
                {
                    if (self.selection.keep)(&unit.entry) && seen.insert(absolute(&unit.folder)) {
                        inputs.push(Input { source: Source::Terragrunt(unit), named: false });
                    }
                }
            }
            done = units.len();
            units.extend(parallel::map(&inputs, MANY_INPUTS, |input| {
                self.read(input, &self.options)
            }));
        }
    }

    /// Each file once, without those that `roots` have read or that are given for another layer.
    fn still_to_read(&self, files: Vec<Input>, roots: &[Unit]) -> Vec<Input> {
        let mut seen: HashSet<_> =
            roots.iter().flat_map(|root| root.files(&self.options)).collect();
        let layers = discover::canonical(
            self.options.layer_files.iter().map(PathBuf::as_path),
            &self.options,
        );
        let folders: HashSet<_> = roots.iter().map(|unit| unit.input.source.path()).collect();
        // The state that lies in a root describes the same roles a second time.
        let is_state_of_root = |path: &Path| {
            path.extension().is_some_and(|ending| ending == "tfstate")
                && path.ancestors().any(|above| folders.contains(parent_of(above)))
        };
        let paths: Vec<_> = files.iter().map(|input| input.source.path()).collect();
        let reals = confine::real_paths(&paths, &self.options.files);
        let mut files: Vec<_> = files.into_iter().zip(reals).collect();
        files.sort_by_key(|(input, real)| {
            (!input.named, real.as_ref().is_some_and(|it| it.is_link))
        });
        files.retain_mut(|(Input { source, named }, real)| {
            let Some(real) = real.take().map(|real| real.path) else { return true };
            (*named || !(layers.contains(&real) || is_state_of_root(source.path())))
                && seen.insert(real)
        });
        files.into_iter().map(|(input, _)| input).collect()
    }

    fn read(&self, input: &Input, options: &Options) -> Unit {
        let must_be_known = input.named && !self.selection.skip_unrelated;
        let is_the_subject = must_be_known && self.paths.len() == 1;
        let request = read::Request {
            paths: self.paths,
            values: &self.values,
            built_from: &self.built_from,
            must_be_known,
            is_the_subject,
        };
        Unit::new(input.clone(), request.read(input, options))
    }
}
