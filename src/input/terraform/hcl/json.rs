//! HCL's JSON syntax, as in `main.tf.json`.

use std::sync::Arc;

use super::{Attribute, Block, Body, Expr, Form, native};
use crate::input::terraform::value::Value;
use crate::text::{self, Entry, Error, MappedText, Node, Span};

/// JSON does not tell blocks from objects. These are the nested blocks that are ever read.
const NESTED_BLOCKS: [&str; 17] = [
    "assume_role",
    "backend",
    "condition",
    "content",
    "default_tags",
    "dynamic",
    "extra_arguments",
    "inline_policy",
    "lifecycle",
    "metadata",
    "not_principals",
    "pod_identity_association",
    "principals",
    "set",
    "set_list",
    "set_sensitive",
    "statement",
];

pub fn body(document: &Node) -> Result<Body, Error> {
    let mut body = Body::default();
    for entry in entries(document)? {
        let labels = match entry.key.as_str() {
            "resource" | "data" | "ephemeral" => 2,
            "variable" | "output" | "module" | "provider" => 1,
            "locals" | "terraform" => 0,
            _ => continue,
        };
        add_blocks(&mut body, &entry.key, &[], labels, entry)?;
    }
    Ok(body)
}

/// The same for `terragrunt.hcl.json`, which also has attributes at the top.
pub fn terragrunt_body(document: &Node) -> Result<Body, Error> {
    let mut body = Body::default();
    for entry in entries(document)? {
        let labels = match entry.key.as_str() {
            "include" => usize::from(entry.value.text_at("path").is_none()),
            "dependency" | "feature" | "generate" => 1,
            "locals" | "terraform" | "dependencies" => 0,
            _ => {
                let (name, name_span) = (entry.key.clone(), entry.key_span.clone());
                let value = expression(&entry.value)?;
                body.attributes.push(Arc::new(Attribute { name, name_span, value }));
                continue;
            }
        };
        add_blocks(&mut body, &entry.key, &[], labels, entry)?;
    }
    Ok(body)
}

/// The entries of an object, or of a list of objects, without comments.
fn entries(node: &Node) -> Result<impl Iterator<Item = &Entry>, Error> {
    if let Some(other) = node.items().iter().find(|x| !matches!(x.value, text::Value::Map(_))) {
        let message = format!("Terraform expects an object here, not {}", other.describe());
        return Err(Error::new("syntax", message).at(&other.span));
    }
    Ok(node.items().iter().flat_map(Node::entries).filter(|entry| entry.key != "//"))
}

fn add_blocks(
    body: &mut Body,
    kind: &str,
    labels: &[String],
    wanted: usize,
    entry: &Entry,
) -> Result<(), Error> {
    if labels.len() < wanted {
        return entries(&entry.value)?.try_for_each(|inner| {
            let labels = [labels, std::slice::from_ref(&inner.key)].concat();
            add_blocks(body, kind, &labels, wanted, inner)
        });
    }
    for node in entry.value.items() {
        body.blocks.push(Arc::new(Block {
            kind: kind.to_owned(),
            labels: labels.to_vec(),
            body: block_body(kind, node)?,
            header: entry.key_span.clone(),
            span: node.span.clone(),
        }));
    }
    Ok(())
}

fn block_body(kind: &str, node: &Node) -> Result<Body, Error> {
    let mut body = Body::default();
    let nests = !matches!(kind, "locals" | "module" | "variable" | "output");
    for entry in entries(node)? {
        let objects = entry.value.items().iter().all(|x| matches!(x.value, text::Value::Map(_)));
        if nests && objects && NESTED_BLOCKS.contains(&entry.key.as_str()) {
            add_blocks(
                &mut body,
                &entry.key,
                &[],
                usize::from(matches!(&*entry.key, "dynamic" | "extra_arguments")),
                entry,
            )?;
            continue;
        }
        let value = match (kind, entry.key.as_str(), entry.value.text()) {
            ("variable", "type", Some(text)) => {
                native::expression(&MappedText::align(text, &entry.value.span))?
            }
            ("variable", ..) | ("output", "description", _) => {
                Expr::constant(Value::from_node(&entry.value))
            }
            _ => expression(&entry.value)?,
        };
        let (name, name_span) = (entry.key.clone(), entry.key_span.clone());
        body.attributes.push(Arc::new(Attribute { name, name_span, value }));
    }
    Ok(body)
}

fn expression(node: &Node) -> Result<Expr, Error> {
    let form = match &node.value {
        text::Value::String(text) => return string(text, &node.span),
        text::Value::List(items) => {
            Form::Tuple(items.iter().map(expression).collect::<Result<_, _>>()?)
        }
        text::Value::Map(entries) => {
            let pair = |entry: &Entry| {
                Ok((string(&entry.key, &entry.key_span)?, expression(&entry.value)?))
            };
            Form::Object(entries.iter().map(pair).collect::<Result<_, Error>>()?)
        }
        _ => Form::Constant(Value::from_node(node)),
    };
    Ok(Expr { form, span: node.span.clone() })
}

fn string(text: &str, span: &Span) -> Result<Expr, Error> {
    let mapped = MappedText::align(text, span);
    if text.contains("${") || text.contains("%{") {
        return native::template(&mapped);
    }
    Ok(Expr::constant(Value::mapped(mapped, span)))
}
