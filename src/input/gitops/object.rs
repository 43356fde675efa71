//! A Kubernetes object on its way from a file to the cluster.

use crate::input::kubernetes::values::{child, empty};
use crate::text::{Node, Span};

#[derive(Clone)]
pub struct Object {
    pub node: Node,
    /// The namespaces and names that it has had, by which patches still find it.
    pub earlier: Vec<(Option<String>, String)>,
    /// It stands for a chart that Kustomize renders.
    pub is_chart: bool,
}

impl Object {
    pub fn new(node: Node) -> Self {
        Self { node, earlier: Vec::new(), is_chart: false }
    }

    pub fn made(api_version: &str, kind: &str, name: &Node) -> Self {
        let mut object = Self::new(empty(&name.span));
        object.set(&["apiVersion"], Node::string(api_version, &name.span));
        object.set(&["kind"], Node::string(kind, &name.span));
        object.set(&["metadata", "name"], name.clone());
        object
    }

    pub fn text(&self, keys: &[&str]) -> Option<&str> {
        self.node.dig(keys)?.text()
    }

    pub fn kind(&self) -> &str {
        self.text(&["kind"]).unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.text(&["metadata", "name"]).unwrap_or_default()
    }

    pub fn namespace(&self) -> Option<&str> {
        self.text(&["metadata", "namespace"])
    }

    pub fn group_and_version(&self) -> (&str, &str) {
        let whole = self.text(&["apiVersion"]).unwrap_or_default();
        whole.split_once('/').unwrap_or(("", whole))
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.group_and_version().0 == group && self.kind() == kind
    }

    /// Each namespace and name that it has or has had.
    pub fn ids(&self) -> impl Iterator<Item = (Option<&str>, &str)> {
        let earlier = self.earlier.iter().map(|(space, name)| (space.as_deref(), name.as_str()));
        earlier.chain([(self.namespace(), self.name())])
    }

    /// Sets `name` or `namespace`.
    pub fn rename(&mut self, field: &str, value: Node) {
        self.earlier.push((self.namespace().map(str::to_owned), self.name().to_owned()));
        self.set(&["metadata", field], value);
    }

    pub fn set(&mut self, keys: &[&str], value: Node) {
        let span = value.span.clone();
        *self.field(keys, &span) = value;
    }

    /// The value under `keys`, which is added if it is missing.
    pub fn field(&mut self, keys: &[&str], span: &Span) -> &mut Node {
        keys.iter().fold(&mut self.node, |node, key| child(node, key, span))
    }
}
