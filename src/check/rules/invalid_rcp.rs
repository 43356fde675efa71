use crate::check::parts::{entries, is_allow, listed};
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::catalog;
use crate::iam::policy::{Kind, PrincipalPattern, Statement};
use crate::text::{Severity, Span, hole};

pub static RULE: Rule = Rule {
    id: "invalid-rcp",
    group: Group::Validity,
    severity: Severity::Error,
    summary: "a resource control policy has what Organizations refuses",
    explanation: "\
        A resource control policy has version `2012-10-17` and only Deny statements. Their \
        principal is `*`, and they name actions of the services that support RCPs, with neither \
        `NotAction` nor a bare `*`.",
    aws_codes: &[
        "RCP_SYNTAX_ERROR_PRINCIPAL",
        "RCP_SYNTAX_ERROR_ALLOW",
        "RCP_SYNTAX_ERROR_NOTACTION",
        "RCP_SYNTAX_ERROR_ACTION",
    ],
    example: Example::File {
        name: "rcp.yaml",
        bad: r#"Resources:
  Perimeter:
    Type: AWS::Organizations::Policy
    Properties:
      Name: perimeter
      Type: RESOURCE_CONTROL_POLICY
      Content:
        Version: "2012-10-17"
        Statement:
          - {Effect: Deny, Principal: "*", Action: "*", Resource: "*"}"#,
        good: r#"Resources:
  Perimeter:
    Type: AWS::Organizations::Policy
    Properties:
      Name: perimeter
      Type: RESOURCE_CONTROL_POLICY
      Content:
        Version: "2012-10-17"
        Statement:
          - {Effect: Deny, Principal: "*", Action: "s3:DeleteBucket", Resource: "*"}"#,
        beside: &[],
    },
    check: RunsOn::Statement(check),
};

fn check(document: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    // The one Allow is AWS's own `RCPFullAWSAccess`, which exports contain.
    let is_default = is_allow(statement)
        && statement.conditions.is_empty()
        && listed(&statement.actions).iter().any(|entry| entry.pattern.is_any());
    if document.kind != Kind::Rcp || is_default {
        return;
    }
    let mut refuse = |span: &Span, what: &str| {
        findings.add(span, format!("a resource control policy cannot have {what}"));
    };
    if document.policy.version.as_ref().is_none_or(|version| version.value == "2008-10-17") {
        refuse(document.policy.span(), "another version than `2012-10-17`");
    }
    if is_allow(statement) {
        refuse(&statement.anchor(), "an Allow");
    }
    if let Some(actions) = statement.actions.as_ref().filter(|actions| actions.negated) {
        refuse(&actions.key_span, "`NotAction`");
    }
    if let Some(principals) = statement.principals.as_ref().filter(|it| it.negated) {
        refuse(&principals.key_span, "`NotPrincipal`");
    }
    for entry in entries(&statement.principals).filter(|entry| !hole::any_in(&entry.text)) {
        if entry.pattern != PrincipalPattern::Everyone {
            refuse(&entry.span, "another principal than `*`");
        }
    }
    for entry in listed(&statement.actions).iter().filter(|entry| !entry.pattern.has_holes()) {
        if !catalog::supports_rcp(entry.text.split(':').next().unwrap_or_default()) {
            refuse(
                &entry.span,
                &format!("`{}`, which names no service that supports RCPs", entry.text),
            );
        }
    }
}
