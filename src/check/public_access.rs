//! Whether a trust or resource policy lets in someone from an account that it has never heard of.

use super::Document;
use super::parts::{is_allow, listed};
use crate::iam::eval::{Caller, Context};
use crate::iam::policy::{Arn, PrincipalPattern, Statement};
use crate::text::Span;

const ACCOUNT: &str = "000000000001";

/// Keys whose values a stranger can choose.
const CHOSEN_KEYS: [&str; 7] = [
    "sts:externalid",
    "sts:rolesessionname",
    "sts:sourceidentity",
    "aws:referer",
    "aws:useragent",
    "aws:multifactorauthpresent",
    "aws:requestedregion",
];

/// Where `statement` names everyone, if no condition or Deny then keeps a stranger out.
pub fn opening<'a>(document: &Document<'_>, statement: &'a Statement) -> Option<&'a Span> {
    let mut principals = listed(&statement.principals).iter().filter(|_| is_allow(statement));
    let everyone = principals.find(|entry| entry.pattern == PrincipalPattern::Everyone)?;
    let caller = Caller::parse(&disguise(statement))?;
    let chosen = |key: &str| CHOSEN_KEYS.contains(&key);
    document.admits(statement, &caller, chosen, &Context::default()).then_some(&everyone.span)
}

/// A stranger can give a role any name, so a condition that leaves the account open is no guard.
fn disguise(statement: &Statement) -> String {
    let on_caller = statement.conditions.iter().filter(|it| it.lookup == "aws:principalarn");
    let mut wanted = on_caller.flat_map(|it| &it.values).filter_map(|it| Arn::parse(&it.text));
    let name = wanted.find(|arn| arn.account == "*").map_or("role/stranger", |arn| arn.resource);
    format!("arn:aws:iam::{ACCOUNT}:{name}")
}
