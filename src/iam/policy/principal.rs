//! Entries of `Principal` and `NotPrincipal`.

use super::Arn;
use super::arn::is_account_id;
use crate::text::hole::{self, Kind};

/// What an entry names. The entry's own text is kept beside it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PrincipalPattern {
    /// `"*"` or `{"AWS": "*"}`.
    Everyone,
    /// An account id or its `:root` ARN. This holds the id.
    Account(String),
    /// The ARN of a user, role, session or federated user, or text that is not known.
    Arn(String),
    /// `AROA…` or `AIDA…`.
    UniqueId(String),
    Service(String),
    Federated(String),
    CanonicalUser(String),
}

impl PrincipalPattern {
    pub const TYPES: [&str; 4] = ["AWS", "Service", "Federated", "CanonicalUser"];

    /// `principal_type` is one of [`Self::TYPES`].
    pub fn new(principal_type: &str, text: &str) -> Self {
        let owned = text.to_owned();
        let is_account =
            is_account_id(text) || hole::whole(text).is_some_and(|hole| hole.kind == Kind::Account);
        let is_id = text.starts_with('A') && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        match (principal_type, Arn::parse(text)) {
            ("Service", _) => Self::Service(owned),
            ("Federated", _) => Self::Federated(owned),
            ("CanonicalUser", _) => Self::CanonicalUser(owned),
            (_, Some(arn)) if arn.resource == "root" => Self::Account(arn.account.to_owned()),
            _ if text == "*" => Self::Everyone,
            _ if is_account => Self::Account(owned),
            _ if is_id => Self::UniqueId(owned),
            _ => Self::Arn(owned),
        }
    }
}
