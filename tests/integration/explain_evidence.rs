//! How `explain` weighs an error against policies. Most pastes follow the shape of a public report.

use crate::common::{Run, Scratch, allow, policy, run_in};
use serde_json::json;

const ACCOUNT: &str = "111122223333";
const BY_SCP: &str = "with an explicit deny in a service control policy";
const BY_IDENTITY: &str = "because no identity-based policy allows the action";
const BARE: &str = "UnauthorizedOperation: You are not authorized to perform this operation.";

fn denied(role: &str, action: &str, resource: &str, reason: &str) -> String {
    format!(
        "User: arn:aws:sts::{ACCOUNT}:assumed-role/{role}/1700000000000000001 is not authorized to perform: {action} on resource: {resource} {reason}"
    )
}

fn ec2(resource: &str) -> String {
    format!("arn:aws:ec2:eu-west-1:{ACCOUNT}:{resource}")
}

fn explain(paste: &str, files: &[(&str, &str)], arguments: &[&str]) -> Run {
    run_in(Scratch::with(files).path(), &[&["explain", "--error", "-"], arguments].concat(), paste)
}

#[test]
fn with_no_policies_it_says_what_to_pass() {
    let paste = denied("app", "ec2:RunInstances", &ec2("instance/*"), BY_SCP);
    explain(&paste, &[], &[]).exits(1).snapshot("explain-no-policies");
    explain(BARE, &[], &[]).exits(3).says("does not say which action");
}

#[test]
fn a_layer_that_was_not_given_is_asked_for() {
    let paste = denied("karpenter", "ec2:RunInstances", &ec2("instance/*"), BY_SCP);
    let run = explain(&paste, &[], &["--managed", "AdministratorAccess"]);
    run.exits(0).says("none was given").says("--scp FILE");
}

#[test]
fn an_undecided_deny_is_the_likely_cause_even_without_identity_policies() {
    let scp = policy(json!({"Sid": "SmallOnly", "Effect": "Deny", "Action": "ec2:RunInstances",
        "Resource": "arn:aws:ec2:*:*:instance/*", "Condition": {"StringNotLike": {"ec2:InstanceType": "t3.*"}}}));
    let paste = denied("karpenter", "ec2:RunInstances", &ec2("instance/*"), BY_SCP);
    let files = [("scp.json", &*scp)];
    explain(&paste, &files, &["--scp", "scp.json"]).exits(1).says("likely cause: `SmallOnly`");
    explain(&paste, &files, &["--scp", "scp.json", "--set", "instance-type=t3.small"]).exits(0);
    // No Deny applied, so this one cannot be the cause.
    let implicit = paste.replace(BY_SCP, BY_IDENTITY);
    explain(&implicit, &files, &["--scp", "scp.json", "--managed", "AdministratorAccess"])
        .never_says("likely");
}

#[test]
fn the_setting_that_explains_the_deny_is_named() {
    let scp = policy(json!({"Effect": "Deny", "Action": "ec2:RunInstances",
        "Resource": "arn:aws:ec2:*:*:volume/*", "Condition": {"Bool": {"ec2:Encrypted": "false"}}}));
    let paste = denied("karpenter", "ec2:RunInstances", &ec2("volume/*"), BY_SCP);
    let arguments =
        ["--scp", "scp.json", "--workload", "karpenter@1.8", "--set", "volume-encrypted=true"];
    explain(&paste, &[("scp.json", &scp)], &arguments[..4])
        .exits(1)
        .says("--set volume-encrypted=false");
    explain(&paste, &[("scp.json", &scp)], &arguments).exits(0);
}

#[test]
fn another_programs_call_is_not_given_a_workloads_tags() {
    let tagged = policy(json!({"Effect": "Allow", "Action": "ec2:RunInstances", "Resource": "*",
        "Condition": {"StringEquals": {"aws:RequestTag/team": "a"}}}));
    let paste = denied("build", "ec2:RunInstances", &ec2("instance/*"), BY_IDENTITY);
    let run = explain(&paste, &[("p.json", &tagged)], &["p.json"]);
    run.exits(1).says("likely cause").says("aws:RequestTag/team").never_says("Karpenter");
}

const TEMPLATE: &str = "\
Parameters:
  ClusterName: {Type: String}
Resources:
  Nodes:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Sub Nodes-${ClusterName}
      AssumeRolePolicyDocument:
        Statement: {Effect: Allow, Action: sts:AssumeRole, Principal: {Service: ec2.amazonaws.com}}
  Controller:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Sub ${ClusterName}-launcher
      AssumeRolePolicyDocument:
        Statement:
          Effect: Allow
          Action: sts:AssumeRole
          Principal: {Service: pods.eks.amazonaws.com}
      Policies:
        - PolicyName: pass
          PolicyDocument:
            Statement: {Effect: Allow, Action: iam:PassRole, Resource: !GetAtt Nodes.Arn}
";

#[test]
fn the_role_and_the_cluster_come_from_the_callers_name() {
    let passing = |role: &str, passed: &str| {
        let paste = denied(
            role,
            "iam:PassRole",
            &format!("arn:aws:iam::{ACCOUNT}:role/{passed}"),
            BY_IDENTITY,
        );
        explain(&paste, &[("t.yaml", TEMPLATE)], &["t.yaml"])
    };
    passing("blue-launcher", "Nodes-blue").exits(0).says("the cluster is `blue`");
    passing("blue-launcher", "Nodes-green").exits(1).says("Nodes-blue").never_says("likely");
    passing("other", "role").exits(1).says("`other`, is none of the roles");
}

#[test]
fn pod_identity_needs_to_tag_the_session() {
    let paste =
        "AccessDeniedException: EKS does not have permissions to assume the associated role";
    explain(paste, &[("t.yaml", TEMPLATE)], &["t.yaml", "--role", "Controller"])
        .exits(1)
        .says("sts:TagSession");
    explain(paste, &[], &[]).exits(1).says("--resource-policy");
}

#[test]
fn cloudtrail_gives_the_claims_that_sts_leaves_out() {
    let issuer = "oidc.eks.eu-west-1.amazonaws.com/id/A1";
    let provider = format!("arn:aws:iam::{ACCOUNT}:oidc-provider/{issuer}");
    let trust = policy(
        json!({"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity", "Principal": {"Federated": provider},
        "Condition": {"StringEquals": {format!("{issuer}:sub"): "system:serviceaccount:dns:sync"}}}),
    );
    let record = |provider: &str, account: &str| {
        let record = json!({
            "userIdentity": {"userName": format!("system:serviceaccount:{account}"), "identityProvider": provider},
            "eventSource": "sts.amazonaws.com", "eventName": "AssumeRoleWithWebIdentity",
            "errorCode": "AccessDenied", "errorMessage": "An unknown error occurred",
        });
        explain(
            &record.to_string(),
            &[("trust.json", &trust)],
            &["--resource-policy", "trust.json"],
        )
    };
    record(&provider, "default:sync")
        .exits(1)
        .says("system:serviceaccount:default:sync")
        .never_says("likely");
    record(&provider.replace("A1", "B2"), "dns:sync").exits(1).says("id/B2");
    record(&provider, "dns:sync").exits(0);
}

#[test]
fn a_redaction_is_no_mismatch() {
    let listeners = policy(allow(
        "elasticloadbalancing:AddTags",
        "arn:aws:elasticloadbalancing:*:*:listener/app/*/*/*",
    ));
    let paste = "Failed deploy model due to AccessDenied: User: arn:<the role> is not authorized to perform: \
        elasticloadbalancing:AddTags on resource: arn:aws:elasticloadbalancing:<REGION>:<ACCOUNT>:listener/app/<LISTENER>";
    explain(paste, &[("p.json", &listeners)], &["p.json"]).exits(0);

    let passing = policy(allow("iam:PassRole", format!("arn:aws:iam::{ACCOUNT}:role/nodes")));
    let pass = |role: &str| {
        let paste = denied(
            "app",
            "iam:PassRole",
            &format!("arn:aws:iam::{ACCOUNT}:role/{role}"),
            BY_IDENTITY,
        );
        explain(&paste.replace(ACCOUNT, "xxxxxxxxxxxxx"), &[("p.json", &passing)], &["p.json"])
    };
    pass("nodes").exits(0);
    pass("{redacted}").exits(1).says("proves nothing").never_says("--var");
}

#[test]
fn the_programs_own_words_tell_which_call_failed() {
    let node_policy = ["--managed", "AmazonEKSWorkerNodePolicy"];
    let attach = format!(
        "rpc error: could not attach volume \"vol-1\" to node \"i-1\": {BARE} Encoded authorization failure message: a-...CUT"
    );
    explain(&attach, &[], &node_policy)
        .exits(1)
        .says("ec2:AttachVolume")
        .says("AmazonEBSCSIDriverPolicy")
        .says("=MESSAGE");
    let retyped = "\"userAgent\":\"amazon-vpc-cni-k8s\",\"errorCode\":\"Client.UnauthorizedOperation\",\
        \"errorMessage\":\"You are not authorized to perform this operation ....\neventName : CreateNetworkInterface\n";
    explain(retyped, &[], &node_policy)
        .exits(1)
        .says("a call of `CreateNetworkInterface`")
        .says("AmazonEKS_CNI_Policy");
}

#[test]
fn node_credentials_are_seen_through_a_made_up_account() {
    let paste = "AccessDenied: User: arn:aws:sts::12345678912345:assumed-role/workers/i-0xxxx is not authorized to perform: \
        autoscaling:DescribeAutoScalingGroups";
    explain(paste, &[], &[]).exits(1).says("`i-0xxxx`, so these are node credentials");
}

#[test]
fn assuming_a_role_needs_its_trust_policy_too() {
    let paste = "An error occurred (AccessDenied) when calling the AssumeRole operation: User: arn:aws:iam::***:user/ci \
        is not authorized to perform: sts:AssumeRole on resource: arn:aws:iam::444455556666:role/admin";
    explain(paste, &[], &["--managed", "AdministratorAccess"])
        .exits(0)
        .says("the trust policy has to allow it too");
}

#[test]
fn lookalikes_are_not_policy_denies() {
    for (paste, meaning) in [
        (
            "WebIdentityErr: failed to retrieve credentials\ncaused by: dial tcp: i/o timeout",
            "could not reach STS",
        ),
        ("InvalidIdentityToken: Incorrect token audience", "client ids"),
        ("pods is forbidden: User \"system:serviceaccount:a:b\" cannot list", "RBAC"),
    ] {
        explain(paste, &[], &[]).exits(0).says(meaning);
    }
}

#[test]
fn a_symptom_beside_a_deny_counts_only_if_it_shows_another() {
    let prices = denied("karpenter", "pricing:GetProducts", "*", BY_IDENTITY);
    let paste = format!(
        "{prices}\nINFO Cordoned node\nERROR AuthFailure.ServiceLinkedRoleCreationNotPermitted\n"
    );
    let answer = explain(
        &paste,
        &[("p.json", &policy(allow("ec2:*", "*")))],
        &["p.json", "--format", "json"],
    )
    .json();
    let actions: Vec<_> =
        answer["results"].as_array().unwrap().iter().map(|result| &result["action"]).collect();
    assert_eq!(actions, ["pricing:GetProducts", "iam:CreateServiceLinkedRole"]);
}

#[test]
fn a_setting_must_be_some_workloads() {
    explain(BARE, &[], &["--set", "ip-family=ipv7"]).exits(2).says("did you mean");
    explain(BARE, &[], &["--workload", "node", "--set", "ip-family=ipv6"])
        .exits(2)
        .says("no setting");
}

#[test]
fn a_paste_cannot_write_to_the_terminal() {
    let paste =
        denied("app", "s3:GetObject", "arn:aws:s3:::b/\u{1b}]0;x\u{7}\\u001b[2J\u{202e}", "");
    for format in ["text", "json", "markdown"] {
        explain(&paste, &[], &["--format", format])
            .exits(1)
            .never_says("\u{1b}")
            .never_says("\u{202e}");
    }
}

#[test]
fn in_china_ec2_goes_by_two_names() {
    let role = format!("arn:aws-cn:iam::{ACCOUNT}:role/nodes");
    let paste =
        denied("karpenter", "iam:PassRole", &role, BY_IDENTITY).replace("aws:sts", "aws-cn:sts");
    let passing_to = |services: &[&str]| {
        let statement = json!({"Effect": "Allow", "Action": "iam:PassRole", "Resource": role,
            "Condition": {"StringEquals": {"iam:PassedToService": services}}});
        explain(&paste, &[("p.json", &policy(statement))], &["p.json"])
    };
    passing_to(&["ec2.amazonaws.com"]).exits(1).says("ec2.amazonaws.com.cn");
    passing_to(&["ec2.amazonaws.com.cn"]).exits(1).says("allow both");
    passing_to(&["ec2.amazonaws.com", "ec2.amazonaws.com.cn"]).exits(0);
}

#[test]
fn a_dry_run_on_a_template_that_does_not_exist() {
    let own = policy(json!({"Effect": "Allow", "Action": "ec2:CreateFleet", "Resource": "*",
        "Condition": {"StringLike": {"aws:ResourceTag/karpenter.sh/nodepool": "*"}}}));
    let paste = denied("karpenter", "ec2:CreateFleet", &ec2("launch-template/*"), BY_IDENTITY);
    let run = explain(&paste, &[("p.json", &own)], &["p.json", "--workload", "karpenter@1.5.0"]);
    run.exits(1).says("a template that does not exist");
}

#[test]
fn a_wildcard_in_an_exact_test_fails_for_any_service_account() {
    let issuer = "oidc.eks.eu-west-1.amazonaws.com/id/A1";
    let trust = policy(json!({"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity",
        "Principal": {"Federated": format!("arn:aws:iam::{ACCOUNT}:oidc-provider/{issuer}")},
        "Condition": {"StringEquals": {format!("{issuer}:sub"): "system:serviceaccount:dns:*"}}}));
    let paste = "Not authorized to perform sts:AssumeRoleWithWebIdentity";
    explain(paste, &[("t.json", &trust)], &["--resource-policy", "t.json"])
        .exits(1)
        .says("StringLike");
}

#[test]
fn a_volume_that_disappears_points_to_its_key() {
    let paste =
        "could not create volume: InvalidVolume.NotFound: The volume 'vol-1' does not exist";
    explain(paste, &[], &["--managed", "AmazonEBSCSIDriverPolicy"])
        .exits(1)
        .says("kms:CreateGrant");
}
