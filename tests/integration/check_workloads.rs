//! `check` on Karpenter's policy: quiet when it is right, and at the line when it is not.

use crate::common::{Scratch, corpus, iamcheck};
use serde_json::{Value, json};

const POLICY: &str = include_str!("../fixtures/check/karpenter.json");
const SPOT: &str = "arn:aws:ec2:eu-west-1:111122223333:spot-instances-request/*";
const NODE_ROLE: &str = "arn:aws:iam::111122223333:role/KarpenterNode";

/// The policy as a file of each format.
fn formats(policy: &str) -> [(&'static str, String); 3] {
    let template = format!(
        "Resources:\n  Controller:\n    Type: AWS::IAM::ManagedPolicy\n    Properties:\n      PolicyDocument: !Sub |\n        {}\n",
        policy.replace('\n', "\n        ")
    );
    let hcl = format!(
        "resource \"aws_iam_policy\" \"controller\" {{\n  policy = jsonencode({})\n}}\n",
        policy.trim_end().replace("\": ", "\" = ")
    );
    [("policy.json", policy.to_owned()), ("template.yaml", template), ("main.tf", hcl)]
}

fn serious(report: &Value) -> Vec<&Value> {
    report["findings"].as_array().unwrap().iter().filter(|it| it["severity"] != "note").collect()
}

#[test]
fn a_sound_policy_gets_only_the_note_on_its_version() {
    for (name, text) in formats(POLICY) {
        let run = Scratch::with(&[(name, &text)]).run(&["check", "--fail-on", "warning"]);
        run.exits(0).says("checked as 1.7; it supports 0.32 to 1.11").says("1 note");
    }
}

#[test]
fn each_planted_defect_is_found_at_its_line_in_each_format() {
    let spot = format!("\"{SPOT}\",");
    // The rule, the text to replace, its replacement, and what the finding's line holds.
    let defects = [
        (
            "unknown-action",
            "ec2:TerminateInstances",
            "ec2:TerminateInstance",
            "TerminateInstance\"",
        ),
        ("unknown-condition-key", "aws:RequestedRegion", "aws:RequestRegion", "aws:RequestRegion"),
        ("invalid-operator", "StringLike", "StringLikes", "StringLikes"),
        ("workload-denied", &spot, "", "\"Resource\""),
        ("pass-any-role", NODE_ROLE, "*", "\"*\""),
        ("pass-any-role", "role/KarpenterNode", "role/*", "role/*"),
        ("full-access", "\"pricing:GetProducts\"", "\"*\"", "\"*\""),
        (
            "resource-mismatch",
            "111122223333:cluster/demo",
            "111122223333:addon/demo/*/*",
            "eks:DescribeCluster",
        ),
        (
            "unsupported-condition-key",
            "aws:RequestedRegion",
            "ec2:InstanceType",
            "ec2:InstanceType",
        ),
        ("wildcard-without-like", "\"owned\"", "\"own*\"", "own*"),
        ("arn-field-mismatch", "::image/", ":111122223333:image/", ":image/"),
        ("arn-field-mismatch", "::parameter/", ":111122223333:parameter/", ":parameter/"),
        ("wrong-partition", "arn:aws:sqs", "arn:aws-cn:sqs", "aws-cn"),
        ("mixed-cluster-names", "cluster/demo\": ", "cluster/old\": ", "cluster/old"),
    ];
    for (rule, old, new, marker) in defects {
        assert!(POLICY.contains(old), "{old}");
        for (name, text) in formats(&POLICY.replacen(old, new, 1)) {
            let run = Scratch::with(&[(name, &text)]).run(&["check", "--format", "json"]);
            let line = |it: &Value| text.lines().nth(it["line"].as_u64().unwrap() as usize - 1);
            let is_it = |it: &&Value| it["rule"] == rule && line(it).unwrap().contains(marker);
            assert!(serious(&run.json()).iter().any(is_it), "{rule} in {name}:\n{}", run.screen());
        }
    }
}

#[test]
fn a_missing_spot_arn_is_explained() {
    let policy = POLICY.replacen(&format!("        \"{SPOT}\",\n"), "", 1);
    Scratch::with(&[("policy.json", &policy)]).run(&["check"]).snapshot("check_spot");
}

#[test]
fn a_deny_that_only_degrades_is_a_warning() {
    let policy = POLICY.replace("pricing:GetProducts", "pricing:DescribeServices");
    let scratch = Scratch::with(&[("policy.json", &policy)]);
    scratch.run(&["check"]).exits(0).says("warning[workload-denied]");
    scratch.run(&["check", "--fail-on", "warning"]).exits(1);
    scratch.run(&["check", "--fail-on", "unknown"]).exits(0);
}

#[test]
fn a_tag_that_only_the_user_can_add_is_a_warning() {
    let policy = POLICY.replace("aws:ResourceTag/karpenter.sh/nodepool", "aws:ResourceTag/team");
    let run = Scratch::with(&[("policy.json", &policy)]).run(&["check"]);
    run.exits(0).says("warning[workload-denied]").says("only if you configure it to");
}

#[test]
fn a_policy_kept_in_two_files_is_not_an_error() {
    let rest =
        json!({"Statement": {"Effect": "Allow", "Action": "eks:DescribeCluster", "Resource": "*"}});
    let scratch =
        Scratch::with(&[("launch.json", &POLICY.replace("eks:DescribeCluster", "eks:ListAddons"))]);
    scratch.write(
        "scp.json",
        json!({"Statement": {"Effect": "Allow", "Action": "*", "Resource": "*"}}).to_string(),
    );
    scratch.run(&["check"]).exits(1);
    scratch.write("cluster.json", rest.to_string());
    scratch.run(&["check"]).exits(0).says("`cluster.json` names what is missing");
    let workload = "[[environment.workload]]\nname = 'karpenter@1.8'\npolicies = ['launch.json', 'cluster.json']";
    scratch.write("iamcheck.toml", format!("version = 1\n[[environment]]\nname = 'a'\n{workload}"));
    scratch.run(&["check"]).exits(0).says("no findings");
}

#[test]
fn each_environment_has_its_own_values_version_and_scps() {
    let config = r#"
version = 1

[[environment]]
name = "prod"
paths = ["infra"]
cluster = "demo"
workload = [{ name = "karpenter@1.8", set = { capacity-types = ["spot"], dry-run = false } }]

[[environment]]
name = "locked"
paths = ["infra"]
scp = [["org/root.json"]]
workload = [{ name = "karpenter@1.8" }]
"#;
    let scp = json!({"Statement": {"Sid": "NoFleets", "Effect": "Deny", "Action": "ec2:CreateFleet", "Resource": "*"}});
    let scratch = Scratch::with(&[
        ("iamcheck.toml", config),
        ("infra/policy.json", POLICY),
        ("org/root.json", &scp.to_string()),
    ]);
    let report = scratch.run(&["check", "--format", "json"]).exits(1).json();
    let places: Vec<_> =
        serious(&report).iter().map(|it| json!([it["scope"], it["file"], it["sid"]])).collect();
    assert_eq!(places, [json!(["locked", "org/root.json", "NoFleets"])]);
    scratch.run(&["check", "--environment", "prod"]).exits(0).says("no findings");
    scratch.run(&["check", "org/root.json"]).exits(1).says("1 workload:");
    scratch.run(&["check", "--environment", "prod", "--cluster", "other"]).exits(1);
}

#[test]
fn a_node_role_that_cannot_pull_images_is_reported() {
    let case = "tests/cases/symptoms/not-ready-shared-role/roles.yaml";
    let role = std::fs::read_to_string(crate::common::root().join(case)).unwrap();
    let role = role.replace("AmazonEC2ContainerRegistryReadOnly", "CloudWatchAgentServerPolicy");
    Scratch::with(&[("roles.yaml", &role)]).run(&["check"]).exits(1).says("ecr:BatchGetImage");
}

#[test]
fn a_controller_is_judged_alike_among_hundreds_of_roles() {
    let role = |policy: Value| {
        let trusted = json!({"Effect": "Allow", "Action": ["sts:AssumeRole", "sts:TagSession"], "Principal": {"Service": "pods.eks.amazonaws.com"}});
        let policies = json!([{"PolicyName": "p", "PolicyDocument": policy}]);
        json!({"Type": "AWS::IAM::Role", "Properties": {"AssumeRolePolicyDocument": {"Statement": [trusted]}, "Policies": policies}})
    };
    let broken = POLICY.replacen(&format!("\"{SPOT}\","), "", 1);
    let mut template =
        json!({"Resources": {"Controller": role(serde_json::from_str(&broken).unwrap())}});
    let findings = |template: &Value| {
        let scratch = Scratch::with(&[("roles.json", &format!("{template:#}"))]);
        scratch.run(&["check", "--format", "json"]).exits(1).json()["findings"].clone()
    };
    let alone = findings(&template);
    let reader =
        json!({"Statement": {"Effect": "Allow", "Action": "sqs:ListQueues", "Resource": "*"}});
    for number in 0..250 {
        template["Resources"][format!("Reader{number}")] = role(reader.clone());
    }
    assert_eq!(findings(&template), alone);
}

#[test]
fn a_shared_role_is_reported() {
    let run = iamcheck(&["check", "tests/cases/symptoms/not-ready-shared-role/roles.yaml"]);
    run.exits(0).says("warning[shared-node-role]").says("warning[privilege-escalation]");
}

#[test]
#[ignore = "needs the corpus"]
fn official_policies_raise_no_error_or_warning() {
    let versions = ["0.29", "0.31", "0.32", "0.35", "0.37", "1.0", "1.3", "1.6", "1.8", "1.14"];
    for path in
        versions.map(|version| format!("karpenter/{version}")).iter().chain([&"addons".to_owned()])
    {
        iamcheck(&["check", "--fail-on", "warning", &corpus(path)]).exits(0);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_policy_that_lost_every_spot_arn_is_not_taken_for_an_older_one() {
    let template = std::fs::read_to_string(corpus("karpenter/0.37/cloudformation.yaml")).unwrap();
    let scratch =
        Scratch::with(&[("t.yaml", &template.replace("spot-instances-request", "volume"))]);
    scratch.run(&["check"]).exits(1).says("cannot launch spot nodes");
}
