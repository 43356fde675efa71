//! Storage classes, as the settings of their driver.

use std::sync::Arc;

use super::settings::meaning;
use super::text_or_hole;
use crate::input::inventory::{Inventory, WorkloadFacts};
use crate::text::Node;
use crate::workload::{self, Workload};

pub fn driver(class: &Node) -> Option<Arc<Workload>> {
    let provisioner = class.text_at("provisioner")?;
    workload::built_ins_where(|entry| entry.provisioner == Some(provisioner)).next()
}

/// Each class is simulated on its own.
pub fn class(class: &Node, inventory: &mut Inventory) {
    let Some((workload, name)) = driver(class).zip(class.dig(&["metadata", "name"])) else {
        return;
    };
    let mut facts = WorkloadFacts::new(&workload.name, &name.span);
    facts.variant = Some(text_or_hole(name, "storage class").value);
    let parameters = class.get("parameters").map(Node::entries).unwrap_or_default();
    for value in workload.chart.iter().flat_map(|chart| chart.values(None)) {
        let Some(key) = &value.parameter else { continue };
        // The driver takes its parameters in any case.
        if let Some(entry) = parameters.iter().rfind(|entry| entry.key.eq_ignore_ascii_case(key)) {
            let found = text_or_hole(&entry.value, key);
            facts.settings.push((value.setting.get_ref().clone(), meaning(value, found)));
        }
    }
    inventory.cluster.workloads.push(facts);
}
