use crate::check::parts::{described, listed};
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn, public_access};
use crate::iam::policy::{Glob, Item, Kind, Statement};
use crate::text::{Severity, words};

pub static RULE: Rule = Rule {
    id: "public-resource-policy",
    group: Group::Risk,
    severity: Severity::Error,
    summary: "a resource policy allows everyone",
    explanation: "\
        The policy of a bucket, queue, key or other resource names every principal, and no \
        condition or Deny keeps strangers out. It is a warning if they can only read, or if \
        there is a condition that they can meet. A statement that only reads or lists objects, \
        under a Sid that says `public`, is a note. An OpenSearch domain that has \
        fine-grained access control or lies in a VPC is a note, and a loose document that is named \
        like a VPC endpoint's policy is left alone. Other settings outside the policy, such as S3 \
        Block Public Access, are not seen.",
    aws_codes: &[],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "sqs:SendMessage",
 "Principal": "*",
 "Resource": "arn:aws:sqs:eu-west-1:111122223333:jobs"}"#,
        good: r#"{"Effect": "Allow", "Action": "sqs:SendMessage",
 "Principal": "*",
 "Resource": "arn:aws:sqs:eu-west-1:111122223333:jobs",
 "Condition": {"ArnEquals": {"aws:SourceArn": "arn:aws:sns:eu-west-1:111122223333:events"}}}"#,
    },
    check: RunsOn::Statement(check),
};

fn check(document: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    if !matches!(document.kind, Kind::Resource | Kind::Key) {
        return;
    }
    let Some(span) = public_access::opening(document, statement) else { return };
    let actions = listed(&statement.actions);
    let names = match actions {
        [] => "nearly every action".to_owned(),
        _ => words::quoted_some(actions.iter().map(|entry| &entry.text), 3, "and"),
    };
    let finding = findings.add(span, format!("anyone is allowed {names}"));
    finding.help("name the principals, or require `aws:PrincipalOrgID` or `aws:SourceArn`");
    let can_write = actions.is_empty()
        || actions
            .iter()
            .any(|it| it.pattern.is_any() || described(it).any(|action| action.access().write));
    // A loose document that names no resource may be a VPC endpoint's, which grants nothing.
    let is_placed =
        document.resource.is_some() || listed(&statement.resources).iter().any(|it| it.text != "*");
    let is_called_public = statement.sid().is_some_and(|sid| sid.to_lowercase().contains("public"));
    if is_called_public && !can_write && actions.iter().all(is_for_content) {
        finding.demote(Severity::Note);
    }
    let is_search = !actions.is_empty() && actions.iter().all(|it| it.text.starts_with("es:"));
    match document.named.is_shielded {
        Some(true) => {
            finding.demote(Severity::Note).note("the domain's own login or its VPC is the guard");
        }
        None if is_search => {
            finding
                .demote(Severity::Warning)
                .note("this is safe only with fine-grained access control, or in a VPC");
        }
        _ => {}
    }
    if let Some(condition) = statement.conditions.first() {
        finding.demote(Severity::Warning).label(&condition.key_span, "a stranger can meet this");
    } else if !can_write
        || !is_placed
        || actions.iter().all(|it| it.text.starts_with("execute-api:"))
    {
        finding.demote(Severity::Warning);
    }
}

/// Objects are often published on purpose. Secrets, keys and a bucket's settings are not.
fn is_for_content(action: &Item<Glob>) -> bool {
    let name = action.text.to_ascii_lowercase();
    !action.pattern.has_wildcards()
        && (name.ends_with("object") || name.ends_with("objectversion") || name == "s3:listbucket")
}
