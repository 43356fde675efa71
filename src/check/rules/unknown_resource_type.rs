use crate::check::arn_formats::{ListedTypes, WrittenArn, arns, is_well_described};
use crate::check::parts::named_actions;
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::catalog;
use crate::iam::policy::{Arn, Field, Statement};
use crate::text::{Severity, hole, words};

pub static RULE: Rule = Rule {
    id: "unknown-resource-type",
    group: Group::Ineffective,
    severity: Severity::Warning,
    summary: "an ARN fits none of its service's resource types",
    explanation: "\
        The last field of the ARN does not have the form of anything in its service, so it \
        matches no request. The catalogue does not list every form that services use. So outside \
        the most used services, an ARN is reported only if its type or service is close to a \
        real one.",
    aws_codes: &["INVALID_ARN_RESOURCE"],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "ec2:CreateTags",
 "Resource": "arn:aws:ec2:*:*:spot-instance-request/*"}"#,
        good: r#"{"Effect": "Allow", "Action": "ec2:CreateTags",
 "Resource": "arn:aws:ec2:*:*:spot-instances-request/*"}"#,
    },
    check: RunsOn::Statement(check),
};

fn check(document: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    let listed = ListedTypes::of(statement);
    let accepted = arns(statement).filter(|written| !written.is_refused_by_iam(document.kind));
    for written in accepted.filter(|written| is_unknown(written, &listed)) {
        let item = written.item;
        let finding = findings
            .add(&item.span, format!("`{}` is not the ARN of any known resource", item.text));
        let is_nameless = written.arn.resource.split('/').next() == Some("");
        if is_nameless && item.span.text().contains("${") {
            finding.demote(Severity::Note).note("the name is empty until a value is given for it");
        } else if is_nameless {
            finding.note("the resource's name in it is empty");
        }
        if let Some(corrected) = correction(&written, statement) {
            finding.correct(&item.text, corrected);
        }
    }
}

pub(super) fn is_unknown(written: &WrittenArn<'_>, listed: &ListedTypes<'_>) -> bool {
    let Arn { service, resource, .. } = written.arn;
    // Such an ARN is padding, or the account itself.
    let is_generic = resource.trim_matches(':') == "*" || resource == "root";
    !is_generic
        && written.formats(listed).next().is_none()
        && (is_well_described(service) || correction(written, listed.statement).is_some())
}

pub(super) fn correction(written: &WrittenArn<'_>, statement: &Statement) -> Option<String> {
    let service = written.arn.service;
    if service.contains(['*', '?']) || hole::any_in(service) {
        return None;
    }
    // Many ARNs name a service that has no actions of its own, so only the statement's are tried.
    if !catalog::knows_service(service) {
        let known = words::closest(service, named_actions(statement).map(|it| it.service()))?;
        return Some(written.with_field(Field::Service, known));
    }
    let formats = written.service_types().iter().flat_map(|it| it.formats()).filter_map(Arn::parse);
    let wrong = Some(written.arn.resource_type()).filter(|it| !it.contains('*'))?;
    let right = words::closest(wrong, formats.map(|format| format.resource_type()))?;
    (right != wrong).then(|| {
        written.with_field(Field::Resource, &written.arn.resource.replacen(wrong, right, 1))
    })
}
