//! A policy that allows everything is no use to a pod that does not get its role.

use crate::common::{Run, Scratch};
use serde_json::{Value, json};

const ROLE: &str = "arn:aws:iam::111122223333:role/karpenter";
const ISSUER: &str = "oidc.eks.eu-west-1.amazonaws.com/id/ABC";

fn role(name: &str, action: Value, principal: Value, allowed: Value) -> Value {
    let document = |statement| json!({"Version": "2012-10-17", "Statement": statement});
    json!({"Type": "AWS::IAM::Role", "Properties": {
        "RoleName": name,
        "AssumeRolePolicyDocument": document(json!({"Effect": "Allow", "Action": action, "Principal": principal})),
        "Policies": [{"PolicyName": "p", "PolicyDocument": document(json!({"Effect": "Allow", "Action": allowed, "Resource": "*"}))}],
    }})
}

fn controller(action: Value, principal: Value) -> Value {
    let allowed = json!([
        "ec2:CreateFleet",
        "ec2:RunInstances",
        "ec2:CreateLaunchTemplate",
        "ec2:TerminateInstances",
        "pricing:GetProducts",
        "*"
    ]);
    role("karpenter", action, principal, allowed)
}

fn by_irsa(issuer: &str) -> Value {
    let provider = format!("arn:aws:iam::111122223333:oidc-provider/{issuer}");
    controller(json!("sts:AssumeRoleWithWebIdentity"), json!({"Federated": provider}))
}

fn by_pod_identity() -> Value {
    controller(
        json!(["sts:AssumeRole", "sts:TagSession"]),
        json!({"Service": "pods.eks.amazonaws.com"}),
    )
}

fn association(cluster: &str) -> Value {
    json!({"Type": "AWS::EKS::PodIdentityAssociation", "Properties": {
        "ClusterName": cluster, "Namespace": "kube-system", "ServiceAccount": "karpenter", "RoleArn": ROLE,
    }})
}

fn service_account(annotations: Value) -> String {
    let metadata =
        json!({"name": "karpenter", "namespace": "kube-system", "annotations": annotations});
    json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}).to_string()
}

fn node_class(role: &str) -> String {
    format!(
        "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {{name: default}}\nspec:\n  role: {role}\n"
    )
}

fn project(resources: Value, manifest: &str) -> Scratch {
    let template = format!("{:#}", json!({"Resources": resources}));
    Scratch::with(&[("infra/stack.json", &template), ("k8s/manifest.yaml", manifest)])
}

fn karpenter(project: &Scratch, more: &[&str]) -> Run {
    let place = "--cluster prod --region eu-west-1 --account 111122223333";
    project.simulate(&format!(". --workload karpenter@1.8 {place}"), more)
}

#[test]
fn an_annotation_must_lead_to_the_role() {
    let annotated = |key: &str, value: &str| {
        project(json!({"K": by_irsa(ISSUER)}), &service_account(json!({key: value})))
    };
    let key = "eks.amazonaws.com/role-arn";
    karpenter(&annotated(key, ROLE), &[]).exits(0);
    karpenter(&annotated("eks.amazonaws.com/rolearn", ROLE), &[]).exits(3).says("nothing gives");
    karpenter(&annotated(key, "karpenter"), &[]).exits(3).says("which is not an ARN");
    for wrong in [ROLE.replace("karpenter", "karpentr"), ROLE.replace("1111", "9999")] {
        karpenter(&annotated(key, &wrong), &[]).exits(3).says("which is not in the inputs");
    }
    let mistyped = annotated(key, &ROLE.replace("karpenter", "karpentr"));
    karpenter(&mistyped, &[]).snapshot("credentials_mistyped_annotation");
    karpenter(&mistyped, &["--role", "karpenter"]).exits(0).says("not the role that was tried");
}

#[test]
fn an_association_must_be_in_the_cluster() {
    let run = |resources| karpenter(&project(resources, ""), &[]);
    run(json!({"K": by_pod_identity()})).exits(0).says("taken to exist outside the inputs");
    run(json!({"K": by_pod_identity(), "A": association("staging")}))
        .exits(3)
        .says("in the cluster `staging`, not in `prod`");
    run(json!({"K": by_pod_identity(), "A": association("staging"), "B": association("prod")}))
        .exits(0)
        .never_says("taken to exist");
}

#[test]
fn the_release_says_which_cluster_an_association_must_be_in() {
    let main = r#"
resource "aws_eks_cluster" "this" { name = "prod" }
resource "aws_eks_pod_identity_association" "karpenter" {
  cluster_name    = "staging"
  namespace       = "kube-system"
  service_account = "karpenter"
  role_arn        = "arn:aws:iam::111122223333:role/karpenter"
}
resource "helm_release" "karpenter" {
  chart     = "karpenter"
  namespace = "kube-system"
  values    = [yamlencode({ settings = { clusterName = "prod" } })]
}
"#;
    let project = project(json!({"K": by_pod_identity()}), "");
    project.write("cluster/main.tf", main);
    project
        .run(&["simulate", ".", "--workload", "karpenter@1.8"])
        .exits(3)
        .says("in the cluster `staging`, not in `prod`");
}

#[test]
fn the_trusted_issuer_must_be_one_that_the_cluster_can_have() {
    let run = |issuer: &str| karpenter(&project(json!({"K": by_irsa(issuer)}), ""), &[]);
    run(ISSUER).exits(0);
    run(&format!("https://{ISSUER}")).exits(1).says("cannot assume its role");
    run(&ISSUER.replace("eu-west-1", "us-east-1")).exits(3).says("trusts a cluster in `us-east-1`");
}

#[test]
fn check_tells_of_a_node_class_whose_role_is_not_defined() {
    let stray = project(json!({"K": by_pod_identity()}), &node_class("mistyped"));
    stray.run(&["check"]).says("no input defines its role `mistyped`");
    stray.run(&["check", "k8s"]).exits(0).never_says("mistyped");
}

#[test]
fn diff_is_undecided_when_a_node_class_loses_its_role() {
    let node =
        role("nodes", json!("sts:AssumeRole"), json!({"Service": "ec2.amazonaws.com"}), json!("*"));
    let resources = json!({"K": by_pod_identity(), "N": node});
    let [old, new] = ["nodes", "nodez"].map(|name| project(resources.clone(), &node_class(name)));
    let [old_path, new_path] = [&old, &new].map(|side| side.path().to_string_lossy());
    new.run(&["diff", &old_path, &new_path])
        .says("no input defines its role `nodez`")
        .never_says("equal");
    new.run(&["diff", &new_path, &new_path]).exits(0).says("equal");
}

#[test]
fn a_policy_that_eksctl_generates_is_not_taken_for_a_variable() {
    let config = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: a, region: us-east-1}\niam:\n  withOIDC: true\n  serviceAccounts:\n    - metadata: {name: aws-load-balancer-controller, namespace: kube-system}\n      wellKnownPolicies: {awsLoadBalancerController: true}\n";
    Scratch::with(&[("cluster.yaml", config)])
        .run(&["simulate", ".", "--workload", "load-balancer-controller"])
        .exits(3)
        .never_says("--var");
}

#[test]
fn the_role_of_a_node_class_must_trust_ec2() {
    let node =
        role("nodes", json!("sts:AssumeRole"), json!({"Service": "eks.amazonaws.com"}), json!("*"));
    let project = project(json!({"K": by_pod_identity(), "N": node}), &node_class("nodes"));
    project.run(&["check"]).says("cannot assume its role");
}

#[test]
fn an_environment_that_does_not_apply_is_mentioned() {
    let project = project(json!({"K": by_pod_identity()}), "");
    project.write(
        "iamcheck.toml",
        "version = 1\n[[environment]]\nname = \"prod\"\npaths = [\"infra\"]\n",
    );
    karpenter(&project, &[]).says("settings for `prod` do not apply");
}

#[test]
fn only_an_action_that_no_earlier_version_needs_is_called_new() {
    let policy =
        json!({"Statement": {"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}});
    let project = Scratch::with(&[("policy.json", &policy.to_string())]);
    karpenter(&project, &["--format", "json"])
        .says("has needed `ec2:DescribeImages` since 0.14")
        .never_says("has needed `ec2:DescribeInstanceTypeOfferings`");
}
