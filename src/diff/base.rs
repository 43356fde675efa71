//! `diff --base`: the work tree against a git revision.

use std::path::{Path, PathBuf};

use super::side::Side;
use super::{Comparison, Undecided};
use crate::iam::sets::ProofGap;
use crate::input::Options;
use crate::input::config::Config;
use crate::input::files::Files;
use crate::input::files::snapshot::Snapshot;
use crate::text::{Error, Errors};

/// Each side is read with its own configuration. What was broken at `revision` is undecided and no
/// error, since the change may be the repair.
pub fn against_base(
    revision: &str,
    paths: &[PathBuf],
    config: Option<&Path>,
    options: &Options,
) -> Result<Comparison, Errors> {
    let mut snapshot = Snapshot::of(revision)?;
    let label = format!("{revision}:");
    snapshot.bring(paths.iter().map(PathBuf::as_path))?;
    let paths = portable_paths(&snapshot, paths, revision)?;

    let old_config = config.map(|path| snapshot.counterpart(path));
    let old_options = snapshot.options(options);
    let mut new_config = Config::find(config, &options.files)?;
    let old_config = Config::find(old_config.as_deref(), &old_options.files);
    let mut problems = old_config.as_ref().err().map_or(Vec::new(), |errors| errors.0.clone());
    let mut old_config = old_config.unwrap_or_default();
    widen_selection(&mut old_config, &mut new_config);

    let read_new = |options: &Options| Side::of_project(&paths, options, new_config.clone());
    let new = read_new(options)?;
    let read = new.environments.iter().flat_map(|environment| &environment.inventory.files);
    snapshot.bring(read.filter_map(|file| file.path()))?;
    let read_old = |options: &Options| {
        let side = Side::of_project(&paths, options, old_config.clone())?;
        Ok::<_, Errors>(Side { prefix: label.clone(), ..side })
    };
    let old = read_old(&old_options)?;
    Errors::check(new.faults_beside(&old))?;
    let is_unreadable = |error: &Error| {
        old.unreadable().any(|other| (&other.span, &other.message) == (&error.span, &error.message))
    };
    problems.extend(old.faults_beside(&new).into_iter().filter(is_unreadable));

    let mut comparison =
        Comparison::aligned([old, new], [&old_options, options], [&read_old, &read_new])?;
    let unreadable = problems.into_iter().map(|error| ProofGap {
        span: error.span,
        ..ProofGap::new(format!("at `{revision}`, {}", error.message))
    });
    let missing = snapshot.missing.iter().map(|path| {
        ProofGap::new(format!(
            "the submodule `{}` cannot be compared with its commit of `{revision}`",
            path.display()
        ))
    });
    unreadable
        .chain(missing)
        .for_each(|doubt| comparison.leave_undecided(Undecided::whole(None, doubt)));
    snapshot.assumptions.iter().for_each(|assumption| comparison.assume(assumption.clone()));
    Ok(comparison)
}

/// Each path has to be in the repository, on one side at least.
fn portable_paths(
    snapshot: &Snapshot,
    paths: &[PathBuf],
    revision: &str,
) -> Result<Vec<PathBuf>, Error> {
    if paths.is_empty() {
        return Ok(vec![".".into()]);
    }
    let portable = |given: &PathBuf| {
        let refusal = |reason: &str| Error::usage(format!("`{}` {reason}", given.display()));
        let path = snapshot.portable(given).ok_or_else(|| refusal("is outside the repository"))?;
        match Files::default().exists(&path) || snapshot.files.exists(&path) {
            true => Ok(path),
            false => Err(refusal(&format!("is neither in the work tree nor in `{revision}`"))),
        }
    };
    paths.iter().map(portable).collect()
}

/// Leaves out only what both sides do, so that a new `exclude` cannot hide a change.
fn widen_selection(old: &mut Config, new: &mut Config) {
    old.exclude.retain(|pattern| new.exclude.contains(pattern));
    new.exclude.clone_from(&old.exclude);
    if old.include.is_empty() || new.include.is_empty() {
        new.include.clear();
    } else {
        new.include.append(&mut old.include);
    }
    old.include.clone_from(&new.include);
}
