//! Cures a deny with the lowest newer version of the module that does.

use std::sync::Arc;

use semver::Version;

use super::attempt::{Attempt, Cure};
use crate::input::inventory::{ModuleCall, ModuleRelease};
use crate::input::modules::Revision;
use crate::simulate::Fix;

/// Which newer versions of a module are tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Upgrades {
    /// For a suggestion beside a finding, which has to be quick.
    None,
    Cached,
    Fetched,
}

pub fn cure(attempt: &Attempt<'_>, upgrades: Upgrades) -> Option<Cure> {
    if upgrades == Upgrades::None {
        return None;
    }
    let release = attempt.call.release.as_ref()?;
    let fetcher = &attempt.workspace.options.fetcher;
    let mut newer = fetcher.releases(&release.package, upgrades == Upgrades::Fetched);
    newer.retain(|(version, _)| *version > release.version);
    let try_out = |(version, tag): &(Version, String)| {
        attempt.try_out(upgrade(attempt.call, release, version, tag))
    };
    // A permission that a major version has gained is taken to stay, so its versions can be halved.
    for major in newer.chunk_by(|(one, _), (other, _)| one.major == other.major) {
        let Some(mut best) = major.last().and_then(try_out) else { continue };
        let (mut low, mut high) = (0, major.len() - 1);
        while low < high {
            let middle = (low + high) / 2;
            match try_out(&major[middle]) {
                Some(cure) if cure.cured.len() >= best.cured.len() => (best, high) = (cure, middle),
                _ => low = middle + 1,
            }
        }
        if attempt.is_harmless(&best) && still_fits(attempt.call, &best) {
            return Some(best);
        }
    }
    None
}

fn upgrade(call: &ModuleCall, release: &ModuleRelease, version: &Version, tag: &str) -> Fix {
    let text = match release.package.revision {
        Revision::Constraint(_) => version.to_string(),
        Revision::Ref(_) => tag.to_owned(),
    };
    let mut notes = vec![format!(
        "{version} may change more than this; `iamcheck diff --fetch` shows what it does to access"
    )];
    if version.major != release.version.major {
        notes.push(format!(
            "{version} is a new major version, so read its upgrade guide, and which providers it needs"
        ));
    }
    Fix {
        statement: Some(format!("module `{}`", call.name)),
        change: format!("raise the version from {} to {version}", release.version),
        edits: vec![(release.span.clone(), text)],
        notes,
        ..Fix::default()
    }
}

/// Whether Terraform would accept the call and the uses of its outputs, with the new version.
fn still_fits(old: &ModuleCall, cure: &Cure) -> bool {
    let is_same = |new: &&Arc<ModuleCall>| {
        new.address == old.address && new.header.file().name() == old.header.file().name()
    };
    let Some(new) = cure.observed.calls.iter().find(is_same) else { return false };
    let is_declared = |name: &str| new.variables.iter().any(|variable| variable.name == name);
    let is_used = |output: &String| {
        let uses = [format!("module.{}.{output}", old.name), format!("].{output}")];
        old.caller_files.iter().any(|file| uses.iter().any(|text| file.text().contains(text)))
    };
    new.arguments.iter().all(|(name, _)| is_declared(name))
        && new.variables.iter().all(|x| !x.is_required || new.argument(&x.name).is_some())
        && old.outputs.iter().all(|output| new.outputs.contains(output) || !is_used(output))
}
