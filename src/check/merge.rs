//! Tells a finding once, however many roles, module calls and environments have it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::{Finding, Group};
use crate::input::inventory::ScopeOrigin;
use crate::text::{distinct, push_once, words};

const MOST_NAMED: usize = 8;

/// The origins of a project's scopes, by scope.
pub type Origins<'a> = HashMap<&'a str, &'a ScopeOrigin>;

/// What a workload's finding is about in any environment, whose resources have other names.
pub fn actions(finding: &Finding) -> String {
    distinct(finding.results.iter().map(|result| result.request.action.as_str())).join(" ")
}

pub fn merge(findings: &mut Vec<Finding>, origins: &Origins<'_>) {
    let mut positions = HashMap::new();
    let mut scopes: Vec<Vec<String>> = Vec::new();
    for mut finding in std::mem::take(findings) {
        let origin = origins.get(finding.scope.as_str());
        if origin.is_some() && finding.rule.group == Group::Workloads && !finding.results.is_empty()
        {
            finding.subject = Some(actions(&finding));
        }
        let places = finding.span().into_iter().chain(finding.in_module.as_ref().map(|x| &x.span));
        let place = Vec::from_iter(places.map(|x| (x.file().name().to_owned(), x.range())));
        // What a workload is allowed differs from root to root, even under one policy.
        let code = origin.map_or(&finding.scope, |origin| &origin.code);
        let code = (finding.rule.group == Group::Workloads).then(|| code.clone());
        let about = (finding.severity.name(), finding.message.clone(), finding.subject.clone());
        match positions.entry((finding.rule.id, place, code, about)) {
            Entry::Occupied(position) => {
                push_once(&mut scopes[*position.get()], finding.scope);
                let first: &mut Finding = &mut findings[*position.get()];
                first.holders.extend(finding.holders);
                first.results.extend(finding.results);
            }
            Entry::Vacant(vacant) => {
                vacant.insert(findings.len());
                scopes.push(vec![finding.scope.clone()]);
                findings.push(finding);
            }
        }
    }
    for (finding, scopes) in findings.iter_mut().zip(scopes) {
        finding.holders.sort_unstable();
        finding.holders.dedup();
        name_environments(finding, &scopes, origins);
    }
}

/// Says where a finding holds, unless that is wherever its code is deployed.
fn name_environments(finding: &mut Finding, scopes: &[String], origins: &Origins<'_>) {
    let own: Vec<_> = scopes.iter().filter_map(|scope| origins.get(scope.as_str())).collect();
    let Some(first) = own.first() else { return };
    let is_spared = |other: &&ScopeOrigin| {
        own.iter().any(|origin| origin.code == other.code) && !scopes.contains(&other.scope)
    };
    let is_lone_file = own.len() == 1 && !first.is_unit;
    if is_lone_file || origins.values().any(is_spared) {
        let noun = if first.is_unit { "unit" } else { "environment" };
        let plural = if own.len() > 1 { "s" } else { "" };
        let names = words::quoted_some(own.iter().map(|origin| &origin.scope), MOST_NAMED, "and");
        finding.note(format!("in the {noun}{plural} {names}"));
    } else if own.len() > 1 {
        finding.scope.clone_from(&first.code);
    }
}
