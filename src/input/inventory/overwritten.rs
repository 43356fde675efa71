//! Policies that are put in the same place, so that AWS keeps only the one that is applied last.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Inventory, NamedPolicy};
use crate::iam::policy::{Arn, Kind};
use crate::text::{Error, Gap};

const RULE: &str = "overwritten-policy";

/// Each resource of these services has one policy.
const SERVICES: [&str; 6] = ["s3", "sqs", "sns", "kms", "ecr", "secretsmanager"];

/// Reports them, and makes each of them doubtful.
pub fn doubt_overwritten(inventory: &mut Inventory) {
    for identity in &mut inventory.identities {
        let holder = identity.label().to_owned();
        let inline = identity.policies.iter_mut().filter(|named| named.kind == Kind::Inline);
        let places = inline.map(|named| (named.name.clone(), named));
        let describe = |name: &str| format!("the inline policy `{name}` of `{holder}`");
        inventory.traps.extend(doubt_rivals(places.collect(), describe));
    }
    let held = inventory.resource_policies.iter_mut().filter(|held| {
        Arn::parse(&held.resource).is_some_and(|arn| SERVICES.contains(&arn.service))
    });
    let places = held.map(|held| (held.resource.clone(), &mut held.policy));
    inventory.traps.extend(doubt_rivals(places.collect(), |arn| format!("the policy of `{arn}`")));
}

/// Whether a resource surely puts it there. Two with conditions may never exist together, and a plan
/// or a state shows one policy under each resource that has it.
fn is_surely_put(named: &NamedPolicy) -> bool {
    named.address.is_some()
        && !named.span.file().is_confidential()
        && named.policy.statements.iter().any(|statement| statement.gap.is_none())
}

fn doubt_rivals(
    mut policies: Vec<(String, &mut NamedPolicy)>,
    describe: impl Fn(&str) -> String,
) -> Vec<Error> {
    policies.retain(|(_, named)| is_surely_put(named));
    let (mut firsts, mut gaps, mut errors) = (HashMap::new(), HashMap::new(), Vec::new());
    for (place, named) in &policies {
        let first: &NamedPolicy = firsts.entry(place).or_insert(&**named);
        if first.address == named.address
            || first.policy.tree.to_json() == named.policy.tree.to_json()
        {
            continue;
        }
        let [one, other] = [first, named].map(|named| named.address.clone().unwrap_or_default());
        let reason = format!(
            "`{one}` and `{other}` both set {}, and AWS keeps only the one that is applied last",
            describe(place)
        );
        let remedy =
            "merge their statements into one policy, or give an inline policy another name";
        errors.push(Error::new(RULE, reason.clone()).at(&named.span).with_help(remedy));
        gaps.insert(place.clone(), Arc::new(Gap::new(reason, &named.span).with_remedy(remedy)));
    }
    for (place, named) in policies {
        if let Some(gap) = gaps.get(&place) {
            *named = named.clone().doubted(gap);
        }
    }
    errors
}
