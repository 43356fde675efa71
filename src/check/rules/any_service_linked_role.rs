use crate::check::probe::Target;
use crate::check::{Example, Findings, Group, Holder, Rule, RunsOn};
use crate::iam::eval::Context;
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "any-service-linked-role",
    group: Group::Pedantic,
    severity: Severity::Note,
    summary: "`iam:CreateServiceLinkedRole` is allowed for every service",
    explanation: "\
        The holder can switch on any service's access to the account. Name the role's ARN, or \
        the service in `iam:AWSServiceName`.",
    aws_codes: &[
        "CREATE_SLR_WITH_STAR_IN_RESOURCE",
        "CREATE_SLR_WITH_STAR_IN_ACTION_AND_RESOURCE",
        "CREATE_SLR_WITH_STAR_IN_RESOURCE_AND_NOT_ACTION",
        "CREATE_SLR_WITH_NOT_RESOURCE",
        "CREATE_SLR_WITH_STAR_IN_ACTION_AND_NOT_RESOURCE",
        "CREATE_SLR_WITH_NOT_ACTION_AND_NOT_RESOURCE",
    ],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "iam:CreateServiceLinkedRole", "Resource": "*"}"#,
        good: r#"{"Effect": "Allow", "Action": "iam:CreateServiceLinkedRole", "Resource": "*",
 "Condition": {"StringEquals": {"iam:AWSServiceName": "spot.amazonaws.com"}}}"#,
    },
    check: RunsOn::Holder(check),
};

fn check(holder: &Holder<'_>, findings: &mut Findings<'_>) {
    let target = Target::Any("role/aws-service-role/");
    for granted in holder.grants("iam:CreateServiceLinkedRole", target, &Context::default()) {
        granted.report(findings, granted.action_span(), "creating the role of any service");
    }
}
