use std::cell::LazyCell;
use std::collections::HashSet;

use crate::check::arn_formats::{ListedTypes, WrittenArn, arns, is_well_described};
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::policy::{Arn, Field, Statement, Truth};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "arn-field-mismatch",
    group: Group::Ineffective,
    severity: Severity::Warning,
    summary: "an ARN has a region or account that its resource never has, or lacks one",
    explanation: "\
        Images, snapshots and AWS's public parameters have no account in their ARNs, and buckets \
        and IAM's resources have no region. A pattern that fills such a field matches nothing. \
        Nor does one that leaves empty a field that the resource has. `*` matches either way.",
    aws_codes: &[
        "ARN_ACCOUNT_NOT_ALLOWED",
        "ARN_REGION_NOT_ALLOWED",
        "MISSING_ARN_ACCOUNT",
        "MISSING_ARN_REGION",
    ],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "ec2:RunInstances",
 "Resource": "arn:aws:ec2:eu-west-1:111122223333:image/*"}"#,
        good: r#"{"Effect": "Allow", "Action": "ec2:RunInstances",
 "Resource": "arn:aws:ec2:eu-west-1::image/*"}"#,
    },
    check: RunsOn::Statement(check),
};

fn check(_: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    let arns: Vec<_> = arns(statement).collect();
    let texts =
        LazyCell::new(|| HashSet::<_>::from_iter(arns.iter().map(|it| it.item.text.as_str())));
    let listed = ListedTypes::of(statement);
    // `*` matches a field whether it is empty or not.
    for written in &arns {
        for field in
            [Field::Region, Field::Account].into_iter().filter(|&it| written.arn.field(it) != "*")
        {
            let Some(is_filled) = is_filled(written, field, &listed) else { continue };
            let (name, item) = (field.name(), written.item);
            let pattern = item.pattern.field(field);
            let emptied = || written.with_field(field, "");
            if is_filled && written.arn.field(field).is_empty() {
                let message =
                    format!("`{}` matches nothing, because its {name} is empty", item.text);
                let finding =
                    findings.add(&item.span, message).help(format!("write the {name}, or `*`"));
                // Some services leave the field empty for what AWS itself owns.
                if !is_well_described(written.arn.service) {
                    finding.demote(Severity::Note);
                }
            } else if !is_filled
                && pattern.is_some_and(|pattern| pattern.matches("") == Truth::No)
                && !texts.contains(emptied().as_str())
            {
                let message =
                    format!("`{}` matches nothing, because such ARNs have no {name}", item.text);
                findings.add(&item.span, message).correct(&item.text, emptied());
            }
        }
    }
}

/// Whether the field has a value in every ARN that `written` could mean, or in none.
fn is_filled(written: &WrittenArn<'_>, field: Field, listed: &ListedTypes<'_>) -> Option<bool> {
    let Arn { service, resource, .. } = written.arn;
    // What AWS publishes in Systems Manager has the format of a user's own, without the account.
    if (service, field) == ("ssm", Field::Account) {
        return resource.starts_with("parameter/aws/service/").then_some(false);
    }
    let mut filled = written.formats(listed).map(|format| !format.field(field).is_empty());
    let first = filled.next()?;
    filled.all(|other| other == first).then_some(first)
}
