//! Variable files that are not HCL: CloudFormation's parameter files, YAML and `K=V` lines.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::input::Options;
use crate::text::{Error, Node, SourceFile, Value, json, yaml};

/// The values of every file, followed by those of `--var`, which win.
pub fn values(options: &Options, errors: &mut Vec<Error>) -> Vec<(String, String)> {
    let mut values = Vec::new();
    for path in &options.var_files {
        // Terraform's reader lists it as not read.
        if path.to_string_lossy().contains(".tfvars") && options.files.encrypted(path).is_some() {
            continue;
        }
        match options.files.read_argument(path).and_then(|file| values_in(path, &file)) {
            Ok(read) => values.extend(read),
            Err(error) => errors.push(error),
        }
    }
    values.extend(options.vars.iter().cloned());
    values
}

pub fn values_in(path: &Path, file: &Arc<SourceFile>) -> Result<Vec<(String, String)>, Error> {
    Ok(match document(path, file)? {
        Some(document) => pairs(&document),
        None => file.text().lines().filter_map(assignment).collect(),
    })
}

fn document(path: &Path, file: &Arc<SourceFile>) -> Result<Option<Node>, Error> {
    if path.extension().is_some_and(|end| end == "yaml" || end == "yml") {
        return Ok(yaml::parse(file)?.into_iter().next());
    }
    file.text().trim_start().starts_with(['{', '[']).then(|| json::parse(file)).transpose()
}

/// The names that a file sets, if its form says that it holds a stack's parameters.
pub fn parameter_names(path: &Path, file: &Arc<SourceFile>) -> Result<Vec<String>, Error> {
    let text = file.text();
    let is_listed = text.contains("ParameterKey") && text.contains("ParameterValue");
    let is_named = path.to_string_lossy().to_lowercase().contains("param");
    let is_keyed = text.contains("\"Parameters\"") || text.contains("template-file-path");
    if !(is_listed || is_named || is_keyed) || text.contains("AWS::") {
        return Ok(Vec::new());
    }
    match document(path, file) {
        Ok(found) => Ok(found.iter().flat_map(pairs).map(|(name, _)| name).collect()),
        Err(error) if is_listed => Err(error),
        Err(_) => Ok(Vec::new()),
    }
}

/// Each name and the place of its value, if every line is `K=V` as a shell would have it.
pub fn shell_assignments(text: &str) -> Option<Vec<(&str, Range<usize>)>> {
    let (mut found, mut offset) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        if !line.trim().is_empty() && !line.trim_start().starts_with('#') {
            let (name, value) = parts(line)?;
            let after_name = line.find('=')? + 1;
            if line[..after_name].ends_with(" =") {
                return None;
            }
            let start = offset + after_name + line[after_name..].find(value)?;
            found.push((name.strip_prefix("TF_VAR_").unwrap_or(name), start..start + value.len()));
        }
        offset += line.len();
    }
    Some(found)
}

/// The forms that `create-stack`, `deploy` and CodePipeline take.
fn pairs(document: &Node) -> Vec<(String, String)> {
    let node = document.get("Parameters").or(document.get("parameters")).unwrap_or(document);
    let listed = node.items().iter().filter_map(|item| match item.text() {
        Some(text) => assignment(text),
        None => {
            Some((item.text_at("ParameterKey")?.to_owned(), text(item.get("ParameterValue")?)?))
        }
    });
    let keyed =
        node.entries().iter().filter_map(|entry| Some((entry.key.clone(), text(&entry.value)?)));
    listed.chain(keyed).collect()
}

fn text(node: &Node) -> Option<String> {
    match &node.value {
        Value::List(items) => {
            Some(items.iter().map(Node::text).collect::<Option<Vec<_>>>()?.join(","))
        }
        _ => node.text().map(str::to_owned),
    }
}

/// `KEY=value`, as in a `.env` file or the simple lines of a tfvars file.
fn assignment(line: &str) -> Option<(String, String)> {
    parts(line).map(|(key, value)| (key.to_owned(), value.to_owned()))
}

fn parts(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    let (key, value) = (key.trim_end(), value.trim());
    let value = match value.chars().next() {
        Some(quote @ ('"' | '\'')) => value[1..].split(quote).next()?,
        Some('[' | '{' | '<') => return None,
        _ => value.split(" #").next()?,
    };
    let is_name = key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    is_name.then_some((key, value))
}
