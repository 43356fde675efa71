use std::collections::{HashMap, HashSet};

use crate::check::parts::{is_allow, listed};
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::policy::{Condition, Statement, Test, Truth, same_text};
use crate::text::{Severity, Span};

pub static RULE: Rule = Rule {
    id: "mixed-cluster-names",
    group: Group::Ineffective,
    severity: Severity::Warning,
    summary: "one policy's tag conditions name two clusters",
    explanation: "\
        A controller tags everything with one cluster's name, so it cannot meet conditions on \
        two. This is usually a rename or a copy that missed a line. A policy that repeats the \
        same statement for each of several clusters is left alone.",
    aws_codes: &[],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "ec2:CreateVolume", "Resource": "*",
 "Condition": {"StringEquals": {"aws:RequestTag/kubernetes.io/cluster/prod": "owned"}}},
{"Effect": "Allow", "Action": "ec2:DeleteVolume", "Resource": "*",
 "Condition": {"StringEquals": {"aws:ResourceTag/kubernetes.io/cluster/staging": "owned"}}}"#,
        good: r#"{"Effect": "Allow", "Action": "ec2:CreateVolume", "Resource": "*",
 "Condition": {"StringEquals": {"aws:RequestTag/kubernetes.io/cluster/prod": "owned"}}},
{"Effect": "Allow", "Action": "ec2:DeleteVolume", "Resource": "*",
 "Condition": {"StringEquals": {"aws:ResourceTag/kubernetes.io/cluster/prod": "owned"}}}"#,
    },
    check: RunsOn::Document(check),
};

struct Mention<'a> {
    name: &'a str,
    statement: &'a Statement,
    /// The key or value that holds the name.
    text: &'a str,
    span: &'a Span,
}

fn check(document: &Document<'_>, findings: &mut Findings<'_>) {
    let allows = document.policy.statements.iter().filter(|statement| is_allow(statement));
    let mentions: Vec<_> = allows
        .flat_map(|it| it.conditions.iter().filter_map(move |condition| mention(it, condition)))
        .collect();
    let mut counts = HashMap::new();
    for mention in &mentions {
        *counts.entry(mention.name).or_insert(0) += 1;
    }
    let Some(usual) = mentions.iter().rev().max_by_key(|it| counts.get(it.name)) else { return };
    let is_odd = |mention: &&Mention<'_>| same_text(mention.name, usual.name) == Truth::No;
    let mixed: HashSet<_> =
        mentions.iter().filter(is_odd).map(|it| std::ptr::from_ref(it.statement)).collect();
    let others = mentions.iter().filter(|it| !mixed.contains(&std::ptr::from_ref(it.statement)));
    let repeated: HashSet<_> = others.map(purpose).collect();
    for odd in mentions.iter().filter(is_odd).filter(|odd| !repeated.contains(&purpose(odd))) {
        let message = format!(
            "this names the cluster `{}`, but the policy is for `{}`",
            odd.name, usual.name
        );
        let stem = odd.text.strip_suffix(odd.name).unwrap_or_default();
        findings
            .add(odd.span, message)
            .label(usual.span, format!("`{}` here", usual.name))
            .in_statement(odd.statement)
            .correct(odd.text, format!("{stem}{}", usual.name));
    }
}

fn mention<'a>(statement: &'a Statement, condition: &'a Condition) -> Option<Mention<'a>> {
    if condition.operator.negated
        || condition.operator.test == Test::Null
            && condition.values.iter().any(|it| it.text == "true")
    {
        return None;
    }
    let (_, tag) = condition.key.split_once('/')?;
    let (name, text, span) =
        match (tag.strip_prefix("kubernetes.io/cluster/"), condition.values.as_slice()) {
            (Some(name), _) => (name, &condition.key, &condition.key_span),
            (None, [value])
                if tag == "eks:eks-cluster-name" && condition.operator.test != Test::Null =>
            {
                (value.text.as_str(), &value.text, &value.span)
            }
            _ => return None,
        };
    (!name.contains(['*', '?', '$'])).then_some(Mention { name, statement, text, span })
}

/// What a statement is for, apart from the cluster.
fn purpose<'a>(mention: &Mention<'a>) -> (Vec<&'a str>, usize, Option<&'a str>) {
    let actions = listed(&mention.statement.actions).iter().map(|entry| entry.text.as_str());
    (actions.collect(), mention.statement.conditions.len(), mention.text.strip_suffix(mention.name))
}
