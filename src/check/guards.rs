//! The guards that a workload's role leaves open, as findings at the statements that open them.

use std::cmp::Reverse;

use super::Finding;
use super::parts::is_downloaded;
use super::rules::open_guard::RULE;
use crate::iam::eval::{Evaluation, KeyValue, Layer};
use crate::iam::policy::{Effect, Statement, Truth};
use crate::input::inventory::NamedPolicy;
use crate::project::Subject;
use crate::simulate::{self, CheckResult, OpenGuard};
use crate::text::{Severity, distinct, words};
use crate::workload::GuardLevel;

/// One for each statement that opens a guard.
pub fn findings(subject: &Subject<'_>, results: &[CheckResult]) -> Vec<Finding> {
    let mut open = simulate::open_guards(results);
    open.sort_by_key(|open| Reverse(open.overreach.guard.level));
    let mut findings = Vec::new();
    for named in subject.policies.iter().filter(|_| !open.is_empty()) {
        for statement in &named.policy.statements {
            let own: Vec<_> = open.iter().filter(|open| opens(statement, open)).collect();
            findings.extend(finding(subject, named, statement, &own));
        }
    }
    findings
}

fn opens(statement: &Statement, OpenGuard { overreach, beside }: &OpenGuard<'_>) -> bool {
    let check = Evaluation::new(&beside.layers, &overreach.request);
    statement.effect == Some(Effect::Allow)
        && statement.matches_action(&check.action) == Truth::Yes
        && check.applies(statement, Layer::Identity, Effect::Allow).any() == Truth::Yes
}

fn finding(
    subject: &Subject<'_>,
    named: &NamedPolicy,
    statement: &Statement,
    open: &[&OpenGuard<'_>],
) -> Option<Finding> {
    let first = open.first()?;
    let (guard, workload) = (first.overreach.guard, first.beside.workload.as_ref()?);
    let mut finding = Finding::new(&RULE, format!("{} can {}", workload.title, guard.phrase));
    finding.details = example(first);
    if !named.aws_managed {
        finding.label(&statement.anchor(), "this statement allows it").in_statement(statement);
        finding.help("`iamcheck fix --tighten` narrows it to what the workload needs");
    } else {
        finding.label(&named.span, format!("`{}` allows it", named.name));
        finding.help(format!(
            "attach a narrower policy instead, as `iamcheck generate --workload {}` writes it",
            workload.name
        ));
    }
    let worst = open.iter().filter(|other| other.overreach.guard.level == guard.level);
    let others = distinct(worst.map(|other| other.overreach.guard.phrase.clone())).split_off(1);
    if !others.is_empty() {
        finding.note(format!("it can also: {}", others.join("; ")));
    }
    if guard.level == GuardLevel::Note || is_downloaded(statement) {
        finding.demote(Severity::Note);
    }
    finding.holders.extend(subject.role_name());
    finding.scope = subject.scope().unwrap_or_default();
    finding.address.clone_from(&named.address);
    finding.subject = Some(format!("{}: {}", workload.name, guard.phrase));
    Some(finding)
}

/// The request, and how it differs from the one that the workload needs.
fn example(OpenGuard { overreach, beside }: &OpenGuard<'_>) -> Vec<String> {
    let (request, mut lines) = (&overreach.request, Vec::new());
    lines.push(format!("`{}` on `{}`", request.action, request.resource));
    let changed = request.context.iter().filter(|(key, value)| {
        *key != "aws:TagKeys" && beside.request.context.get(&key.to_lowercase()) != Some(value)
    });
    let (gone, added): (Vec<_>, Vec<_>) =
        changed.partition(|(_, value)| **value == KeyValue::Absent);
    for (word, mut keys) in [("without", gone), ("with", added)] {
        // The tags that name the cluster are those that a policy should test.
        keys.sort_by_key(|(key, _)| !key.contains("cluster"));
        if !keys.is_empty() {
            let keys = words::quoted_some(keys.iter().map(|(key, _)| key), 2, "and");
            lines.push(format!("({word} {keys})"));
        }
    }
    lines
}
