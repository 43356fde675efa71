//! Applies the rules to one inventory.

use super::levels::Levels;
use super::parts::is_downloaded;
use super::{Document, Finding, Findings, Group, Holder, Rule, RunsOn, gaps, rules};
use crate::iam::policy::{Policy, arn};
use crate::input;
use crate::input::inventory::Inventory;
use crate::text::{Error, Severity, hole, parallel};

/// Below this many documents or roles, threads cost more than they save.
pub const MANY: usize = 16;

/// The findings, and how many policies were looked at.
pub fn apply(
    inventory: &Inventory,
    options: &input::Options,
    levels: &Levels,
) -> (Vec<Finding>, usize) {
    let enabled: Vec<_> = rules::ALL.iter().copied().filter(|rule| levels.is_on(rule)).collect();
    let documents = Document::all_in(inventory, partition(inventory, options));
    let mut list = gaps::findings(inventory, &documents);
    list.extend(inventory.traps.iter().map(problem));
    let on_documents = || {
        parallel::map(&documents, MANY, |document| {
            in_scope(on_document(document, &enabled), Some(&document.named.scope), inventory)
        })
    };
    let on_the_rest = || {
        let mut found = parallel::map(&Holder::all_in(inventory), MANY, |holder| {
            let of_policy = holder.policies.first().map(|named| &named.scope);
            let scope = holder.identity.map(|identity| &identity.scope).or(of_policy);
            in_scope(on_holder(holder, &enabled), scope, inventory)
        });
        found.push(on_scope(inventory, &enabled));
        found
    };
    let (first, rest) = parallel::join(on_documents, on_the_rest);
    list.extend(first.into_iter().chain(rest).flatten());
    let read = documents.iter().filter(|document| gaps::unknown_text(document.policy).is_none());
    super::editable::mark(&mut list, &documents, inventory);
    (list, read.count())
}

/// Among scopes that were joined, a finding still belongs to its own unit or environment.
fn in_scope(
    mut findings: Vec<Finding>,
    scope: Option<&String>,
    inventory: &Inventory,
) -> Vec<Finding> {
    if let Some(origin) = inventory.origins.iter().find(|origin| Some(&origin.scope) == scope) {
        findings.iter_mut().for_each(|finding| finding.scope.clone_from(&origin.scope));
    }
    findings
}

/// The partition, if a flag or a literal region settles it.
fn partition<'a>(inventory: &Inventory, options: &'a input::Options) -> Option<&'a str> {
    let own = inventory.cluster.region.as_ref().filter(|_| inventory.parts.is_empty());
    let region = options.region.as_ref().or(own.map(|region| &region.value));
    let of_region = region.filter(|region| !hole::any_in(region)).map(|it| arn::partition_of(it));
    options.partition.as_deref().or(of_region)
}

fn on_document(document: &Document<'_>, rules: &[&'static Rule]) -> Vec<Finding> {
    let mut list = problems(document);
    for &rule in rules {
        if let RunsOn::Document(check) = rule.check {
            check(document, &mut Findings { rule, list: &mut list });
        }
    }
    for statement in &document.policy.statements {
        let before = list.len();
        for &rule in rules {
            if let RunsOn::Statement(check) = rule.check {
                check(document, statement, &mut Findings { rule, list: &mut list });
            }
        }
        for finding in list.iter_mut().skip(before) {
            finding.in_statement(statement);
            if finding.rule.group == Group::Ineffective && is_downloaded(statement) {
                finding.demote(Severity::Note);
            }
        }
    }
    for finding in &mut list {
        finding.address.clone_from(&document.named.address);
    }
    list
}

fn on_holder(holder: &Holder<'_>, rules: &[&'static Rule]) -> Vec<Finding> {
    let mut list = Vec::new();
    for &rule in rules {
        if let RunsOn::Holder(check) = rule.check {
            check(holder, &mut Findings { rule, list: &mut list });
        }
    }
    for finding in &mut list {
        finding.holders.extend(holder.identity.map(|identity| identity.label().to_owned()));
    }
    list
}

fn on_scope(inventory: &Inventory, rules: &[&'static Rule]) -> Vec<Finding> {
    let mut list = Vec::new();
    for &rule in rules {
        if let RunsOn::Scope(check) = rule.check {
            check(inventory, &mut Findings { rule, list: &mut list });
        }
    }
    list
}

/// What the policy parser found.
fn problems(document: &Document<'_>) -> Vec<Finding> {
    let Policy { statements, .. } = document.policy;
    let errors = document.policy.problems_as(document.kind);
    let findings = errors.iter().map(|error| {
        let mut finding = problem(error);
        let span = error.span.as_ref();
        if let Some(statement) =
            span.and_then(|span| statements.iter().find(|it| it.span.contains(span)))
        {
            finding.in_statement(statement);
        }
        finding
    });
    findings.collect()
}

fn problem(error: &Error) -> Finding {
    let mut finding = Finding::from_error(rules::for_code(error.code), error);
    if let Some((old, new)) = error.misspelling.as_deref() {
        finding.helps.clear();
        finding.correct(old, new);
    }
    finding
}
