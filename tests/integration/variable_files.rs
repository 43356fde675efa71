//! Environments without configuration: tfvars files, parameter files and `TF_VAR_`.

use serde_json::Value;

use crate::common::{Scratch, list, run_with, text};

const ROOT: &str = r#"
variable "action" { default = "s3:GetObject" }
variable "name" { type = string }
resource "aws_iam_policy" "p" {
  name   = var.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = [var.action, "sqs:Shared"], Resource = "*" }] })
}
"#;

const TEMPLATE: &str = "
Parameters:
  Action: { Type: String, Default: 's3:GetObject' }
Resources:
  Policy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: '2012-10-17'
        Statement: [{ Effect: Allow, Action: !Ref Action, Resource: '*' }]
";

const KARPENTER: &str = r#"
variable "cluster_name" { type = string }
resource "aws_iam_role" "karpenter" {
  name               = "karpenter-${var.cluster_name}"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "pods.eks.amazonaws.com" } }] })
  inline_policy {
    name   = "karpenter"
    policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["ec2:CreateFleet", "ec2:RunInstances", "ec2:CreateLaunchTemplate"], Resource = "*" }] })
  }
}
resource "aws_eks_pod_identity_association" "karpenter" {
  cluster_name    = var.cluster_name
  namespace       = "kube-system"
  service_account = "karpenter"
  role_arn        = aws_iam_role.karpenter.arn
}
"#;

fn two_environments() -> Scratch {
    Scratch::with(&[
        (".git/HEAD", ""),
        ("infra/main.tf", ROOT),
        ("infra/envs/dev.tfvars", "name = \"dev\"\n"),
        ("infra/envs/prod.tfvars", "name = \"prod\"\naction = \"s3:OnlyProd\"\n"),
    ])
}

fn scopes(scratch: &Scratch, arguments: &[&str]) -> Vec<String> {
    let report = scratch.run(&[&["check", "--format", "json"], arguments].concat()).json();
    let mut scopes: Vec<_> =
        list(&report["findings"]).iter().map(|x| text(&x["scope"]).to_owned()).collect();
    scopes.sort();
    scopes
}

#[test]
fn what_all_share_is_told_once_and_what_differs_names_its_environment() {
    let scratch = two_environments();
    scratch.run(&["check"]).snapshot("tfvars_environments");
    for paths in [&[][..], &["infra/main.tf"], &["infra/main.tf", "infra/envs/prod.tfvars"]] {
        assert_eq!(scopes(&scratch, paths), ["infra", "infra/envs/prod.tfvars"]);
    }
    scratch.run(&["check", "--var-file", "infra/envs/dev.tfvars"]).never_says("OnlyProd");
}

#[test]
fn samples_and_backends_are_no_environments_and_a_broken_file_does_not_stop_the_run() {
    let scratch = two_environments();
    for name in ["example.tfvars", "prod.tfvars.example", "samples/a.tfvars"] {
        scratch.write(&format!("infra/{name}"), "action = \"s3:Sample\"\n");
    }
    scratch.write("infra/backend.tfvars", "bucket = \"state\"\naction = \"s3:Sample\"\n");
    scratch.write("infra/envs/broken.tfvars", "name = [\n");
    scratch.write("infra/envs/misfit.tfvars", "name = [1]\n");
    let run = scratch.run(&["check", "--verbose"]);
    run.says("OnlyProd").says("broken.tfvars").says("misfit.tfvars").never_says("s3:Sample");
    assert_ne!(run.code, 2);
}

#[test]
fn a_file_beside_the_roots_belongs_to_the_one_that_declares_its_variables() {
    let scratch = Scratch::with(&[
        (".git/HEAD", ""),
        ("stacks/iam/main.tf", ROOT),
        ("stacks/network/main.tf", "variable \"name\" {}\n"),
        ("envs/prod/terraform.tfvars", "name = \"prod\"\naction = \"s3:OnlyProd\"\n"),
    ]);
    for paths in [&[][..], &["envs/prod/terraform.tfvars"]] {
        assert_eq!(scopes(&scratch, paths), ["envs/prod/terraform.tfvars"; 2]);
    }
}

#[test]
fn each_parameter_file_is_an_environment_of_its_template() {
    let scratch = Scratch::with(&[
        (".git/HEAD", ""),
        ("templates/iam.yaml", TEMPLATE),
        ("config/dev.json", r#"{"Parameters": {"Action": "s3:PutObject"}}"#),
        ("config/prod.json", r#"[{"ParameterKey": "Action", "ParameterValue": "s3:OnlyProd"}]"#),
        ("config/other.json", r#"[{"ParameterKey": "Size", "ParameterValue": "3"}]"#),
    ]);
    for paths in [&[][..], &["templates/iam.yaml"], &["config/prod.json"]] {
        assert_eq!(scopes(&scratch, paths), ["config/prod.json"], "{paths:?}");
    }
    scratch.run(&["check", "config/dev.json"]).exits(0).says("1 policy");
}

#[test]
fn the_environment_is_above_defaults_and_below_files() {
    let scratch = Scratch::with(&[("main.tf", ROOT)]);
    let check = || run_with(scratch.path(), &["check"], "", &[("TF_VAR_action", "s3:Exported")]);
    check().says("s3:Exported");
    scratch.write("terraform.tfvars", "action = \"s3:InFile\"\n");
    check().says("s3:InFile").never_says("s3:Exported");
}

fn two_clusters(scratch: &Scratch) {
    scratch.write("dev.tfvars", "cluster_name = \"dev\"\n");
    scratch.write("prod.tfvars", "cluster_name = \"prod\"\n");
}

#[test]
fn simulate_answers_for_each_environment_unless_a_file_picks_one() {
    let scratch = Scratch::with(&[("main.tf", KARPENTER)]);
    two_clusters(&scratch);
    let roles = |more: &[&str]| {
        let results = scratch.simulate(". --workload karpenter@1.8 --format json", more).results();
        let mut roles: Vec<Value> = results.iter().map(|result| result["role"].clone()).collect();
        roles.dedup();
        roles
    };
    assert_eq!(roles(&[]), ["karpenter-dev", "karpenter-prod"]);
    assert_eq!(roles(&["--var-file", "prod.tfvars"]), ["karpenter-prod"]);
}

#[test]
fn a_baseline_that_knew_only_the_defaults_excuses_the_same_in_each_environment() {
    let scratch = Scratch::with(&[("main.tf", KARPENTER)]);
    scratch.run(&["check"]).exits(1);
    scratch.run(&["check", "--write-baseline"]);
    two_clusters(&scratch);
    scratch.run(&["check", "--fail-on", "warning"]).exits(0).never_says("no longer occurred");
    scratch.write("main.tf", KARPENTER.replace("\"ec2:RunInstances\", ", ""));
    scratch.run(&["check"]).exits(1);
}
