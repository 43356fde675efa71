//! The cluster, region, account and partition, as the message or a resource's policy shows them.

use crate::iam::policy::arn::is_account_id;
use crate::iam::policy::{Arn, PrincipalPattern};
use crate::input::errors::{Denial, redaction};
use crate::input::inventory::Inventory;
use crate::input::naming::is_cluster_name;
use crate::project::RequestPlace;
use crate::project::place::{FromPolicy, place};
use crate::project::{Setup, Subject, binding};
use crate::simulate::{Simulation, call};
use crate::text::{Flag, distinct, hole};
use crate::workload::{Place, Workload};

/// The setting that takes a resource which an error gives by name alone.
const RESOURCE_NAME: &str = "resource-name";

/// Where the first denies that say so were made.
pub fn request_place(denials: &[Denial]) -> RequestPlace {
    let first =
        |field: fn(&Denial) -> Option<&str>| denials.iter().find_map(field).map(str::to_owned);
    RequestPlace {
        partition: first(Denial::partition).filter(|partition| partition != "aws"),
        region: first(Denial::region),
        account: first(Denial::account),
        is_from_error: true,
    }
}

/// `setup` with the values that it leaves open filled in, and the place that results.
pub fn settle(
    setup: &Setup,
    subject: &Subject<'_>,
    workload: Option<&Workload>,
    denial: &Denial,
    simulation: &mut Simulation,
) -> (Setup, Place) {
    let mut setup = setup.clone();
    let cluster = denial.cluster().filter(|_| workload.is_some());
    let partition = denial.partition().filter(|partition| *partition != "aws");
    fill(
        &mut setup,
        [cluster, denial.region(), denial.account(), partition],
        "the error",
        simulation,
    );

    let takes_name = workload.is_some_and(|workload| workload.setting(RESOURCE_NAME).is_some());
    if let (true, Some(name)) = (takes_name, &denial.resource_name) {
        setup.settings.insert(0, (RESOURCE_NAME.to_owned(), name.clone()));
    }

    let of_action = denial.action.as_deref().and_then(|action| action.split(':').next());
    let service = of_action.or(denial.service.as_deref()).unwrap_or_default();
    let inferred = match workload {
        Some(workload) => workload.infer(&subject.documents()),
        None => call::infer(&subject.documents(), service, false),
    };
    let open = place(subject, &setup, &inferred, &mut FromPolicy::default());
    let (region, account) = in_resource_policies(&setup);
    let region = region.filter(|_| hole::any_in(&open.region));
    let account = account.filter(|_| hole::any_in(&open.account));
    fill(
        &mut setup,
        [None, region.as_deref(), account.as_deref(), None],
        "the resource policy",
        simulation,
    );

    let mut from_policy = FromPolicy::default();
    let place = place(subject, &setup, &inferred, &mut from_policy);
    if workload.is_none() && denial.resource.as_deref().is_none_or(redaction::any_in) {
        from_policy.disclose(&mut simulation.remarks);
    }
    (setup, place)
}

fn fill(setup: &mut Setup, shown: [Option<&str>; 4], source: &str, simulation: &mut Simulation) {
    let Setup { cluster, region, account, partition, .. } = setup;
    let options = [
        (Flag::Cluster, cluster),
        (Flag::Region, region),
        (Flag::Account, account),
        (Flag::Partition, partition),
    ];
    for ((flag, option), shown) in options.into_iter().zip(shown) {
        let name = flag.name().to_owned();
        if let Some(shown) = shown.filter(|_| option.is_none()) {
            simulation
                .remarks
                .assume(flag.overrides(format!("the {name} is `{shown}`, as in {source}")));
            *option = Some(shown.to_owned());
        }
    }
}

/// The one region and the one account that a key's or a role's policy names.
fn in_resource_policies(setup: &Setup) -> (Option<String>, Option<String>) {
    let policies = &setup.layers.resource;
    let accounts =
        policies.iter().flat_map(|policy| binding::trusted(policy)).filter_map(|principal| {
            match principal {
                PrincipalPattern::Account(account) => Some(account.as_str()),
                PrincipalPattern::Arn(arn) | PrincipalPattern::Federated(arn) => {
                    Some(Arn::parse(arn)?.account)
                }
                _ => None,
            }
        });
    let conditions = policies
        .iter()
        .flat_map(|policy| &policy.statements)
        .flat_map(|statement| &statement.conditions);
    let services = conditions
        .filter(|condition| condition.lookup == "kms:viaservice")
        .flat_map(|condition| &condition.values);
    let regions = services.filter_map(|service| service.text.split('.').nth(1));
    let only = |values: Vec<&str>| {
        values.first().filter(|_| values.len() == 1).map(|only| (*only).to_owned())
    };
    (
        only(distinct(regions.filter(|region| redaction::is_region(region)))),
        only(distinct(accounts.filter(|account| is_account_id(account)))),
    )
}

/// An ARN from the message, with `place` or holes where it was redacted.
pub fn restored(arn: &str, place: &Place) -> String {
    redaction::as_holes(&redaction::restore(arn, [&place.partition, &place.region, &place.account]))
}

/// The cluster's name, where the inputs leave it open and the messages show it.
pub fn open_cluster(inventory: &Inventory, denials: &[Denial]) -> Option<String> {
    let named = inventory.cluster.name.as_ref().and_then(|name| hole::whole(&name.value));
    let open = named
        .or_else(|| inventory.holes().into_iter().find(|hole| is_cluster_name(&hole.name())))?;
    let shown = denials.iter().find_map(Denial::cluster).map(str::to_owned);
    shown.or_else(|| in_role_names(inventory, open.text, denials))
}

/// `demo`, if the inputs name a role `{{open}}-karpenter` and AWS denied `demo-karpenter`.
fn in_role_names(inventory: &Inventory, open: &str, denials: &[Denial]) -> Option<String> {
    let patterns =
        inventory.identities.iter().filter_map(|identity| identity.name.split_once(open));
    let mut patterns: Vec<_> =
        patterns.filter(|(before, after)| before.len() + after.len() > 0).collect();
    patterns.sort_by_key(|(before, after)| std::cmp::Reverse(before.len() + after.len()));
    let names = denials.iter().flat_map(|denial| {
        let resource = denial.resource.as_deref().and_then(Arn::parse);
        let role =
            resource.filter(|arn| arn.resource_type() == "role").map(|arn| arn.name().to_owned());
        denial.caller().map(|caller| caller.name).into_iter().chain(role)
    });
    names.filter(|name| !redaction::any_in(name)).find_map(|name| {
        let mut fitting = patterns
            .iter()
            .filter_map(|(before, after)| name.strip_prefix(before)?.strip_suffix(after));
        fitting.find(|cluster| !cluster.is_empty()).map(str::to_owned)
    })
}
