//! `format` and `formatlist`.

use std::iter::Peekable;
use std::str::Chars;

use super::{Call, Function};
use crate::input::terraform::value::{Data, Evaluated, Stop, Value, check_weight};
use crate::text::Gap;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "format" => |call| format(call, call.arguments.get(1..).unwrap_or_default()),
        "formatlist" => format_list,
        _ => return None,
    })
}

fn format_list(call: &Call<'_>) -> Evaluated {
    let values = call.arguments.get(1..).unwrap_or_default();
    let is_list = |value: &&Value| matches!(value.data, Data::List(_) | Data::Unknown(_));
    let lists: Vec<_> = values.iter().filter(is_list).collect();
    let columns = match lists.as_slice() {
        [only] => vec![only.items()?],
        _ => lists.iter().map(|list| Ok(list.exact_items()?.to_vec())).collect::<Evaluated<_>>()?,
    };
    let length = columns.first().map_or(1, Vec::len);
    if columns.iter().any(|column| column.len() != length) {
        return Err(call.error("takes lists of one length"));
    }
    let (mut formatted, mut weight) = (Vec::new(), 0);
    for position in 0..length {
        let mut cells = columns.iter().filter_map(|column| column.get(position));
        let row = values.iter().filter_map(|x| if is_list(&x) { cells.next() } else { Some(x) });
        let row: Vec<_> = row.cloned().collect();
        let item = format(call, &row)?.doubted(&row.iter().find_map(|cell| cell.doubt.clone()));
        weight += item.weight();
        check_weight(weight, call.span)?;
        formatted.push(item);
    }
    Ok(call.list(formatted))
}

fn format(call: &Call<'_>, values: &[Value]) -> Evaluated {
    let (template, mut out) = (call.text(0)?, String::new());
    let (mut characters, mut next, mut used) = (template.chars().peekable(), 0, 0);
    while let Some(character) = characters.next() {
        if character != '%' || characters.next_if_eq(&'%').is_some() {
            out.push(character);
            continue;
        }
        let verb = Verb::parse(&mut characters).ok_or_else(|| call.error("has a broken verb"))?;
        check_weight(out.len().saturating_add(verb.width), call.span)?;
        let position = verb.position.map_or(next, |position| position.wrapping_sub(1));
        let value = values.get(position).ok_or_else(|| call.error("has too few arguments"))?;
        out.push_str(&verb.apply(&value.present(), call)?);
        next = position + 1;
        used = used.max(next);
    }
    if used < values.len() {
        // The verbs for the others may be in a hole.
        return call.exact(0).and(Err(call.error("has too many arguments")));
    }
    Ok(call.string(&out))
}

/// `%-5.2[1]f`.
struct Verb {
    flags: String,
    width: usize,
    precision: Option<usize>,
    position: Option<usize>,
    letter: char,
}

impl Verb {
    fn parse(rest: &mut Peekable<Chars<'_>>) -> Option<Self> {
        let number = |rest: &mut Peekable<Chars<'_>>| {
            let digits: String =
                std::iter::from_fn(|| rest.next_if(char::is_ascii_digit)).collect();
            digits.parse().unwrap_or(0)
        };
        let flags = std::iter::from_fn(|| rest.next_if(|c| "+-# 0".contains(*c))).collect();
        let width = number(rest);
        let precision = rest.next_if_eq(&'.').map(|_| number(rest));
        let position = rest.next_if_eq(&'[').map(|_| number(rest));
        if position.is_some() {
            rest.next_if_eq(&']')?;
        }
        Some(Self { flags, width, precision, position, letter: rest.next()? })
    }

    fn apply(&self, value: &Value, call: &Call<'_>) -> Evaluated<String> {
        let is_plain = self.width == 0 && self.precision.is_none() && !self.flags.contains('#');
        let json = |value: &Value| value.to_json(call.span).setting().unwrap_or_default();
        let text = match (self.letter, &value.data) {
            ('v', Data::List(_) | Data::Map(_) | Data::Null) => json(value),
            ('s' | 'v', _) if is_plain => value.to_text()?.into_owned(),
            ('v', _) if self.flags.contains('#') => json(value),
            ('s' | 'v', _) => {
                value.exact_text()?.chars().take(self.precision.unwrap_or(usize::MAX)).collect()
            }
            ('q', _) if is_plain => json(&call.string(&value.to_text()?)),
            ('t', _) => value.to_bool()?.to_string(),
            ('d' | 'b' | 'o' | 'x' | 'X' | 'f', _) if let Some(number) = self.number(value)? => {
                return Ok(number);
            }
            (letter, _) => {
                let reason = format!("this use of `%{letter}` in `{}` is not evaluated", call.name);
                return Err(Stop::Unknown(Gap::new(reason, call.span).into()));
            }
        };
        Ok(self.pad("", &text))
    }

    fn number(&self, value: &Value) -> Evaluated<Option<String>> {
        let number = value.to_number()?;
        let whole = || value.to_integer().map(i64::unsigned_abs);
        let digits = match (self.letter, self.precision) {
            _ if self.flags.contains('#') => return Ok(None),
            ('f', None | Some(0..=15)) => {
                format!("{:.*}", self.precision.unwrap_or(6), number.abs())
            }
            (_, Some(_)) => return Ok(None),
            ('b', _) => format!("{:b}", whole()?),
            ('o', _) => format!("{:o}", whole()?),
            ('x', _) => format!("{:x}", whole()?),
            ('X', _) => format!("{:X}", whole()?),
            _ => whole()?.to_string(),
        };
        let positive = ["+", " "].into_iter().find(|&sign| self.flags.contains(sign));
        Ok(Some(self.pad(if number < 0.0 { "-" } else { positive.unwrap_or("") }, &digits)))
    }

    fn pad(&self, sign: &str, text: &str) -> String {
        let missing = self.width.saturating_sub(sign.len() + text.chars().count());
        match (self.flags.contains('-'), self.flags.contains('0')) {
            (true, _) => [sign, text, &" ".repeat(missing)].concat(),
            (false, true) => [sign, &"0".repeat(missing), text].concat(),
            (false, false) => [&" ".repeat(missing), sign, text].concat(),
        }
    }
}
