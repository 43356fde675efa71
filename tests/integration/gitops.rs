//! Manifests as Kustomize, Flux and Argo CD put them together.

use crate::common::{Scratch, root, run_in};

/// The overlays here gave the same facts when they were built by Kustomize 5 first.
#[test]
fn each_tool_is_followed_to_what_it_installs() {
    for tool in ["kustomize", "flux", "argo"] {
        let folder = root().join("tests/fixtures/gitops").join(tool);
        run_in(&folder, &["show", "."], "").snapshot(&format!("gitops_{tool}"));
    }
}

const CLASS: &str = "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {name: a}\nspec: {role: node}\n";

#[test]
fn what_a_build_cannot_follow_is_named() {
    let outside = Scratch::with(&[("class.yaml", &CLASS.replace("node", "outsider"))]);
    let resources =
        format!("[class.yaml, gone.yaml, ., '{}']", outside.path().join("class.yaml").display());
    let patch = r#"{target: {kind: EC2NodeClass}, patch: '[{"op": "remove", "path": "/spec/x"}]'}"#;
    let kustomization =
        format!("resources: {resources}\npatches: [{patch}]\ntransformers: [a.yaml]\n");
    Scratch::with(&[("class.yaml", CLASS), ("kustomization.yaml", &kustomization)])
        .run(&["show", "."])
        .says("`node-role=node`")
        .says("gone.yaml")
        .says("includes itself")
        .says("outside the repository")
        .says("this patch does not fit the EC2NodeClass `a`")
        .says("`transformers` are not applied")
        .never_says("outsider");
}

#[test]
fn a_build_that_doubles_at_each_level_ends() {
    let scratch = Scratch::with(&[
        ("0/class.yaml", CLASS),
        ("0/kustomization.yaml", "resources: [class.yaml]"),
    ]);
    for level in 1..30 {
        let below = level - 1;
        scratch.write(
            &format!("{level}/kustomization.yaml"),
            format!("resources: [../{below}, ../{below}]"),
        );
    }
    scratch.run(&["show", "29"]).says("over the limit of 20000 files and objects");
}

#[test]
fn an_overlay_is_joined_to_the_root_of_its_own_environment() {
    let scratch = Scratch::with(&[]);
    for (stage, version) in [("dev", "1.8.0"), ("prod", "1.6.0")] {
        let role = format!(
            r#"resource "aws_iam_role" "a" {{
              name                = "{stage}-controller"
              managed_policy_arns = ["arn:aws:iam::aws:policy/AdministratorAccess"]
            }}
            resource "aws_eks_pod_identity_association" "a" {{
              namespace       = "kube-system"
              service_account = "karpenter"
              role_arn        = aws_iam_role.a.arn
            }}"#
        );
        scratch.write(&format!("terraform/{stage}/main.tf"), role);
        let release = format!(
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: karpenter}}\n\
             spec: {{chart: {{spec: {{chart: karpenter, version: {version}}}}}}}\n"
        );
        scratch.write(&format!("k8s/{stage}/release.yaml"), release);
        let kustomization = "namespace: kube-system\nresources: [release.yaml]";
        scratch.write(&format!("k8s/{stage}/kustomization.yaml"), kustomization);
    }
    scratch
        .run(&["check"])
        .says("Karpenter 1.8.0 as dev-controller in terraform/dev: ok")
        .says("Karpenter 1.6.0 as prod-controller in terraform/prod: ok");
}
