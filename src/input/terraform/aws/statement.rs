//! One `statement` block of `aws_iam_policy_document`, by the provider's rules.

use indexmap::IndexMap;

use crate::input::terraform::hcl::is_in_old_syntax;
use crate::input::terraform::value::{Map, Shape, Type, Value};
use crate::text::{Error, MaybeGap, Span, hole};

/// Each element's arguments and keys, plain and negated, and how its value is made.
type Element = ([&'static str; 2], [&'static str; 2], fn(&Value) -> Option<Value>);

const ELEMENTS: [Element; 3] = [
    (["actions", "not_actions"], ["Action", "NotAction"], |list| string_set(list, false)),
    (["resources", "not_resources"], ["Resource", "NotResource"], |list| string_set(list, true)),
    (["principals", "not_principals"], ["Principal", "NotPrincipal"], principals),
];

/// Each block, and the arguments and blocks that it takes.
const NAMES: [(&str, &str); 4] = [
    (
        "statement",
        "sid effect actions not_actions resources not_resources principals not_principals condition",
    ),
    ("principals", "type identifiers"),
    ("not_principals", "type identifiers"),
    ("condition", "test variable values"),
];

/// Terraform refuses a name that it does not know. Passing over one could drop a condition.
pub fn check_names(statement: &Value) -> Result<(), Error> {
    for (kind, known) in NAMES {
        let blocks = if kind == "statement" {
            vec![statement.clone()]
        } else {
            statement.field(kind).listed()
        };
        for (name, entry) in blocks.iter().filter_map(Value::as_map).flat_map(Map::iter) {
            check_name(name, &entry.key_span, kind, known)?;
        }
    }
    Ok(())
}

pub fn check_name(name: &str, span: &Span, block: &str, known: &str) -> Result<(), Error> {
    if hole::any_in(name) || known.split_whitespace().any(|known| known == name) {
        return Ok(());
    }
    let error = Error::new("syntax", format!("`{block}` takes no `{name}`")).at(span);
    Err(error.misspelt(name, known.split_whitespace()))
}

pub fn render(block: &Value) -> Value {
    let Some(fields) = block.as_map() else { return block.clone() };
    let (mut statement, heading) = (Map::default(), first_line(&block.span));
    let key_span = |name| fields.entry(name).map_or(&heading, |entry| &entry.key_span);
    if block.field("sid").setting().is_some() {
        statement.insert("Sid", key_span("sid"), string(&block.field("sid")));
    }
    let effect = block.field("effect").non_null().unwrap_or_else(|| Value::text("Allow", &heading));
    statement.insert("Effect", key_span("effect"), effect);
    for (names, keys, render) in ELEMENTS {
        let values = exclusive(names.map(|name| render(&block.field(name))));
        for ((name, key), value) in names.into_iter().zip(keys).zip(values) {
            value.into_iter().for_each(|value| statement.insert(key, key_span(name), value));
        }
    }
    if let Some(conditions) = conditions(&block.field("condition")) {
        statement.insert("Condition", key_span("condition"), conditions);
    }
    Value::map(statement, &block.span).doubted(&block.doubt)
}

fn first_line(span: &Span) -> Span {
    let (start, text) = (span.range().start, span.text());
    span.at(start..start + text.find(['{', '\n']).map_or(text.len(), |end| end + 1))
}

/// A statement has an element or its `Not` twin. So one that may be empty gives way to the other.
fn exclusive([plain, negated]: [Option<Value>; 2]) -> [Option<Value>; 2] {
    let (Some(first), Some(second)) = (&plain, &negated) else { return [plain, negated] };
    match (may_be_empty(first), may_be_empty(second)) {
        (Some(gap), Some(_)) => {
            [Some(Value::derived("either", [first, second], &gap, &first.span)), None]
        }
        (Some(_), None) => [None, negated],
        (None, Some(_)) => [plain, None],
        (None, None) => [plain, negated],
    }
}

fn may_be_empty(element: &Value) -> MaybeGap {
    let items = match element.as_map() {
        Some(types) => types.iter().flat_map(|(_, entry)| entry.value.listed()).collect(),
        None => element.listed(),
    };
    items.into_iter().map(|item| item.doubt).collect::<Option<Vec<_>>>()?.pop()
}

fn string(value: &Value) -> Value {
    Type::String.convert(value).unwrap_or_else(|_| value.clone())
}

/// The items as strings. With `variables`, `&{` stands for `${`.
fn strings(list: &Value, variables: bool) -> Vec<Value> {
    let convert = |item: &Value| match item.as_str().filter(|x| variables && x.contains("&{")) {
        Some(text) => Value::text(&text.replace("&{", "${"), &item.span).doubted(&item.doubt),
        None => string(item),
    };
    let mut items = list.listed();
    // Terraform 0.11 passes a list as `["${var.list}"]`.
    if items.iter().any(|item| item.as_list().is_some()) && is_in_old_syntax(&list.span) {
        items = items.iter().flat_map(Value::listed).collect();
    }
    items.iter().map(convert).collect()
}

fn sorted_strings(list: &Value, variables: bool) -> Vec<Value> {
    let mut items = Value::distinct(strings(list, false));
    items.sort_by(|a, b| b.as_str().cmp(&a.as_str()));
    strings(&Value::tuple(items, &list.span), variables)
}

fn string_set(list: &Value, variables: bool) -> Option<Value> {
    let items = sorted_strings(list, variables);
    (!items.is_empty()).then(|| Value::list(Shape::OneOrMany, items, &list.span))
}

fn principals(blocks: &Value) -> Option<Value> {
    let (span, mut blocks) = (&blocks.span, Value::distinct(blocks.listed()));
    blocks.sort_by_cached_key(|block| {
        let mut identifiers: Vec<_> =
            block.field("identifiers").listed().iter().map(hashed).collect();
        identifiers.sort_by_cached_key(|identifier| checksum(identifier));
        checksum(&format!(
            "identifiers:{{{}}};type:{}",
            identifiers.concat(),
            hashed(&block.field("type"))
        ))
    });
    let mut groups = Groups::default();
    for block in &blocks {
        let (kind, identifiers) = (block.field("type"), block.field("identifiers"));
        let Ok(name) = kind.exact_text() else {
            return Some(kind.to_unknown().doubted(&block.doubt));
        };
        let items = sorted_strings(&identifiers, true);
        if let ("*", [only], 1) = (&*name, items.as_slice(), blocks.len())
            && only.as_str() == Some("*")
        {
            return Some(only.clone().doubted(&block.doubt));
        }
        groups.add(&name, &kind.span, &identifiers.span, items, &block.doubt);
    }
    (!blocks.is_empty()).then(|| groups.into_value(span))
}

fn conditions(blocks: &Value) -> Option<Value> {
    let (span, mut blocks) = (&blocks.span, Value::distinct(blocks.listed()));
    blocks.sort_by_cached_key(|block| {
        let values: String = block.field("values").listed().iter().map(hashed).collect();
        let [test, variable] = ["test", "variable"].map(|name| hashed(&block.field(name)));
        checksum(&format!("test:{test}values:({values});variable:{variable}"))
    });
    let mut tests: IndexMap<String, (Span, Span, Groups)> = IndexMap::new();
    for block in &blocks {
        let [test, variable, values] = ["test", "variable", "values"].map(|name| block.field(name));
        let [operator, key] = [&test, &variable].map(|name| name.setting().unwrap_or_default());
        let fresh = || (test.span.clone(), block.span.clone(), Groups::default());
        let (.., groups) = tests.entry(operator).or_insert_with(fresh);
        groups.add(&key, &variable.span, &values.span, strings(&values, true), &block.doubt);
    }
    tests.sort_by_key(|_, (_, block, _)| block.range().start);
    let mut map = Map::default();
    for (operator, (test, block, groups)) in tests {
        map.insert(&operator, &test, groups.into_value(&block));
    }
    (!blocks.is_empty()).then(|| Value::map(map, span))
}

/// A string as the provider writes it to take a checksum.
fn hashed(value: &Value) -> String {
    format!("{};", value.to_text().unwrap_or_default())
}

/// The provider visits blocks in the order of their CRC-32, written in decimal.
fn checksum(text: &str) -> String {
    let shift = |crc: u32, _| (crc >> 1) ^ if crc & 1 == 1 { 0xEDB8_8320 } else { 0 };
    (!text.bytes().fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(byte), shift))).to_string()
}

/// Lists under keys. Blocks with the same key add to one list.
#[derive(Default)]
struct Groups(IndexMap<String, Group>);

struct Group {
    key_span: Span,
    list_span: Span,
    items: Vec<Value>,
    /// Set while every block that gives the key may not be there.
    doubt: MaybeGap,
}

impl Groups {
    fn add(
        &mut self,
        key: &str,
        key_span: &Span,
        list_span: &Span,
        items: Vec<Value>,
        doubt: &MaybeGap,
    ) {
        let group = self.0.entry(key.to_owned()).or_insert_with(|| Group {
            key_span: key_span.clone(),
            list_span: list_span.clone(),
            items: Vec::new(),
            doubt: doubt.clone(),
        });
        group.doubt = group.doubt.take().and(doubt.clone());
        group.items.extend(items.into_iter().map(|item| item.doubted(doubt)));
    }

    fn into_value(mut self, span: &Span) -> Value {
        self.0.sort_by_key(|_, group| group.key_span.range().start);
        let mut map = Map::default();
        for (key, Group { key_span, list_span, items, doubt }) in self.0 {
            map.insert(
                &key,
                &key_span,
                Value::list(Shape::OneOrMany, items, &list_span).doubted(&doubt),
            );
        }
        Value::map(map, span)
    }
}
