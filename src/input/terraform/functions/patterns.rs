//! `replace`, `regex` and `regexall`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use regex::{Captures, Regex, RegexBuilder};

use super::{Call, Function};
use crate::iam::policy::Truth;
use crate::input::terraform::value::{Evaluated, Map, Stop, Value, check_weight, over_limit, text};
use crate::text::{Gap, MappedText, hole, limits};

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "replace" => replace,
        "regex" => |call| matches(call, 1)?.pop().ok_or_else(|| call.error("finds no match")),
        "regexall" => |call| Ok(call.list(matches(call, usize::MAX)?)),
        _ => return None,
    })
}

const MOST_GROUPS: usize = 100;

/// Sizes of a compiled expression, to be tried in turn, each with its cost in steps.
const SIZES: [(usize, usize); 2] = [(1 << 16, 1_000), (1 << 20, 50_000)];

/// The bytes that one step of a search reads.
const BYTES_PER_STEP: usize = 256;

/// Regular expressions that have been compiled, or `None` for those that were refused.
#[derive(Default)]
pub struct Patterns(RefCell<HashMap<String, Option<Rc<Regex>>>>);

fn compile(call: &Call<'_>, pattern: &str) -> Evaluated<Rc<Regex>> {
    let mut compiled = call.patterns.0.borrow_mut();
    if !compiled.contains_key(pattern) {
        if compiled.len() >= limits::TERRAFORM_PATTERNS {
            let limit = limits::TERRAFORM_PATTERNS.to_string();
            return Err(over_limit("the number of regular expressions", &limit, call.span).into());
        }
        compiled.insert(pattern.to_owned(), build(call, pattern)?.map(Rc::new));
    }
    // Go may accept what is refused here, so this is no error that `try` could catch.
    compiled.get(pattern).cloned().flatten().ok_or_else(|| {
        let reason = format!("the regular expression `{pattern}` is not understood");
        Stop::Unknown(Gap::new(reason, call.span).into())
    })
}

fn build(call: &Call<'_>, pattern: &str) -> Evaluated<Option<Regex>> {
    for (size, steps) in SIZES {
        call.spend(steps)?;
        match RegexBuilder::new(&from_go(pattern)).size_limit(size).dfa_size_limit(size).build() {
            Err(regex::Error::CompiledTooBig(_)) => {}
            built => return Ok(built.ok().filter(|regex| regex.captures_len() <= MOST_GROUPS)),
        }
    }
    Ok(None)
}

/// The first matches. The search for each may read all that is left of the subject.
fn search<'s>(
    call: &Call<'_>,
    regex: &Regex,
    subject: &'s str,
    most: usize,
) -> Evaluated<Vec<Captures<'s>>> {
    call.spend(regex.as_str().len().saturating_mul(subject.len()) / BYTES_PER_STEP)?;
    let charged = regex.captures_iter(subject).take(most).map(|captures| {
        call.spend(captures.len() + (subject.len() - captures.get_match().end()) / BYTES_PER_STEP)?;
        Ok(captures)
    });
    charged.collect()
}

/// In Go `\d`, `\w` and `\s` are ASCII, and `[` and `&` are ordinary characters inside a class.
fn from_go(pattern: &str) -> String {
    let (mut out, mut in_class) = (String::new(), false);
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => {
                let escaped = characters.next().unwrap_or('\\');
                let negation = if escaped.is_uppercase() { "^" } else { "" };
                out.push_str(&match escaped {
                    'd' | 'D' => format!("[{negation}0-9]"),
                    'w' | 'W' => format!("[{negation}0-9A-Za-z_]"),
                    's' | 'S' => format!(r"[{negation}\t\n\f\r ]"),
                    '<' | '>' => escaped.to_string(),
                    _ => format!("\\{escaped}"),
                });
            }
            '[' if in_class && characters.peek() == Some(&':') => {
                out.push('[');
                out.extend(characters.by_ref().take_while(|&c| c != ']').chain([']']));
            }
            '[' | '&' | '~' if in_class => out.extend(['\\', character]),
            _ => {
                in_class = (in_class || character == '[') && character != ']';
                out.push(character);
            }
        }
    }
    out
}

/// Whether a pattern matches `subject` in the same way whatever its holes hold.
///
/// That is shown only for literal text between anchors and `.*`, as in `^(.*provider/)`, which is
/// how configurations take ARNs and URLs apart.
fn ignores_holes(pattern: &str, subject: &str) -> bool {
    if !hole::any_in(subject) {
        return true;
    }
    let bare = pattern.replace(['(', ')'], "");
    let (anchored, core) = (bare.starts_with('^'), bare.trim_start_matches('^'));
    let at_start = anchored && !core.starts_with(".*");
    let core = core.trim_end_matches('$').trim_start_matches(".*").trim_end_matches(".*");
    let literal = core.replace("\\.", "\0").replace("\\/", "/");
    if literal.is_empty() || literal.contains(['.', '\\', '*', '+', '?', '|', '[', '{', '^', '$']) {
        return false;
    }
    let literal = literal.replace('\0', ".");
    match at_start && !bare.ends_with('$') {
        true => text::starts_with(subject, &literal) != Truth::Unknown,
        false => !text::may_hide(subject, &literal),
    }
}

fn replace(call: &Call<'_>) -> Evaluated {
    let (subject, search, with) = (call.text(0)?, call.text(1)?, call.text(2)?);
    let pattern = search.strip_prefix('/').and_then(|rest| rest.strip_suffix('/'));
    let is_settled = match pattern {
        Some(pattern) => !hole::any_in(pattern) && ignores_holes(pattern, &subject),
        None => !text::may_hide(&subject, &search),
    };
    match pattern {
        None if !is_settled && search.chars().count() == 1 => replace_character(call),
        _ if !is_settled => Ok(call.part_of(&[subject, with].concat())),
        None => {
            let found = subject.match_indices(&*search);
            splice(call, found.map(|(start, found)| (start..start + found.len(), with.to_string())))
        }
        Some(pattern) => {
            let edit = |captures: Captures<'_>| {
                let mut text = String::new();
                captures.expand(&with, &mut text);
                (captures.get_match().range(), text)
            };
            check_weight(subject.len().saturating_mul(with.matches('$').count()), call.span)?;
            let regex = compile(call, pattern)?;
            splice(call, self::search(call, &regex, &subject, usize::MAX)?.into_iter().map(edit))
        }
    }
}

/// One character cannot straddle a hole's edge, so the text around the holes stays known.
fn replace_character(call: &Call<'_>) -> Evaluated {
    let (subject, search, with) = (call.text(0)?, call.text(1)?, call.text(2)?);
    check_weight(subject.len().saturating_mul(with.len()), call.span)?;
    let replaced = hole::pieces(&subject).map(|piece| match piece {
        hole::Piece::Literal(literal) => literal.replace(&*search, &with),
        hole::Piece::Hole(hole) if !text::may_hide(hole.text, &search) => hole.text.to_owned(),
        hole::Piece::Hole(hole) => {
            let operands = [hole.text, &search, &with].map(|text| call.string(text));
            let kind = text::kind_of_part(&[hole.text, &with].concat());
            hole::new(kind, &Value::derived_name(call.name, &operands))
        }
    });
    Ok(call.string(&replaced.collect::<String>()))
}

/// The first argument with these ranges replaced. The rest of it keeps its place.
fn splice(call: &Call<'_>, edits: impl Iterator<Item = (Range<usize>, String)>) -> Evaluated {
    let subject = call.argument(0)?.to_mapped()?;
    let (mut out, mut copied) = (MappedText::new(call.span), 0);
    for (range, text) in edits {
        out.push_slice(&subject, copied..range.start);
        out.push(&text, &subject.span(range.clone()));
        copied = range.end;
        check_weight(out.weight(), call.span)?;
    }
    out.push_slice(&subject, copied..subject.text().len());
    Ok(Value::mapped(out, call.span))
}

fn matches(call: &Call<'_>, most: usize) -> Evaluated<Vec<Value>> {
    let (pattern, subject) = (call.exact(0)?, call.text(1)?);
    if !ignores_holes(&pattern, &subject) {
        return Err(call.argument(1)?.undecided());
    }
    let (regex, mut found, mut weight) = (compile(call, &pattern)?, Vec::new(), 0);
    for captures in search(call, &regex, &subject, most)? {
        let value = captured(call, &regex, &captures);
        weight += value.weight();
        check_weight(weight, call.span)?;
        found.push(value);
    }
    Ok(found)
}

/// The match, or a list of its groups, or an object of its named groups.
fn captured(call: &Call<'_>, regex: &Regex, captures: &Captures<'_>) -> Value {
    let group = |index| {
        captures.get(index).map_or_else(|| Value::null(call.span), |x| call.string(x.as_str()))
    };
    let mut named = Map::default();
    for (index, name) in regex.capture_names().enumerate() {
        name.into_iter().for_each(|name| named.insert(name, call.span, group(index)));
    }
    match captures.len() {
        1 => group(0),
        _ if named.len() > 0 => Value::map(named, call.span),
        count => Value::tuple((1..count).map(group).collect(), call.span),
    }
}
