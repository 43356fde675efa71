use crate::check::probe::{Granted, Target};
use crate::check::purpose::Purpose;
use crate::check::{Example, Findings, Group, Holder, Rule, RunsOn};
use crate::iam::eval::Context;
use crate::iam::policy::Effect;
use crate::reach::{ANY_ACTION, TELLING};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "full-access",
    group: Group::Risk,
    severity: Severity::Error,
    summary: "everything is allowed on everything",
    explanation: "\
        Whoever holds `*` on `*` owns the account. Conditions, Denies and the permissions \
        boundary are taken into account. It is a warning where an AWS managed policy such as \
        `AdministratorAccess` is attached on purpose, or where something narrows the grant a \
        little. For a role, user or group that is evidently meant to administer, it is a warning \
        at most, and `AdministratorAccess` is a note.\n\n\
        Boundaries and service control policies grant nothing, so no risk rule reports them. An \
        unattached policy is taken for one if its name or its folder's says `boundary`, \
        `guardrail` or `scp`.",
    aws_codes: &[],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "*", "Resource": "*"}"#,
        good: r#"{"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*"}"#,
    },
    check: RunsOn::Holder(check),
};

fn check(holder: &Holder<'_>, findings: &mut Findings<'_>) {
    let mut statements = holder.layers.identity.iter().flat_map(|policy| &policy.statements);
    let grants = grants(holder);
    let is_narrowed = !grants.is_empty()
        && (!holder.layers.boundary.is_empty()
            || statements.any(|it| it.effect == Some(Effect::Deny)));
    for granted in &grants {
        let has_exceptions = granted.statement.actions.as_ref().is_some_and(|it| it.negated);
        let is_plain = !is_narrowed && !has_exceptions && granted.statement.conditions.is_empty();
        let what = if is_plain {
            "every action on every resource"
        } else {
            "nearly every action on every resource"
        };
        let finding = granted.report(findings, granted.action_span(), what);
        if granted.named.aws_managed || !is_plain {
            finding.demote(Severity::Warning);
        }
        if !granted.named.aws_managed {
            finding.label(granted.resource_span(), "");
        }
        if holder.identity.is_some() && holder.purpose() == Some(Purpose::Administer) {
            let level = if granted.named.aws_managed { Severity::Note } else { Severity::Warning };
            finding.demote(level).note(Purpose::Administer.note());
        }
        finding.series = holder.series(usize::from(granted.named.aws_managed));
        finding.help("list the actions that are needed");
    }
}

/// The statements that make the holder an administrator. Lesser risks are not worth a word then.
pub(super) fn grants<'a>(holder: &Holder<'a>) -> Vec<Granted<'a>> {
    let context = Context::default();
    let mut grants = holder.grants(ANY_ACTION, Target::Star, &context);
    for (action, service, start) in TELLING {
        if !grants.is_empty() {
            let telling = holder.grants(action, Target::AnyIn(service, start), &context);
            grants.retain(|it| {
                telling.iter().any(|other| std::ptr::eq(it.statement, other.statement))
            });
        }
    }
    grants
}
