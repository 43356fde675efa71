//! Modules that were not read, and what their arguments say all the same.

use std::rc::Rc;

use super::collect::Collector;
use super::eval::{Evaluator, Missing, Module};
use super::installed;
use super::value::{Data, Value};
use crate::iam::policy::{Kind, Policy};
use crate::input::inventory::{Attached, IdentityKind, NamedPolicy, Unread, Unresolved};
use crate::text::Gap;

pub fn report(modules: &[Rc<Module>], evaluator: &mut Evaluator<'_>, collector: &mut Collector) {
    for module in modules {
        let Some(missing) = &module.missing else { continue };
        collector.inventory.unresolved.push(Unresolved {
            holds_iam: installed::holds_iam(&missing.source),
            module: Some(module.address.clone()),
            source: Some(missing.source.clone()),
            ..Unresolved::of(Unread::Module, &module.address, Gap::clone(&missing.gap))
        });
        doubt_roles(module, missing, evaluator, collector);
        if let Some(name) = evaluator.created_cluster(module) {
            let mut names = ["compute_config", "cluster_compute_config"].iter();
            collector
                .sketch_cluster(name, names.find_map(|x| evaluator.module_argument(module, x)));
            addons(module, evaluator, collector);
        }
    }
}

/// A module that is handed a role may attach anything to it.
fn doubt_roles(
    module: &Module,
    missing: &Missing,
    evaluator: &mut Evaluator<'_>,
    collector: &mut Collector,
) {
    if collector.inventory.identities.is_empty() {
        return;
    }
    let mut handed = Vec::new();
    for (name, source) in module
        .arguments()
        .filter(|(name, source)| [name, source].iter().any(|x| x.contains("role")))
    {
        if let Some(value) = evaluator.module_argument(module, name) {
            roles_in(
                &value,
                name.contains("role") || source.contains("aws_iam_role."),
                &mut handed,
            );
        }
    }
    // The community's modules attach only to roles that they are given by name.
    let by_arn = !missing.source.contains("terraform-aws-modules/");
    let roles = collector.inventory.roles().filter(|role| {
        handed.iter().any(|text| {
            *text == role.name || (by_arn && *text == role.arn) || role.addresses.contains(text)
        })
    });
    for name in roles.map(|role| role.name.clone()).collect::<Vec<_>>() {
        let reason = format!("{}, and may attach policies to this role", missing.gap.reason);
        let policy = Policy::unknown(Gap { reason, ..Gap::clone(&missing.gap) });
        let attached = Attached::Inline(NamedPolicy::new(&module.address, Kind::Inline, policy));
        let span = &missing.gap.span;
        collector.attach(IdentityKind::Role, &Value::text(&name, span), attached, span, &None);
    }
}

/// The strings and the addresses of instances that stand where a role could: a role often has the
/// cluster's name, which is handed to every module.
fn roles_in(value: &Value, is_role: bool, found: &mut Vec<String>) {
    match &value.data {
        Data::Text(text) if is_role => found.push(text.mapped.text().to_owned()),
        Data::Object(object) => found.push(object.address.clone()),
        Data::List(list) => list.items.iter().for_each(|item| roles_in(item, is_role, found)),
        Data::Map(map) => {
            map.iter().for_each(|(key, entry)| {
                roles_in(&entry.value, is_role || key.contains("role"), found)
            });
        }
        _ => {}
    }
}

/// The EKS module passes these straight on to `aws_eks_addon`.
fn addons(module: &Module, evaluator: &mut Evaluator<'_>, collector: &mut Collector) {
    let given =
        ["addons", "cluster_addons"].iter().find_map(|x| evaluator.module_argument(module, x));
    for (name, entry) in given.iter().filter_map(Value::as_map).flat_map(|addons| addons.iter()) {
        let name = entry.value.field("name").setting().unwrap_or_else(|| name.to_owned());
        collector.addon(&name, &mut |argument| entry.value.field(argument), &entry.key_span);
    }
}
