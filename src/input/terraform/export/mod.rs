//! Plans and states: `terraform show -json`, and the state file itself.

mod configuration;
mod links;
mod records;
mod region_and_account;
mod resource;
mod secrets;

use std::collections::{HashMap, HashSet};

use super::aws::DOCUMENT;
use super::collect::{Collector, Topic};
use super::search::{self, Candidate};
use super::value::Value;
use crate::input::inventory::{Inventory, Unresolved};
use crate::input::{Options, shape};
use crate::text::Origin;
use crate::text::{Assumption, Error, Gap, Node};
use configuration::Configuration;
use records::Record;
use region_and_account::RegionAndAccount;
use resource::Exported;
use secrets::Secrets;

/// Whether a JSON document is a plan or a state.
pub fn is_export(document: &Node) -> bool {
    let has = |key| document.entry(key).is_some();
    has("terraform_version") && (has("format_version") || has("lineage"))
}

/// Reads a plan or a state. The result is not linked yet.
pub fn load_export(document: &Node, options: &Options) -> Inventory {
    super::with_deep_stack(|| load(document, options)).unwrap_or_else(Inventory::of_error)
}

fn load(document: &Node, options: &Options) -> Result<Inventory, Error> {
    let file = document.span.file();
    let is_plan = document.get("planned_values").or(document.get("resource_changes")).is_some();
    file.mark_read_only(if is_plan { Origin::TerraformPlan } else { Origin::TerraformState });
    file.mark_confidential();
    let records = records::read(document)?;
    let mut export = Export::new(document, &records, options);
    let mut collector = Collector::default();
    file.name().clone_into(&mut collector.inventory.scope);
    for topic in [Topic::Iam, Topic::Cluster] {
        for record in &records {
            collector.read(topic, &mut Exported { export: &mut export, record });
        }
    }
    if collector.is_empty() {
        for record in records.iter().filter(|record| record.header.kind == DOCUMENT) {
            collector.document(&mut Exported { export: &mut export, record }, true);
        }
    }
    let mut candidates = Vec::new();
    for record in &records {
        let kind = &record.header.kind;
        if kind.starts_with("data.") || Topic::Iam.covers(kind) {
            continue;
        }
        for entry in record.values.entries().iter().filter(|x| shape::may_hold_policy(&x.value)) {
            candidates
                .push(Candidate::of(&mut Exported { export: &mut export, record }, &entry.key));
        }
    }
    search::search_in(candidates, &mut collector.inventory);
    let unresolved = std::mem::take(&mut export.unresolved);
    for record in records.iter().filter(|_| options.reads_runtime()) {
        collector.read(Topic::Runtime, &mut Exported { export: &mut export, record });
    }
    let inventory = &mut collector.inventory;
    (inventory.cluster.region, inventory.cluster.account) =
        (export.place.region, export.place.account);
    inventory.unresolved.extend(unfinished(document).into_iter().chain(unresolved));
    inventory.assumptions.extend(export.assumptions);
    Ok(collector.finish())
}

struct Export<'a> {
    options: &'a Options,
    /// The instances of each block, by the address of the block.
    instances: HashMap<&'a str, Vec<&'a Record<'a>>>,
    configuration: Configuration<'a>,
    secrets: Secrets,
    place: RegionAndAccount,
    /// Policies that a role lists although another resource manages them: role, and name or ARN.
    managed_elsewhere: HashSet<(&'a str, &'a str)>,
    /// By address. One that is still being worked out is a hole.
    known: HashMap<String, Value>,
    /// How many links are being followed.
    depth: usize,
    unresolved: Vec<Unresolved>,
    assumptions: Vec<Assumption>,
}

impl<'a> Export<'a> {
    fn new(document: &'a Node, records: &'a [Record<'a>], options: &'a Options) -> Self {
        let mut instances: HashMap<_, Vec<_>> = HashMap::new();
        records.iter().for_each(|record| instances.entry(&*record.block).or_default().push(record));
        let secrets = Secrets::new(document, records);
        Self {
            options,
            instances,
            configuration: Configuration::new(document),
            place: RegionAndAccount::new(document, records, &secrets),
            secrets,
            managed_elsewhere: records::managed_elsewhere(document, records),
            known: HashMap::new(),
            depth: 0,
            unresolved: Vec::new(),
            assumptions: Vec::new(),
        }
    }

    fn assume(&mut self, assumption: Assumption) {
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }
}

/// A plan that failed, or was cut down by `-target`, leaves things out.
fn unfinished(document: &Node) -> Option<Unresolved> {
    let flag = |key, value| document.get(key).filter(|node| node.text() == Some(value));
    let (reason, node) = match (flag("errored", "true"), flag("complete", "false")) {
        (Some(node), _) => ("the plan ended in an error, so it leaves resources out", node),
        (None, node) => ("the plan is partial, so it may leave resources out", node?),
    };
    let gap = Gap::new(reason, &node.span).with_remedy("make a full plan");
    Some(Unresolved { holds_iam: true, ..Unresolved::new(gap) })
}
