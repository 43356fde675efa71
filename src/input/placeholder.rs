//! `${NAME}`, `$NAME`, `$(command)`, `<NAME>` and `{{name}}` in files that are filled in later.

use std::ops::Range;

use super::{Options, naming};
use crate::text::{MappedText, Node};

/// Replaces the placeholders in every string and key.
pub fn fill_tree(node: &mut Node, options: &Options) {
    node.edit_strings(&mut |text| fill(text, options));
}

/// Replaces the placeholders in text that is still to be parsed. `None` if it has none.
pub fn fill_text(source: &MappedText, options: &Options) -> Option<MappedText> {
    let (mut filled, mut copied) = (MappedText::new(source.whole()), 0);
    for (range, value) in replacements(source.text(), options) {
        filled.push_slice(source, copied..range.start);
        copied = range.end;
        filled.push(&value, &source.span(range));
    }
    (copied > 0).then(|| {
        filled.push_slice(source, copied..source.text().len());
        filled
    })
}

pub fn fill(text: &mut String, options: &Options) {
    if memchr::memchr3(b'$', b'<', b'{', text.as_bytes()).is_none() {
        return;
    }
    let (mut filled, mut copied) = (String::new(), 0);
    for (range, value) in replacements(text, options) {
        filled.extend([&text[copied..range.start], &value]);
        copied = range.end;
    }
    if copied > 0 {
        *text = filled + &text[copied..];
    }
}

fn replacements<'a>(
    text: &'a str,
    options: &'a Options,
) -> impl Iterator<Item = (Range<usize>, String)> + 'a {
    let mut next = 0;
    text.match_indices(['$', '<', '{']).filter_map(move |(start, _)| {
        let rest = Some(&text[start..]).filter(|_| start >= next)?;
        let (length, value) = replacement(&rest[..rest.floor_char_boundary(LONGEST)], options)?;
        next = start + length;
        Some((start..next, value))
    })
}

/// No placeholder is longer, which keeps the search for its end linear.
const LONGEST: usize = 256;

/// The length and value of the placeholder that `text` starts with.
fn replacement(text: &str, options: &Options) -> Option<(usize, String)> {
    let between = |open: &str, close: &str| {
        let (inner, _) = text.strip_prefix(open)?.split_once(close)?;
        Some((open.len() + inner.len() + close.len(), inner.trim()))
            .filter(|_| !inner.contains('\n'))
    };
    let starts_as_name =
        |inner: &str| inner.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    if text.starts_with("$${") {
        return Some((3, "${".to_owned()));
    }
    if let Some((length, inner)) = between("${", "}") {
        return (starts_as_name(inner) && !is_policy_variable(inner))
            .then(|| (length, expansion(inner, options)));
    }
    if let Some((length, inner)) = between("$(", ")") {
        return starts_as_name(inner).then(|| (length, value(inner, options)));
    }
    if let Some((length, inner)) = between("{{", "}}") {
        let name = inner.trim_start_matches('.');
        return starts_as_name(name).then(|| (length, value(name, options)));
    }
    if let Some((length, inner)) = between("<", ">") {
        let is_name = inner.chars().all(|c| c.is_ascii_alphanumeric() || "_- ".contains(c));
        return (is_name && !inner.is_empty()).then(|| (length, value(inner, options)));
    }
    let rest = text.strip_prefix('$')?;
    let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    // `$LATEST` is a Lambda version.
    let is_variable = starts_as_name(name) && name.len() > 2 && name != "LATEST";
    (is_variable && !name.contains(char::is_lowercase))
        .then(|| (name.len() + 1, value(name, options)))
}

/// IAM's own variables have a service prefix: `${aws:username}`.
fn is_policy_variable(inner: &str) -> bool {
    inner.split_once(':').is_some_and(|(prefix, key)| {
        !prefix.contains(['(', ' ', '#', '%']) && key.starts_with(|c: char| c.is_ascii_alphabetic())
    })
}

/// The value of `${inner}`, which may use the shell's operators.
fn expansion(inner: &str, options: &Options) -> String {
    if let Some((name, default)) = inner.split_once(":-").or_else(|| inner.split_once(":=")) {
        return options.var(name).or_else(|| given(name, options)).unwrap_or(default).to_owned();
    }
    match inner.split_once('#') {
        Some((name, "*//" | "https://")) => {
            let url = value(name, options);
            url.split_once("//").map_or(&*url, |(_, rest)| rest).to_owned()
        }
        _ => value(inner.split_once(":?").map_or(inner, |(name, _)| name), options),
    }
}

#[derive(PartialEq)]
enum Pseudo {
    Account,
    Region,
    Partition,
}

fn pseudo(name: &str) -> Option<Pseudo> {
    let name =
        naming::plain(name.strip_prefix("var.").or(name.strip_prefix("local.")).unwrap_or(name));
    let name = ["your", "my", "aws", "default"]
        .iter()
        .fold(&*name, |name, prefix| name.trim_start_matches(prefix));
    match name {
        "account" | "accountid" | "accountnumber" => Some(Pseudo::Account),
        "region" | "regioncode" | "regionname" => Some(Pseudo::Region),
        "partition" => Some(Pseudo::Partition),
        _ => None,
    }
}

/// What a flag other than `--var` says that `name` is.
pub fn given<'a>(name: &str, options: &'a Options) -> Option<&'a str> {
    match pseudo(name) {
        Some(Pseudo::Account) => options.account.as_deref(),
        Some(Pseudo::Region) => options.region.as_deref(),
        Some(Pseudo::Partition) => options.partition.as_deref(),
        None => options.cluster.as_deref().filter(|_| naming::is_cluster_name(name)),
    }
}

fn value(name: &str, options: &Options) -> String {
    if let Some(value) = options.var(name).or_else(|| given(name, options)) {
        return value.to_owned();
    }
    match pseudo(name) {
        Some(Pseudo::Account) => options.account(),
        Some(Pseudo::Region) => options.region(),
        Some(Pseudo::Partition) => options.partition(&options.region()).to_owned(),
        None => options.open_value(name),
    }
}
