//! What `diff` needs to tell whether something that it cannot see into has changed.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use super::aws::Resource;
use super::eval::{Evaluator, Instance, Module};
use crate::input::inventory::{Inventory, Opaque, OpaqueKind};

/// Resources that decide who has access, and that are not evaluated.
const GRANTS: [&str; 13] = [
    "aws_eks_access_entry",
    "aws_eks_access_policy_association",
    "aws_identitystore_group_membership",
    "aws_kms_grant",
    "aws_lambda_layer_version_permission",
    "aws_lambda_permission",
    "aws_organizations_policy_attachment",
    "aws_ram_principal_association",
    "aws_ram_resource_association",
    "aws_s3_account_public_access_block",
    "aws_s3_bucket_acl",
    "aws_s3_bucket_public_access_block",
    "aws_ssoadmin_account_assignment",
];

/// Arguments that say nothing of what a block is.
const INCIDENTAL: [&str; 6] = ["count", "for_each", "depends_on", "lifecycle", "providers", "tags"];

/// Look-ups whose answers are worked out, and compared where they are used.
const EVALUATED: [&str; 3] =
    ["data.aws_iam_policy_document", "data.local_file", "data.template_file"];

pub fn record(modules: &[Rc<Module>], evaluator: &mut Evaluator<'_>, inventory: &mut Inventory) {
    let Inventory { opaque, moves, organization, .. } = inventory;
    let understood: HashSet<_> = organization.attachments.iter().map(|x| &x.address).collect();
    for module in modules {
        let in_module =
            |(from, to): &(String, String)| (module.address_of(from), module.address_of(to));
        moves.extend(module.config.moves.iter().map(in_module));
        let Some(missing) = &module.missing else { continue };
        let names = module.arguments().map(|(name, _)| name.to_owned()).collect();
        let spelt = spell(names, &mut |name| {
            evaluator
                .module_argument(module, name)
                .map(|value| value.spelling())
                .unwrap_or_default()
        });
        let (address, version) = (module.address.clone(), missing.version.as_deref());
        let arguments = format!("{} {}\n{spelt}", missing.source, version.unwrap_or_default());
        opaque.push(Opaque {
            kind: OpaqueKind::Module,
            address,
            arguments,
            span: missing.gap.span.clone(),
        });
    }
    evaluator.each_resource(
        modules,
        |kind| GRANTS.contains(&kind),
        |grant| {
            if !understood.contains(&grant.header().address) {
                opaque.push(of(OpaqueKind::Grant, grant));
            }
        },
    );
    // A look-up's arguments may refer to further ones.
    let mut seen = HashSet::new();
    loop {
        let before = seen.len();
        evaluator.each_resource(
            modules,
            |kind| kind.starts_with("data.") && !EVALUATED.contains(&kind),
            |lookup| {
                if lookup.is_referenced() && seen.insert(lookup.header().address.clone()) {
                    opaque.push(of(OpaqueKind::Lookup, lookup));
                }
            },
        );
        if seen.len() == before {
            break;
        }
    }
    // What cannot be evaluated is compared as the unknown that stands for it.
    evaluator.faults.clear();
    opaque.append(&mut evaluator.secrets);
}

fn of(kind: OpaqueKind, instance: &mut Instance<'_, '_>) -> Opaque {
    let (header, mut names) = (instance.header(), BTreeSet::from_iter(instance.argument_names()));
    names.remove("provider");
    let place = [instance.region(), instance.account()].join(" ");
    let mut arguments = spell(names, &mut |name| instance.argument(name).spelling()) + &place;
    // A look-up may find its object by its tags.
    if kind == OpaqueKind::Lookup {
        arguments += &instance.argument("tags").spelling();
    }
    Opaque { kind, address: header.address.clone(), arguments, span: header.span.clone() }
}

fn spell(names: BTreeSet<String>, value: &mut dyn FnMut(&str) -> String) -> String {
    let telling = names.iter().filter(|name| !INCIDENTAL.contains(&name.as_str()));
    telling.map(|name| format!("{name}={}\n", value(name))).collect()
}
