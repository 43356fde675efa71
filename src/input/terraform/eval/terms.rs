//! The strings that have been evaluated, each with the expression that names it in its module.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::{Evaluator, Module};
use crate::input::inventory::{Term, Terms};
use crate::input::naming;
use crate::input::terraform::hcl::Block;
use crate::input::terraform::value::{Data, Value};

/// A longer string is a document, not a name or an ARN.
const LONGEST: usize = 2048;

const ATTRIBUTES: [&str; 2] = ["arn", "name"];

impl Evaluator<'_> {
    pub fn terms(&self, modules: &[Rc<Module>]) -> Vec<Arc<Terms>> {
        let positions: HashMap<_, _> =
            modules.iter().map(|x| x.address.as_str()).zip(0..).collect();
        let mut found: Vec<Vec<Term>> = modules.iter().map(|_| Vec::new()).collect();
        for (address, value) in &self.known {
            if address.ends_with(']') || !matches!(value.data, Data::Text(_) | Data::Unknown(_)) {
                continue;
            }
            let mut ends = address.rmatch_indices('.').map(|(end, _)| end);
            let inner = ends.find_map(|end| Some((*positions.get(&address[..end])?, end + 1)));
            let (position, start) = inner.unwrap_or_default();
            let Some(module) = modules.get(position) else { continue };
            let key = &address[start..];
            let (owner, expression, block) = match &module.caller {
                Some(caller) if !key.contains('.') => {
                    let outside = address[caller.module.address.len()..].trim_start_matches('.');
                    (positions.get(caller.module.address.as_str()), outside, Some(&caller.block))
                }
                _ if key.starts_with("var.") || key.starts_with("local.") => {
                    (Some(&position), key, None)
                }
                _ => match resource_of(module, key) {
                    Some(block) => (Some(&position), key, Some(block)),
                    None => continue,
                },
            };
            if let Some(&owner) = owner {
                found[owner].extend(term(expression, value, block));
            }
        }
        let with_home = |(module, mut all): (&Rc<Module>, Vec<Term>)| {
            all.sort_by_cached_key(|term| {
                let is_cluster = naming::is_cluster_name(&term.expression);
                let is_variable = term.expression.starts_with("var.");
                (!is_cluster, term.resource.is_none(), !is_variable, term.expression.clone())
            });
            Arc::new(Terms { home: module.config.folder.clone(), all })
        };
        modules.iter().zip(found).filter(|(_, all)| !all.is_empty()).map(with_home).collect()
    }
}

/// The block that `key` is the name or the ARN of.
fn resource_of<'a>(module: &'a Module, key: &str) -> Option<&'a Arc<Block>> {
    let (instance, attribute) = key.rsplit_once('.')?;
    if !ATTRIBUTES.contains(&attribute) {
        return None;
    }
    module.config.block(instance.split('[').next()?)
}

fn term(expression: &str, value: &Value, block: Option<&Arc<Block>>) -> Option<Term> {
    // It may wait for the very policy that would refer to it.
    if block.is_some_and(|block| block.body.expr("depends_on").is_some()) {
        return None;
    }
    if value.as_str().is_some_and(|text| text.len() > LONGEST) {
        return None;
    }
    let (text, range) = (value.setting()?, value.span.range());
    let inside = value.span.text().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let is_literal = inside == Some(&text) && block.is_none();
    Some(Term {
        expression: expression.to_owned(),
        literal: is_literal.then(|| value.span.at(range.start + 1..range.end - 1)),
        resource: block.map(|block| block.span.clone()),
        value: text,
    })
}
