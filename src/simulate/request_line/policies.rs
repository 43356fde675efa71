//! The `policies` field of a request line.

use std::sync::Arc;

use super::read::Reader;
use crate::iam::eval::{Layers, Request};
use crate::iam::policy::{Arn, Kind, Policy};
use crate::text::{Node, Value};

const LAYERS: [&str; 7] = ["identity", "boundary", "session", "endpoint", "scp", "rcp", "resource"];

pub(super) fn read(reader: &mut Reader<'_>, node: &Node, request: &Request) -> Layers {
    reader.object(node, "`policies`", &LAYERS);
    let resource = match node.items_at("resource") {
        [Node { value: Value::Map(entries), .. }] if entries.is_empty() => &[],
        given => given,
    };
    Layers {
        identity: documents(reader, node.items_at("identity"), Kind::Identity),
        boundary: documents(reader, node.items_at("boundary"), Kind::Managed),
        session: documents(reader, node.items_at("session"), Kind::Session),
        endpoint: documents(reader, node.items_at("endpoint"), Kind::Endpoint),
        scp: levels(reader, node.items_at("scp"), Kind::Scp),
        rcp: levels(reader, node.items_at("rcp"), Kind::Rcp),
        resource: documents(reader, resource, kind_on(&request.resource)),
        complete: true,
        ..Layers::default()
    }
}

fn kind_on(resource: &str) -> Kind {
    match Arn::parse(resource).map(|arn| (arn.service, arn.resource_type())) {
        Some(("iam", "role")) => Kind::Trust,
        Some(("kms", "key")) => Kind::Key,
        _ => Kind::Resource,
    }
}

fn levels(reader: &mut Reader<'_>, levels: &[Node], kind: Kind) -> Vec<Vec<Arc<Policy>>> {
    let level = |level: &Node| {
        if !matches!(level.value, Value::List(_)) {
            reader.wrong_type("each level of the organization", "a list of policies", level);
        }
        documents(reader, level.items(), kind)
    };
    levels.iter().map(level).collect()
}

fn documents(reader: &mut Reader<'_>, nodes: &[Node], kind: Kind) -> Vec<Arc<Policy>> {
    let policies: Vec<_> = nodes.iter().cloned().map(Policy::parse).map(Arc::new).collect();
    reader.errors.extend(policies.iter().flat_map(|policy| policy.problems_as(kind)));
    policies
}
