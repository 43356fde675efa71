//! Release numbers, and ranges of them.

use std::cmp::Ordering;
use std::fmt;

use serde::Deserialize;

/// A release. One without a patch number is the newest patch of its minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: Option<u32>,
}

impl Version {
    /// Reads `1.3`, `v1.3.2` or `v1.3.2-eksbuild.1`.
    pub fn parse(text: &str) -> Option<Self> {
        match *numbers(text)? {
            [major, minor] => Some(Self { major, minor, patch: None }),
            [major, minor, patch] => Some(Self { major, minor, patch: Some(patch) }),
            _ => None,
        }
    }

    /// The newest patch of this version's minor.
    pub fn without_patch(self) -> Self {
        Self { patch: None, ..self }
    }

    fn lowest(self) -> [u32; 3] {
        [self.major, self.minor, self.patch.unwrap_or(0)]
    }

    fn highest(self) -> [u32; 3] {
        [self.major, self.minor, self.patch.unwrap_or(u32::MAX)]
    }

    /// Whether this is `first` or later, where a `first` of `1.3` begins at 1.3.0.
    pub fn is_from(self, first: Self) -> bool {
        self.highest() >= first.lowest()
    }
}

/// The numbers of `v1.3.2-rc.1` or `1.3.x`.
pub(super) fn numbers(text: &str) -> Option<Vec<u32>> {
    let text = text.trim().trim_start_matches(['v', 'V']).split(['-', '+', '@']).next()?;
    let parts = text.split('.').take_while(|part| !matches!(*part, "x" | "X" | "*"));
    parts.map(|part| part.parse().ok()).collect::<Option<Vec<_>>>().filter(|all| all.len() <= 3)
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).ok_or_else(|| format!("`{text}` is not a version such as `1.3`"))
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.highest(), self.patch.is_none()).cmp(&(other.highest(), other.patch.is_none()))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)?;
        self.patch.map_or(Ok(()), |patch| write!(formatter, ".{patch}"))
    }
}

/// `0.33..1.3`, `0.33..`, `..1.3` or `1.3`. Both ends are included.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Range {
    pub first: Option<Version>,
    pub last: Option<Version>,
}

impl Range {
    pub fn parse(text: &str) -> Option<Self> {
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        let end = |text: &str| match text {
            "" => Some(None),
            _ => Version::parse(text).map(Some),
        };
        Some(Self { first: end(first)?, last: end(last)? })
    }

    pub fn contains(&self, version: Version) -> bool {
        self.first.is_none_or(|first| version.is_from(first))
            && self.last.is_none_or(|last| version <= last)
    }
}

impl TryFrom<String> for Range {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).ok_or_else(|| format!("`{text}` is not a range such as `1.0..1.3`"))
    }
}

/// An unbroken run of versions that some ranges do not tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alike {
    first: u128,
    last: u128,
}

impl Default for Alike {
    fn default() -> Self {
        Self { first: 0, last: u128::MAX }
    }
}

impl Alike {
    /// Those that `range` treats as it does `version`.
    pub(super) fn to(version: Option<Version>, range: &Range) -> Self {
        let all = Self::default();
        let Some(version) = version else { return all };
        let first = range.first.map_or(all.first, |first| rank(first.lowest()));
        let last = range.last.map_or(all.last, |last| rank(last.highest()));
        match rank(version.highest()) {
            own if own < first => Self { last: first - 1, ..all },
            own if own > last => Self { first: last + 1, ..all },
            _ => Self { first, last },
        }
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self { first: self.first.max(other.first), last: self.last.min(other.last) }
    }

    pub fn holds(&self, version: Version) -> bool {
        (self.first..=self.last).contains(&rank(version.highest()))
    }
}

fn rank(numbers: [u32; 3]) -> u128 {
    numbers.into_iter().fold(0, |rank, number| rank << 32 | u128::from(number))
}
