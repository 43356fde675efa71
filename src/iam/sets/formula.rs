//! Boolean formulas over numbered facts about a request, kept flat and sorted so that equal sets
//! are often equal formulas.

use std::ops::{BitAnd, BitOr, Not};

/// A fact, or its opposite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Literal {
    pub fact: usize,
    pub holds: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Formula {
    Is(Literal),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl Formula {
    pub const TRUE: Self = Self::All(Vec::new());
    pub const FALSE: Self = Self::Any(Vec::new());

    pub fn fact(fact: usize) -> Self {
        Self::Is(Literal { fact, holds: true })
    }

    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::join(parts, true)
    }

    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::join(parts, false)
    }

    fn join(parts: impl IntoIterator<Item = Self>, all: bool) -> Self {
        let mut flat = Vec::new();
        for part in parts {
            match (part, all) {
                (Self::All(inner), true) | (Self::Any(inner), false) => flat.extend(inner),
                (part, _) if part == Self::from(!all) => return part,
                (part, _) => flat.push(part),
            }
        }
        flat.sort_unstable();
        flat.dedup();
        match <[Self; 1]>::try_from(flat) {
            Ok([only]) => only,
            Err(flat) if all => Self::All(flat),
            Err(flat) => Self::Any(flat),
        }
    }

    /// `if_true` where `self` holds, and `if_false` elsewhere.
    pub fn select(self, if_true: Self, if_false: Self) -> Self {
        if if_true == if_false {
            if_true
        } else if if_false == Self::TRUE {
            !self | if_true
        } else {
            (self.clone() & if_true) | (!self & if_false)
        }
    }

    /// What is left once the facts that `value` knows are put in.
    pub fn given(&self, value: &impl Fn(usize) -> Option<bool>) -> Self {
        match self {
            Self::Is(literal) => value(literal.fact)
                .map_or_else(|| self.clone(), |holds| Self::from(holds == literal.holds)),
            Self::All(parts) => Self::all(parts.iter().map(|part| part.given(value))),
            Self::Any(parts) => Self::any(parts.iter().map(|part| part.given(value))),
        }
    }

    /// The parts that all have to hold.
    pub fn conjuncts(&self) -> &[Self] {
        match self {
            Self::All(parts) => parts,
            _ => std::slice::from_ref(self),
        }
    }

    /// Every literal in it, in order and with repeats.
    pub fn literals(&self) -> Vec<Literal> {
        match self {
            Self::Is(literal) => vec![*literal],
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::literals).collect(),
        }
    }
}

impl From<bool> for Formula {
    fn from(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }
}

impl Not for Literal {
    type Output = Self;

    fn not(self) -> Self {
        Self { holds: !self.holds, ..self }
    }
}

impl Not for Formula {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Is(literal) => Self::Is(!literal),
            Self::All(parts) => Self::any(parts.into_iter().map(Not::not)),
            Self::Any(parts) => Self::all(parts.into_iter().map(Not::not)),
        }
    }
}

impl BitAnd for Formula {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self::all([self, other])
    }
}

impl BitOr for Formula {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self::any([self, other])
    }
}
