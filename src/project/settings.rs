//! How a workload is deployed: each setting from the flags, else the inputs, else the policy itself.

use std::sync::Arc;

use super::binding::{self};
use super::node_classes::{FactSet, fact_sets};
use super::place::{FromPolicy, place};
use super::{Setup, Subject, cluster_role, objects};
use crate::iam::policy::{Arn, Policy, Truth, same_text};
use crate::input::inventory::{Identity, Inventory, NODE_ROLE, WorkloadFacts};
use crate::text::{Flag, Located, Remarks, Span, distinct, hole, words};
use crate::workload::{Deployment, Inferred, Place, RunsAs, Workload};

const NAMED_BY_ID: &str = "instance-id-name";
pub const QUEUE: &str = "queue";

/// One node class with one of its pools, or the whole workload if the inputs have no node class.
pub struct Variant {
    pub name: Option<String>,
    /// Without its version.
    pub deployment: Deployment,
}

pub fn variants(
    subject: &Subject<'_>,
    setup: &Setup,
    workload: &Workload,
    remarks: &mut Remarks,
) -> Vec<Variant> {
    let policies = subject.documents();
    let inferred = workload.infer(&policies);
    let mut from_policy = FromPolicy::default();
    let own = subject.identity.as_ref().filter(|_| workload.runs_as == RunsAs::Cluster);
    let named = own
        .and_then(|role| cluster_role::cluster_name(&subject.inventory, role))
        .or(subject.inventory.cluster.name.as_ref().map(|name| name.value.as_str()));
    let cluster =
        from_policy.pick(Flag::Cluster, setup.cluster.as_deref(), named, &inferred.clusters);
    note_rival_clusters(&inferred, remarks);
    let base = Deployment {
        place: place(subject, setup, &inferred, &mut from_policy),
        cluster: cluster.or_else(|| open_cluster(subject)).unwrap_or(Deployment::default().cluster),
        resource_tags: setup.resource_tags.clone(),
        context: setup.context.clone(),
        ..Deployment::default()
    };
    let sources = Sources { subject, setup, workload, inferred: &inferred, policies };
    let all: Vec<_> = subject.facts(workload).collect();
    disclose_files(&all, remarks);
    let variant = |set: FactSet<'_>| Variant {
        name: set.name.map(str::to_owned),
        deployment: sources.deployment(base.clone(), &set, &mut from_policy, remarks),
    };
    let variants = fact_sets(&all, workload).into_iter().map(variant).collect();
    from_policy.disclose(remarks);
    variants
}

fn disclose_files(all: &[&WorkloadFacts], remarks: &mut Remarks) {
    let telling = all.iter().filter(|facts| !facts.settings.is_empty() || !facts.tags.is_empty());
    let files = distinct(telling.map(|facts| facts.span.file().name()));
    if !files.is_empty() {
        let files = words::quoted_some(files, 4, "and");
        remarks
            .assume(Flag::Settings.overrides(format!("the workload's settings are as in {files}")));
    }
}

/// The one parameter or variable that is named as a cluster is, where no policy uses it as that.
fn open_cluster(subject: &Subject<'_>) -> Option<String> {
    let holes = subject.inventory.holes();
    let mut named = holes.iter().filter(|hole| crate::input::naming::is_cluster_name(&hole.name()));
    named.next().filter(|_| named.next().is_none()).map(|hole| hole.text.to_owned())
}

fn note_rival_clusters(inferred: &Inferred, remarks: &mut Remarks) {
    let literal: Vec<_> =
        inferred.clusters.iter().filter(|name| !hole::any_in(&name.value)).collect();
    if literal.len() > 1 {
        let names = literal.iter().map(|name| format!("`{}` ({})", name.value, name.span));
        remarks.note(format!(
            "the policy names several clusters, {}; no one cluster meets conditions that name different ones",
            words::join(names, "and")
        ));
    }
}

/// Where a policy's ARN has a wildcard for the partition, region or account, the run's own is meant.
fn placed(value: &str, setting: &str, place: &Place) -> String {
    let Some(mut arn) = Arn::parse(value) else { return value.to_owned() };
    let wildcard = hole::new(hole::Kind::Name, setting);
    for (field, own) in [
        (&mut arn.partition, &place.partition),
        (&mut arn.region, &place.region),
        (&mut arn.account, &place.account),
    ] {
        if *field == wildcard {
            *field = own;
        }
    }
    arn.fields().join(":")
}

struct Sources<'a> {
    subject: &'a Subject<'a>,
    setup: &'a Setup,
    workload: &'a Workload,
    inferred: &'a Inferred,
    policies: Vec<Arc<Policy>>,
}

impl Sources<'_> {
    fn deployment(
        &self,
        mut deployment: Deployment,
        set: &FactSet<'_>,
        from_policy: &mut FromPolicy,
        remarks: &mut Remarks,
    ) -> Deployment {
        let inventory = &*self.subject.inventory;
        let facts = &set.facts;
        let releases = || facts.iter().filter_map(|facts| facts.release.as_ref());
        // The program tags what it makes with the name that it is told, right or wrong.
        let told = releases().filter_map(|release| release.cluster.as_ref()).next_back();
        let is_in_policy = |name: &str| self.inferred.clusters.iter().any(|x| x.value == name);
        if let (None, Some(told)) = (&self.setup.cluster, told)
            && (same_text(&told.value, &deployment.cluster) == Truth::No
                || is_in_policy(&told.value))
        {
            deployment.cluster.clone_from(&told.value);
        }
        let has_all_values =
            releases().next().is_some() && releases().all(|release| release.has_all_values);
        let is_stated = |name: &str| self.setup.settings.iter().any(|(stated, _)| stated == name);
        for (name, value) in set.settings().filter(|(name, _)| !is_stated(name)) {
            match self.workload.accept_setting(name, &value.value) {
                Err(error) if !hole::any_in(&value.value) => {
                    remarks.note(format!("{}: {error}, so it is left out", value.span))
                }
                _ => deployment.settings.push((name.clone(), value.value.clone())),
            }
        }
        deployment.settings.extend(self.setup.settings.iter().cloned());
        deployment.operations.clone_from(&set.operations);
        deployment.token_of = facts.iter().find_map(|facts| objects::token_of(facts)).cloned();
        // Auto Mode names its nodes after their instances.
        if let (RunsAs::Node, Some(role)) = (self.workload.runs_as, &self.subject.identity)
            && self.workload.setting(NAMED_BY_ID).is_some()
            && cluster_role::is_for_auto_mode_nodes(inventory, role)
        {
            deployment.settings.insert(0, (NAMED_BY_ID.to_owned(), "true".to_owned()));
        }
        for setting in &self.workload.settings {
            let name = setting.name();
            // What a release leaves out has its default, whatever the policy is ready for.
            let is_defaulted = has_all_values
                && self.workload.chart.as_ref().is_some_and(|chart| {
                    chart.values(None).any(|value| value.setting.get_ref() == name && !value.filter)
                });
            if is_defaulted || deployment.settings.iter().any(|(given, _)| given == name) {
                continue;
            }
            let in_policy = self
                .inferred
                .settings
                .iter()
                .find(|(hinted, _)| hinted == name)
                .map_or(&[][..], |(_, found)| found);
            if let Some(value) = self.among_resources(name, &deployment, in_policy) {
                remarks.assume(
                    Flag::Setting(name.to_owned())
                        .overrides(format!("{name} is `{value}`, which the inputs define")),
                );
                deployment.settings.push((name.to_owned(), value));
                continue;
            }
            let hinted =
                in_policy.first().map(|first| placed(&first.value, name, &deployment.place));
            let completed = || self.workload.completion(setting, &deployment, &self.policies);
            if let Some(value) = hinted.or_else(completed) {
                from_policy.record(Flag::Setting(name.to_owned()), &value);
                deployment.settings.push((name.to_owned(), value));
            }
        }
        // A role's name does not show its path.
        for (_, value) in deployment.settings.iter_mut().filter(|(name, _)| name == NODE_ROLE) {
            if let [role] = inventory.roles_at(value).as_slice() {
                *value = hole::fill(&role.arn, |hole| {
                    (hole.kind == hole::Kind::Account).then(|| deployment.place.account.clone())
                })
                .into_owned();
            }
        }
        for (key, value) in facts.iter().flat_map(|facts| &facts.tags).chain(&self.setup.tags) {
            deployment.tags.retain(|(earlier, _)| earlier != key);
            deployment.tags.push((key.clone(), value.clone()));
        }
        deployment.selected_tags =
            facts.iter().flat_map(|facts| facts.selected_tags.clone()).collect();
        deployment
    }

    /// A setting's value as the inputs' own resources show it.
    fn among_resources(
        &self,
        name: &str,
        deployment: &Deployment,
        in_policy: &[Located<String>],
    ) -> Option<String> {
        let inventory = &*self.subject.inventory;
        let is_named =
            |name: &str| in_policy.iter().any(|found| found.value.rsplit('/').next() == Some(name));
        match name {
            // Auto Mode's policy passes any role, and so shows none.
            NODE_ROLE if self.workload.runs_as != RunsAs::Cluster => {
                let profile = deployment
                    .settings
                    .iter()
                    .rfind(|(name, _)| name == "instance-profile")
                    .map(|(_, profile)| profile);
                let is_given = |arn: &str| {
                    profile.is_some_and(|profile| {
                        arn == profile || Arn::parse(arn).is_some_and(|arn| arn.name() == profile)
                    })
                };
                let of_profile =
                    inventory.instance_profiles.iter().find(|(arn, _)| is_given(&arn.value));
                let passed = || {
                    inventory
                        .roles()
                        .find(|role| is_named(&role.name))
                        .or_else(|| self.own_node_role(in_policy))
                };
                of_profile.map(|(_, role)| role.clone()).or_else(|| Some(passed()?.name.clone()))
            }
            QUEUE => {
                let mut named = queues(inventory).filter(|(name, _)| is_named(name));
                let queue = named.next().or_else(|| {
                    interruption_queues(inventory, self.workload, &deployment.cluster).next()
                });
                queue.map(|(name, _)| name.to_owned())
            }
            _ => None,
        }
    }

    /// The one node role that is named after the workload and belongs to no node group.
    fn own_node_role(&self, in_policy: &[Located<String>]) -> Option<&Identity> {
        let inventory = &*self.subject.inventory;
        let is_own = |role: &&Identity| {
            binding::names(role).to_lowercase().contains(&self.workload.name)
                && role
                    .trust
                    .as_ref()
                    .is_some_and(|trust| binding::trusts_service(&trust.policy, "ec2."))
                && inventory.cluster.node_roles.iter().all(|arn| arn.value != role.arn)
                && self.subject.identity.as_ref().is_none_or(|subject| subject.arn != role.arn)
        };
        // A role that the policy takes from a variable may be this one, and then nothing is learnt.
        let is_open = |role: &&Identity| {
            in_policy.iter().any(|found| {
                !found.span.text().contains('*')
                    && hole::any_in(&found.value)
                    && (same_text(&found.value, &role.name) | same_text(&found.value, &role.arn))
                        == Truth::Unknown
            })
        };
        let mut own = inventory.roles().filter(is_own);
        own.next().filter(|role| own.next().is_none() && !is_open(role))
    }
}

/// The name and the place of each queue that the inputs create.
pub fn queues(inventory: &Inventory) -> impl Iterator<Item = (&str, &Span)> {
    let arns =
        inventory.resources.iter().filter_map(|arn| Some((Arn::parse(&arn.value)?, &arn.span)));
    arns.filter(|(arn, _)| arn.service == "sqs").map(|(arn, span)| (arn.resource, span))
}

/// Those that are named for the purpose, or that EventBridge and SQS may send to.
pub fn interruption_queues<'a>(
    inventory: &'a Inventory,
    workload: &Workload,
    cluster: &str,
) -> impl Iterator<Item = (&'a str, &'a Span)> {
    queues(inventory).filter(move |(name, _)| {
        let (lower, ending) = (name.to_lowercase(), format!(":{name}"));
        let mut policies =
            inventory.resource_policies.iter().filter(|held| held.resource.ends_with(&ending));
        *name == cluster
            || lower.contains(&workload.name)
            || lower.contains("interruption")
            || policies.any(|held| {
                ["events.", "sqs."]
                    .iter()
                    .all(|sender| binding::trusts_service(&held.policy.policy, sender))
            })
    })
}
