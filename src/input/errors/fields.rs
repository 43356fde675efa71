//! The fields of JSON that no parser would take: cut short, wrapped, redacted or unescaped.

use super::phrase;

/// The most text that one record is taken to span, either side of where it was recognised.
pub const REACH: usize = 96 * 1024;

/// The most keys, statements or evaluations that are taken from one record.
pub const MOST_ITEMS: usize = 256;

/// A name with its scalar, or with the scalars in its list.
#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub values: Vec<String>,
    /// How many objects are open around it, counted from the start of the text.
    pub depth: isize,
}

impl Field {
    pub fn value(&self) -> Option<&str> {
        self.values.first().map(String::as_str)
    }
}

/// The object around a place in a text, of which `before` and `rest` are the two sides. It stops
/// short of `marker`'s other occurrences, which belong to other records.
pub fn enclosing(before: &str, rest: &str, marker: &str) -> String {
    let before = phrase::tail(before, REACH);
    let mut depth = 0;
    let start = before.bytes().enumerate().rev().position(|(offset, byte)| {
        depth += isize::from(byte == b'}') - isize::from(byte == b'{');
        depth < 0 || starts_at(before, offset, marker)
    });
    let before = start.map_or(before, |distance| phrase::tail(before, distance));
    format!("{before}{}", until_closed(rest, marker))
}

/// `text` up to the end of the object that it starts in, or to the next `marker`.
pub fn until_closed<'a>(text: &'a str, marker: &str) -> &'a str {
    let text = phrase::head(text, REACH);
    let mut depth = 0;
    let end = text.bytes().enumerate().position(|(offset, byte)| {
        depth += isize::from(byte == b'{') - isize::from(byte == b'}');
        depth < 0 || offset > 0 && starts_at(text, offset, marker)
    });
    end.map_or(text, |end| phrase::head(text, end))
}

fn starts_at(text: &str, offset: usize, marker: &str) -> bool {
    text.as_bytes().get(offset..).is_some_and(|rest| rest.starts_with(marker.as_bytes()))
}

/// Every `"name": value` in `text`, in order.
pub fn read(text: &str) -> Vec<Field> {
    let text: String = text.lines().map(str::trim_start).collect();
    let (mut fields, mut depth, mut rest) = (Vec::new(), 0, text.as_str());
    while let Some(offset) = rest.find(['{', '}', '"']) {
        let (mark, after) = rest.split_at(offset).1.split_at(1);
        rest = after;
        depth += isize::from(mark == "{") - isize::from(mark == "}");
        // A quote that starts no name is passed over, so a stray one cannot put the rest out of step.
        if let Some((name, after)) = (mark == "\"").then(|| name(after)).flatten() {
            let values;
            (values, rest) = scalars(after.trim_start());
            fields.push(Field { name: name.to_owned(), values, depth });
        }
    }
    fields
}

fn name(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_once('"')?;
    let rest = rest.trim_start().strip_prefix(':')?;
    (!name.contains(['{', '}', ','])).then_some((name, rest))
}

fn scalars(text: &str) -> (Vec<String>, &str) {
    let Some(mut rest) = text.strip_prefix('[') else {
        return scalar(text).map_or((Vec::new(), text), |(value, rest)| (vec![value], rest));
    };
    let mut values = Vec::new();
    while let Some((value, after)) = scalar(rest.trim_start_matches([' ', ','])) {
        values.push(value);
        rest = after;
    }
    (values, rest)
}

/// A string that the text ends in is incomplete, and is left out.
fn scalar(text: &str) -> Option<(String, &str)> {
    let (value, rest) = match text.strip_prefix('"') {
        Some(string) if string.starts_with("{\"") => return None,
        Some(string) => string.split_once('"')?,
        None => {
            let end = text.find([',', '{', '}', '[', ']', '"', ' ']).unwrap_or(text.len());
            Some(text.split_at(end)).filter(|&(value, _)| !matches!(value, "" | "null"))?
        }
    };
    Some((value.to_owned(), rest))
}

/// The fields inside the first one called `name`.
pub fn inside<'a>(fields: &'a [Field], name: &str) -> &'a [Field] {
    let mut rest = fields.iter();
    let Some(outer) = rest.find(|field| field.name == name) else { return &[] };
    let rest = rest.as_slice();
    rest.split(|field| field.depth <= outer.depth).next().unwrap_or_default()
}

/// The value of the first field called `name`.
pub fn value(fields: &[Field], name: &str) -> Option<String> {
    let mut named = fields.iter().filter(|field| field.name.eq_ignore_ascii_case(name));
    named.find_map(Field::value).filter(|value| !value.is_empty()).map(str::to_owned)
}

/// The objects in a list, told apart by where a name at the list's own depth comes again.
pub fn items(mut fields: &[Field]) -> Vec<&[Field]> {
    let mut items = Vec::new();
    while let Some((first, rest)) = fields.split_first().filter(|_| items.len() < MOST_ITEMS) {
        let again = |field: &Field| field.depth == first.depth && field.name == first.name;
        let item;
        (item, fields) = fields.split_at(1 + rest.iter().position(again).unwrap_or(rest.len()));
        items.push(item);
    }
    items
}
