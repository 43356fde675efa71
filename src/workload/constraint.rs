//! Version constraints, as Terraform and Helm write them: `~> 1.3`, `>=1.0 <1.5`, `1.x || 2.x`.

use semver::{Comparator, Op, Prerelease};

use super::version::{Version, numbers};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// `1.3` is 1.3.0.
    Terraform,
    /// `1.3` is any of its patches.
    Helm,
}

/// Alternatives, each a list of comparisons with the answer that they must give.
pub struct Constraint(Vec<Vec<(Comparator, bool)>>);

impl Constraint {
    pub fn parse(text: &str, syntax: Syntax) -> Option<Self> {
        let alternatives = text.split("||").map(|part| match part.split_once(" - ") {
            Some((first, last)) => comparisons(&format!(">={first} <={last}"), syntax),
            None => comparisons(part, syntax),
        });
        alternatives.collect::<Option<_>>().map(Self)
    }

    /// A version without a patch number is the newest patch of its minor.
    pub fn admits(&self, version: Version) -> bool {
        let patch = version.patch.unwrap_or(u32::MAX);
        let version =
            semver::Version::new(version.major.into(), version.minor.into(), patch.into());
        self.0.iter().any(|all| all.iter().all(|(test, wanted)| test.matches(&version) == *wanted))
    }

    /// The newest admitted release of each of `minors` that has one.
    pub fn releases(&self, minors: &[Version]) -> Vec<Version> {
        // What is admitted can end only at a patch that the constraint names, or just before it.
        let named = self.0.iter().flatten().filter_map(|(test, _)| u32::try_from(test.patch?).ok());
        let ends = named.flat_map(|patch| [Some(patch), Some(patch.saturating_sub(1))]);
        let patches: Vec<_> = ends.chain([None]).collect();
        let newest = |minor: &Version| {
            let releases = patches.iter().map(|&patch| Version { patch, ..*minor });
            releases.filter(|&release| self.admits(release)).max()
        };
        minors.iter().filter_map(newest).collect()
    }
}

/// `semver` reads Cargo's syntax, which has no `~>` or `!=`, and in which a bare number is a range.
fn comparisons(text: &str, syntax: Syntax) -> Option<Vec<(Comparator, bool)>> {
    let (mut all, mut rest) = (Vec::new(), text.trim());
    loop {
        let after = rest.trim_start_matches(['<', '>', '=', '~', '^', '!', ' ']);
        let operator = rest.strip_suffix(after)?.trim();
        let (number, after) = after.split_once([' ', ',']).unwrap_or((after, ""));
        let mut parts = numbers(number)?;
        let op = match operator {
            "" | "=" | "!=" => Op::Exact,
            ">" => Op::Greater,
            ">=" | "~>" => Op::GreaterEq,
            "<" => Op::Less,
            "<=" => Op::LessEq,
            "~" => Op::Tilde,
            "^" => Op::Caret,
            _ => return None,
        };
        if operator == "~>" {
            let fixed = parts.len().saturating_sub(1).max(usize::from(syntax == Syntax::Helm));
            all.extend(comparator(Op::Exact, parts.get(..fixed)?).map(|test| (test, true)));
        }
        if syntax == Syntax::Terraform {
            parts.resize(3, 0);
        }
        all.extend(comparator(op, &parts).map(|test| (test, operator != "!=")));
        rest = after.trim_start_matches([' ', ',']);
        if rest.is_empty() {
            return Some(all);
        }
    }
}

/// `None` for `*`, which tests nothing.
fn comparator(op: Op, parts: &[u32]) -> Option<Comparator> {
    let part = |index| parts.get(index).copied().map(u64::from);
    Some(Comparator { op, major: part(0)?, minor: part(1), patch: part(2), pre: Prerelease::EMPTY })
}
