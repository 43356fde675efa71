//! What installs a workload, and what its cluster gives it, in each format that can say so.

use crate::common::{Run, Scratch};

fn show(name: &str, text: &str) -> Run {
    let run = Scratch::with(&[(name, text)]).run(&["show", "."]);
    run.exits(0);
    run
}

#[test]
fn a_script_is_read_as_the_shell_reads_it() {
    let script = r#"#!/bin/bash
export VERSION="${VERSION:-1.3.2}" SPACE=tools # it's a comment
CLUSTER_NAME=blue
ROLE="arn:aws:iam::$(aws sts get-caller-identity | jq -r .Account):role/$CLUSTER_NAME"
cat <<'END'
helm install karpenter oci://public.ecr.aws/karpenter/karpenter --version 0.37.0
END
echo "helm install karpenter karpenter/karpenter --version 0.16.3"
if helm upgrade --install --timeout 5m first oci://public.ecr.aws/karpenter/karpenter \
  --version=${VERSION} -n "$SPACE" --set "settings.interruptionQueue=${CLUSTER_NAME}-q,replicas=1" \
  --set 'controller.env[0].name=ISOLATED_VPC' --set 'controller.env[0].value=true' \
  --set "serviceAccount.annotations.eks\.amazonaws\.com/role-arn=$ROLE" >log 2>&1; then :; fi
"#;
    for script in [script.to_owned(), script.replace('\n', "\r\n")] {
        show("install.sh", &script)
            .says("`karpenter@1.3.2`: `queue=blue-q`, `isolated-vpc=true`")
            .says("`tools/first-karpenter` runs as `{{ROLE}}`")
            .never_says("0.37")
            .never_says("0.16");
    }
}

#[test]
fn a_variable_with_two_values_states_no_version() {
    let script = "V=1.3.2\n[ -n \"$OLD\" ] && V=1.0.0\nhelm install k x/karpenter --version $V\n";
    show("install.sh", script).says("`karpenter`: ").never_says("karpenter@");
}

#[test]
fn a_rendered_deployment_gives_its_version_and_settings() {
    let pods = |kind: &str| {
        format!(
            "apiVersion: apps/v1\nkind: {kind}\nmetadata: {{name: a, namespace: disks}}\n\
             spec: {{template: {{spec: {{serviceAccountName: sa, containers: [{{name: a, \
             image: 'host:5000/aws-ebs-csi-driver:v1.40.1', args: [--k8s-tag-cluster-id, blue]}}]}}}}}}\n"
        )
    };
    show(
        "driver.yaml",
        &format!("{}---\n{}", pods("Deployment"), pods("DaemonSet").replace("40", "39")),
    )
    .says("`ebs-csi@1.40.1`: `cluster-id=true`, `service-account=disks/sa`")
    .never_says("1.39");
}

#[test]
fn a_storage_class_gives_its_key() {
    let class = "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: a}\n\
                 provisioner: ebs.csi.aws.com\nparameters: {encrypted: 'true', kmskeyid: abc}\n";
    show("class.yaml", class).says("`ebs-csi`: `encrypted=true`, `kms-key=abc`");
}

#[test]
fn an_add_on_gives_its_version_and_configuration() {
    let values = r#"'{"env": {"ENABLE_IPv6": "true"}}'"#;
    let template = format!(
        "Resources:\n  Cni:\n    Type: AWS::EKS::Addon\n    Properties: \
         {{AddonName: vpc-cni, AddonVersion: v1.19.2-eksbuild.1, ConfigurationValues: {values}}}\n"
    );
    let eksctl = format!(
        "apiVersion: eksctl.io/v1alpha5\nmetadata: {{name: a}}\n\
         addons: [{{name: vpc-cni, version: v1.19.2-eksbuild.1, configurationValues: {values}}}]\n"
    );
    let terraform = r#"resource "aws_eks_addon" "cni" {
      addon_name           = "vpc-cni"
      addon_version        = "v1.19.2-eksbuild.1"
      configuration_values = jsonencode({ env = { ENABLE_IPv6 = "true" } })
    }"#;
    for (name, text) in [("stack.yaml", &*template), ("eks.yaml", &eksctl), ("a.tf", terraform)] {
        show(name, text).says("`vpc-cni@1.19.2`: `ip-family=ipv6`");
    }
}

#[test]
fn a_tag_does_not_outweigh_the_digest_that_the_chart_ships() {
    let release = |image: &str| {
        format!(
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: a}}\nspec:\n  \
             chart: {{spec: {{chart: karpenter, version: 1.6.4}}}}\n  values: {{controller: {{image: {image}}}}}\n"
        )
    };
    show("a.yaml", &release("{tag: 1.7.0}")).says("karpenter@1.6.4");
    show("a.yaml", &release("{tag: 1.7.0, digest: ''}")).says("karpenter@1.7.0");
}

#[test]
fn a_constraint_on_the_chart_bounds_the_program() {
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: a}\n\
                   spec: {chart: {spec: {chart: aws-load-balancer-controller, version: '>=1.7.0 <1.10.0'}}}\n";
    let all = r#"{"Statement": {"Effect": "Allow", "Action": "*", "Resource": "*"}}"#;
    Scratch::with(&[("a.yaml", release), ("all.json", all)])
        .simulate("--workload load-balancer-controller", &["."])
        .says("the version is 2.9, the newest that a.yaml");
}

#[test]
fn a_policy_on_a_partly_named_role_may_apply() {
    let source = r#"variable "stage" {}
    resource "aws_iam_role" "app" { name = "prod-app" }
    resource "aws_iam_role" "other" { name = "prod-other" }
    resource "aws_iam_role_policy_attachment" "read" {
      role       = "${var.stage}-app"
      policy_arn = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"
    }"#;
    let scratch = Scratch::with(&[("main.tf", source)]);
    let read = |role| scratch.simulate(". --action s3:ListAllMyBuckets --role", &[role]);
    read("prod-app").exits(3);
    read("prod-other").exits(1);
}

#[test]
fn a_script_policy_is_tried_with_the_release_of_that_script() {
    let scratch = Scratch::with(&[]);
    for version in ["1.6.0", "1.8.0"] {
        let workload = format!("karpenter@{version}");
        let policy = scratch
            .run(&[
                "generate",
                "--workload",
                &workload,
                "--cluster",
                "a",
                "--region",
                "eu-west-1",
                "--account",
                "111122223333",
            ])
            .stdout;
        let install = format!("helm install karpenter x/karpenter --version {version}");
        scratch.write(&format!("{version}.sh"), format!("cat <<END\n{policy}\nEND\n{install}\n"));
    }
    scratch
        .run(&["check"])
        .says("Karpenter 1.6.0 as 1.6.0.sh: ok")
        .says("Karpenter 1.8.0 as 1.8.0.sh: ok");
}
