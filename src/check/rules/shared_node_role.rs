use crate::check::parts::{is_allow, listed};
use crate::check::{Example, Findings, Group, Holder, Rule, RunsOn};
use crate::iam::policy::{PrincipalPattern, Truth};
use crate::text::{Severity, Span, hole};
use crate::workload;

pub static RULE: Rule = Rule {
    id: "shared-node-role",
    group: Group::Risk,
    severity: Severity::Warning,
    summary: "one role serves both the nodes and a controller",
    explanation: "\
        Any pod on the host network can take the node's credentials. If the node's role is also \
        a controller's, by IRSA, by Pod Identity or by holding Karpenter's permissions, those \
        pods can do all that the controller can. Give the controller a role of its own.",
    aws_codes: &[],
    example: Example::File {
        name: "roles.yaml",
        bad: r#"Resources:
  NodeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement:
          - Effect: Allow
            Action: [sts:AssumeRole, sts:TagSession]
            Principal:
              Service: [ec2.amazonaws.com, pods.eks.amazonaws.com]"#,
        good: r#"Resources:
  NodeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement:
          - Effect: Allow
            Action: [sts:AssumeRole, sts:TagSession]
            Principal:
              Service: [ec2.amazonaws.com]"#,
        beside: &[],
    },
    check: RunsOn::Holder(check),
};

fn check(holder: &Holder<'_>, findings: &mut Findings<'_>) {
    let Some((role, trust)) = holder.identity.and_then(|role| Some((role, role.trust.as_ref()?)))
    else {
        return;
    };
    let trusted = |is_wanted: fn(&PrincipalPattern) -> bool| {
        let allows = trust.policy.statements.iter().filter(|it| is_allow(it) && it.gap.is_none());
        let mut entries = allows.flat_map(|it| listed(&it.principals));
        entries.find(|it| it.gap.is_none() && is_wanted(&it.pattern)).map(|it| &it.span)
    };
    let Some(nodes) = trusted(is_ec2) else { return };
    let pods = trusted(is_pods).map(|span| (span, "pods assume it"));
    let Some((controller, label)) =
        pods.or_else(|| Some((launching(holder)?, "it launches nodes")))
    else {
        return;
    };
    let message = format!(
        "the nodes hold a controller's permissions, because both use the role `{}`",
        role.label()
    );
    let finding = findings.add(controller, message).label(nodes, "EC2 instances assume it");
    finding.note(format!(
        "{label}, and any pod that reaches instance metadata gets the same credentials"
    ));
    finding.help("give the controller a role of its own");
}

fn is_ec2(principal: &PrincipalPattern) -> bool {
    matches!(principal, PrincipalPattern::Service(name) if name.starts_with("ec2."))
}

fn is_pods(principal: &PrincipalPattern) -> bool {
    match principal {
        PrincipalPattern::Service(name) => name.starts_with("pods.eks."),
        PrincipalPattern::Federated(provider) => {
            provider.split_once(":oidc-provider/").map_or_else(
                || hole::any_in(provider) && !provider.contains(":saml-provider/"),
                |(_, issuer)| issuer.starts_with("oidc.eks.") || hole::any_in(issuer),
            )
        }
        _ => false,
    }
}

/// Where an EKS node's role is given `ec2:CreateFleet` by name, as Karpenter is.
fn launching<'a>(holder: &Holder<'a>) -> Option<&'a Span> {
    holder.policies.iter().find(|named| named.name.starts_with("AmazonEKSWorkerNode"))?;
    let own = holder.policies.iter().filter(|named| !named.aws_managed && !named.is_generated());
    let statements = own.flat_map(|named| {
        workload::launch_actions().flat_map(|action| named.policy.statements_for(action))
    });
    let allows = statements
        .filter(|(_, it, matched)| *matched == Truth::Yes && is_allow(it) && it.gap.is_none());
    let mut entries = allows.flat_map(|(_, statement, _)| listed(&statement.actions));
    entries
        .find(|entry| {
            workload::launch_actions().any(|action| entry.pattern.as_literal() == Some(action))
        })
        .map(|entry| &entry.span)
}
