//! Sorts what was read into scopes.

use std::collections::{HashMap, HashSet};

use super::loaded::Unit;
use super::source::Source;
use super::{Contents, read};
use crate::input::inventory::{Inventory, Scope};
use crate::input::{Options, aws_cli, operators};

/// The group of the policies that are named one by one.
const COMMAND_LINE: &str = "the command line";

/// Puts the loose files of each folder into one scope.
pub fn gather(units: Vec<Unit>, options: &Options, together: bool) -> Vec<Scope> {
    let is_root = |unit: &&Unit| !matches!(unit.input.source, Source::File(_) | Source::Build(_));
    let roots: HashSet<_> =
        units.iter().filter(is_root).map(|unit| unit.contents.inventory.scope.clone()).collect();
    let mut positions = HashMap::new();
    let mut scopes: Vec<Unit> = Vec::new();
    for mut unit in units {
        unit.contents.inventory.assumptions.append(&mut unit.assumptions);
        if matches!(unit.input.source, Source::File(_) | Source::Build(_)) {
            if roots.contains(&unit.contents.inventory.scope) {
                unit.contents.inventory.scope.push_str("/*");
            }
            if unit.input.named && together {
                let of_file = unit
                    .contents
                    .inventory
                    .policies
                    .iter_mut()
                    .filter(|named| named.group == named.span.file().name());
                of_file.for_each(|named| COMMAND_LINE.clone_into(&mut named.group));
            }
        }
        let position =
            *positions.entry(unit.contents.inventory.scope.clone()).or_insert(scopes.len());
        match scopes.get_mut(position) {
            Some(scope) => {
                scope.contents.inventory.absorb(unit.contents.inventory);
                scope.contents.fragments.extend(unit.contents.fragments);
                scope.contents.objects.extend(unit.contents.objects);
                scope.input.named |= unit.input.named;
            }
            None => scopes.push(unit),
        }
    }
    let has_something = |unit: &&Unit| {
        let Inventory { identities, cluster, .. } = &unit.contents.inventory;
        !identities.is_empty() || !cluster.eks.is_empty() || read::runs_workloads(cluster)
    };
    let by_folder: HashMap<_, _> = scopes
        .iter()
        .filter(has_something)
        .map(|unit| {
            (
                options.files.absolute(unit.input.source.path()),
                unit.contents.inventory.scope.clone(),
            )
        })
        .collect();
    let finish = |Unit { input, contents, .. }| {
        let Contents { mut inventory, fragments, objects, needs, .. } = contents;
        aws_cli::assemble(fragments, &mut inventory);
        operators::read(&objects, options, &mut inventory);
        let used = needs.iter().filter_map(|folder| by_folder.get(&options.files.absolute(folder)));
        Scope { uses: used.cloned().collect(), ..Scope::new(inventory, input.named) }
    };
    scopes.into_iter().map(finish).collect()
}
