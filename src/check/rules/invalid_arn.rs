use super::unknown_resource_type::correction;
use crate::check::arn_formats::WrittenArn;
use crate::check::parts::entries;
use crate::check::{Document, Example, Finding, Findings, Group, Rule, RunsOn, regions};
use crate::iam::catalog;
use crate::iam::policy::arn::is_account_id;
use crate::iam::policy::{ArnPattern, Field, Item, Kind, Statement};
use crate::text::{Severity, hole, words};

pub static RULE: Rule = Rule {
    id: "invalid-arn",
    group: Group::Validity,
    severity: Severity::Error,
    summary: "a resource is not a well-formed ARN",
    explanation: "\
        A resource is `*` or `arn:partition:service:region:account:resource`, with a real \
        partition, the service in lower case, and an account of 12 digits. An ARN of IAM's \
        own ends in `*` or `root`, or spells out its type, as in `role/*`. A region that is not \
        known, and an ARN that stops short and is padded with `*`, are warnings.",
    aws_codes: &[
        "INVALID_ARN_PREFIX",
        "MISSING_ARN_FIELD",
        "INVALID_ARN_SERVICE_CASE",
        "INVALID_ARN_ACCOUNT",
        "INVALID_PARTITION",
        "INVALID_ARN_REGION",
        "WILDCARD_IN_SERVICE_NAME",
    ],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "sqs:SendMessage",
 "Resource": "arn:aws:sqs:eu-west-1:1111222233:jobs"}"#,
        good: r#"{"Effect": "Allow", "Action": "sqs:SendMessage",
 "Resource": "arn:aws:sqs:eu-west-1:111122223333:jobs"}"#,
    },
    check: RunsOn::Statement(check),
};

fn check(document: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    for entry in entries(&statement.resources) {
        match WrittenArn::new(entry) {
            Some(written) => {
                fields(&written, findings);
                if written.is_refused_by_iam(document.kind) {
                    iam_type(&written, statement, findings);
                }
            }
            None if hole::any_in(&entry.text) || entry.text.contains("${") => {}
            None if entry.text == "*" => {}
            // API Gateway expands this shorthand itself.
            None if !document.is_iam() && entry.text.starts_with("execute-api:/") => {}
            None => shape(entry, document.kind, findings),
        }
    }
}

fn shape(entry: &Item<ArnPattern>, kind: Kind, findings: &mut Findings<'_>) {
    let text = &entry.text;
    if !text.starts_with("arn:") {
        let help = "write `*`, or `arn:partition:service:region:account:resource`";
        findings.add(&entry.span, format!("`{text}` is not an ARN")).help(help);
        return;
    }
    let severity = match kind {
        Kind::Session => Severity::Error,
        _ if text.ends_with(":*") => Severity::Note,
        _ => Severity::Warning,
    };
    findings
        .add(&entry.span, format!("`{text}` has fewer than an ARN's six fields"))
        .demote(severity)
        .note("the missing fields are read as `*`, and a `*` does not reach across these colons");
}

fn fields(written: &WrittenArn<'_>, findings: &mut Findings<'_>) {
    let (arn, Item { text, span, .. }) = (written.arn, written.item);
    let is_fixed = |field: &str| !field.contains(['*', '?']) && !hole::any_in(field);
    let suggest = |finding: &mut Finding, field, known: Option<&str>| {
        known.map(|known| finding.correct(text, written.with_field(field, known)).severity);
    };
    if is_fixed(arn.partition) && catalog::dns_suffix(arn.partition).is_none() {
        let finding = findings.add(span, format!("`{}` is not a partition", arn.partition));
        suggest(finding, Field::Partition, words::closest(arn.partition, catalog::partitions()));
    }
    if arn.service.contains(|c: char| c.is_ascii_uppercase()) {
        let finding = findings.add(span, "the service in an ARN must be in lower case");
        suggest(finding, Field::Service, Some(&arn.service.to_ascii_lowercase()));
    } else if arn.service.contains(['*', '?']) {
        findings.add(span, "IAM may refuse a wildcard in an ARN's service").demote(Severity::Note);
    }
    if is_fixed(arn.region) && !arn.region.is_empty() && !regions::is_region(arn.region) {
        let finding = findings.add(span, format!("`{}` is not a known region", arn.region));
        suggest(
            finding.demote(Severity::Warning),
            Field::Region,
            regions::similar_region(arn.region),
        );
    }
    if is_fixed(arn.account) && !is_owner(arn.account) {
        let message = format!("`{}` is not an account id", arn.account);
        let finding = findings.add(span, message).help("an account id is 12 digits");
        // API Gateway has a service's name in this field.
        if arn.service == "apigateway" {
            finding.demote(Severity::Note);
        }
    }
}

fn iam_type(written: &WrittenArn<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    let Item { text, span, .. } = written.item;
    let message = format!("IAM refuses `{text}`, which does not spell out a type of resource");
    let finding = findings.add(span, message);
    match correction(written, statement) {
        Some(corrected) => finding.correct(text, corrected),
        None => finding.help("end the ARN in `*` alone, or start its last field with `role/`, `user/`, `policy/` or the like"),
    };
}

fn is_owner(account: &str) -> bool {
    matches!(account, "" | "aws" | "amazon" | "aws-marketplace" | "cloudfront")
        || is_account_id(account)
}
