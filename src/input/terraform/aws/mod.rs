//! What the AWS provider does with a resource, whether it comes from source, a plan or a state.

mod attributes;
mod data_sources;
pub mod eks;
mod merge;
mod remodel;
mod statement;

use std::rc::Rc;

use super::value::{Evaluated, Value, text};
use crate::iam::catalog;
use crate::input::Options;
use crate::text::{Assumption, MaybeGap, Span, hole};
pub use data_sources::arn_fields;

pub const DOCUMENT: &str = "data.aws_iam_policy_document";

/// What is known about a resource without evaluating it.
pub struct Header {
    pub address: String,
    /// Its type, with `data.` before that of a data source.
    pub kind: String,
    /// The address of its module.
    pub module: String,
    pub span: Span,
    /// Set if it may not exist.
    pub doubt: MaybeGap,
}

/// One instance of a resource or data source.
pub trait Resource {
    fn header(&self) -> Rc<Header>;

    fn options(&self) -> &Options;

    /// The names of its arguments and nested blocks, if it comes from source and so may misspell them.
    fn written_arguments(&self) -> Vec<(String, Span)> {
        Vec::new()
    }

    /// What it was given, or null. Nested blocks are a list of objects.
    fn argument(&mut self, name: &str) -> Value;

    /// What it will have once it exists, as far as that can be told.
    fn attribute(&mut self, name: &str) -> Value;

    fn region(&mut self) -> String;

    fn account(&mut self) -> String;

    /// The tags that the provider adds to the resource's own.
    fn default_tags(&mut self) -> Option<Value>;

    fn assume(&mut self, assumption: Assumption);

    /// What an attribute is called while it is not known.
    fn hole_name(&self, attribute: &str) -> String {
        format!("{}.{attribute}", self.header().address)
    }

    /// A string argument, unless it is not set.
    fn setting(&mut self, name: &str) -> Option<String> {
        self.argument(name).setting()
    }

    fn partition(&mut self) -> String {
        let region = self.region();
        self.options().partition(&region).to_owned()
    }

    fn dns_suffix(&mut self) -> &'static str {
        catalog::dns_suffix(&self.partition()).unwrap_or("amazonaws.com")
    }
}

/// An attribute that follows from the resource's arguments.
pub fn predict(resource: &mut dyn Resource, name: &str) -> Evaluated<Option<Value>> {
    let header = resource.header();
    match (header.kind.as_str(), name) {
        (DOCUMENT, "json" | "minified_json") => merge::render(resource).map(Some),
        ("aws_eks_cluster" | "data.aws_eks_cluster", "identity") => {
            Ok(Some(eks::identity(resource)))
        }
        (kind, _) if kind.starts_with("data.") => data_sources::predict(resource, name),
        _ => Ok(attributes::predict(resource, name).map(|text| Value::text(&text, &header.span))),
    }
}

/// An attribute that only AWS or the provider knows.
pub fn computed(resource: &dyn Resource, name: &str) -> Value {
    let header = resource.header();
    let address = resource.hole_name(name);
    let hole = |kind| Value::text(&resource.options().hole(kind, &address), &header.span);
    match (header.kind.as_str(), name) {
        (_, "arn") => hole(hole::Kind::Arn),
        (
            "random_id" | "random_pet" | "random_string" | "random_uuid",
            "id" | "hex" | "dec" | "result",
        ) => hole(hole::Kind::Generated),
        _ => {
            let gap = text::gap(&hole::new(hole::Kind::Text, &address), &header.span);
            Value::unknown(address, &gap, &header.span)
        }
    }
}
