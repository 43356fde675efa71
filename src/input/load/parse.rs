//! Text → documents, as JSON or as YAML.

use std::sync::Arc;

use super::format;
use crate::input::document;
use crate::text::{Error, MappedText, Node, SourceFile, Span, Value, json, yaml};

/// Whether a file is JSON or YAML by its name or its start, so that a syntax error is worth telling.
pub fn is_data(file: &SourceFile) -> bool {
    let name = file.name().to_lowercase();
    let has_ending =
        [".json", ".yaml", ".yml", ".template"].iter().any(|ending| name.ends_with(ending));
    !file.text().trim().is_empty() && (has_ending || is_json(file.text()))
}

pub fn is_json(text: &str) -> bool {
    format::after_comments(text).starts_with(['{', '['])
}

pub fn parse_file(file: &Arc<SourceFile>) -> Result<Vec<Node>, Error> {
    if document::is_percent_encoded(file.text()) {
        return Ok(vec![document::decode(file.text(), &Span::whole(file))?]);
    }
    let is_yaml = [".yaml", ".yml"].iter().any(|ending| file.name().ends_with(ending));
    // YAML would take some damaged JSON, and name the wrong cause for the rest.
    let text = file.text().trim_start();
    let is_json_file = file.name().to_lowercase().ends_with(".json")
        && text.contains("\":")
        && !text.starts_with('"');
    if !is_json(text) && !is_json_file {
        let documents = yaml::parse(file).or_else(|error| match file.name().ends_with(".json") {
            true => json::parse(file).map(|document| vec![document]),
            false => Err(error),
        });
        return documents?.into_iter().map(unquoted).collect();
    }
    json::parse(file)
        .map(|document| vec![document])
        .or_else(|error| if is_yaml { yaml::parse(file) } else { Err(error) })
}

pub fn parse_text(text: &MappedText) -> Result<Vec<Node>, Error> {
    if document::is_percent_encoded(text.text()) {
        Ok(vec![document::decode(text.text(), text.whole())?])
    } else if is_json(text.text()) {
        Ok(vec![json::parse_mapped(text)?])
    } else {
        yaml::parse_mapped(text)?.into_iter().map(unquoted).collect()
    }
}

/// A document that is one string of JSON, as `terraform output` and `--query Policy` print it.
fn unquoted(node: Node) -> Result<Node, Error> {
    match &node.value {
        Value::String(text) if is_json(text) || document::is_percent_encoded(text) => {
            document::decode(text, &node.span)
        }
        _ => Ok(node),
    }
}
