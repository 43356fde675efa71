use crate::check::arn_formats::is_well_described;
use crate::check::parts::{described, is_allow, is_allowed_anyway, known_key, listed, verb};
use crate::check::probe::may_send;
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::catalog::Action;
use crate::iam::eval::{self, KeyValue};
use crate::iam::policy::{Condition, Glob, Item, Statement, Truth};
use crate::text::{Severity, words};

pub static RULE: Rule = Rule {
    id: "unsupported-condition-key",
    group: Group::Ineffective,
    severity: Severity::Warning,
    summary: "a condition needs a key that an action never sends",
    explanation: "\
        Service keys and tag keys come only with certain actions, and in EC2 only with certain \
        resources. A condition that fails without its key therefore makes the statement skip the \
        other actions: a tag condition on `ec2:DescribeInstances` allows nothing.\n\n\
        Outside the most used services the catalogue has gaps. There it is a note, and only if \
        no action of the statement sends the key. It is also a note if another statement or policy \
        allows the action on `*`, and for the `kms:Describe*` that AWS's guides list under an \
        encryption context.",
    aws_codes: &[
        "UNSUPPORTED_ACTION_FOR_CONDITION_KEY",
        "ALLOW_WITH_UNSUPPORTED_TAG_CONDITION_KEY_FOR_SERVICE",
        "DENY_WITH_UNSUPPORTED_TAG_CONDITION_KEY_FOR_SERVICE",
    ],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "ec2:DescribeInstances", "Resource": "*",
 "Condition": {"StringEquals": {"aws:ResourceTag/team": "data"}}}"#,
        good: r#"{"Effect": "Allow", "Action": "ec2:StopInstances", "Resource": "*",
 "Condition": {"StringEquals": {"aws:ResourceTag/team": "data"}}}"#,
    },
    check: RunsOn::Statement(check),
};

fn check(document: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    for condition in statement.conditions.iter().filter(|condition| needs_listed_key(condition)) {
        let mut skipped = Vec::new();
        for entry in listed(&statement.actions) {
            let mut actions = described(entry).peekable();
            if actions.peek().is_some()
                && !actions.any(|action| sends(action, statement, condition))
            {
                skipped.push(entry);
            }
        }
        let Some(first) = skipped.first() else { continue };
        let names = words::quoted_some(skipped.iter().map(|entry| &entry.text), 3, "or");
        let (verb, key) = (verb(statement), &condition.key);
        let is_sure =
            skipped.iter().any(|it| it.text.split(':').next().is_some_and(is_well_described));
        if !is_sure && skipped.len() < listed(&statement.actions).len() {
            continue;
        }
        let has_working_part = skipped.len() < listed(&statement.actions).len();
        let is_harmless = skipped.iter().all(|entry| {
            is_allowed_anyway(document, statement, &entry.text)
                || (has_working_part && is_allow(statement) && is_from_aws_guide(entry, condition))
        });
        findings
            .add(
                &condition.key_span,
                format!("the statement never {verb} {names}: `{key}` is not sent"),
            )
            .label(&first.span, "")
            .demote(if is_sure && !is_harmless { Severity::Warning } else { Severity::Note })
            .help("move what lacks the key to a statement without this condition");
    }
}

/// AWS's own key policies list `kms:Describe*` under such conditions, and work.
fn is_from_aws_guide(entry: &Item<Glob>, condition: &Condition) -> bool {
    entry.text.to_ascii_lowercase().starts_with("kms:describe")
        && condition.lookup.starts_with("kms:encryptioncontext")
}

/// Whether the condition fails without a key that the catalogue lists by action.
fn needs_listed_key(condition: &Condition) -> bool {
    let is_listed = match condition.lookup.strip_prefix("aws:") {
        Some(name) => {
            ["requesttag/", "resourcetag/", "tagkeys"].iter().any(|it| name.starts_with(it))
        }
        None => true,
    };
    is_listed
        && known_key(condition).is_some()
        && eval::holds(condition, &KeyValue::Absent, &|_| None) == Truth::No
}

fn sends(action: &Action, statement: &Statement, condition: &Condition) -> bool {
    let on = |resource: &str| may_send(action.name, resource, &condition.lookup);
    let prefix = condition.lookup.split_once(":resourcetag/").map(|(prefix, _)| prefix);
    // The catalogue leaves out resource tags for many an action that AWS's own policies test them
    // on. It is trusted for a launch, which is where they are misplaced.
    let has_resource_tags = prefix.is_some_and(|it| it == "aws" || it == action.service())
        && action.resources().next().is_some()
        && action.name != "ec2:RunInstances";
    match listed(&statement.resources) {
        _ if has_resource_tags => true,
        // These are checked inside the call that assumes the role, with its context.
        _ if ["sts:TagSession", "sts:SetSourceIdentity"].contains(&action.name) => true,
        resources @ [_, ..] if action.service() == "ec2" => resources.iter().any(|it| on(&it.text)),
        _ => on("*"),
    }
}
