//! `--var-file` for CloudFormation parameters and placeholders. Terraform reads its own.

use crate::input::Options;
use crate::text::{Error, Node, Value, json, yaml};

/// The values of every file, followed by those of `--var`, which win.
pub fn values(options: &Options, errors: &mut Vec<Error>) -> Vec<(String, String)> {
    let mut values = Vec::new();
    for path in &options.var_files {
        // Terraform's reader lists it as not read.
        if path.to_string_lossy().contains(".tfvars") && options.files.encrypted(path).is_some() {
            continue;
        }
        let read = options.files.read_argument(path).and_then(|file| {
            let is_yaml = path.extension().is_some_and(|end| end == "yaml" || end == "yml");
            Ok(if is_yaml {
                yaml::parse(&file)?.iter().flat_map(pairs).collect()
            } else if file.text().trim_start().starts_with(['{', '[']) {
                pairs(&json::parse(&file)?)
            } else {
                file.text().lines().filter_map(assignment).collect()
            })
        });
        match read {
            Ok(read) => values.extend(read),
            Err(error) => errors.push(error),
        }
    }
    values.extend(options.vars.iter().cloned());
    values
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
    let (key, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    let (key, value) = (key.trim_end(), value.trim());
    let value = match value.chars().next() {
        Some(quote @ ('"' | '\'')) => value[1..].split(quote).next()?,
        Some('[' | '{' | '<') => return None,
        _ => value.split(" #").next()?,
    };
    let is_name = key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    is_name.then(|| (key.to_owned(), value.to_owned()))
}
