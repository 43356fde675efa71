//! Who holds a role is part of access: service accounts, instance profiles, node classes and access mappings.

use std::collections::{BTreeMap, HashMap};

use super::pairing::Pair;
use super::side::Side;
use super::subject::{Compared, Name};
use super::{Comparison, Undecided};
use crate::iam::sets::{self, ProofGap};
use crate::input::inventory::{AccessKind, Identity, Inventory, Reference};
use crate::project::Environment;
use crate::text::Span;

/// What one holder is given: a role's name or ARN.
struct Holding<'a> {
    role: &'a str,
    span: &'a Span,
    environment: &'a Environment,
}

/// The holders whose role is another one, or has other session policies, each as that role on either side.
pub fn changed<'a>(
    pairs: &[Pair<'_, 'a>],
    sides: [&'a Side; 2],
    comparison: &mut Comparison,
) -> Vec<[Option<Compared<'a>>; 2]> {
    let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
    for (position, pair) in pairs.iter().enumerate() {
        for (side, subject) in pair.iter().enumerate() {
            if let Some((subject, identity)) =
                subject.and_then(|subject| Some((subject, subject.identity?)))
            {
                let key = (side, std::ptr::from_ref(subject.environment), identity.name.as_str());
                by_name.entry(key).or_default().push((position, subject, identity));
            }
        }
    }
    let find = |side: usize, holding: &Holding<'_>| {
        let key =
            (side, std::ptr::from_ref(holding.environment), Reference::policy(holding.role).name());
        let is_it =
            |(.., identity): &&(usize, &Compared<'_>, &Identity)| identity.is_at(holding.role);
        by_name.get(&key)?.iter().find(is_it).map(|(position, subject, _)| (*position, *subject))
    };
    let [mut before, after] = sides.map(holdings);
    let mut found = Vec::new();
    let both: Vec<_> =
        after.iter().map(|(key, now)| (key.clone(), before.remove(key), Some(now))).collect();
    let gone = before.into_iter().map(|(key, then)| (key, Some(then), None));
    for ((noun, label, _), then, now) in both.into_iter().chain(gone) {
        let holdings = [then.as_ref(), now];
        let roles = [0, 1].map(|side| find(side, holdings[side]?));
        if let (Some(now), None) = (now, roles[1]) {
            if then.as_ref().is_none_or(|then| then.role != now.role) {
                let reason = format!(
                    "the {noun} `{label}` is now given `{}`, which is not in the inputs",
                    now.role
                );
                comparison
                    .leave_undecided(Undecided::whole(None, ProofGap::new(reason).at(now.span)));
            }
            continue;
        }
        let pair = [0, 1].map(|side| {
            let ((_, role), holding) = roles[side].zip(holdings[side])?;
            let name = Name {
                is_one_of_several: false,
                noun,
                label: label.clone(),
                scope: role.identity?.scope.clone(),
                span: holding.span.clone(),
            };
            Some(Compared { holder: Some(name), ..role.clone() })
        });
        let sessions = pair.each_ref().map(|role| {
            Vec::from_iter(
                role.iter()
                    .flat_map(Compared::session_policies)
                    .map(|named| sets::fingerprint(&named.policy, &|_| true)),
            )
        });
        // A role that comes or goes with its holder, or that it had all along, is reported as the role.
        let is_told = match roles.map(|role| role.map(|(position, _)| position)) {
            [Some(then), Some(now)] => then == now && sessions[0] == sessions[1],
            [None, Some(now)] => pairs[now][0].is_none(),
            [Some(then), None] => pairs[then][1].is_none(),
            [None, None] => true,
        };
        if !is_told {
            found.push(pair);
        }
    }
    report_mappings(sides, comparison);
    found
}

/// By what the holder is, its name, and its environment and cluster.
fn holdings<'a>(side: &'a Side) -> BTreeMap<(&'static str, String, String), Holding<'a>> {
    let mut found = BTreeMap::new();
    for environment in &side.environments {
        let Inventory { cluster, instance_profiles, .. } = &environment.inventory;
        let mut add = |noun, name: String, role: &'a str, span: &'a Span| {
            let folder =
                side.relative(span.file().name()).rsplit_once('/').map_or("", |(folder, _)| folder);
            let place = format!(
                "{}/{}",
                environment.name(),
                if environment.configured.is_some() { "" } else { folder }
            );
            found.insert((noun, name, place), Holding { role, span, environment });
        };
        for account in &cluster.service_accounts {
            if let Some(role) = &account.role_arn {
                add(
                    "service account",
                    format!("{}/{}", account.namespace, account.name),
                    &role.value,
                    &role.span,
                );
            }
        }
        // An association takes precedence over an annotation.
        for link in &cluster.pod_identities {
            let role = link.target_role_arn.as_ref().unwrap_or(&link.role_arn);
            add(
                "service account",
                format!("{}/{}", link.namespace, link.service_account),
                role,
                &link.span,
            );
        }
        for (profile, role) in instance_profiles {
            add(
                "instance profile",
                Reference::policy(&profile.value).name().to_owned(),
                role,
                &profile.span,
            );
        }
        for facts in &cluster.workloads {
            let role = facts.settings.iter().find(|(name, _)| name == "node-role");
            if let (Some(class), Some((_, role))) = (&facts.variant, role) {
                add("node class", class.clone(), &role.value, &role.span);
            }
        }
    }
    found
}

/// What a role may do inside the cluster is outside the model.
fn report_mappings([old, new]: [&Side; 2], comparison: &mut Comparison) {
    let mappings = |side: &'_ Side| {
        let all =
            side.environments.iter().flat_map(|environment| &environment.inventory.cluster.access);
        let written = all.filter_map(|mapping| match &mapping.kind {
            AccessKind::Entry(kind) => Some((mapping.role_arn.clone(), kind.value.clone())),
            AccessKind::AwsAuth { is_node } => {
                Some((mapping.role_arn.clone(), is_node.to_string()))
            }
            AccessKind::Automatic => None,
        });
        written.collect::<Vec<_>>()
    };
    let before = mappings(old);
    for (role, how) in mappings(new) {
        if !before.iter().any(|(other, other_how)| (&other.value, other_how) == (&role.value, &how))
        {
            let reason = format!(
                "`{}` is now let into the cluster, and what it may do there is not compared",
                role.value
            );
            comparison
                .leave_undecided(Undecided::whole(None, ProofGap::new(reason).at(&role.span)));
        }
    }
}
