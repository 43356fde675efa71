use crate::check::probe::{Granted, Target};
use crate::check::{Example, Finding, Findings, Group, Holder, Rule, RunsOn};
use crate::iam::eval::Context;
use crate::iam::policy::Statement;
use crate::reach::edges;
use crate::text::{Severity, hole};

pub static RULE: Rule = Rule {
    id: "pass-any-role",
    group: Group::Risk,
    severity: Severity::Warning,
    summary: "`iam:PassRole` is allowed on every role",
    explanation: "\
        Whoever can pass any role to a service can run code as the most powerful role that \
        trusts that service. `iam:PassedToService` does not prevent this, so it does not clear \
        the finding. Conditions, Denies and the boundary are taken into account.\n\n\
        It is a note if the service runs no code of the caller's, or if an AWS managed policy \
        gives it to a role that only such a service can assume, or if the holder \
        already has a warning from this rule or from `privilege-escalation`. It is also \
        a note for a holder that is meant to deploy or to administer, and that manages IAM anyway.",
    aws_codes: &[
        "PASS_ROLE_WITH_STAR_IN_RESOURCE",
        "PASS_ROLE_WITH_STAR_IN_ACTION_AND_RESOURCE",
        "PASS_ROLE_WITH_STAR_IN_RESOURCE_AND_NOT_ACTION",
        "PASS_ROLE_WITH_NOT_RESOURCE",
        "PASS_ROLE_WITH_STAR_IN_ACTION_AND_NOT_RESOURCE",
        "PASS_ROLE_WITH_NOT_ACTION_AND_NOT_RESOURCE",
    ],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "iam:PassRole",
 "Resource": "arn:aws:iam::111122223333:role/*",
 "Condition": {"StringEquals": {"iam:PassedToService": "ec2.amazonaws.com"}}}"#,
        good: r#"{"Effect": "Allow", "Action": "iam:PassRole",
 "Resource": "arn:aws:iam::111122223333:role/KarpenterNodeRole-prod",
 "Condition": {"StringEquals": {"iam:PassedToService": "ec2.amazonaws.com"}}}"#,
    },
    check: RunsOn::Holder(check),
};

fn check(holder: &Holder<'_>, findings: &mut Findings<'_>) {
    if statements(holder).next().is_none() || !super::full_access::grants(holder).is_empty() {
        return;
    }
    // To limit what such a holder passes would take nothing from it.
    let purpose = holder.purpose().filter(|_| manages_roles(holder));
    let mut reported = Vec::new();
    for service in edges::runners().map(Some).chain([None]) {
        for granted in grants(holder, service) {
            let statement = std::ptr::from_ref(granted.statement);
            if !reported.contains(&statement) {
                reported.push(statement);
                let finding = report(&granted, service, findings).demote(holder.ceiling(&granted));
                // An escalation shows what the grant leads to, so that comes first.
                finding.series = holder.series(usize::MAX);
                if let Some(purpose) = purpose {
                    finding.demote(Severity::Note).note(purpose.note());
                }
            }
        }
    }
}

/// Whether the holder can give any role any policy.
fn manages_roles(holder: &Holder<'_>) -> bool {
    let allows =
        |action| !holder.grants(action, Target::Any("role/"), &Context::default()).is_empty();
    allows("iam:AttachRolePolicy") || allows("iam:PutRolePolicy")
}

/// The statements that pass any role to `service`, or else to whichever service they name.
pub(super) fn grants<'a>(holder: &Holder<'a>, service: Option<&str>) -> Vec<Granted<'a>> {
    let to = |suffix: &str| {
        let mut context = Context::default();
        if let Some(service) = service {
            context.set_one("iam:PassedToService", format!("{service}.amazonaws.com{suffix}"));
        }
        holder.grants("iam:PassRole", Target::Any("role/"), &context)
    };
    let grants = to("");
    if grants.is_empty() && names_china(holder) { to(".cn") } else { grants }
}

fn statements<'a>(holder: &'a Holder<'_>) -> impl Iterator<Item = &'a Statement> {
    let found =
        holder.layers.identity.iter().flat_map(|policy| policy.statements_for("iam:passrole"));
    found.map(|(_, statement, _)| statement)
}

fn names_china(holder: &Holder<'_>) -> bool {
    let mut values = statements(holder).flat_map(|it| &it.conditions).flat_map(|it| &it.values);
    values.any(|value| value.text.ends_with(".amazonaws.com.cn"))
}

fn report<'f>(
    granted: &Granted<'_>,
    runner: Option<&str>,
    findings: &'f mut Findings<'_>,
) -> &'f mut Finding {
    let finding = granted.report(findings, granted.resource_span(), "`iam:PassRole` on any role");
    if granted.action_span() != granted.resource_span() {
        finding.label(granted.action_span(), "");
    }
    let service = granted.statement.conditions.iter().find(|it| it.lookup == "iam:passedtoservice");
    // A service that is not known may well be one that runs code.
    let is_open = service.is_some_and(|it| it.values.iter().any(|value| hole::any_in(&value.text)));
    match runner {
        Some(runner) if service.is_some() => {
            finding.note(format!(
                "`iam:PassedToService` still lets it act as any role that trusts `{runner}`"
            ));
        }
        None if !is_open => {
            finding.demote(Severity::Note);
        }
        _ => {}
    }
    finding.help(if granted.named.aws_managed {
        "attach a narrower policy, or deny `iam:PassRole` outside the roles that it needs"
    } else {
        "list the roles that it needs to pass"
    })
}
