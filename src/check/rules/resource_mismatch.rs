use crate::check::arn_formats::{ListedTypes, WrittenArn, is_well_described};
use crate::check::parts::{described, is_allow, is_allowed_anyway, listed, plain_allows, verb};
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::catalog::Action;
use crate::iam::policy::{Arn, Glob, Item, Statement};
use crate::text::{Severity, words};

pub static RULE: Rule = Rule {
    id: "resource-mismatch",
    group: Group::Ineffective,
    severity: Severity::Warning,
    summary: "none of a statement's resources is one that an action is checked on",
    explanation: "\
        Each action is checked on certain types of resource, or on `*` alone. `s3:GetObject` on \
        a bucket's ARN, or `ec2:DescribeInstances` on an instance's, matches no request. An \
        action is reported only if no entry of the statement fits it.\n\n\
        Outside the most used services the catalogue has gaps, so there a misfit within the \
        action's own service is a note. So is an action that another statement, or another \
        policy of the same role, allows anyway. So is one that lists the whole account, such as \
        `kms:ListKeys`, beside actions that work.",
    aws_codes: &[],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "s3:GetObject",
 "Resource": "arn:aws:s3:::reports"}"#,
        good: r#"{"Effect": "Allow", "Action": "s3:GetObject",
 "Resource": "arn:aws:s3:::reports/*"}"#,
    },
    check: RunsOn::Statement(check),
};

/// How many resources of other statements a misfit is compared with.
const MOST_COMPARED: usize = 64;

/// Services that check an action without resource types on `*` and nothing else. Others are known
/// to use ARNs that the catalogue does not list.
const STRICT_SERVICES: [&str; 8] =
    ["autoscaling", "ec2", "ecr", "kms", "pricing", "route53", "secretsmanager", "sts"];

/// Two names of one service, whose actions and ARNs are used with each other.
const RENAMED: [&str; 2] = ["codestar-connections", "codeconnections"];

fn check(document: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    let written: Option<Vec<_>> =
        listed(&statement.resources).iter().map(WrittenArn::new).collect();
    let Some(arns) = written.filter(|arns| !arns.is_empty()) else { return };
    let unmatched = listed(&statement.actions).iter().filter_map(|entry| {
        let mut actions = described(entry).peekable();
        let first = *actions.peek()?;
        actions.all(|action| !takes_any(action, &arns)).then_some((entry, first))
    });
    let unmatched: Vec<_> = unmatched.collect();
    // `unknown-resource-type` says more about an ARN that fits nothing at all.
    let types = ListedTypes::of(statement);
    let is_unknown = |arn| super::unknown_resource_type::is_unknown(arn, &types);
    if unmatched.is_empty() || arns.iter().any(is_unknown) {
        return;
    }
    let (sure, doubtful): (Vec<(&Item<Glob>, &Action)>, Vec<_>) =
        unmatched.iter().partition(|(_, it)| is_sure(it, &arns));
    let has_working_part =
        is_allow(statement) && unmatched.len() < listed(&statement.actions).len();
    let is_harmless = sure.iter().all(|(entry, action)| {
        is_allowed_anyway(document, statement, &entry.text)
            || (has_working_part
                && !entry.pattern.has_wildcards()
                && (lists_the_account(action) || is_allowed_beside(document, action, &arns)))
    });
    report(
        statement,
        &sure,
        if is_harmless { Severity::Note } else { Severity::Warning },
        findings,
    );
    report(statement, &doubtful, Severity::Note, findings);
}

/// What is given its resources by name has no need to list all that there are.
fn lists_the_account(action: &Action) -> bool {
    action.name.contains(":List") && action.resources().next().is_none()
}

/// Whether another statement has the action on the right form of each resource, as the bucket is of
/// its objects.
fn is_allowed_beside(document: &Document<'_>, action: &Action, arns: &[WrittenArn<'_>]) -> bool {
    let lookup = action.name.to_ascii_lowercase();
    let others = plain_allows(document.policy, &lookup).flat_map(|other| listed(&other.resources));
    let fitting = others.take(MOST_COMPARED).filter_map(WrittenArn::new);
    let fitting: Vec<_> = fitting.filter(|other| other.fits(action)).collect();
    let is_within = |inner: &WrittenArn<'_>, outer: &WrittenArn<'_>| {
        inner.item.text.strip_prefix(&outer.item.text).is_some_and(|rest| rest.starts_with('/'))
    };
    arns.iter()
        .all(|arn| fitting.iter().any(|other| is_within(arn, other) || is_within(other, arn)))
}

fn is_strict(action: &Action) -> bool {
    STRICT_SERVICES.contains(&action.service())
        || action.name.starts_with("elasticloadbalancing:Describe")
}

fn takes_any(action: &Action, arns: &[WrittenArn<'_>]) -> bool {
    // The two generations of load balancers share action names, and the catalogue lists only one's types.
    let has_unlisted_types = !is_strict(action)
        && (action.resources().next().is_none() || action.service() == "elasticloadbalancing");
    arns.iter()
        .any(|it| (has_unlisted_types && it.arn.service == action.service()) || it.fits(action))
}

fn is_sure(action: &Action, arns: &[WrittenArn<'_>]) -> bool {
    let is_own = |service: &str| {
        service == action.service()
            || (RENAMED.contains(&service) && RENAMED.contains(&action.service()))
    };
    let is_foreign = !arns.iter().any(|it| is_own(it.arn.service));
    // A service that acts on the resources of others takes more of them than the catalogue lists.
    let mut formats = action.resources().flat_map(|it| it.resource_type.formats());
    let has_own_types =
        formats.any(|format| Arn::parse(format).is_some_and(|arn| arn.service == action.service()));
    is_well_described(action.service()) || is_strict(action) || (is_foreign && has_own_types)
}

fn report(
    statement: &Statement,
    unmatched: &[(&Item<Glob>, &Action)],
    severity: Severity,
    findings: &mut Findings<'_>,
) {
    let (Some(&(entry, action)), Some(resources)) = (unmatched.first(), &statement.resources)
    else {
        return;
    };
    let names = words::quoted_some(unmatched.iter().map(|(entry, _)| &entry.text), 3, "or");
    let message =
        format!("the statement never {} {names}: no resource in it fits", verb(statement));
    let formats: Vec<_> = action.resources().flat_map(|it| it.resource_type.formats()).collect();
    let needed = if formats.is_empty() {
        "`*` alone".to_owned()
    } else {
        words::quoted_some(formats, 2, "or")
    };
    let help = match other_level(action, statement) {
        Some((level, arn)) => format!("`{}` is checked on {level}, so add `{arn}`", action.name),
        None => format!("`{}` is checked on {needed}", action.name),
    };
    let finding = findings.add(&entry.span, message).demote(severity);
    finding.label(&resources.key_span, "").help(help);
    finding.subject = Some(unmatched.iter().map(|(entry, _)| entry.text.as_str()).collect());
}

/// The commonest misfit is a bucket for its objects, or the reverse.
fn other_level(action: &Action, statement: &Statement) -> Option<(&'static str, String)> {
    let is_on = |format: &str| {
        action.resources().flat_map(|it| it.resource_type.formats()).any(|it| it.ends_with(format))
    };
    listed(&statement.resources).iter().find_map(|entry| {
        let (start, name) = entry.text.split_once(":s3:::")?;
        match name.split_once('/') {
            None if is_on(":s3:::${BucketName}/${ObjectName}") => {
                Some(("objects", format!("{}/*", entry.text)))
            }
            Some((bucket, _)) if is_on(":s3:::${BucketName}") => {
                Some(("the bucket", format!("{start}:s3:::{bucket}")))
            }
            _ => None,
        }
    })
}
