//! Hands the arguments that can hold a policy to the search by shape. No other is evaluated.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::aws::{DOCUMENT, Resource};
use super::collect::{Collector, Topic};
use super::config::Config;
use super::eval::{Evaluator, Module};
use super::hcl::Block;
use super::value::{Data, Value};
use crate::input::inventory::{Inventory, NamedPolicy};
use crate::input::shape::{self, Search};
use crate::text::SourceFile;

const META_ARGUMENTS: [&str; 7] =
    ["count", "for_each", "depends_on", "provider", "lifecycle", "provisioner", "connection"];

/// The arguments in which the readers of IAM's own types look for a policy.
const READ_ARGUMENTS: [&str; 3] = ["policy", "assume_role_policy", "content"];

const SEARCH_DOMAINS: [&str; 2] = ["aws_opensearch_domain", "aws_elasticsearch_domain"];

/// The value of an argument that may hold a policy.
pub struct Candidate {
    address: String,
    name: String,
    value: Value,
    holder: Holder,
    is_shielded: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    Resource,
    Module,
    MissingModule,
}

impl Candidate {
    pub fn of(resource: &mut dyn Resource, name: &str) -> Self {
        let (address, value) = (resource.header().address.clone(), resource.argument(name));
        let is_shielded = is_shielded(resource);
        Self { address, name: name.to_owned(), value, holder: Holder::Resource, is_shielded }
    }
}

/// Whether a search domain has a login of its own, or lies in a VPC.
fn is_shielded(resource: &mut dyn Resource) -> Option<bool> {
    if !SEARCH_DOMAINS.contains(&&*resource.header().kind) {
        return None;
    }
    let security = resource.argument("advanced_security_options").listed();
    let has_login = |block: &Value| !matches!(block.field("enabled").to_bool(), Ok(false));
    Some(security.iter().any(has_login) || !resource.argument("vpc_options").listed().is_empty())
}

/// Each search domain's name, and whether it is shielded.
fn search_domains(modules: &[Rc<Module>], evaluator: &mut Evaluator<'_>) -> HashMap<String, bool> {
    let mut domains = HashMap::new();
    let is_domain = |kind: &str| SEARCH_DOMAINS.contains(&kind);
    evaluator.each_resource(modules, is_domain, |domain| {
        if let Some(name) = domain.setting("domain_name") {
            *domains.entry(name).or_insert(true) &= is_shielded(domain) == Some(true);
        }
    });
    domains
}

/// The search domain that a resource of its own gives a policy to.
fn domain_of_policy(resource: &mut dyn Resource) -> Option<String> {
    if !SEARCH_DOMAINS.contains(&resource.header().kind.strip_suffix("_policy")?) {
        return None;
    }
    resource.setting("domain_name")
}

/// Must follow the readers: it drops the faults that it meets, and a value fails only once.
///
/// Gives the files that only the search read, and that are no resource's policy. A template, a
/// manifest or what a module is given stays a file of its own.
pub fn search(
    modules: &[Rc<Module>],
    evaluator: &mut Evaluator<'_>,
    collector: &mut Collector,
) -> Vec<Arc<SourceFile>> {
    let known_files = evaluator.reader.files().len();
    let (faults, assumptions) = (evaluator.faults.len(), evaluator.assumptions.len());
    let by_address: HashMap<_, _> =
        modules.iter().map(|module| (&*module.address, module)).collect();
    let domains = search_domains(modules, evaluator);
    let mut candidates = Vec::new();
    for module in modules {
        for (key, block) in module.config.blocks("resource") {
            let names = promising_arguments(block, &module.config);
            if !names.is_empty() {
                evaluator.each_instance(module, key, |resource| {
                    let of_domain = domain_of_policy(resource).and_then(|name| domains.get(&name));
                    for name in &names {
                        let candidate = candidates.push_mut(Candidate::of(resource, name));
                        candidate.is_shielded = candidate.is_shielded.or(of_domain.copied());
                    }
                });
            }
        }
        let caller = module.caller_address().and_then(|address| by_address.get(address));
        let holder = if module.missing.is_some() { Holder::MissingModule } else { Holder::Module };
        for (name, source) in module.arguments() {
            if caller.is_some_and(|caller| is_promising(name, &[source], &caller.config))
                && let Some(value) = evaluator.module_argument(module, name)
            {
                let (address, name) = (module.address.clone(), name.to_owned());
                candidates.push(Candidate { address, name, value, holder, is_shielded: None });
            }
        }
    }
    evaluator.faults.truncate(faults);
    evaluator.assumptions.truncate(assumptions);
    search_in(candidates, &mut collector.inventory);
    let mut files = evaluator.reader.files().split_off(known_files);
    files.retain(|file| {
        !collector.inventory.found_policies.iter().any(|named| is_resource_file(named, file))
    });
    files
}

/// Whether `file` is all one policy, which a resource takes.
fn is_resource_file(named: &NamedPolicy, file: &Arc<SourceFile>) -> bool {
    let is_of_module = named.name.rsplit('.').nth(2) == Some("module");
    !is_of_module
        && Arc::ptr_eq(named.span.file(), file)
        && named.span.text().trim() == file.text().trim()
}

pub fn search_in(candidates: Vec<Candidate>, inventory: &mut Inventory) {
    if candidates.is_empty() {
        return;
    }
    let (of_resources, of_modules): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|candidate| candidate.holder == Holder::Resource);
    // A document that a resource takes is that resource's, and no grant that is attached to nothing.
    let trees = of_resources.iter().filter_map(|candidate| candidate.value.tree());
    let taken: HashSet<_> = trees.map(|tree| &tree.span).collect();
    inventory.policies.retain(|named| {
        let is_document = named.address.as_ref().is_some_and(|address| address.contains(DOCUMENT));
        !(is_document && taken.contains(named.policy.span()))
    });
    let mut search = Search::new(inventory, None);
    for Candidate { address, name, value, holder, is_shielded } in
        of_resources.iter().chain(&of_modules)
    {
        search.address = format!("{address}.{name}");
        search.whole_policies_only = *holder == Holder::Module;
        search.is_shielded = *is_shielded;
        let source = value.span.text();
        if let Some(gap) = value.gap().filter(|_| *holder == Holder::Resource)
            && (shape::has_policy_word(source) || is_named_as_document(name))
        {
            search.not_read(&format!("is not known: {}", gap.reason), &gap.span);
        }
        search.tree(&value.to_node(), false);
        search_strings(value, name, &mut search);
    }
}

fn search_strings(value: &Value, key: &str, search: &mut Search<'_>) {
    match &value.data {
        Data::Text(text) => match &text.tree {
            Some(tree) => {
                search.tree(&tree.as_decoded().to_node(), true);
                search_strings(tree, key, search);
            }
            None => search.text(&text.mapped, key),
        },
        Data::List(list) => list.items.iter().for_each(|item| search_strings(item, key, search)),
        Data::Map(map) => {
            map.iter().for_each(|(key, entry)| search_strings(&entry.value, key, search))
        }
        _ => {}
    }
}

/// Unlike `ssl_policy`, these never hold anything else.
fn is_named_as_document(name: &str) -> bool {
    matches!(name, "policy_document" | "access_policy" | "access_policies" | "resource_policy")
}

fn promising_arguments<'a>(block: &'a Block, config: &Config) -> Vec<&'a str> {
    let is_read = block.labels.first().is_some_and(|kind| Topic::Iam.covers(kind));
    let attributes = block.body.attributes.iter().map(|each| (&*each.name, each.value.span.text()));
    let nested = block.body.blocks.iter().map(|each| (each.produces(), each.span.text()));
    let for_each = block.body.expr("for_each").map_or("", |expr| expr.span.text());
    let each = |source: &str| if source.contains("each.value") { for_each } else { "" };
    let mut names = Vec::new();
    for (name, source) in attributes.chain(nested) {
        let is_skipped =
            META_ARGUMENTS.contains(&name) || (is_read && READ_ARGUMENTS.contains(&name));
        if !is_skipped
            && !names.contains(&name)
            && is_promising(name, &[source, each(source)], config)
        {
            names.push(name);
        }
    }
    names
}

/// Whether an argument's name or source speaks of a policy, or a local or variable that it uses does.
fn is_promising(name: &str, sources: &[&str], config: &Config) -> bool {
    if name.ends_with("_arn") || name.ends_with("_arns") || name == "tags" {
        return false;
    }
    let speaks_of_policy = |text: &str| {
        shape::has_policy_word(text) || text.contains("polic") || text.contains("Polic")
    };
    let (mut pending, mut seen) = (sources.to_vec(), HashSet::new());
    while let Some(source) = pending.pop() {
        if speaks_of_policy(source) || (source.contains("file(") && source.contains(".json")) {
            return true;
        }
        for (at, _) in source.match_indices("local.").chain(source.match_indices("var.")) {
            let mut words = source[at..].split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
            let Some((kind, name)) = words.next().zip(words.next()).filter(|x| seen.insert(*x))
            else {
                continue;
            };
            let definition = match kind {
                "local" => config.local(name).map(|local| &local.value),
                _ => config.block(&format!("var.{name}")).and_then(|x| x.body.expr("default")),
            };
            pending.extend(definition.map(|expr| expr.span.text()));
        }
    }
    speaks_of_policy(name)
}
