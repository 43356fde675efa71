//! Encodings and digests.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::Digest;

use super::{Call, Function, yaml_scalars};
use crate::input::terraform::value::{Data, Evaluated, Map, Value, check_count, check_weight};
use crate::text::{self, MappedText, Node, Span, hole, yaml};

const QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "jsonencode" => |call| Ok(call.argument(0)?.to_json(call.span)),
        "jsondecode" => |call| Ok(call.argument(0)?.json_tree()?.as_decoded()),
        "yamlencode" => yaml_encode,
        "yamldecode" => yaml_decode,
        "csvdecode" => csv_decode,
        "base64encode" => |call| Ok(call.string(&BASE64_STANDARD.encode(&*call.exact(0)?))),
        "base64decode" => |call| {
            let bytes = BASE64_STANDARD.decode(call.exact(0)?.replace(['\r', '\n'], "")).ok();
            let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok()).map(hole::scrub);
            Ok(call.string(&text.ok_or_else(|| call.error("takes text in Base64"))?))
        },
        "urlencode" => |call| {
            let encoded = utf8_percent_encode(&call.exact(0)?, QUERY).to_string();
            Ok(call.string(&encoded.replace("%20", "+")))
        },
        "md5" => digest::<md5::Md5>,
        "sha1" => digest::<sha1::Sha1>,
        "sha256" | "base64sha256" => digest::<sha2::Sha256>,
        "sha512" | "base64sha512" => digest::<sha2::Sha512>,
        _ => return None,
    })
}

fn digest<D: Digest>(call: &Call<'_>) -> Evaluated {
    let (text, in_base64) = (call.text(0)?, call.name.starts_with("base64"));
    if hole::any_in(&text) {
        return Ok(call.hole(if in_base64 { hole::Kind::Path } else { hole::Kind::Name }));
    }
    let bytes = D::digest(&*text);
    let hex = || bytes.iter().fold(String::new(), |hex, byte| format!("{hex}{byte:02x}"));
    Ok(call.string(&if in_base64 { BASE64_STANDARD.encode(&bytes) } else { hex() }))
}

/// The documents in a string of YAML, as Helm and Kubernetes read them.
pub fn yaml_documents(text: &Value) -> Evaluated<Vec<Value>> {
    read_yaml(text, &yaml_scalars::boolean)
}

fn read_yaml(text: &Value, meaning: &dyn Fn(&str) -> Option<text::Value>) -> Evaluated<Vec<Value>> {
    if let Some(tree) = text.tree() {
        return Ok(vec![tree.as_decoded()]);
    }
    let mapped = text.to_mapped()?;
    if hole::whole(mapped.text().trim()).is_some() {
        return Err(text.undecided());
    }
    let documents =
        yaml::parse_mapped(&mapped).map_err(|error| text.catchable(text.unparsed(error)))?;
    let read = |mut document: Node| {
        yaml::retype(&mut document, meaning);
        Value::from_node(&document)
    };
    Ok(documents.into_iter().map(read).collect())
}

fn yaml_decode(call: &Call<'_>) -> Evaluated {
    let mut documents = read_yaml(call.argument(0)?, &yaml_scalars::decoded)?;
    if documents.len() > 1 {
        return Err(call.error("takes only one document"));
    }
    Ok(documents.pop().unwrap_or_else(|| Value::null(call.span)))
}

fn yaml_encode(call: &Call<'_>) -> Evaluated {
    Ok(to_yaml(call.argument(0)?, call.span))
}

/// Strings of YAML as one, in which the later ones win. `None` unless each is surely a map.
pub fn merge_yaml(texts: &Value, span: &Span) -> Option<Value> {
    let mut merged = Value::map(Map::default(), span);
    for text in texts.exact_items().ok()? {
        for document in yaml_documents(text).ok()?.into_iter().filter_map(Value::non_null) {
            document.as_map()?;
            merged = overlay(&merged, &document);
        }
    }
    Some(to_yaml(&merged, span))
}

/// Helm merges maps at every depth, and replaces anything else.
pub fn overlay(base: &Value, top: &Value) -> Value {
    let Some((below, above)) = base.as_map().zip(top.as_map()) else { return top.clone() };
    let mut merged = below.clone();
    for (key, entry) in above.iter() {
        let value = overlay(&base.field(key), &entry.value.clone().doubted(&top.doubt));
        merged.insert(key, &entry.key_span, value);
    }
    Value::map(merged, &base.span)
}

fn to_yaml(value: &Value, span: &Span) -> Value {
    let mut text = String::new();
    write_yaml(value, 0, &mut text);
    if !matches!(value.data, Data::List(_) | Data::Map(_) | Data::Text(_)) {
        text.push_str("...\n");
    }
    let mut mapped = MappedText::new(span);
    mapped.push(&text, span);
    Value::encoded(mapped, value.clone(), span)
}

/// The value from the current column on. Terraform also folds long strings, which this does not.
fn write_yaml(value: &Value, indent: usize, out: &mut String) {
    let margin = |position: usize| " ".repeat(if position == 0 { 0 } else { indent });
    let quote = |text: &str| serde_json::to_string(text).unwrap_or_default();
    match &value.data {
        Data::List(list) if is_block(value) => {
            for (position, item) in list.items.iter().enumerate() {
                _ = write!(out, "{}- ", margin(position));
                write_yaml(item, indent + 2, out);
            }
        }
        Data::Map(map) if is_block(value) => {
            for (position, (key, entry)) in map.sorted().into_iter().enumerate() {
                let inner = if entry.value.as_map().is_some() { indent + 2 } else { indent };
                let gap =
                    if is_block(&entry.value) { format!("\n{:inner$}", "") } else { " ".into() };
                _ = write!(out, "{}{}:{gap}", margin(position), quote(key));
                write_yaml(&entry.value, inner, out);
            }
        }
        Data::Text(text) if value.doubt.is_none() => {
            _ = writeln!(out, "{}", quote(text.mapped.text()))
        }
        _ => _ = writeln!(out, "{}", value.to_json(&value.span).as_str().unwrap_or_default()),
    }
}

fn is_block(value: &Value) -> bool {
    value.as_list().is_some_and(|list| !list.items.is_empty())
        || value.as_map().is_some_and(|map| map.len() > 0 && map.doubt().is_none())
}

fn csv_decode(call: &Call<'_>) -> Evaluated {
    let text = call.exact(0)?;
    check_count(text.matches([',', '\n']).count(), call.span)?;
    let reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    let rows: Result<Vec<_>, _> = reader.into_records().collect();
    let uneven = |_| call.error("needs as many fields in each line as in the header");
    let mut rows = rows.map_err(uneven)?.into_iter();
    let names = rows.next().ok_or_else(|| call.error("needs a header line"))?;
    check_weight(names.as_slice().len().saturating_mul(rows.len()), call.span)?;
    let object = |row: csv::StringRecord| {
        let mut map = Map::default();
        names
            .iter()
            .zip(&row)
            .for_each(|(name, cell)| map.insert(name, call.span, call.string(cell)));
        Value::map(map, call.span)
    };
    Ok(call.list(rows.map(object).collect()))
}
