//! What bare YAML scalars mean to Terraform and to Helm.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::{Value, yaml};

const DECIMAL: &str = r"^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$";
const TIMESTAMP: &str = r"(?x) ^([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})
    (?: ([Tt\ ]) ([0-9]{1,2}):([0-9]{1,2}):([0-9]{1,2}) (?:\.[0-9]+)? (Z|[-+][0-9]{2}:[0-9]{2})? )?$";

pub fn boolean(text: &str) -> Option<Value> {
    match text {
        "y" | "Y" => Some(Value::Bool(true)),
        "n" | "N" => Some(Value::Bool(false)),
        _ => yaml::old_boolean(text),
    }
}

/// As `yamldecode` reads it.
pub fn decoded(text: &str) -> Option<Value> {
    if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) {
        return boolean(text);
    }
    number(text).map(Value::Number).or_else(|| timestamp(text).map(Value::String))
}

fn number(text: &str) -> Option<String> {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(DECIMAL).ok());
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix).filter(|digits| !digits.starts_with('+')) {
            return u64::from_str_radix(digits, radix).ok().map(|number| number.to_string());
        }
    }
    let number = text.parse::<f64>().ok()?;
    PATTERN.as_ref()?.is_match(text).then(|| number.to_string())
}

/// A date or a time becomes RFC 3339, in whole seconds.
fn timestamp(text: &str) -> Option<String> {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(TIMESTAMP).ok());
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let parts = PATTERN.as_ref()?.captures(text)?;
    let part = |position| parts.get(position).map(|part| part.as_str());
    let zone = match (part(4), part(8)) {
        (None | Some(" "), None) | (Some("T" | "t"), Some("+00:00" | "-00:00")) => "Z",
        (Some("T" | "t"), Some(zone)) => zone,
        _ => return None,
    };
    let field = |position| part(position).and_then(|digits| digits.parse().ok()).unwrap_or(0);
    let year = part(1)?.parse().ok()?;
    let time =
        jiff::civil::DateTime::new(year, field(2), field(3), field(5), field(6), field(7), 0)
            .ok()?;
    Some(format!("{time}{zone}"))
}
