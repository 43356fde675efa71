//! A CloudFormation template as it is written, before anything in it is resolved.

use std::sync::Arc;

use crate::input;
use crate::input::naming;
use crate::text::{Entry, Node, SourceFile, Span, Value, hole, json, yaml};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Host {
    /// Nothing, or whatever fills in the file's placeholders.
    Plain,
    /// CloudFormation, where a value needs a `Fn::Sub` of its own and a key cannot have one.
    Template,
    /// CloudFormation, inside the string of a `Fn::Sub`.
    Substitution,
    Terraform,
}

pub struct Template(Node);

impl Template {
    pub fn read(file: &Arc<SourceFile>) -> Option<Self> {
        file.text().contains("Resources").then_some(())?;
        let root = json::parse(file).ok().or_else(|| yaml::parse(file).ok()?.into_iter().next())?;
        root.get("Resources").is_some().then_some(Self(root))
    }

    pub fn host_at(&self, statement: &Span) -> Host {
        let (mut node, mut function) = (&self.0, "");
        loop {
            let holds = |inner: &Node| inner.span.contains(statement);
            let inner = match &node.value {
                Value::String(_) if function.ends_with("Sub") => return Host::Substitution,
                Value::String(_) => return Host::Plain,
                Value::Tagged(tag, inner) => Some((&**tag, &**inner)),
                Value::List(items) => items.iter().find(|it| holds(it)).map(|it| (function, it)),
                _ => {
                    let entry = node.entries().iter().find(|entry| holds(&entry.value));
                    entry.map(|entry| (entry.key.as_str(), &entry.value))
                }
            };
            let Some(inner) = inner else { return Host::Template };
            (function, node) = inner;
        }
    }

    /// Each value that the template can name anywhere, with the expression that names it.
    pub fn terms(&self, options: &input::Options) -> Vec<(String, String)> {
        let region = options.region();
        let mut terms = vec![
            (options.partition(&region).to_owned(), "AWS::Partition"),
            (options.account(), "AWS::AccountId"),
            (region, "AWS::Region"),
        ];
        for Entry { key, value, .. } in self.0.get("Parameters").map_or(&[][..], Node::entries) {
            let is_cluster = naming::is_cluster_name(key);
            let given = options.var(key).or(options.cluster.as_deref().filter(|_| is_cluster));
            match given.or(value.text_at("Default")) {
                Some(value) if is_cluster => terms.push((value.to_owned(), key)),
                Some(_) => {}
                None => terms.push((hole::new(naming::hole_kind(key), key), key)),
            }
        }
        terms.into_iter().map(|(value, name)| (value, format!("${{{name}}}"))).collect()
    }

    pub fn resources(&self) -> Option<&Node> {
        self.0.get("Resources")
    }
}
