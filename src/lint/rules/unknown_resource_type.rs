use crate::catalog::{self, Action};
use crate::lint::formats::WrittenArn;
use crate::lint::parts::{arns, named_actions};
use crate::lint::{Check, Document, Example, Findings, Group, Rule};
use crate::policy::{Arn, Statement};
use crate::source::{Severity, hole, words};

pub static RULE: Rule = Rule {
    id: "unknown-resource-type",
    group: Group::Ineffective,
    severity: Severity::Warning,
    summary: "an ARN fits none of its service's resource types",
    explanation: "\
        The last field of the ARN does not have the form of anything in its service, so it \
        matches no request. A type or service that is close to a real one is a warning, as is \
        any misfit in EC2, IAM, KMS or EKS. The rest are notes, because the catalogue does not \
        list every form that services use.",
    aws_codes: &["INVALID_ARN_RESOURCE"],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "ec2:CreateTags",
 "Resource": "arn:aws:ec2:*:*:spot-instance-request/*"}"#,
        good: r#"{"Effect": "Allow", "Action": "ec2:CreateTags",
 "Resource": "arn:aws:ec2:*:*:spot-instances-request/*"}"#,
    },
    check: Check::Statement(check),
};

const WELL_DESCRIBED: [&str; 4] = ["ec2", "eks", "iam", "kms"];

fn check(_: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    let mut arns = arns(statement).peekable();
    let actions = arns.peek().map(|_| named_actions(statement)).unwrap_or_default();
    for written in arns.filter(|written| is_unknown(written, &actions)) {
        let (item, service) = (written.item, written.arn.service);
        let message = format!("`{}` is not the ARN of any known resource", item.text);
        let finding = findings.add(&item.span, message);
        match correction(&written, &actions) {
            Some(corrected) => finding.correct(&item.text, corrected),
            None if WELL_DESCRIBED.contains(&service) => finding,
            None => finding.demote(Severity::Note),
        };
    }
}

pub(super) fn is_unknown(written: &WrittenArn<'_>, actions: &[&Action]) -> bool {
    let Arn { service, resource, .. } = written.arn;
    let is_described = match catalog::service(service) {
        Some(known) => !known.resource_types().is_empty(),
        None => similar_service(written, actions).is_some(),
    };
    is_described && (service, resource) != ("iam", "root") && written.formats(actions).is_empty()
}

/// Many ARNs name a service that has no actions of its own, so only the statement's are tried.
fn similar_service(written: &WrittenArn<'_>, actions: &[&Action]) -> Option<&'static str> {
    let service =
        Some(written.arn.service).filter(|it| !it.contains(['*', '?']) && !hole::any_in(it))?;
    words::closest(service, actions.iter().map(|action| action.service()))
        .filter(|known| !known.eq_ignore_ascii_case(service))
}

fn correction(written: &WrittenArn<'_>, actions: &[&Action]) -> Option<String> {
    if !catalog::knows_service(written.arn.service) {
        return Some(written.with_field(2, similar_service(written, actions)?));
    }
    let formats = written.service_types().iter().flat_map(|it| it.formats()).filter_map(Arn::parse);
    let wrong = written.arn.resource_type();
    let right = words::closest(wrong, formats.map(|format| format.resource_type()))?;
    (right != wrong).then(|| written.with_field(5, &written.arn.resource.replacen(wrong, right, 1)))
}
