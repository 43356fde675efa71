//! A registry module's versions, which are its repository's tags.

use semver::Version;

use crate::workload::{self, Constraint, Syntax};

/// The version that the tag `1.2.3` or `v1.2.3` publishes.
pub fn of_tag(tag: &str) -> Option<Version> {
    Version::parse(tag.strip_prefix('v').unwrap_or(tag)).ok()
}

/// The one version that `constraint` names in full, if it does.
pub fn exact(constraint: &str) -> Option<Version> {
    of_tag(constraint.trim_start_matches(['=', ' ']))
}

pub fn is_constraint(text: &str) -> bool {
    text.is_empty() || Constraint::parse(text, Syntax::Terraform).is_some()
}

/// The newest admitted version, with its tag. As in Terraform, a pre-release has to be named in full.
pub fn newest<'a>(tags: &'a [String], constraint: &str) -> Option<(Version, &'a str)> {
    let (exact, range) = (exact(constraint), Constraint::parse(constraint, Syntax::Terraform));
    let admits = |version: &Version, tag: &str| match (&exact, &range) {
        (Some(exact), _) => version == exact,
        _ if !version.pre.is_empty() => false,
        (None, Some(range)) => workload::Version::parse(tag).is_some_and(|x| range.admits(x)),
        (None, None) => constraint.is_empty(),
    };
    let versions = tags.iter().filter_map(|tag| Some((of_tag(tag)?, tag.as_str())));
    versions.filter(|(version, tag)| admits(version, tag)).max()
}
