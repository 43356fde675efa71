//! Recognises what people put in place of names and ids before they share a message.

use std::sync::LazyLock;

use regex::Regex;

use crate::iam::policy::Arn;
use crate::iam::policy::arn::is_account_id;
use crate::text::hole::{self, Hole, Kind};

/// One star is AWS's own, for a resource that does not exist yet.
const PLACEHOLDER: &str = concat!(
    r"<[^<>]*>|\$?\{+[^{}]*\}+|\[[^\[\]]*\]|\$[A-Z_]+|\*{2,}|#{3,}|\.{3,}|…|",
    r"(?i-u:x{3,}|redacted|masked|omitted|censored)|",
    r"(?-u:\b)(?:AWS_|MY_|YOUR_)?(?:ACCOUNT|CLUSTER|ROLE|REGION)(?:_?(?:ID|NAME))?(?-u:\b)",
);

static PLACEHOLDERS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(PLACEHOLDER).ok());

/// Redactions that do not look like a template's placeholders.
static MASKS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\*{3,}|#{3,}|<?(?i-u:x{3,}|redacted)>?").ok());

pub fn is_mask(text: &str) -> bool {
    MASKS.as_ref().is_some_and(|masks| masks.is_match(text))
}

/// `text` with `<redacted>` for each mask, as a policy file may have it.
pub fn as_placeholders(text: &str) -> String {
    let replaced = MASKS.as_ref().map(|masks| masks.replace_all(text, "<redacted>"));
    replaced.map_or_else(|| text.to_owned(), String::from)
}

pub fn is_region(text: &str) -> bool {
    text.matches('-').count() >= 2
        && text.ends_with(|last: char| last.is_ascii_digit())
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        && !any_in(text)
}

pub fn any_in(text: &str) -> bool {
    PLACEHOLDERS.as_ref().is_some_and(|placeholders| placeholders.is_match(text))
}

/// `text` with a hole for each placeholder, so that a mismatch there proves nothing.
pub fn as_holes(text: &str) -> String {
    let hole = hole::new(Kind::Path, "redacted");
    let replaced = PLACEHOLDERS.as_ref().map(|all| all.replace_all(text, regex::NoExpand(&hole)));
    replaced.map_or_else(|| text.to_owned(), String::from)
}

/// What is made up at run time equals no text that a policy has, but may be any that an error shows.
pub fn as_pattern(text: &str) -> String {
    let any = |open: Hole<'_>| (open.kind == Kind::Generated).then(|| hole::new(Kind::Path, "any"));
    hole::fill(text, any).into_owned()
}

/// `arn` with the given partition, region and account wherever its own were redacted.
pub fn restore(arn: &str, [partition, region, account]: [&str; 3]) -> String {
    let Some(own) = Arn::parse(arn) else { return arn.to_owned() };
    let partition = if own.partition.starts_with("aws") { own.partition } else { partition };
    let region = if own.region.is_empty() || is_region(own.region) { own.region } else { region };
    let kept = matches!(own.account, "" | "aws") || is_account_id(own.account);
    let account = if kept { own.account } else { account };
    format!("arn:{partition}:{}:{region}:{account}:{}", own.service, own.resource)
}
