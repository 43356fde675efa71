//! Reads a CloudFormation template once for each of its parameter files.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::environments::{Declared, Environments, folders_near};
use super::loaded::Unit;
use super::source::{Input, Source};
use crate::input::{Options, var_file};
use crate::text::{Error, parallel};

/// Reads some inputs.
pub type Read<'a> = &'a dyn Fn(&[Input]) -> Vec<Unit>;

type Names = (PathBuf, Result<Vec<String>, Error>);

/// Replaces each template by its environments, and gives the parameter files that are broken.
/// `files` are all that were looked at, and `nearby` lists those that a named one may go with.
pub fn add_environments(
    units: &mut Vec<Unit>,
    files: &[Input],
    nearby: &dyn Fn() -> Vec<PathBuf>,
    read: Read<'_>,
    options: &Options,
) -> Vec<(PathBuf, Error)> {
    let known: HashSet<_> = units.iter().map(|unit| unit.input.source.path().to_owned()).collect();
    let unknown = |named: bool| {
        let files = files.iter().filter(|input| input.named == named);
        let paths = files.map(|input| input.source.path().to_owned());
        Vec::from_iter(paths.filter(|path| !known.contains(path)))
    };
    let mut templates = declared_by(units);
    let mut found = parameter_files(&unknown(true), options);
    let named: Vec<_> = found.iter().map(|(path, _)| path.clone()).collect();
    let folders: HashSet<_> = templates.keys().flat_map(|path| path.ancestors()).collect();
    let mut walked = unknown(false);
    walked.retain(|file| folders_near(file).any(|folder| folders.contains(folder)));
    found.extend(parameter_files(&walked, options));
    let is_named =
        |unit: &Unit| unit.input.named && templates.contains_key(unit.input.source.path());
    if !named.is_empty() || units.iter().any(is_named) {
        let mut others = nearby();
        others.retain(|path| files.iter().all(|input| input.source.path() != path));
        found.extend(parameter_files(&others, options));
        if !found.is_empty() {
            let input = |path| Input { source: Source::File(path), named: false };
            templates.extend(declared_by(&read(&Vec::from_iter(others.into_iter().map(input)))));
        }
    }
    let mut owners = Vec::from_iter(templates.keys().cloned());
    owners.sort();
    let mut environments = Environments::default();
    for (file, names) in found {
        let mut declared = |owner: &Path| templates.get(owner).cloned().unwrap_or_default();
        match names {
            Ok(names) => environments.add_to_nearest(&file, &names, &owners, &mut declared),
            Err(error) if files.iter().any(|input| input.source.path() == file) => {
                environments.unreadable.push((file, error));
            }
            Err(_) => {}
        }
    }
    let mut inputs = Vec::new();
    for owner in owners.iter().filter(|owner| environments.has_any(owner)) {
        let bare = units.iter().position(|unit| unit.input.source.path() == owner);
        let bare = bare.map(|position| units.remove(position));
        let mut variants = environments.all_of(owner, &templates[owner], false);
        if bare.is_none() {
            variants
                .retain(|variant| variant.file.as_ref().is_some_and(|file| named.contains(file)));
        }
        let named = bare.is_none_or(|unit| unit.input.named);
        let input = |variant| Input { source: Source::Template(owner.clone(), variant), named };
        inputs.extend(variants.into_iter().map(input));
    }
    units.extend(read(&inputs));
    environments.unreadable
}

fn declared_by(units: &[Unit]) -> HashMap<PathBuf, Declared> {
    let templates = units.iter().filter(|unit| !unit.contents.crossings.parameters.is_empty());
    let declared = |unit: &Unit| {
        (unit.input.source.path().to_owned(), unit.contents.crossings.parameters.clone())
    };
    templates.map(declared).collect()
}

pub fn may_hold_parameters(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ["json", "yaml", "yml"].iter().any(|known| ending == *known))
}

fn parameter_files(paths: &[PathBuf], options: &Options) -> Vec<Names> {
    let read = |path: &PathBuf| {
        if !may_hold_parameters(path) {
            return None;
        }
        let names = var_file::parameter_names(path, &options.files.read(path).ok()?);
        (!names.as_ref().is_ok_and(Vec::is_empty)).then(|| (path.clone(), names))
    };
    parallel::map(paths, 64, read).into_iter().flatten().collect()
}
