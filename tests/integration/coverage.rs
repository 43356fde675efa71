//! The coverage list, what is switched off, and what is merely unavailable.

use serde_json::{Value, json};

use crate::common::{Scratch, allow, list, policy, text};

const KARPENTER: &str = include_str!("../fixtures/check/karpenter.json");

/// An `aws_iam_policy` that allows one action, with `repetition` as its first line.
fn managed(name: &str, repetition: &str, action: &str) -> String {
    let document = policy(allow(action, "*"));
    format!(
        "resource \"aws_iam_policy\" \"{name}\" {{\n  {repetition}\n  policy = jsonencode({document})\n}}\n"
    )
}

fn check(files: &[(&str, &str)]) -> Value {
    Scratch::with(files).run(&["check", "--format", "json"]).json()
}

/// Each finding as `severity rule`.
fn findings(report: &Value) -> Vec<String> {
    let line =
        |finding: &Value| format!("{} {}", text(&finding["severity"]), text(&finding["rule"]));
    list(&report["findings"]).iter().map(line).collect()
}

#[test]
fn each_kind_of_switch_is_traced_to_the_value_that_turns_it_on() {
    let values = r#"
variable "on" { default = false }
variable "skip" { default = true }
variable "stage" { default = "dev" }
variable "bucket" { default = null }
variable "teams" { default = [] }
variable "addon" {
  type    = object({ enabled = optional(bool, false) })
  default = {}
}
locals {
  both   = var.on && var.stage == "dev"
  merged = merge({ enabled = false }, {})
  apps   = { web = { iam = false } }
}
"#;
    for (repetition, needs) in [
        ("count = var.on ? 1 : 0", "`var.on` is `true`"),
        ("count = var.skip ? 0 : 1", "`var.skip` is `false`"),
        ("count = !var.skip && local.both ? 1 : 0", "`var.skip` is `false` and `var.on` is `true`"),
        ("count = var.stage == \"prod\" ? 1 : 0", "`var.stage` is `prod`"),
        ("count = var.bucket != null ? 1 : 0", "`var.bucket` is given another value"),
        ("count = contains([\"prod\"], var.stage) ? 1 : 0", "`var.stage` is given another value"),
        ("count = length(var.teams)", "`var.teams` is given another value"),
        ("count = var.addon.enabled ? 1 : 0", "`var.addon.enabled` is `true`"),
        ("count = local.merged.enabled ? 1 : 0", "`local.merged.enabled` is `true`"),
        ("count = 0", "`count` is given another value"),
        ("for_each = toset(var.teams)", "`var.teams` is given another value"),
        ("for_each = { for k, v in local.apps : k => v if v.iam }", "`v.iam` is `true`"),
        ("lifecycle { enabled = var.on }", "`var.on` is `true`"),
    ] {
        let report =
            check(&[("values.tf", values), ("main.tf", &managed("admin", repetition, "*"))]);
        assert_eq!(findings(&report), ["warning full-access"], "{repetition}");
        let [entry] = list(&report["coverage"]) else { panic!("{report:#}") };
        assert_eq!(
            (text(&entry["what"]), text(&entry["status"])),
            ("aws_iam_policy.admin", "switched-off")
        );
        assert!(text(&entry["reason"]).ends_with(&format!("it is on if {needs}")), "{entry}");
    }
}

#[test]
fn a_module_that_its_caller_turns_off_is_checked() {
    let module = format!(
        "variable \"create\" {{ default = true }}\nvariable \"action\" {{}}\n{}",
        managed("this", "count = var.create ? 1 : 0", "${var.action}")
    );
    let call = |name: &str, switch: &str, action: &str| {
        format!(
            "module \"{name}\" {{\n  source = \"./policy\"\n  {switch}\n  action = \"{action}\"\n}}\n"
        )
    };
    for switch in ["count = 0", "create = false", "for_each = {}"] {
        for beside in [String::new(), call("on", "", "ec2:DescribeSubnets")] {
            let main = call("off", switch, "s3:GetObjekt") + &beside;
            let report = check(&[("main.tf", &main), ("policy/main.tf", &module)]);
            assert_eq!(findings(&report), ["warning unknown-action"], "{main}");
            assert!(text(&report["coverage"][0]["what"]).starts_with("module.off"), "{report:#}");
        }
    }
}

#[test]
fn turning_things_on_invents_no_fault() {
    let terraform = r#"
variable "on" { default = false }
variable "strict" { default = false }
variable "bucket" { default = "" }
variable "key_arn" { default = null }
variable "queues" { default = [] }
resource "aws_iam_role" "app" {
  count              = var.on ? 1 : 0
  name               = "app"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = var.key_arn } }] })
}
data "aws_iam_policy_document" "app" {
  count = var.on ? 1 : 0
  statement {
    actions   = ["s3:GetObject"]
    resources = ["arn:aws:s3:::${var.bucket}/*", format("arn:aws:s3:::%s/logs/*", var.bucket)]
  }
  dynamic "statement" {
    for_each = var.on ? [1] : []
    content {
      actions   = ["sqs:SendMessage"]
      resources = var.queues
    }
  }
}
resource "aws_iam_role_policy" "app" {
  count  = var.on ? 1 : 0
  role   = aws_iam_role.app[0].name
  policy = data.aws_iam_policy_document.app[0].json
}
resource "aws_iam_role_policy" "launch" {
  count  = var.on && !var.strict ? 1 : 0
  role   = aws_iam_role.app[0].name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["lambda:CreateFunction", "lambda:InvokeFunction"], Resource = "*" }] })
}
resource "aws_iam_role_policy" "pass" {
  count  = var.on && var.strict ? 1 : 0
  role   = aws_iam_role.app[0].name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "iam:PassRole", Resource = "*", Condition = { StringEquals = { "iam:PassedToService" = "lambda.amazonaws.com" } } }] })
}
"#;
    let template = r#"
Parameters:
  Bucket: {Type: String, Default: ""}
  KeyArn: {Type: String, Default: ""}
Conditions:
  HasBucket: !Not [!Equals [!Ref Bucket, ""]]
Resources:
  Reader:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasBucket
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "s3:GetObject", Resource: !Sub "arn:aws:s3:::${Bucket}/*"}
          - {Effect: Allow, Action: "kms:Decrypt", Resource: !Ref KeyArn}
"#;
    let files = Scratch::with(&[("main.tf", terraform), ("stack.yaml", template)]);
    files
        .run(&["check", "--verbose", "--fail-on", "unknown"])
        .exits(0)
        .says("no findings")
        .snapshot("coverage-switched-off");
}

#[test]
fn a_finding_on_what_is_off_stays_a_warning_and_is_new_once_it_is_on() {
    let main = format!(
        "variable \"on\" {{ default = false }}\n{}",
        managed("admin", "count = var.on ? 1 : 0", "*")
    );
    let files = Scratch::with(&[
        ("main.tf", &main),
        ("iamcheck.toml", "version = 1\n[rules]\nfull-access = 'error'\n"),
    ]);
    files.run(&["check"]).exits(0).says("warning[full-access]");
    files.run(&["check", "--write-baseline"]).exits(0);
    files.run(&["check", "--fail-on", "warning"]).exits(0).says("1 in the baseline");
    files.run(&["check", "--var", "on=true"]).exits(1).says("error[full-access]");
}

#[test]
fn a_workload_that_is_off_is_listed_and_not_simulated() {
    let main = r#"
variable "karpenter" { default = false }
resource "aws_iam_policy" "karpenter" {
  count  = var.karpenter ? 1 : 0
  policy = file("karpenter.policy")
}
"#;
    let files = Scratch::with(&[("main.tf", main), ("karpenter.policy", KARPENTER)]);
    files.run(&["check"]).exits(0).says("(switched off): ok");
    let report = files.run(&["check", "--format", "json"]).json();
    let is_off = |run: &Value| run["workload"] == "karpenter" && run["switched_off"] == json!(true);
    assert!(list(&report["runs"]).iter().any(is_off), "{report:#}");
    files
        .run(&["simulate", "main.tf", "--workload", "karpenter"])
        .exits(2)
        .says("it is on if `var.karpenter` is `true`");
}

#[test]
fn many_gaps_of_one_kind_are_counted_in_one_line() {
    let call =
        |number| format!("module \"role_{number}\" {{\n  source = \"example/iam/aws\"\n}}\n");
    let files = Scratch::with(&[("main.tf", &(1..=9).map(call).collect::<String>())]);
    files
        .run(&["check"])
        .exits(1)
        .says("not read: 9 modules")
        .says("6 more findings")
        .never_says("role_4");
    files.run(&["check", "--verbose"]).exits(1).says("main.tf:25:1: module `role_9`");
    let report = files.run(&["check", "--format", "json"]).json();
    assert_eq!((list(&report["findings"]).len(), list(&report["coverage"]).len()), (9, 9));
}

#[test]
fn an_encrypted_variable_file_leaves_its_variables_open() {
    let main = format!(
        "variable \"action\" {{ default = \"*\" }}\n{}",
        managed("app", "", "${var.action}")
    );
    let sops = br#"{"data": "ENC[AES256_GCM,data:AAAA,type:str]", "sops": {}}"#;
    for content in [&b"\0GITCRYPT\0\xff\xfe"[..], b"$ANSIBLE_VAULT;1.1;AES256\n6162\n", sops] {
        for (name, flags) in
            [("terraform.tfvars", &[][..]), ("prod.tfvars", &["--var-file", "prod.tfvars"])]
        {
            let files = Scratch::with(&[("main.tf", &main)]);
            files.write(name, content);
            files
                .run(&[&["check"], flags].concat())
                .exits(0)
                .says(&format!("`{name}` is encrypted"));
            files.run(&[&["check", "--fail-on", "unknown"], flags].concat()).exits(1);
        }
    }
}

#[test]
fn a_missing_data_file_is_unknown() {
    let main = "resource \"aws_iam_policy\" \"app\" {\n  policy = file(\"build/app.json\")\n}\n";
    let files = Scratch::with(&[("main.tf", main)]);
    files.run(&["check"]).exits(0).says("warning[partly-analysed]").says("build/app.json");
    files.simulate(". --action s3:GetObject", &[]).exits(3);
}

#[test]
fn each_of_two_alternative_snippets_is_checked() {
    let [first, second] = ["s3:GetObjekt", "s3:PutObjekt"].map(|action| managed("app", "", action));
    let files = Scratch::with(&[("first.tf", &first), ("second.tf", &second)]);
    files
        .run(&["check"])
        .exits(1)
        .says("s3:GetObjekt")
        .says("s3:PutObjekt")
        .says("is defined twice");
    Scratch::with(&[("main.tf", &(first + &second))]).run(&["check"]).exits(2);
}

#[test]
fn a_retired_managed_policy_is_unknown_and_can_be_suppressed() {
    let main = r#"resource "aws_iam_role_policy_attachment" "recorder" {
  role       = "recorder"
  policy_arn = "arn:aws:iam::aws:policy/service-role/AWSConfigRole"
}"#;
    let files = Scratch::with(&[("main.tf", main)]);
    files
        .run(&["check", "--fail-on", "unknown"])
        .exits(1)
        .says("warning[unknown-managed-policy]")
        .says("did you mean `AWS_ConfigRole`?");
    files.simulate(". --action s3:GetObject", &[]).exits(3);
    files.run(&["check", "--write-baseline"]).exits(0);
    files
        .run(&["check", "--fail-on", "unknown"])
        .exits(0)
        .says("not read: 1 unknown AWS managed policy");
}

#[test]
fn options_with_separate_switches_are_not_added_up() {
    let option = |name: &str| {
        let buckets: Vec<_> =
            (0..150).map(|number| format!("arn:aws:s3:::{name}-bucket-{number}/*")).collect();
        format!(
            "variable \"{name}\" {{ default = false }}
data \"aws_iam_policy_document\" \"{name}\" {{
  count = var.{name} ? 1 : 0
  statement {{
    actions   = [\"s3:GetObject\"]
    resources = {buckets:?}
  }}
}}
"
        )
    };
    let sum = r#"
data "aws_iam_policy_document" "all" {
  source_policy_documents = concat(data.aws_iam_policy_document.logs[*].json, data.aws_iam_policy_document.data[*].json)
}
resource "aws_iam_policy" "all" {
  count  = var.logs || var.data ? 1 : 0
  policy = data.aws_iam_policy_document.all.json
}
"#;
    let files = Scratch::with(&[("main.tf", &(option("logs") + &option("data") + sum))]);
    files.run(&["check"]).exits(0).never_says("policy-too-large");
    files
        .run(&["check", "--var", "logs=true", "--var", "data=true"])
        .exits(1)
        .says("policy-too-large");
}

#[test]
fn iam_resources_without_a_policy_are_listed_only_on_request() {
    let template =
        "Resources:\n  Key:\n    Type: AWS::IAM::AccessKey\n    Properties: {UserName: ci}\n";
    let main = "resource \"aws_iam_access_key\" \"ci\" {\n  user = \"ci\"\n}\n";
    let files = Scratch::with(&[("main.tf", main), ("stack.yaml", template)]);
    files.run(&["check", "--fail-on", "unknown"]).exits(0).never_says("not read");
    files
        .run(&["check", "--verbose"])
        .says("2 IAM resources without a policy")
        .says("`aws_iam_access_key.ci`");
}
