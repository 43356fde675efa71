//! Functions on strings.

use std::ops::Range;

use super::{Call, Function};
use crate::iam::policy::Truth;
use crate::input::terraform::value::compare::decide;
use crate::input::terraform::value::{Evaluated, Value, check_count, check_weight, text};
use crate::text::MappedText;
use crate::text::hole::{self, Kind, Piece};

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "join" => join,
        "split" => split,
        "lower" => |call| change_case(call, str::to_lowercase),
        "upper" => |call| change_case(call, str::to_uppercase),
        "title" => title,
        "strrev" => |call| Ok(call.string(&call.exact(0)?.chars().rev().collect::<String>())),
        "substr" => substring,
        "indent" => indent,
        "chomp" => |call| trim(call, "\r\n", false),
        "trimspace" => |call| trim(call, " \t\n\r\u{b}\u{c}\u{85}\u{a0}", true),
        "trim" => |call| trim(call, &call.exact(1)?, true),
        "trimprefix" => |call| trim_end(call, text::starts_with, |cut, length| cut..length),
        "trimsuffix" => |call| trim_end(call, text::ends_with, |cut, length| 0..length - cut),
        "startswith" => |call| test(call, text::starts_with),
        "endswith" => |call| test(call, text::ends_with),
        "strcontains" => |call| test(call, contains),
        "basename" => base_name,
        "dirname" => folder_name,
        _ => return None,
    })
}

/// Part of the first argument, which keeps its place.
fn cut(call: &Call<'_>, range: Range<usize>) -> Evaluated {
    let mut part = MappedText::new(call.span);
    part.push_slice(&*call.argument(0)?.to_mapped()?, range);
    Ok(Value::mapped(part, call.span))
}

fn join(call: &Call<'_>) -> Evaluated {
    let (separator, mut joined) = (call.text(0)?, MappedText::new(call.span));
    let lists = call.arguments.iter().skip(1).map(Value::exact_items);
    for (position, item) in lists.collect::<Evaluated<Vec<_>>>()?.into_iter().flatten().enumerate()
    {
        joined.push(if position > 0 { &separator } else { "" }, call.span);
        item.append_to(&mut joined)?;
        check_weight(joined.weight(), call.span)?;
    }
    Ok(Value::mapped(joined, call.span))
}

fn split(call: &Call<'_>) -> Evaluated {
    let (separator, whole) = (call.exact(0)?, call.text(1)?);
    if text::may_hide(&whole, &separator) {
        return Err(call.argument(1)?.undecided());
    }
    // With no separator, Rust would also split before the first character and after the last.
    let parts =
        || whole.split(&*separator).filter(|part| !separator.is_empty() || !part.is_empty());
    check_count(parts().count(), call.span)?;
    Ok(call.list(parts().map(|part| call.string(part)).collect()))
}

fn change_case(call: &Call<'_>, change: fn(&str) -> String) -> Evaluated {
    let text = call.text(0)?;
    let changed = hole::pieces(&text).map(|piece| match piece {
        Piece::Literal(literal) => change(literal),
        Piece::Hole(hole) => match (hole.kind, call.name) {
            (Kind::Account, _) | (Kind::Region, "lower") => hole.text.to_owned(),
            (kind, name) => {
                let kind = if kind == Kind::Region { Kind::Name } else { kind };
                hole::new(kind, &Value::derived_name(name, [&call.string(hole.text)]))
            }
        },
    });
    Ok(call.string(&changed.collect::<String>()))
}

fn title(call: &Call<'_>) -> Evaluated {
    let (mut titled, mut in_word) = (String::new(), false);
    for character in call.exact(0)?.chars() {
        if in_word {
            titled.push(character);
        } else {
            titled.extend(character.to_uppercase());
        }
        let other_letter = !character.is_ascii() && !character.is_whitespace();
        in_word = character.is_ascii_alphanumeric() || character == '_' || other_letter;
    }
    Ok(call.string(&titled))
}

fn substring(call: &Call<'_>) -> Evaluated {
    let (text, offset) = (call.text(0)?, call.integer(1)?);
    let length = usize::try_from(call.integer(2)?).unwrap_or(usize::MAX);
    let back = || text.chars().count().saturating_sub(offset.unsigned_abs() as usize);
    let start = usize::try_from(offset).unwrap_or_else(|_| back());
    let part: String = text.chars().skip(start).take(length).collect();
    let counted = if offset < 0 { start..usize::MAX } else { 0..start.saturating_add(length) };
    let mut counted = text.chars().take(counted.end).skip(counted.start);
    Ok(if counted.any(hole::is_part) { call.part_of(&text) } else { call.string(&part) })
}

fn indent(call: &Call<'_>) -> Evaluated {
    let (width, text) = (call.size(0)?, call.argument(1)?.to_mapped()?);
    check_weight(width.saturating_mul(text.text().lines().count() + 1), call.span)?;
    let (padding, mut indented, mut start) = (" ".repeat(width), MappedText::new(call.span), 0);
    for line in text.text().split_inclusive('\n') {
        indented.push_slice(&text, start..start + line.len());
        indented.push(if line.ends_with('\n') { &padding } else { "" }, call.span);
        start += line.len();
    }
    Ok(Value::mapped(indented, call.span))
}

fn trim(call: &Call<'_>, characters: &str, both_ends: bool) -> Evaluated {
    let (value, text) = (call.argument(0)?, call.text(0)?);
    call.spend(text.len().saturating_mul(characters.len()) / 1024)?;
    let kept = text.trim_end_matches(|c| characters.contains(c));
    let end = kept.len();
    let kept = kept.trim_start_matches(|c| both_ends && characters.contains(c));
    let hides = |character: char| {
        let character = character.to_string();
        text::ends_with(kept, &character) == Truth::Unknown
            || (both_ends && text::starts_with(kept, &character) == Truth::Unknown)
    };
    let trimmed = match hole::any_in(kept) && characters.chars().any(hides) {
        true => call.part_of(kept),
        false => cut(call, end - kept.len()..end)?,
    };
    Ok(match value.tree().filter(|_| characters.trim().is_empty()) {
        Some(tree) => Value::encoded(trimmed.to_mapped()?.into_owned(), tree.clone(), call.span),
        None => trimmed,
    })
}

fn trim_end(
    call: &Call<'_>,
    has: fn(&str, &str) -> Truth,
    rest: fn(usize, usize) -> Range<usize>,
) -> Evaluated {
    let (text, end) = (call.text(0)?, call.text(1)?);
    match has(&text, &end) {
        Truth::Yes => cut(call, rest(end.len(), text.len())),
        Truth::No => cut(call, 0..text.len()),
        Truth::Unknown => Ok(call.part_of(&text)),
    }
}

fn contains(text: &str, needle: &str) -> Truth {
    match text.contains(needle) {
        false if text::may_hide(text, needle) => Truth::Unknown,
        found => found.into(),
    }
}

fn test(call: &Call<'_>, test: fn(&str, &str) -> Truth) -> Evaluated {
    let (text, part) = (call.text(0)?, call.text(1)?);
    Ok(call.bool(decide(test(&text, &part), [&text, &part], call.span)?))
}

fn base_name(call: &Call<'_>) -> Evaluated {
    let path = call.text(0)?;
    let last = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    Ok(match last {
        _ if text::may_hide(last, "/") => call.hole(Kind::Name),
        "" => call.string(if path.is_empty() { "." } else { "/" }),
        _ => call.string(last),
    })
}

fn folder_name(call: &Call<'_>) -> Evaluated {
    let path = call.exact(0)?;
    let folder = path.rfind('/').and_then(|end| path.get(..=end)).unwrap_or(".");
    Ok(call.string(&super::files::clean(folder)))
}
