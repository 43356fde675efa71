//! Loads a root module from its source.

use std::path::Path;

use super::collect::{Collector, Topic};
use super::eval::{Evaluator, UNDECLARED, gap_of};
use super::missing;
use super::value::INVALID;
use crate::inventory::{Inventory, Unresolved};
use crate::load::Options;
use crate::source::{Error, limits};

/// Enough for [`limits::TERRAFORM_RECURSION`] in a build that is not optimised.
const STACK_BYTES: usize = limits::TERRAFORM_RECURSION * 64 * 1024;

/// Evaluates the module in `folder` as a root. The result is not linked yet.
pub fn load_root(folder: &Path, options: &Options) -> Inventory {
    let loaded = std::thread::scope(|threads| {
        let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(threads, || load(folder, options, Vec::new()));
        let refusal =
            |error| Error::usage(format!("cannot start to read `{}`: {error}", folder.display()));
        thread.map_err(refusal)?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    loaded.unwrap_or_else(|error| Inventory { errors: vec![error], ..Inventory::default() })
}

fn load(folder: &Path, options: &Options, unset: Vec<String>) -> Result<Inventory, Error> {
    let is_first_try = unset.is_empty();
    let mut evaluator = Evaluator::new(folder, options, unset)?;
    let mut collector = Collector::default();
    collector.inventory.scope = folder.display().to_string();
    let modules = evaluator.all_modules();
    for topic in [Topic::Iam, Topic::Cluster] {
        evaluator.each_resource(&modules, |kind| topic.covers(kind), |x| collector.read(topic, x));
        report(std::mem::take(&mut evaluator.faults), topic, &mut collector.inventory);
    }
    missing::report(&modules, &mut evaluator, &mut collector);

    let empty_names = collector.cluster_names.iter().filter(|name| name.setting().is_none());
    let unset: Vec<_> = empty_names.filter_map(|name| evaluator.defaulted_variable(name)).collect();
    if is_first_try && !unset.is_empty() {
        return load(folder, options, unset);
    }
    let inventory = &mut collector.inventory;
    [inventory.cluster.region, inventory.cluster.account] = evaluator.stated_place();
    inventory.files = evaluator.reader.files();
    inventory.errors.splice(0..0, evaluator.reader.errors);
    inventory.assumptions.extend(evaluator.assumptions);
    Ok(collector.finish())
}

/// An expression may fail only because a variable is not set as it will be, so that leaves its
/// value unknown. What no variable can mend stops the run, if IAM depends on it.
fn report(faults: Vec<Error>, topic: Topic, inventory: &mut Inventory) {
    let holds_iam = matches!(topic, Topic::Iam);
    for fault in faults {
        match &fault.span {
            Some(span) if !holds_iam || matches!(fault.code, INVALID | UNDECLARED) => {
                inventory
                    .unresolved
                    .push(Unresolved { holds_iam, ..Unresolved::new(gap_of(&fault, span)) });
            }
            _ => inventory.errors.push(fault),
        }
    }
}
