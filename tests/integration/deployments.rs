//! Karpenter as repositories really hold it: several environments, volumes, templates and modules.

use crate::common::{Run, Scratch};

const ALLOW_ALL: &str = r#"{"Statement": {"Effect": "Allow", "Action": "*", "Resource": "*"}}"#;

fn generated(arguments: &[&str]) -> String {
    let run = crate::common::iamcheck(&[&["generate", "--workload"], arguments].concat());
    run.exits(0);
    run.stdout
}

/// A folder with `policy.json`, which suits the cluster `prod`.
fn repository(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::with(files);
    let place = ["--cluster", "prod", "--region", "eu-west-1", "--account", "111122223333"];
    scratch.write("policy.json", generated(&[&["karpenter@1.8"], &place[..]].concat()));
    scratch
}

fn karpenter(scratch: &Scratch, arguments: &[&str]) -> Run {
    scratch.simulate("--workload karpenter@1.8", arguments)
}

fn class(spec: &str) -> String {
    format!(
        "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {{name: a}}\nspec: {{{spec}}}\n"
    )
}

fn whole_class(role: &str, rest: &str) -> String {
    class(&format!("role: {role}, subnetSelectorTerms: [{{id: subnet-1}}], {rest}"))
}

fn deny_if(condition: &str) -> String {
    format!(
        r#"{{"Statement": {{"Effect": "Deny", "Action": "*", "Resource": "*", "Condition": {condition}}}}}"#
    )
}

fn argo(version: &str, helm: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: karpenter}}\n\
         spec: {{source: {{chart: karpenter, targetRevision: {version}, helm: {{{helm}}}}}}}\n"
    )
}

#[test]
fn a_node_class_does_not_hide_another_of_its_name() {
    let (bad, good) = (whole_class("Other", ""), whole_class("KarpenterNodeRole-prod", ""));
    let scratch = repository(&[("a.yaml", &bad), ("b.yaml", &good)]);
    karpenter(&scratch, &["policy.json", "b.yaml"]).exits(0);
    karpenter(&scratch, &["policy.json", "a.yaml", "b.yaml"]).exits(1).says("role/Other");
    karpenter(&scratch, &["policy.json", "b.yaml", "a.yaml"]).exits(1).says("role/Other");
}

#[test]
fn a_patch_is_laid_over_the_whole_node_class() {
    let scratch = repository(&[
        ("k8s/z-base/class.yaml", &whole_class("REPLACED", "tags: {team: a}")),
        ("k8s/z-base/kustomization.yaml", "resources: [class.yaml]"),
        ("k8s/prod/patch.yaml", &class("role: KarpenterNodeRole-prod")),
        ("k8s/prod/kustomization.yaml", "resources: [../z-base]\npatches: [{path: patch.yaml}]"),
    ]);
    karpenter(&scratch, &["policy.json", "k8s", "--format", "json"])
        .exits(0)
        .says("aws:RequestTag/team");
}

#[test]
fn every_volume_is_tried() {
    let volumes = "blockDeviceMappings: [{ebs: {volumeType: gp3}}, {ebs: {volumeType: gp2}}]";
    let scratch = repository(&[
        ("class.yaml", &whole_class("KarpenterNodeRole-prod", volumes)),
        ("scp.json", &deny_if(r#"{"StringEquals": {"ec2:VolumeType": "gp2"}}"#)),
    ]);
    karpenter(&scratch, &["policy.json", "class.yaml", "--scp", "scp.json"]).exits(1).says("gp2");
}

#[test]
fn every_listed_instance_type_is_tried() {
    let run = |types: &str| {
        let pool = format!(
            "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {{name: a}}\nspec:\n  template:\n    spec:\n      \
             requirements: [{{key: node.kubernetes.io/instance-type, operator: In, values: [{types}]}}]\n"
        );
        let scp = deny_if(r#"{"StringLike": {"ec2:InstanceType": "p*"}}"#);
        let scp = scp.replacen(r#""*""#, r#"["ec2:RunInstances", "ec2:TerminateInstances"]"#, 1);
        let scratch = repository(&[("pool.yaml", &pool), ("scp.json", &scp)]);
        karpenter(&scratch, &["policy.json", "pool.yaml", "--scp", "scp.json"])
    };
    run("m5.large, c5.large").exits(0);
    run("m5.large, p3.2xlarge").exits(1).says("p3.2xlarge");
}

#[test]
fn every_installed_version_and_queue_is_tried() {
    let queue = |name: &str| format!("valuesObject: {{settings: {{interruptionQueue: {name}}}}}");
    let scratch = repository(&[
        ("now.yaml", &argo("1.8.1", &queue("prod"))),
        ("next.yaml", &argo("1.12.0", &queue("prod"))),
        ("other.yaml", &argo("1.8.1", &queue("elsewhere"))),
    ]);
    let run = |a, b| scratch.run(&["simulate", "--workload", "karpenter", "policy.json", a, b]);
    run("now.yaml", "next.yaml").exits(1).says("Karpenter 1.12.0 cannot watch instance health");
    run("other.yaml", "now.yaml").exits(1).says("elsewhere");
}

#[test]
fn values_that_are_not_followed_are_disclosed() {
    let scratch = repository(&[("app.yaml", &argo("1.8.1", "valueFiles: [values.yaml]"))]);
    karpenter(&scratch, &["."])
        .exits(0)
        .says("`valueFiles` at app.yaml:4")
        .says("is not in the inputs");
}

#[test]
fn a_template_that_cannot_be_read_does_not_stop_the_run() {
    let template = "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nspec:\n  tags:\n  ${tags}\n  role: a\n";
    let scratch = repository(&[("class.yaml.tftpl", template)]);
    karpenter(&scratch, &["."]).exits(0).says("the node class in `class.yaml.tftpl` is left out");
    karpenter(&scratch, &["policy.json", "class.yaml.tftpl"]).exits(2).says("render the template");
}

#[test]
fn a_layers_placeholders_take_the_workloads_values() {
    let scratch = repository(&[("boundary.json", &generated(&["karpenter@1.8"]))]);
    karpenter(&scratch, &["policy.json", "--boundary", "boundary.json"])
        .exits(0)
        .says("`{{CLUSTER_NAME}}` in `boundary.json` is `prod`");
}

#[test]
fn a_pods_own_role_carries_no_keys_of_an_instance() {
    let scp = deny_if(r#"{"NumericLessThan": {"ec2:RoleDelivery": "2.0"}}"#);
    let scratch = Scratch::with(&[("all.json", ALLOW_ALL), ("scp.json", &scp)]);
    let arguments = ["all.json", "--scp", "scp.json"];
    karpenter(&scratch, &arguments).exits(0).says("so `ec2:RoleDelivery` is absent");
    karpenter(&scratch, &[&arguments[..], &["--context", "ec2:RoleDelivery=1.0"]].concat())
        .exits(1);
    scratch.run(&[&["simulate", "--workload", "node"], &arguments[..]].concat()).exits(3);
}

#[test]
fn the_cluster_or_the_file_picks_an_environment() {
    let scratch =
        repository(&[("dev/policy.json", &generated(&["karpenter@1.8", "--cluster", "dev"]))]);
    karpenter(&scratch, &["."]).exits(0).says("cluster `dev`").says("cluster `prod`");
    karpenter(&scratch, &[".", "--cluster", "dev"]).exits(0).never_says("prod");
    karpenter(&scratch, &[".", "--role", "dev/policy.json"]).exits(0).says("cluster `dev`");
}

const MODULES: &str = r#"
module "eks" { source = "terraform-aws-modules/eks/aws" }
module "scaler" { source = "terraform-aws-modules/eks/aws//modules/karpenter" }
"#;

#[test]
fn an_addition_to_an_unread_module_is_not_judged_alone() {
    let addition = r#"
resource "aws_iam_policy" "karpenter_extra" {
  policy = jsonencode({ Statement = [{
    Effect = "Allow", Resource = "*", Action = ["ec2:RunInstances", "ec2:CreateFleet", "ec2:CreateTags"]
  }] })
}"#;
    let scratch = Scratch::with(&[("main.tf", &format!("{MODULES}{addition}"))]);
    karpenter(&scratch, &["."]).exits(3).says("may not be able to start: module `scaler`");
}

#[test]
fn an_open_service_account_does_not_claim_another_programs_role() {
    let rest = r#"
resource "aws_iam_role" "dns" { name = "dns" }
resource "aws_eks_pod_identity_association" "dns" {
  namespace       = "kube-system"
  service_account = "external-dns"
  role_arn        = aws_iam_role.dns.arn
}
resource "helm_release" "karpenter" {
  chart     = "karpenter"
  namespace = "kube-system"
  values    = [yamlencode({ serviceAccount = { name = module.scaler.service_account } })]
}"#;
    let scratch = Scratch::with(&[("main.tf", &format!("{MODULES}{rest}"))]);
    karpenter(&scratch, &["."]).exits(3).says("module `scaler`").never_says("as `dns`");
}

#[test]
fn a_policy_for_an_early_version_passes_check() {
    for version in ["karpenter@0.16", "karpenter@0.27"] {
        Scratch::with(&[("policy.json", &generated(&[version]))]).run(&["check"]).exits(0);
    }
}

#[test]
fn a_chart_or_an_image_tag_gives_an_add_ons_version() {
    let run = |helm: &str| {
        let chart = "chart: aws-load-balancer-controller";
        let release = argo("1.7.2", helm).replace("chart: karpenter", chart);
        Scratch::with(&[("all.json", ALLOW_ALL), ("app.yaml", &release)]).run(&[
            "simulate",
            ".",
            "--workload",
            "load-balancer-controller",
        ])
    };
    run("").exits(0).says("the version is 2.7.2, as installed at app.yaml");
    run("valuesObject: {image: {tag: v2.8.1}}").exits(0).says("the version is 2.8.1");
}
