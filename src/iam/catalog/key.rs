//! Condition keys and their types.

use std::sync::LazyLock;

use super::service_of;
use super::table::{self, Table};
use crate::iam::policy::{Glob, Truth};
use crate::text::{hole, words};

static TABLE: Table = Table(include_str!("../../../data/keys.tsv"));

/// Kept by hand, because the service authorization reference leaves them out.
static GLOBAL: LazyLock<Vec<Key>> =
    LazyLock::new(|| Table(include_str!("global-keys.tsv")).rows().map(Key::new).collect());

/// Keys whose prefix is no service, most of them the claims of identity providers.
static UNASSOCIATED: LazyLock<Vec<Key>> = LazyLock::new(|| Key::of_service("-"));

/// The global keys that only some actions send.
pub(super) const TAG_KEYS: [&str; 3] =
    ["aws:RequestTag/${TagKey}", "aws:ResourceTag/${TagKey}", "aws:TagKeys"];

/// What the tokens of any OIDC provider supply, after the issuer and a colon.
const OIDC_CLAIMS: [&str; 5] = ["amr", "aud", "email", "oaud", "sub"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyType {
    String,
    Arn,
    Numeric,
    Date,
    Bool,
    Binary,
    IpAddress,
}

#[derive(Clone, Copy, Debug)]
pub struct Key {
    /// With its capitals and placeholders: `aws:RequestTag/${TagKey}`.
    pub name: &'static str,
    pub key_type: KeyType,
    pub multivalued: bool,
    fixed_length: usize,
}

impl Key {
    fn new([name, written]: [&'static str; 2]) -> Self {
        let element = written.strip_prefix("ArrayOf");
        let key_type = match element.unwrap_or(written) {
            "ARN" => KeyType::Arn,
            "Numeric" | "Long" | "Integer" => KeyType::Numeric,
            "Date" => KeyType::Date,
            "Bool" | "Boolean" => KeyType::Bool,
            "Binary" => KeyType::Binary,
            "IPAddress" => KeyType::IpAddress,
            _ => KeyType::String,
        };
        Self { name, key_type, multivalued: element.is_some(), fixed_length: fixed_length(name) }
    }

    pub(super) fn of_service(prefix: &str) -> Vec<Self> {
        let rows = TABLE.under(prefix, b'\t').rows();
        rows.map(|[_, name, written]| Self::new([name, written])).collect()
    }
}

/// The `aws:` keys.
fn global_keys() -> &'static [Key] {
    &GLOBAL
}

/// A global key, a service's, or a claim of an identity provider.
pub fn key(name: &str) -> Option<Key> {
    let wanted = Wanted::new(name);
    let listed = with_prefix_of(name).iter().filter(|key| wanted.fits(key.name, key.fixed_length));
    listed.min_by_key(|key| key.fixed_length < key.name.len()).copied().or_else(|| oidc_claim(name))
}

pub fn key_type(name: &str) -> Option<KeyType> {
    key(name).map(|key| key.key_type)
}

pub fn knows_key(name: &str) -> bool {
    key(name).is_some()
}

/// Whether a key holds a set of values.
pub fn is_multivalued(name: &str) -> bool {
    let (wanted, mut keys) = (Wanted::new(name), with_prefix_of(name).iter());
    let listed = keys.any(|key| key.multivalued && wanted.fits(key.name, key.fixed_length));
    listed || oidc_claim(name).is_some_and(|claim| claim.multivalued)
}

/// The key that `name` is most likely a mistake for, with the user's own tag key kept.
pub fn suggest_key(name: &str) -> Option<String> {
    let (stem, tag) = name.split_once('/').map_or((name, None), |(stem, tag)| (stem, Some(tag)));
    let candidates = || with_prefix_of(name).iter().chain(global_keys());
    let stem_of = |key: &Key| key.name.split('/').next().unwrap_or_default();
    let under_another_prefix = || {
        let bare = stem.rsplit(':').next()?;
        candidates().map(stem_of).find(|known| {
            known.split_once(':').is_some_and(|(_, known)| known.eq_ignore_ascii_case(bare))
        })
    };
    let closest = words::closest(stem, candidates().map(stem_of)).or_else(under_another_prefix)?;
    let key = candidates().find(|key| stem_of(key) == closest)?;
    let suggestion = match tag {
        Some(tag) if !tag.is_empty() && key.name.ends_with('}') => format!("{closest}/{tag}"),
        _ => key.name.to_owned(),
    };
    (!suggestion.eq_ignore_ascii_case(name)).then_some(suggestion)
}

fn with_prefix_of(name: &str) -> &'static [Key] {
    if name.get(..4).is_some_and(|prefix| prefix.eq_ignore_ascii_case("aws:")) {
        return global_keys();
    }
    service_of(name).map_or_else(|| UNASSOCIATED.as_slice(), |service| service.keys())
}

fn oidc_claim(name: &str) -> Option<Key> {
    let (issuer, claim) = name.rsplit_once(':')?;
    let host = issuer.split('/').next()?;
    let is_issuer = !host.contains(':') && (host.contains('.') || hole::any_in(host));
    let name = OIDC_CLAIMS.into_iter().find(|known| known.eq_ignore_ascii_case(claim))?;
    is_issuer.then(|| Key::new([name, if name == "amr" { "ArrayOfString" } else { "String" }]))
}

/// How much of a key's format stands before its first placeholder.
pub(super) fn fixed_length(format: &str) -> usize {
    format.bytes().position(|byte| byte == b'$').unwrap_or(format.len())
}

/// A key that is held against many formats.
pub(super) struct Wanted<'a> {
    name: &'a str,
    /// How much of it stands before its first hole.
    known_length: usize,
}

impl<'a> Wanted<'a> {
    pub fn new(name: &'a str) -> Self {
        let first_hole = hole::any_in(name).then(|| name.find(hole::is_part)).flatten();
        Self { name, known_length: first_hole.unwrap_or(name.len()) }
    }

    /// Whether it is, or with its holes may be, the key that `format` describes.
    #[inline]
    pub fn fits(&self, format: &str, fixed: usize) -> bool {
        let length = self.name.len();
        let is_long_enough = if fixed == format.len() { length == fixed } else { length >= fixed };
        (is_long_enough || self.known_length < length) && self.fits_closely(format, fixed)
    }

    #[inline(never)]
    fn fits_closely(&self, format: &str, fixed: usize) -> bool {
        let Self { name, known_length } = *self;
        let has_holes = known_length < name.len();
        let pairs = name.as_bytes()[..known_length].iter().zip(&format.as_bytes()[..fixed]);
        // Keys differ most at their ends.
        pairs.rev().all(|(ours, theirs)| ours.eq_ignore_ascii_case(theirs))
            && match &format[fixed..] {
                "" if !has_holes => true,
                "${TagKey}" if known_length >= fixed => name.len() > fixed,
                _ => self.may_match(format),
            }
    }

    fn may_match(&self, format: &str) -> bool {
        let pattern = Glob::new(&table::with_wildcards(format).to_ascii_lowercase());
        pattern.matches(&self.name.to_ascii_lowercase()) != Truth::No
    }
}
