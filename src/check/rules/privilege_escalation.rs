use crate::check::probe::{Granted, Target};
use crate::check::{Example, Finding, Findings, Group, Holder, Rule, RunsOn};
use crate::iam::eval::Context;
use crate::iam::policy::Arn;
use crate::reach::edges::{self, Call, Edge, EdgeKind};
use crate::text::{Severity, distinct, words};

pub static RULE: Rule = Rule {
    id: "privilege-escalation",
    group: Group::Risk,
    severity: Severity::Warning,
    summary: "permissions that together lead to more permissions",
    explanation: "\
        The holder can rewrite policies, take over other identities, start code as any role, or \
        change code that already runs as some role. All its policies are judged together, with \
        their conditions, Denies and the boundary. Only permissions on every resource of a type, \
        or on the holder itself, its groups or its policies, count. `iamcheck who-can --admin` \
        follows the same edges to particular roles.\n\n\
        A way in through existing code is a note if an AWS managed policy gives all of it. It is \
        also a note if the policy names the action outright, as with `ssm:StartSession`, for a \
        user, group or role that is no program's and is not named as one that only reads. \
        Every way is a note for a holder that is evidently meant to deploy or to administer. Any \
        other holder gets one warning, for its most direct way, and notes for the rest.",
    aws_codes: &[],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": ["iam:GetRole", "iam:AttachRolePolicy"], "Resource": "*"}"#,
        good: r#"{"Effect": "Allow", "Action": "iam:GetRole", "Resource": "*"}"#,
    },
    check: RunsOn::Holder(check),
};

/// An edge that a holder can take.
struct Path {
    edge: &'static Edge,
    /// Completes "… can".
    outcome: &'static str,
}

fn check(holder: &Holder<'_>, findings: &mut Findings<'_>) {
    let mut open = paths(holder);
    if open.is_empty() || !super::full_access::grants(holder).is_empty() {
        return;
    }
    // One finding for each statement that leads somewhere, or for each AWS managed policy.
    let place = |steps: &[Granted<'_>]| {
        steps.first().map(|it| {
            if it.named.aws_managed { it.named.span.clone() } else { it.statement.anchor() }
        })
    };
    let purpose = holder.purpose();
    for rank in 0.. {
        let Some(first) = open.first().map(|(_, steps)| place(steps)) else { break };
        let group: Vec<_> = open.extract_if(.., |(_, steps)| place(steps) == first).collect();
        let Some(finding) = report(holder, &group, findings) else { continue };
        finding.series = holder.series(rank);
        if let Some(purpose) = purpose {
            finding.demote(Severity::Note).note(purpose.note());
        }
    }
}

/// Each with its grants. The most direct come first.
fn paths<'a>(holder: &Holder<'a>) -> Vec<(Path, Vec<Granted<'a>>)> {
    let (mut open, own) = (Vec::new(), own_resources(holder));
    let mut policies = holder.layers.identity.iter();
    let passes_roles =
        policies.any(|policy| policy.statements_for("iam:passrole").next().is_some());
    for edge in edges::all().iter().filter(|edge| passes_roles || edge.kind != EdgeKind::Pass) {
        let gives_any_policy = matches!(edge.kind, EdgeKind::Attach | EdgeKind::Put);
        let passes = (edge.kind == EdgeKind::Pass).then_some("run code as any role");
        if let Some(outcome) = edge.outcome.as_deref().or(passes)
            && let Some(steps) = steps(holder, edge, None)
        {
            open.push((if gives_any_policy { 0 } else { 2 }, Path { edge, outcome }, steps));
            continue;
        }
        let Some(outcome) = edge.own.as_deref() else { continue };
        let Some((_, start, _)) = edge.needs.first().and_then(Call::resource) else { continue };
        let mut parts = own.iter().filter(|resource| resource.starts_with(start));
        if let Some(steps) = parts.find_map(|resource| steps(holder, edge, Some(resource))) {
            let rank = if gives_any_policy && start != "group/" { 1 } else { 3 };
            open.push((rank, Path { edge, outcome }, steps));
        }
    }
    open.sort_by_key(|(rank, ..)| *rank);
    open.into_iter().map(|(_, path, steps)| (path, steps)).collect()
}

/// The last fields of the ARNs of the holder, its groups and its own managed policies.
fn own_resources(holder: &Holder<'_>) -> Vec<String> {
    let Some(identity) = holder.identity else { return Vec::new() };
    let policies =
        holder.policies.iter().chain(&identity.boundary).filter(|named| !named.aws_managed);
    let arns = [&identity.arn].into_iter().chain(policies.flat_map(|named| &named.arn));
    let resources = arns.filter_map(|arn| Some(Arn::parse(arn)?.resource.to_owned()));
    resources.chain(identity.groups.iter().map(|name| format!("group/{name}"))).collect()
}

/// A grant for each call of the edge, the user's own first: on `own`, or else on every resource.
fn steps<'a>(
    holder: &Holder<'a>,
    edge: &'static Edge,
    own: Option<&str>,
) -> Option<Vec<Granted<'a>>> {
    if own.is_some() && edge.kind == EdgeKind::LiftBoundary && holder.layers.boundary.is_empty() {
        return None;
    }
    let context = Context::default();
    let grants = edge.needs.iter().map(|call| {
        let any = call.resource().map(|(service, start, _)| Target::AnyIn(service, start));
        let target = own.map(Target::Own).or(any).unwrap_or(Target::Star);
        holder.grants(call.action(), target, &context).into_iter().next()
    });
    let mut steps: Vec<_> = grants.collect::<Option<_>>()?;
    if edge.kind == EdgeKind::Pass {
        steps.push(super::pass_any_role::grants(holder, Some(&edge.service)).into_iter().next()?);
    }
    steps.sort_by_key(|granted| granted.named.aws_managed);
    Some(steps)
}

fn report<'f>(
    holder: &Holder<'_>,
    group: &[(Path, Vec<Granted<'_>>)],
    findings: &'f mut Findings<'_>,
) -> Option<&'f mut Finding> {
    let ((path, steps), others) = group.split_first()?;
    let (first, rest) = steps.split_first()?;
    let what = format!("privilege escalation: {} can {}", actions(steps), path.outcome);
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
    if group.iter().all(|(path, _)| path.edge.kind == EdgeKind::Enter) {
        let is_named =
            |step: &Granted<'_>| step.named.policy.spells_out(&step.action.to_ascii_lowercase());
        if first.named.aws_managed {
            finding.demote(Severity::Note);
        } else if holder.may_be_an_operator() && group.iter().flat_map(|(_, x)| x).all(is_named) {
            finding.demote(Severity::Note).note("the policy names it outright, so it seems meant");
        }
    }
    finding.help(if path.edge.kind == EdgeKind::Pass && !first.named.aws_managed {
        "limit `iam:PassRole` to the roles that it needs to pass"
    } else {
        "limit these actions to the resources that need them, or set a permissions boundary"
    });
    Some(finding)
}

/// "`lambda:CreateFunction` and `lambda:InvokeFunction` with `iam:PassRole`"
fn actions(steps: &[Granted<'_>]) -> String {
    let actions = distinct(steps.iter().map(|step| step.action));
    match actions.as_slice() {
        [first @ .., "iam:PassRole"] if !first.is_empty() => {
            format!("{} with `iam:PassRole`", words::quoted(first, "and"))
        }
        [_, _] => words::quoted(&actions, "with"),
        _ => words::quoted(&actions, "and"),
    }
}
