use crate::check::arn_formats::WrittenArn;
use crate::check::parts::listed;
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::policy::{Arn, Glob, Kind, Statement, Truth};
use crate::text::{Severity, hole};

pub static RULE: Rule = Rule {
    id: "foreign-to-resource",
    group: Group::Ineffective,
    severity: Severity::Warning,
    summary: "a resource policy speaks of another service or resource than its own",
    explanation: "\
        The policy of a bucket, queue, topic or key has a say only in that service's actions on \
        that resource. The service refuses or ignores anything else.",
    aws_codes: &["UNSUPPORTED_ACTION_IN_POLICY", "UNSUPPORTED_RESOURCE_ARN_IN_POLICY"],
    example: Example::File {
        name: "queue.yaml",
        bad: r#"Resources:
  Jobs:
    Type: AWS::SQS::Queue
  JobsPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Jobs]
      PolicyDocument:
        Statement:
          - Effect: Allow
            Principal: {AWS: "111122223333"}
            Action: sns:Publish
            Resource: "*""#,
        good: r#"Resources:
  Jobs:
    Type: AWS::SQS::Queue
  JobsPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Jobs]
      PolicyDocument:
        Statement:
          - Effect: Allow
            Principal: {AWS: "111122223333"}
            Action: sqs:SendMessage
            Resource: "*""#,
        beside: &[],
    },
    check: RunsOn::Statement(check),
};

fn check(document: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    let own = document
        .resource
        .and_then(Arn::parse)
        .filter(|_| matches!(document.kind, Kind::Resource | Kind::Key));
    let Some(own) = own.filter(|arn| ["s3", "sqs", "sns", "kms"].contains(&arn.service)) else {
        return;
    };
    let mut severity = Severity::Warning;
    for entry in listed(&statement.actions).iter().filter(|entry| !entry.pattern.has_holes()) {
        if entry
            .text
            .split_once(':')
            .is_some_and(|(prefix, _)| !prefix.eq_ignore_ascii_case(own.service))
        {
            let message = format!(
                "`{}` has no effect in the policy of an `{}` resource",
                entry.text, own.service
            );
            // One warning is enough to have the statement read.
            findings
                .add(&entry.span, message)
                .demote(std::mem::replace(&mut severity, Severity::Note));
        }
    }
    // One document may be on several queues or topics, so only a bucket's name is compared.
    for written in listed(&statement.resources).iter().filter_map(WrittenArn::new) {
        let differs = |theirs: &str, ours| {
            !theirs.contains('$') && Glob::new(theirs).matches(ours) == Truth::No
        };
        let is_bucket =
            own.service == "s3" && own.account.is_empty() && !hole::any_in(own.resource);
        if differs(written.arn.service, own.service)
            || (is_bucket && differs(written.arn.resource_type(), own.resource))
        {
            let message =
                format!("`{}` is not the resource that this policy is on", written.item.text);
            findings.add(&written.item.span, message);
        }
    }
}
