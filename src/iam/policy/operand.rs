//! Condition values, parsed once into the type that their operator compares.

use std::cmp::Ordering;
use std::net::IpAddr;

use base64::Engine;
use ipnet::IpNet;
use jiff::{Timestamp, civil, tz::TimeZone};

use super::{ArnPattern, Glob};

/// How one request value is compared with one policy value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    StringEquals,
    StringEqualsIgnoreCase,
    StringLike,
    Numeric(Order),
    Date(Order),
    Bool,
    Binary,
    IpAddress,
    Arn,
    Null,
}

/// With the request's value on the left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Equal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Order {
    pub fn accepts(self, ordering: Ordering) -> bool {
        match self {
            Self::Equal => ordering.is_eq(),
            Self::Less => ordering.is_lt(),
            Self::LessOrEqual => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            Self::GreaterOrEqual => ordering.is_ge(),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Operand {
    /// For string operators. It has wildcards only under `Like`, and is folded under `IgnoreCase`.
    Text(Glob),
    Arn(ArnPattern),
    Number(Decimal),
    /// Nanoseconds since 1970.
    Instant(i128),
    Bool(bool),
    Bytes(Vec<u8>),
    Network(IpNet),
    /// A typed value with a hole or variable in it, which cannot be parsed yet.
    Deferred(Glob),
    /// Not of the operator's type, so it matches nothing.
    Invalid,
}

impl Operand {
    /// `glob` is the value with its variables, and its wildcards if `test` has them.
    pub fn new(test: Test, glob: Glob) -> Self {
        let text = glob.as_literal().filter(|_| !glob.has_holes());
        let typed = match (test, text) {
            (Test::StringEquals | Test::StringLike, _) => return Self::Text(glob),
            (Test::StringEqualsIgnoreCase, _) => return Self::Text(glob.to_lowercase()),
            (Test::Arn, _) if glob.variables().next().is_none() => {
                return Self::Arn(ArnPattern::new(glob));
            }
            (Test::Arn, _) | (_, None) => return Self::Deferred(glob),
            (Test::Numeric(_), Some(text)) => Decimal::parse(text).map(Self::Number),
            (Test::Date(_), Some(text)) => instant(text).map(Self::Instant),
            (Test::Bool | Test::Null, Some(text)) => boolean(text).map(Self::Bool),
            (Test::Binary, Some(text)) => bytes(text).map(Self::Bytes),
            (Test::IpAddress, Some(text)) => network(text).map(Self::Network),
        };
        typed.unwrap_or(Self::Invalid)
    }

    /// The pattern, for values that may hold variables.
    pub fn glob(&self) -> Option<&Glob> {
        match self {
            Self::Text(glob) | Self::Deferred(glob) => Some(glob),
            Self::Arn(pattern) => Some(pattern.whole()),
            _ => None,
        }
    }
}

/// An exact decimal of any length.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decimal {
    pub negative: bool,
    /// Without leading zeros.
    pub whole: String,
    /// Without trailing zeros.
    pub fraction: String,
}

impl Decimal {
    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let mut digits = whole.bytes().chain(fraction.bytes()).peekable();
        if digits.peek().is_none() || !digits.all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
        let negative = text.starts_with('-') && !(whole.is_empty() && fraction.is_empty());
        Some(Self { negative, whole: whole.to_owned(), fraction: fraction.to_owned() })
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let size = (self.whole.len(), &self.whole, &self.fraction);
        let size = size.cmp(&(other.whole.len(), &other.whole, &other.fraction));
        other.negative.cmp(&self.negative).then(if self.negative { size.reverse() } else { size })
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// W3C ISO 8601 or epoch seconds, as nanoseconds since 1970. A time without a zone is UTC.
pub fn instant(text: &str) -> Option<i128> {
    if let Ok(seconds) = text.parse::<i64>() {
        return Some(i128::from(seconds) * 1_000_000_000);
    }
    let zoneless =
        |text: &str| TimeZone::UTC.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok();
    let timestamp = text.parse::<Timestamp>().ok().or_else(|| zoneless(text));
    timestamp.or_else(|| zoneless(&format!("{text}-01"))).map(Timestamp::as_nanosecond)
}

pub fn boolean(text: &str) -> Option<bool> {
    [("true", true), ("false", false)]
        .into_iter()
        .find_map(|(word, value)| text.eq_ignore_ascii_case(word).then_some(value))
}

pub fn bytes(text: &str) -> Option<Vec<u8>> {
    base64::engine::general_purpose::STANDARD.decode(text).ok()
}

/// A CIDR range; a bare address is a range of one.
pub fn network(text: &str) -> Option<IpNet> {
    text.parse::<IpNet>().ok().or_else(|| Some(text.parse::<IpAddr>().ok()?.into()))
}
