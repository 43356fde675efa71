//! Reads what was discovered, sorts it into scopes, and links them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::discover::{self, Discovery, Input, Selection, Source};
use super::loaded::{self, Reread, Unit};
use super::{Contents, file};
use super::{imports, switched_on, unify, var_file};
use crate::iam::policy::Kind;
use crate::input::files::confine::{self, parent_of};
use crate::input::inventory::{self, Inventory, NamedPolicy, Scope};
use crate::input::switches::SwitchedOn;
use crate::input::{Options, aws_cli, operators, policy_file, terraform};
use crate::text::{Error, Errors, parallel, words};

/// The group of the policies that are named one by one.
const COMMAND_LINE: &str = "the command line";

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
    errors: Vec<Error>,
}

impl<'a> Run<'a> {
    fn new(paths: &'a [PathBuf], options: &Options, selection: &'a Selection<'a>) -> Self {
        let mut errors = Vec::new();
        let values = var_file::values(options, &mut errors);
        let mut options = options.clone();
        options.trees = paths.iter().filter(|path| options.files.is_dir(path)).cloned().collect();
        Self { paths, selection, options, values, together: false, errors }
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
        let mut scopes = self.gather(units);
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
    fn read_all(&self, found: Discovery) -> Vec<Unit> {
        let read = |input: &Input| self.read(input, &self.options);
        let mut units = parallel::map(&found.roots, MANY_INPUTS, read);
        let named = found.files.iter().filter(|input| input.named);
        let named = discover::canonical(named.map(|input| input.source.path()), &self.options);
        let readers = parallel::map(&found.possible_readers, MANY_INPUTS, read).into_iter();
        units.extend(readers.filter(|unit| !unit.files(&self.options).is_disjoint(&named)));
        units.extend(parallel::map(&self.still_to_read(found.files, &units), MANY_INPUTS, read));
        units.extend(found.refused.into_iter().map(|(path, error)| {
            let contents = file::not_read(&path, error.message, error.help).into();
            Unit::new(Input { source: Source::File(path), named: false }, contents)
        }));
        units.retain(|unit| !unit.contents.inventory.scope.is_empty());
        loaded::drop_nested_stacks(&mut units, &self.options);
        if !self.together {
            units.sort_by(|left, right| left.input.source.path().cmp(right.input.source.path()));
        }
        units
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
        let contents = match &input.source {
            Source::Root(folder, var_file) => {
                let mut options = options.clone();
                options.var_files.splice(0..0, var_file.clone());
                let variant = var_file.as_ref().map(|file| format!(" with {}", file.display()));
                let scope = format!("{}{}", folder.display(), variant.unwrap_or_default());
                Inventory { scope, ..terraform::load_root(folder, &options) }.into()
            }
            Source::File(path) => {
                let must_be_known = input.named && !self.selection.skip_unrelated;
                let options =
                    Options { vars: self.values.clone(), trees: Vec::new(), ..options.clone() };
                let mut contents = file::read(path, &options, input.named, must_be_known);
                let is_the_subject = must_be_known && self.paths.len() == 1;
                if !is_the_subject {
                    policy_file::set_aside_organization_policies(
                        path,
                        &mut contents.inventory,
                        must_be_known,
                    );
                }
                contents
            }
        };
        Unit::new(input.clone(), contents)
    }

    /// Puts the loose files of each folder into one scope.
    fn gather(&self, units: Vec<Unit>) -> Vec<Scope> {
        let is_root = |unit: &&Unit| matches!(unit.input.source, Source::Root(..));
        let roots: HashSet<_> = units
            .iter()
            .filter(is_root)
            .map(|unit| unit.contents.inventory.scope.clone())
            .collect();
        let mut positions = HashMap::new();
        let mut scopes: Vec<Unit> = Vec::new();
        for mut unit in units {
            unit.contents.inventory.assumptions.append(&mut unit.assumptions);
            if matches!(unit.input.source, Source::File(_)) {
                if roots.contains(&unit.contents.inventory.scope) {
                    unit.contents.inventory.scope.push_str("/*");
                }
                if unit.input.named && self.together {
                    let of_file = unit
                        .contents
                        .inventory
                        .policies
                        .iter_mut()
                        .filter(|named| named.group == named.span.file().name());
                    of_file.for_each(|named| COMMAND_LINE.clone_into(&mut named.group));
                }
            }
            let position =
                *positions.entry(unit.contents.inventory.scope.clone()).or_insert(scopes.len());
            match scopes.get_mut(position) {
                Some(scope) => {
                    scope.contents.inventory.absorb(unit.contents.inventory);
                    scope.contents.fragments.extend(unit.contents.fragments);
                    scope.contents.objects.extend(unit.contents.objects);
                    scope.input.named |= unit.input.named;
                }
                None => scopes.push(unit),
            }
        }
        let options = Options { vars: self.values.clone(), ..self.options.clone() };
        let finish =
            |Unit {
                 input, contents: Contents { mut inventory, fragments, objects, .. }, ..
             }| {
                aws_cli::assemble(fragments, &mut inventory);
                operators::read(&objects, &options, &mut inventory);
                Scope::new(inventory, input.named)
            };
        scopes.into_iter().map(finish).collect()
    }
}
