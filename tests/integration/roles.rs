//! Which role a workload is tried as, and whether its pod can get that role.

use crate::common::{Run, Scratch};

const ISSUER: &str = "oidc.eks.us-east-1.amazonaws.com/id/ABC";
const CNI: &str = "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy";
const WORKER: &str = "arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy, arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly";
const EC2: &str = "Principal: {Service: ec2.amazonaws.com}, Action: sts:AssumeRole";
const PODS: &str =
    "Principal: {Service: pods.eks.amazonaws.com}, Action: [sts:AssumeRole, sts:TagSession]";

fn role(name: &str, trust: &str, policies: &str) -> String {
    format!(
        "  {name}:\n    Type: AWS::IAM::Role\n    Properties:\n      RoleName: {name}\n      ManagedPolicyArns: [{policies}]\n      \
         AssumeRolePolicyDocument:\n        Version: 2012-10-17\n        Statement:\n          - {{Effect: Allow, {trust}}}\n"
    )
}

fn irsa(operator: &str, subject: &str) -> String {
    format!(
        "Principal: {{Federated: 'arn:aws:iam::111122223333:oidc-provider/{ISSUER}'}}, Action: sts:AssumeRoleWithWebIdentity,\n             \
         Condition: {{{operator}: {{'{ISSUER}:sub': 'system:serviceaccount:{subject}'}}}}"
    )
}

fn association(role: &str, service_account: &str) -> String {
    format!(
        "  Link:\n    Type: AWS::EKS::PodIdentityAssociation\n    Properties: {{ClusterName: demo, Namespace: kube-system, \
         ServiceAccount: {service_account}, RoleArn: !GetAtt {role}.Arn}}\n"
    )
}

fn cni(resources: &[String], extra: &[&str]) -> Run {
    let scratch = Scratch::with(&[("stack.yaml", &format!("Resources:\n{}", resources.concat()))]);
    scratch.run(&[&["simulate", "stack.yaml", "--workload", "vpc-cni"], extra].concat())
}

#[test]
fn irsa_is_checked_against_the_service_account() {
    let stack = [
        role("Cni", &irsa("StringEquals", "kube-system:aws-node"), CNI),
        role("NodeRole", EC2, WORKER),
    ];
    cni(&stack, &[])
        .exits(0)
        .says("taken from the trust policy")
        .says("`NodeRole`, which would not do");
    cni(&stack, &["--set", "service-account=kube-system/other"])
        .exits(1)
        .snapshot("roles_wrong_service_account");
}

#[test]
fn a_wildcard_subject_needs_string_like() {
    cni(&[role("Cni", &irsa("StringLike", "kube-system:*"), CNI)], &[]).exits(0);
    cni(&[role("Cni", &irsa("StringEquals", "kube-system:*"), CNI)], &[])
        .exits(1)
        .says("takes a wildcard literally");
}

#[test]
fn pod_identity_needs_tag_session() {
    cni(&[role("Cni", PODS, CNI), association("Cni", "aws-node")], &[]).exits(0);
    let without = PODS.replace(", sts:TagSession", "");
    cni(&[role("Cni", &without, CNI), association("Cni", "aws-node")], &[])
        .exits(1)
        .says("does not list `sts:TagSession`");
}

#[test]
fn an_association_for_another_name_leaves_the_pod_with_the_node_role() {
    let stack = [role("Cni", PODS, CNI), association("Cni", "cni"), role("NodeRole", EC2, WORKER)];
    cni(&stack, &["--set", "service-account=kube-system/aws-node"])
        .exits(1)
        .says("the role's association is for `kube-system/cni`")
        .says("as `NodeRole`");
}

#[test]
fn each_of_several_roles_is_run_and_one_can_be_chosen() {
    let stack = [role("Blue", PODS, CNI), role("Green", PODS, CNI)];
    cni(&stack, &[]).exits(0).snapshot("roles_several");
    cni(&stack, &["--role", "Green"]).exits(0).says("as `Green`");
    cni(&stack, &["--role", "Gren"]).exits(2).says("did you mean `Green`?");
}

#[test]
fn loose_policies_in_a_folder_do_not_hide_each_others_denies() {
    let allow = |action: &str| {
        format!(r#"{{"Statement": {{"Effect": "Allow", "Action": "{action}", "Resource": "*"}}}}"#)
    };
    let scratch =
        Scratch::with(&[("iam/app.json", &allow("s3:*")), ("iam/admin.json", &allow("*"))]);
    scratch
        .run(&["simulate", "iam", "--action", "ec2:DescribeImages"])
        .exits(2)
        .says("do not combine");
    scratch
        .run(&["simulate", "iam/app.json", "iam/admin.json", "--action", "ec2:DescribeImages"])
        .exits(0);
}

#[test]
fn the_configuration_gives_the_role_the_version_and_the_scps() {
    let config = "version = 1\n[[environment]]\nname = 'prod'\npaths = ['stack.yaml']\nscp = [['scp.json']]\n\
                  [[environment.workload]]\nname = 'vpc-cni@1.20'\nrole = 'Green'\n";
    let scp = r#"{"Statement": {"Sid": "NoTags", "Effect": "Deny", "Action": "ec2:CreateTags", "Resource": "*"}}"#;
    let stack = format!("Resources:\n{}{}", role("Blue", PODS, CNI), role("Green", PODS, CNI));
    let scratch =
        Scratch::with(&[("iamcheck.toml", config), ("stack.yaml", &stack), ("scp.json", scp)]);
    for selector in [["--environment", "prod"], ["--", "stack.yaml"]] {
        let run = scratch.run(&[&["simulate", "--workload", "vpc-cni"], &selector[..]].concat());
        run.exits(1)
            .says("`NoTags`")
            .says("1.20, as `Green`")
            .says("`FullAWSAccess` is taken to be attached");
    }
}
