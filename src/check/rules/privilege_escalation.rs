use crate::check::escalations::{PATHS, Path, Way};
use crate::check::probe::Granted;
use crate::check::{Example, Findings, Group, Holder, Rule, RunsOn};
use crate::iam::eval::Context;
use crate::text::{Severity, words};

pub static RULE: Rule = Rule {
    id: "privilege-escalation",
    group: Group::Risk,
    severity: Severity::Warning,
    summary: "permissions that together lead to more permissions",
    explanation: "\
        The holder can rewrite policies, take over other identities, start code as any role, or \
        change code that already runs as some role. All its policies are judged together, with \
        their conditions, Denies and the boundary. Only permissions on every resource of a type, \
        or on the holder itself, count.\n\n\
        A way in through existing code is a note if an AWS managed policy gives all of it.",
    aws_codes: &[],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": ["iam:GetRole", "iam:AttachRolePolicy"], "Resource": "*"}"#,
        good: r#"{"Effect": "Allow", "Action": "iam:GetRole", "Resource": "*"}"#,
    },
    check: RunsOn::Holder(check),
};

fn check(holder: &Holder<'_>, findings: &mut Findings<'_>) {
    let mut open: Vec<_> =
        PATHS.iter().filter_map(|path| Some((path, steps(holder, path)?))).collect();
    if open.is_empty() || !super::full_access::grants(holder).is_empty() {
        return;
    }
    // One finding for each statement that leads somewhere, or for each AWS managed policy.
    let place = |steps: &[Granted<'_>]| {
        steps.first().map(|it| {
            if it.named.aws_managed { it.named.span.clone() } else { it.statement.anchor() }
        })
    };
    while let Some(first) = open.first().map(|(_, steps)| place(steps)) {
        let group: Vec<_> = open.extract_if(.., |(_, steps)| place(steps) == first).collect();
        report(holder, &group, findings);
    }
}

/// A grant for each step of the path, the user's own first.
fn steps<'a>(holder: &Holder<'a>, path: &Path) -> Option<Vec<Granted<'a>>> {
    let context = Context::default();
    let actions = path
        .steps
        .iter()
        .map(|&(action, target)| holder.grants(action, target, &context).into_iter().next());
    let mut steps: Vec<_> = actions.collect::<Option<_>>()?;
    if let Way::Passing(service) = path.way {
        steps.push(super::pass_any_role::grants(holder, Some(service)).into_iter().next()?);
    }
    steps.sort_by_key(|granted| granted.named.aws_managed);
    Some(steps)
}

fn report(holder: &Holder<'_>, group: &[(&Path, Vec<Granted<'_>>)], findings: &mut Findings<'_>) {
    let Some(((path, steps), others)) = group.split_first() else { return };
    let Some((first, rest)) = steps.split_first() else { return };
    let names = |steps: &[Granted<'_>]| words::quoted(steps.iter().map(|it| it.action), "with");
    let what = format!("privilege escalation: {} can {}", names(steps), path.outcome);
    let finding = first.report(findings, first.action_span(), &what).demote(holder.ceiling(first));
    for step in rest.iter().filter(|step| step.action_span() != first.action_span()) {
        finding.label(step.action_span(), format!("`{}`", step.action));
    }
    let mut more: Vec<_> =
        others.iter().filter_map(|(_, steps)| Some(steps.first()?.action)).collect();
    more.retain(|action| *action != first.action);
    more.dedup();
    if !more.is_empty() {
        finding
            .note(format!("there are other ways through {}", words::quoted_some(more, 4, "and")));
    }
    if first.named.aws_managed && group.iter().all(|(path, _)| matches!(path.way, Way::Entering)) {
        finding.demote(Severity::Note);
    }
    finding
        .help("limit these actions to the resources that need them, or set a permissions boundary");
}
