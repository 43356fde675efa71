//! Finds the workload and the versions that `NAME[@VERSION]` names.

use std::path::Path;
use std::sync::Arc;

use super::constraint::{Constraint, Syntax};
use super::version::Range;
use super::{Version, Workload, built_in, validate};
use crate::text::SourceFile;
use crate::text::{Error, words};

#[derive(Clone, Debug)]
pub struct Selection {
    pub workload: Arc<Workload>,
    /// None, one, or each minor of a range, oldest first.
    pub versions: Vec<Version>,
    pub notes: Vec<String>,
}

/// `karpenter`, `karpenter@1.3`, `karpenter@0.37..1.14`, or the same with `FILE.toml` as the name.
pub fn select(
    text: &str,
    read: &dyn Fn(&Path) -> Result<Arc<SourceFile>, Error>,
) -> Result<Selection, Error> {
    let split = text.rsplit_once('@').filter(|_| !text.ends_with(".toml"));
    let (name, versions) = split.map_or((text, None), |(name, versions)| (name, Some(versions)));
    let workload = if name.ends_with(".toml") || name.contains(['/', '\\']) {
        Arc::new(validate::read(&read(Path::new(name))?)?)
    } else {
        built_in(name)?
    };
    let mut notes = Vec::new();
    let versions = match versions {
        None => Vec::new(),
        Some(range) if range.contains("..") => workload.releases_in(range, &mut notes)?,
        Some(one) => vec![workload.release(one, &mut notes)?],
    };
    Ok(Selection { workload, versions, notes })
}

impl Workload {
    /// Every minor version that the file covers, oldest first. Empty if it has no versions.
    pub fn minors(&self) -> Vec<Version> {
        let ends = self.releases.iter().filter_map(|it| it.get_ref().first.zip(it.get_ref().last));
        let minors = ends.flat_map(|(first, last)| {
            (first.minor..=last.minor).map(move |minor| Version { minor, patch: None, ..first })
        });
        let mut minors: Vec<_> = minors.collect();
        minors.sort_unstable();
        minors.dedup();
        minors
    }

    pub fn newest(&self) -> Option<Version> {
        self.minors().pop()
    }

    /// The release to run for `1.3`, `v1.3.2` or a constraint such as `~> 1.3`.
    pub fn release(&self, text: &str, notes: &mut Vec<String>) -> Result<Version, Error> {
        let (minors, name) = (self.minors(), &self.name);
        let Some((&oldest, &newest)) = minors.first().zip(minors.last()) else {
            return Err(Error::usage(format!("`{name}` has no versions"))
                .with_help(format!("leave out `@{text}`")));
        };
        let refuse = |message: String| {
            let ranges =
                self.releases.iter().filter_map(|it| it.get_ref().first.zip(it.get_ref().last));
            let ranges =
                words::join(ranges.map(|(first, last)| format!("{first} to {last}")), "and");
            Err(Error::usage(message).with_help(format!("the versions known are {ranges}")))
        };
        let exact = Version::parse(text).filter(|_| !text.trim().contains([' ', ',']));
        let newest_admitted = || Constraint::parse(text, Syntax::Helm)?.releases(&minors).pop();
        match exact.or_else(newest_admitted) {
            _ if text == "latest" => Ok(newest),
            Some(version) if version > newest => {
                notes.push(format!(
                    "{name} {version} is newer than this iamcheck knows, so it is run as {newest}"
                ));
                Ok(newest)
            }
            Some(version) if minors.contains(&version.without_patch()) => Ok(version),
            Some(version) if version < oldest => {
                refuse(format!("{name} {version} is older than this iamcheck knows"))
            }
            _ => refuse(format!("`{text}` is not a version of {name}")),
        }
    }

    fn releases_in(&self, text: &str, notes: &mut Vec<String>) -> Result<Vec<Version>, Error> {
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        let mut end = |end: &str| (!end.is_empty()).then(|| self.release(end, notes)).transpose();
        let range = Range { first: end(first)?, last: end(last)? };
        if let Some((first, last)) = range.first.zip(range.last).filter(|(a, b)| !b.is_from(*a)) {
            return Err(Error::usage(format!("the range `{text}` runs backwards"))
                .with_help(format!("write `{last}..{first}`")));
        }
        let ends: Vec<_> = [range.first, range.last].into_iter().flatten().collect();
        let is_an_end = |minor: &Version| ends.iter().any(|end| end.without_patch() == *minor);
        let mut versions = self.minors();
        versions.retain(|minor| range.contains(*minor) && !is_an_end(minor));
        versions.extend(ends);
        versions.sort_unstable();
        versions.dedup();
        Ok(versions)
    }
}
