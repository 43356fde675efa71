//! Loads a root module from its source.

use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::aws::{DOCUMENT, Resource};
use super::collect::{Collector, Topic};
use super::config::DEFINED_TWICE;
use super::eval::{Evaluator, Module, UNDECLARED, gap_of};
use super::functions::files::MISSING;
use super::value::INVALID;
use super::{missing, search};
use crate::iam::policy::{Kind, Statement};
use crate::input::Options;
use crate::input::inventory::{Inventory, NamedPolicy, Unread, Unresolved};
use crate::text::{Error, Located, Node, Origin, Span};

/// Evaluates the module in `folder` as a root. The result is not linked yet.
pub fn load_root(folder: &Path, scope: &str, options: &Options) -> Inventory {
    let load = |unset| Ok(collect(&mut Evaluator::new(folder, options, unset)?, scope));
    let loaded = super::with_deep_stack(|| match load(Vec::new())? {
        (inventory, unset) if unset.is_empty() => Ok(inventory),
        (_, unset) => load(unset).map(|(inventory, _)| inventory),
    });
    loaded.unwrap_or_else(Inventory::of_error)
}

/// Also gives the variables whose empty defaults turned out to mean that the caller gives them.
pub fn collect(evaluator: &mut Evaluator<'_>, scope: &str) -> (Inventory, Vec<String>) {
    let mut collector = Collector::default();
    scope.clone_into(&mut collector.inventory.scope);
    let modules = evaluator.all_modules();
    evaluator.each_resource(
        &modules,
        |kind| Topic::Iam.covers(kind),
        |x| collector.read(Topic::Iam, x),
    );
    unused_documents(&modules, evaluator, &mut collector);
    if evaluator.options.switched_on.is_some() {
        lost_documents(&modules, evaluator, &mut collector);
    }
    let iam_faults = std::mem::take(&mut evaluator.faults);
    evaluator.each_resource(
        &modules,
        |kind| Topic::Cluster.covers(kind),
        |x| collector.read(Topic::Cluster, x),
    );
    collector.inventory.cluster.node_group_block = node_group_block(&modules);
    let other_faults = std::mem::take(&mut evaluator.faults);
    missing::report(&modules, evaluator, &mut collector);

    let unset = needed_variables(evaluator, &collector, &iam_faults);
    collector.inventory.calls = evaluator.module_calls(&collector.inventory);
    let loose_files = search::search(&modules, evaluator, &mut collector);
    let inventory = &mut collector.inventory;
    if evaluator.options.for_diff {
        super::opaque::record(&modules, evaluator, inventory);
    }
    // An expression may fail only because a variable is not set as it will be, so that leaves its
    // value unknown, as does a file that is made later, or a name that two files define. Anything
    // else stops the run, if IAM depends on it.
    let (mendable, fatal): (Vec<_>, _) = iam_faults
        .into_iter()
        .partition(|fault| matches!(fault.code, INVALID | UNDECLARED | MISSING | DEFINED_TWICE));
    leave_unknown(mendable.iter().chain(&other_faults), inventory);
    [inventory.cluster.region, inventory.cluster.account] = evaluator.stated_place();
    inventory.errors.splice(0..0, evaluator.reader.errors.drain(..).chain(fatal));
    inventory.assumptions.append(&mut evaluator.assumptions);
    for gap in &evaluator.encrypted {
        inventory.unresolved.push(Unresolved::of(
            Unread::File,
            gap.span.file().name(),
            gap.clone(),
        ));
    }
    inventory.terms = evaluator.terms(&modules);
    inventory.passed_over = passed_over(&modules);
    if evaluator.options.switched_on.is_none() {
        inventory.switched_off = evaluator.switched_off(&modules, |kind| Topic::Iam.covers(kind));
    }
    if !inventory.switched_off.is_empty() {
        // A spare document is empty while the parts that it gathers are off.
        let is_spare =
            |named: &NamedPolicy| named.address.as_ref().is_some_and(|x| x.contains(DOCUMENT));
        inventory
            .policies
            .retain(|named| !is_spare(named) || !has_no_statement(&named.policy.tree));
    }
    inventory.files = evaluator.reader.files();
    inventory.files.retain(|file| !loose_files.iter().any(|loose| Arc::ptr_eq(loose, file)));
    // It comes last, since what fails here only leaves a path unknown.
    if evaluator.options.reads_runtime() {
        let is_wanted = |kind: &str| Topic::Runtime.covers(kind);
        evaluator.each_resource(&modules, is_wanted, |x| collector.read(Topic::Runtime, x));
    }
    (collector.finish(), unset)
}

fn node_group_block(modules: &[Rc<Module>]) -> Option<Span> {
    let mut blocks = modules.iter().flat_map(|module| module.config.blocks("resource"));
    let (_, block) = blocks.find(|(key, _)| key.starts_with("aws_eks_node_group."))?;
    Some(block.header.clone())
}

/// The user's own IAM resources of the types that no reader takes.
fn passed_over(modules: &[Rc<Module>]) -> Vec<Located<String>> {
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    for module in modules.iter().filter(|module| seen.insert(Rc::as_ptr(&module.config))) {
        for (key, block) in module.config.blocks("resource") {
            let kind = block.labels.first().map_or("", String::as_str);
            let is_own = block.span.file().read_only() != Some(Origin::DownloadedModule);
            if is_own && kind.starts_with("aws_iam_") && !Topic::Iam.covers(kind) {
                found.push(Located { value: module.address_of(key), span: block.header.clone() });
            }
        }
    }
    found
}

/// Lists the documents that end up in no resource that is read: they are outputs, or go to a module
/// that is missing. A called module's other spare documents are its own business.
fn unused_documents(
    modules: &[Rc<Module>],
    evaluator: &mut Evaluator<'_>,
    collector: &mut Collector,
) {
    let alone = collector.is_empty();
    let callers: HashSet<_> =
        modules.iter().filter(|x| x.missing.is_some()).filter_map(|x| x.caller_address()).collect();
    let matters = |module: &&Rc<Module>| {
        alone || module.address.is_empty() || callers.contains(&*module.address)
    };
    let modules: Vec<_> = modules.iter().filter(matters).cloned().collect();
    // Rendering them all shows which are only parts of others.
    evaluator.each_unreferenced(&modules, DOCUMENT, |document| _ = document.attribute("json"));
    evaluator.each_unreferenced(&modules, DOCUMENT, |document| collector.document(document, alone));
}

/// Lists the documents that were switched on, and whose way into a policy a value left open hides.
fn lost_documents(
    modules: &[Rc<Module>],
    evaluator: &mut Evaluator<'_>,
    collector: &mut Collector,
) {
    let places = |named: &NamedPolicy| {
        Vec::from_iter(named.policy.statements.iter().map(|x| x.span.clone()))
    };
    let mut read: HashSet<_> =
        collector.inventory.policies_with_repeats().flat_map(places).collect();
    evaluator.each_resource(
        modules,
        |kind| kind == DOCUMENT,
        |document| {
            let (header, options) = (document.header(), document.options());
            if !options.switched_on.as_ref().is_some_and(|on| on.has_block_around(&header.span)) {
                return;
            }
            let before = collector.inventory.policies.len();
            collector.document(document, false);
            let found = collector.inventory.policies.get(before).map(places).unwrap_or_default();
            if found.iter().all(|place| read.contains(place)) {
                collector.inventory.policies.truncate(before);
            }
            read.extend(found);
        },
    );
}

/// The root's variables that default to nothing, and are used where nothing will not do.
fn needed_variables(
    evaluator: &Evaluator<'_>,
    collector: &Collector,
    faults: &[Error],
) -> Vec<String> {
    let names = collector.cluster_names.iter().filter(|name| name.setting().is_none());
    let failures = faults.iter().filter_map(|fault| fault.span.as_ref());
    let places = names.map(|name| &name.span).chain(&collector.empty_policies).chain(failures);
    let needed = |span| {
        let own = evaluator.empty_variable_at(span).or_else(|| evaluator.empty_collection_at(span));
        own.or_else(|| evaluator.null_cluster_name_at(span))
    };
    let policies = collector.inventory.policies_with_repeats();
    let incomplete = policies.flat_map(|named| {
        let statements = named.policy.statements.iter();
        statements.filter(|statement| has_blank(statement, named.kind)).map(|x| &x.span)
    });
    let policies = collector.inventory.policies_with_repeats();
    let calls = policies
        .filter(|named| has_no_statement(&named.policy.tree))
        .filter_map(|named| evaluator.call_around(named.address.as_ref()?));
    let behind = evaluator.empty_variables_behind(incomplete.chain(calls));
    places.filter_map(needed).chain(behind).collect()
}

fn has_no_statement(tree: &Node) -> bool {
    tree.get("Version").is_some() && tree.get("Statement").is_none()
}

/// Whether IAM would refuse a statement for a resource or principal that was never filled in.
fn has_blank(statement: &Statement, kind: Kind) -> bool {
    let resources = statement.resources.iter().flat_map(|x| &x.items).map(|x| &x.text);
    let principals = statement.principals.iter().flat_map(|x| &x.items).map(|x| &x.text);
    let is_blank =
        |text: &String| text.is_empty() || text.starts_with(['/', ':']) || text.contains(":iam:::");
    (statement.resources.is_none() && !kind.has_principals() && statement.gap.is_none())
        || resources.chain(principals).any(is_blank)
}

/// Notes the faults that have not been noted already as what leaves a policy unknown.
fn leave_unknown<'a>(faults: impl Iterator<Item = &'a Error>, inventory: &mut Inventory) {
    let mut places: HashSet<_> =
        inventory.unresolved.iter().map(|x| x.gap.span.to_string()).collect();
    let gaps = faults.filter_map(|fault| Some(gap_of(fault, fault.span.as_ref()?)));
    inventory
        .unresolved
        .extend(gaps.filter(|gap| places.insert(gap.span.to_string())).map(Unresolved::new));
}
