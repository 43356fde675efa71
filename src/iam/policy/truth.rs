//! Three-valued logic.

use std::ops::{BitAnd, BitOr, Not};

/// Ordered so that "and" is the minimum and "or" the maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Truth {
    No,
    Unknown,
    Yes,
}

impl Truth {
    pub fn any(values: impl IntoIterator<Item = Self>) -> Self {
        let mut result = Self::No;
        for value in values {
            result = result | value;
            if result == Self::Yes {
                break;
            }
        }
        result
    }

    pub fn all(values: impl IntoIterator<Item = Self>) -> Self {
        !Self::any(values.into_iter().map(Not::not))
    }

    /// `self & next()`, without calling `next` when the answer is already no.
    pub fn and_then(self, next: impl FnOnce() -> Self) -> Self {
        if self == Self::No { self } else { self & next() }
    }

    /// The answer when `self` decides which of two answers holds.
    pub fn select(self, if_yes: Self, if_no: Self) -> Self {
        match self {
            Self::Yes => if_yes,
            Self::No => if_no,
            Self::Unknown if if_yes == if_no => if_yes,
            Self::Unknown => Self::Unknown,
        }
    }
}

impl From<bool> for Truth {
    fn from(value: bool) -> Self {
        if value { Self::Yes } else { Self::No }
    }
}

impl Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        self.select(Self::No, Self::Yes)
    }
}

impl BitAnd for Truth {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.min(other)
    }
}

impl BitOr for Truth {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.max(other)
    }
}
