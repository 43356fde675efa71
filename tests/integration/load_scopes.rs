//! Which files are read, and which of them belong together.

use crate::common::{Scratch, allow, document, iamcheck, list};
use serde_json::json;

fn allowing(action: &str) -> String {
    document([allow(action, "*")]).to_string()
}

fn role(name: &str, properties: &str) -> String {
    let trust = "{Statement: [{Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: 'sts:AssumeRole'}]}";
    format!(
        "Resources:\n  Role:\n    Type: AWS::IAM::Role\n    Properties: {{RoleName: {name}, AssumeRolePolicyDocument: {trust}, {properties}}}\n"
    )
}

fn managed(action: &str, properties: &str) -> String {
    let document = allowing(action);
    format!(
        "Resources:\n  Policy:\n    Type: AWS::IAM::ManagedPolicy\n    Properties: {{PolicyDocument: {document}, {properties}}}\n"
    )
}

fn can(scratch: &Scratch, paths: &[&str], action: &str) -> i32 {
    scratch.run(&[&["simulate", "--action", action, "--resource", "*"], paths].concat()).code
}

#[test]
fn inputs_that_spell_the_cluster_differently_are_joined() {
    iamcheck(&["show", "tests/fixtures/load/guide", "--verbose"]).exits(0).snapshot("show_joined");
    iamcheck(&["show", "tests/fixtures/load/guide", "--verbose", "--cluster", "blue"])
        .says("role `blue-controller`")
        .says("arn:aws:eks:eu-west-1:{{account}}:cluster/blue")
        .never_says("unresolved");
    iamcheck(&["check", "tests/fixtures/load/guide"]).exits(0).never_says("not in the inputs");
}

#[test]
fn the_cluster_flag_fills_the_hole_that_is_used_as_the_name() {
    let policy = r#"{"Statement": [{"Effect": "Allow", "Action": "ec2:*", "Resource": "arn:aws:ec2:*:*:${Other}",
        "Condition": {"StringEquals": {"aws:ResourceTag/kubernetes.io/cluster/${Fleet}": "owned"}}}]}"#;
    let run = Scratch::with(&[("p.json", policy)]).run(&["show", "--verbose", "--cluster", "blue"]);
    run.says("kubernetes.io/cluster/blue").says("{{Other}}");
}

#[test]
fn environments_with_one_role_name_stay_apart() {
    let scratch = Scratch::with(&[
        ("prod/role.yaml", &role("app", "")),
        ("prod/extra.yaml", &managed("s3:ListAllMyBuckets", "Roles: [app]")),
        ("dev/role.yaml", &role("app", "")),
        ("dev/extra.yaml", &managed("*", "Roles: [app]")),
    ]);
    let shown = scratch.run(&["show", "--format", "json"]).json();
    let roles = list(&shown["roles"]).iter();
    let held: Vec<_> = roles
        .map(|role| json!([role["scope"], role["policies"][0]["file"], role["policies"][1]]))
        .collect();
    assert_eq!(
        held,
        [
            json!(["dev/role.yaml", "dev/extra.yaml", null]),
            json!(["prod/role.yaml", "prod/extra.yaml", null])
        ]
    );
    assert_eq!(can(&scratch, &[".", "--role", "app"], "iam:ListRoles"), 2);
    assert_eq!(can(&scratch, &["prod"], "iam:ListRoles"), 1);
}

#[test]
fn an_attachment_that_fits_two_environments_is_doubtful() {
    let scratch = Scratch::with(&[
        ("prod/role.yaml", &role("app", "")),
        ("dev/role.yaml", &role("app", "")),
        ("common/extra.yaml", &managed("*", "Roles: [app]")),
    ]);
    scratch.run(&["show"]).exits(0).says("1 not certain");
}

#[test]
fn a_role_sees_only_the_manifests_of_its_own_environment() {
    let class = |name: &str| {
        format!(
            "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {{name: {name}}}\nspec: {{instanceProfile: nodes}}\n"
        )
    };
    let admin = "ManagedPolicyArns: ['arn:aws:iam::aws:policy/AdministratorAccess']";
    let scratch = Scratch::with(&[
        ("prod/iam/role.yaml", &role("karpenter-prod", admin)),
        ("prod/k8s/class.yaml", &class("live")),
        ("dev/iam/role.yaml", &role("karpenter-dev", admin)),
        ("dev/k8s/class.yaml", &class("trial")),
    ]);
    let run =
        scratch.run(&["simulate", ".", "--workload", "karpenter", "--role", "karpenter-prod"]);
    run.says("prod/k8s/class.yaml").never_says("dev/k8s");
}

#[test]
fn a_policy_that_is_not_in_the_inputs_is_unknown() {
    let arn = "ManagedPolicyArns: ['arn:aws:iam::111122223333:policy/extra']";
    let scratch = Scratch::with(&[
        ("role.yaml", &role("app", arn)),
        ("extra.yaml", &managed("s3:*", "ManagedPolicyName: extra")),
    ]);
    assert_eq!(can(&scratch, &["role.yaml"], "s3:ListAllMyBuckets"), 3);
    assert_eq!(can(&scratch, &["role.yaml", "extra.yaml"], "s3:ListAllMyBuckets"), 0);
    assert_eq!(
        can(
            &scratch,
            &["role.yaml", "extra.yaml", "--role", "app", "--account", "444455556666"],
            "s3:ListAllMyBuckets"
        ),
        3
    );
}

#[test]
fn loose_policies_combine_only_when_named_and_never_with_an_scp() {
    let scratch = Scratch::with(&[
        ("a.json", &allowing("s3:*")),
        ("b.json", &allowing("iam:*")),
        ("scp.json", &allowing("*")),
    ]);
    assert_eq!(can(&scratch, &["a.json", "b.json"], "iam:ListRoles"), 0);
    assert_eq!(can(&scratch, &["."], "iam:ListRoles"), 2);
    assert_eq!(can(&scratch, &["a.json", "scp.json"], "iam:ListRoles"), 1);
    assert_eq!(can(&scratch, &[".", "--boundary", "b.json"], "iam:ListRoles"), 1);
}

const UNRELATED: [(&str, &str); 5] = [
    (
        "chart/templates/account.yaml",
        "{{- if .Values.create }}\napiVersion: v1\nkind: ServiceAccount\n{{- end }}\n",
    ),
    ("tsconfig.json", "{\n  // Statement ends\n  \"compilerOptions\": {},\n}\n"),
    ("logo.json", "\0\0\u{1}Statement"),
    ("bank.json", r#"{"Statement": "March"}"#),
    ("empty.yaml", ""),
];

#[test]
fn unrelated_files_pass_in_check_but_not_when_named_for_simulate() {
    let scratch = Scratch::with(&UNRELATED);
    scratch.write("p.json", allowing("s3:ListAllMyBuckets"));
    let names = UNRELATED.map(|(name, _)| name);
    scratch.run(&[&["check", "p.json"], &names[..]].concat()).exits(0).says("1 policy in 1 file");
    scratch.run(&["check"]).exits(0).says("1 policy in 1 file");
    for name in names {
        scratch.run(&["simulate", name, "--action", "s3:GetObject"]).exits(2).says(name);
    }
    scratch.run(&["check", "p.jsn"]).exits(2).says("did you mean `p.json`?");
}

#[test]
fn ignored_and_excluded_files_are_not_read() {
    let broken = "{\"Version\": \"2012-10-17\", \"Statement\": [";
    let scratch = Scratch::with(&[
        (".gitignore", "build/\n"),
        ("build/p.json", broken),
        ("node_modules/p.json", broken),
        ("examples/p.json", broken),
        ("iamcheck.toml", "version = 1\nexclude = [\"examples/**\"]\n"),
        ("p.json", &allowing("s3:ListAllMyBuckets")),
    ]);
    scratch.run(&["check"]).exits(0);
    scratch.run(&["check", "examples/p.json", "p.json"]).exits(0);
    scratch.run(&["check", "build/p.json"]).exits(2);
}

#[cfg(unix)]
#[test]
fn links_do_not_lead_out_of_the_repository() -> std::io::Result<()> {
    use std::os::unix::fs::symlink;
    let outside = Scratch::with(&[("p.json", &allowing("secret:Name"))]);
    let scratch = Scratch::with(&[(".git/HEAD", ""), ("own.json", &allowing("s3:*"))]);
    symlink(outside.path().join("p.json"), scratch.path().join("link.json"))?;
    symlink(outside.path(), scratch.path().join("folder"))?;
    symlink(".", scratch.path().join("loop"))?;
    symlink("own.json", scratch.path().join("again.json"))?;
    let run = scratch.run(&["show", "--verbose"]);
    run.exits(0).says("outside the repository").never_says("secret:Name").never_says("again.json");
    scratch.run(&["check", "link.json"]).says("outside the repository").never_says("secret");
    scratch.run(&["show", "--verbose", "--allow-outside"]).says("secret:Name");
    Ok(())
}

#[test]
fn a_staged_file_checks_the_terraform_root_that_uses_it() {
    let template = r#"{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "${action}", "Resource": "*"}]}"#;
    let module = "variable \"action\" {}\nresource \"aws_iam_policy\" \"p\" {\n  policy = templatefile(\"${path.module}/../../policies/p.json\", { action = var.action })\n}\n";
    let root = "variable \"action\" { default = \"s3:GetObjct\" }\nmodule \"m\" {\n  source = \"../modules/m\"\n  action = var.action\n}\n";
    let scratch = Scratch::with(&[
        (".git/HEAD", ""),
        ("policies/p.json", template),
        ("modules/m/main.tf", module),
        ("live/main.tf", root),
        ("live/envs/dev.tfvars", "action = \"s3:PutObjct\"\n"),
    ]);
    for staged in ["policies/p.json", "modules/m/main.tf", "live/main.tf"] {
        scratch.run(&["check", staged]).says("s3:GetObjct");
    }
    scratch.run(&["check", "live/envs/dev.tfvars"]).says("s3:PutObjct").never_says("s3:GetObjct");
}

#[test]
fn the_cni_falls_back_to_the_node_role_without_its_annotation() {
    let case = |name| format!("tests/cases/symptoms/cni-irsa-only/{name}");
    let (cluster, live) = (case("cluster.yaml"), case("live-service-account.yaml"));
    for workload in ["vpc-cni", "ebs-csi", "node"] {
        iamcheck(&["simulate", &cluster, "--workload", workload]).exits(0);
    }
    for paths in [[&cluster, &live], [&live, &cluster]] {
        iamcheck(&["simulate", paths[0], paths[1], "--workload", "vpc-cni"])
            .exits(1)
            .says("ec2:DescribeNetworkInterfaces");
    }
}

#[test]
fn a_misspelt_var_is_told_in_every_format() {
    let document = r#"{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::${bucket_name}/*"}]}"#;
    let module = "variable \"bucket_name\" { default = \"a\" }\nvariable \"size\" {}\nresource \"aws_iam_policy\" \"p\" {\n  policy = templatefile(\"../p.json\", { bucket_name = var.bucket_name })\n}\n";
    let template = "Parameters:\n  BucketName: {Type: String, Default: a}\nResources:\n  P:\n    Type: AWS::IAM::ManagedPolicy\n    Properties:\n      PolicyDocument:\n        Version: '2012-10-17'\n        Statement: [{Effect: Allow, Action: 's3:GetObject', Resource: !Sub 'arn:aws:s3:::${BucketName}/*'}]\n";
    let scratch = Scratch::with(&[
        (".git/HEAD", ""),
        ("p.json", document),
        ("tf/main.tf", module),
        ("stack.yaml", template),
    ]);
    for (path, typed, meant) in [
        ("p.json", "bucket_nmae", "bucket_name"),
        ("tf", "var.bucket_name", "bucket_name"),
        ("tf", "BUCKET_NAME", "bucket_name"),
        ("stack.yaml", "bucket_name", "BucketName"),
    ] {
        for command in ["show", "check"] {
            let run = |name| scratch.run(&[command, path, "--var", &format!("{name}=b")]);
            let warning = format!("`--var {typed}` had no effect: did you mean `{meant}`?");
            run(typed).exits(0).says(&warning);
            run(meant).exits(0).never_says("had no effect");
            run("size").exits(0).never_says("had no effect");
        }
    }
}
