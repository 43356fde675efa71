//! Terragrunt units: their inputs, their dependencies, and the commands that are asked about them.

use serde_json::Value;

use crate::common::{Scratch, list, root, run_in, run_with, text};

const MODULE: &str = r#"
variable "action" {
  type    = string
  default = "s3:GetObject"
}
variable "resource" {
  type    = string
  default = "arn:aws:s3:::demo/*"
}
resource "aws_iam_policy" "p" {
  name   = "p"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = var.action, Resource = var.resource }] })
}
"#;

const SOURCE: &str = "terraform {\n  source = \"../../modules/app\"\n}\n";

const ROLE: &str = r#"
resource "aws_iam_role" "this" {
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }] })
}
output "role" { value = aws_iam_role.this }
"#;

fn unit(rest: &str) -> String {
    format!("{SOURCE}{rest}\n")
}

fn project(rest: &str) -> Scratch {
    Scratch::with(&[
        (".git/HEAD", ""),
        ("modules/app/main.tf", MODULE),
        ("live/app/terragrunt.hcl", &unit(rest)),
    ])
}

fn findings(scratch: &Scratch, paths: &[&str]) -> Vec<Value> {
    list(&scratch.run(&[&["check", "--format", "json"], paths].concat()).json()["findings"])
        .to_vec()
}

/// `rendered.json` holds what Terragrunt 1.0.6 gave for `terragrunt render --json` in each unit.
#[test]
fn inputs_are_those_that_terragrunt_renders() {
    let folder = root().join("tests/fixtures/terragrunt");
    let rendered = std::fs::read_to_string(folder.join("rendered.json")).unwrap();
    let rendered: Value = serde_json::from_str(&rendered).unwrap();
    let shown = run_in(&folder, &["show", "--format", "json"], "").json();
    assert_eq!(list(&shown["unresolved"]), [] as [Value; 0]);
    assert_eq!(list(&shown["policies"]).len(), rendered.as_object().unwrap().len());
    for (policy, (unit, inputs)) in
        list(&shown["policies"]).iter().zip(rendered.as_object().unwrap())
    {
        for name in ["a", "b", "c", "d", "e"] {
            let given =
                text(&policy["document"]["Statement"][0]["Condition"]["StringEquals"][name]);
            match &inputs[name] {
                Value::Null => assert_eq!(given, "unset", "{name} of {unit}"),
                Value::String(wanted) => assert_eq!(given, wanted, "{name} of {unit}"),
                wanted => {
                    assert_eq!(&serde_json::from_str::<Value>(given).unwrap(), wanted, "{unit}")
                }
            }
        }
    }
}

#[test]
fn a_finding_and_its_fix_are_at_the_input() {
    let scratch = project("inputs = {\n  action = \"s3:GetObjekt\"\n}");
    scratch.write("live/other/terragrunt.hcl", unit(""));
    scratch.run(&["check"]).snapshot("terragrunt_finding_at_input");
    scratch.run(&["fix", "--write"]);
    assert!(scratch.read("live/app/terragrunt.hcl").contains("\"s3:GetObject\""));
    assert_eq!(scratch.read("modules/app/main.tf"), MODULE);
}

#[test]
fn a_module_that_units_deploy_is_not_checked_with_its_defaults() {
    let scratch = project("inputs = { action = \"s3:GetObject\" }");
    scratch.write("modules/app/main.tf", MODULE.replace("s3:GetObject", "s3:GetObjekt"));
    for paths in [&[][..], &["modules/app/main.tf"]] {
        scratch.run(&[&["check"], paths].concat()).exits(0).says("1 policy");
    }
}

#[test]
fn inputs_lose_to_the_environment_and_that_to_files_and_flags() {
    let scratch = project("inputs = { action = \"s3:Input\" }");
    let show = |flags: &[&str]| {
        let arguments = [&["show", "--verbose"], flags].concat();
        run_with(scratch.path(), &arguments, "", &[("TF_VAR_action", "s3:Exported")])
    };
    scratch.run(&["show", "--verbose"]).says("s3:Input");
    show(&[]).says("s3:Exported");
    scratch.write("live/app/terraform.tfvars", "action = \"s3:Copied\"");
    show(&[]).says("s3:Copied");
    scratch.write("live/extra.tfvars", "action = \"s3:Extra\"");
    let extra = r#"terraform {
      source = "../../modules/app"
      extra_arguments "vars" {
        commands           = get_terraform_commands_that_need_vars()
        arguments          = ["-var", "resource=arn:aws:s3:::flag"]
        optional_var_files = ["${get_terragrunt_dir()}/../extra.tfvars", "absent.tfvars"]
      }
    }"#;
    scratch.write("live/app/terragrunt.hcl", extra);
    show(&[]).says("s3:Extra").says("arn:aws:s3:::flag");
    show(&["--var", "action=s3:Given"]).says("s3:Given");
}

#[test]
fn generated_files_give_the_provider_and_variables() {
    let scratch = project(
        r#"
locals { region = "eu-north-1" }
iam_role = "arn:aws:iam::111122223333:role/deploy"
generate "provider" {
  path      = "provider.tf"
  if_exists = "overwrite"
  contents  = <<EOT
provider "aws" { region = "${local.region}" }
variable "team" { default = "blue" }
EOT
}"#,
    );
    let queue = "\"arn:aws:sqs:${data.aws_region.x.name}:${data.aws_caller_identity.x.account_id}:${var.team}\"";
    let data = "data \"aws_region\" \"x\" {}\ndata \"aws_caller_identity\" \"x\" {}\n";
    scratch.write("modules/app/main.tf", MODULE.replace("var.resource", queue) + data);
    scratch.run(&["show", "--verbose"]).says("arn:aws:sqs:eu-north-1:111122223333:blue");
}

#[test]
fn nothing_is_run_and_the_environment_stays_out_of_the_output() {
    let scratch = project(
        r#"inputs = {
  action   = run_cmd("touch", "ran")
  resource = "arn:aws:s3:::${get_env("SECRET")}/${get_env("TF_VAR_folder")}"
}"#,
    );
    let variables = [("SECRET", "hunter2"), ("TF_VAR_folder", "logs")];
    let run = run_with(scratch.path(), &["show", "--verbose"], "", &variables);
    run.says("arn:aws:s3:::{{SECRET}}/logs").never_says("hunter2");
    scratch.simulate(". --action s3:GetObject --resource arn:aws:s3:::b/logs", &[]).exits(3);
    assert!(!scratch.path().join("ran").exists() && !scratch.path().join("live/app/ran").exists());
}

#[test]
fn files_outside_the_repository_are_not_read() {
    let scratch = Scratch::with(&[
        ("outside.hcl", "locals { x = \"s3:Secret\" }\ninputs = { action = \"s3:Secret\" }"),
        ("repo/.git/HEAD", ""),
        ("repo/modules/app/main.tf", MODULE),
    ]);
    for rest in [
        "include { path = \"../../../outside.hcl\" }",
        "include { path = find_in_parent_folders(\"outside.hcl\") }",
        "inputs = { action = read_terragrunt_config(\"../../../outside.hcl\").locals.x }",
        "inputs = { action = file(\"../../../outside.hcl\") }",
    ] {
        scratch.write("repo/live/app/terragrunt.hcl", unit(rest));
        let run = run_in(&scratch.path().join("repo"), &["check", "--verbose"], "");
        run.says("outside.hcl").never_says("s3:Secret");
    }
}

#[test]
fn an_include_that_is_missing_may_set_any_input() {
    let scratch = project("include { path = find_in_parent_folders(\"root.hcl\") }");
    scratch.simulate(". --action s3:GetObject --resource arn:aws:s3:::demo/a", &[]).exits(3);
    scratch.run(&["check"]).says("no folder above the unit has `root.hcl`");
}

#[test]
fn a_dependency_gives_its_own_role_and_not_that_of_another_unit_of_its_module() {
    let role = "terraform {\n  source = \"../../modules/role\"\n}\n";
    let scratch = Scratch::with(&[
        ("modules/role/main.tf", ROLE),
        ("live/one/terragrunt.hcl", role),
        ("live/two/terragrunt.hcl", role),
        (
            "modules/app/main.tf",
            "variable \"role\" {}\nresource \"aws_iam_role_policy_attachment\" \"a\" {\n  role = var.role\n  policy_arn = \"arn:aws:iam::aws:policy/AdministratorAccess\"\n}\n",
        ),
        (
            "live/app/terragrunt.hcl",
            &unit(
                "dependency \"two\" {\n  config_path = \"../two\"\n  mock_outputs = { role = { name = \"mock\" } }\n}\ninputs = { role = dependency.two.outputs.role.name }",
            ),
        ),
    ]);
    for path in [".", "live/app"] {
        let shown = scratch.run(&["show", path, "--format", "json"]).json();
        let admins =
            list(&shown["roles"]).iter().filter(|role| !list(&role["policies"]).is_empty());
        assert_eq!(Vec::from_iter(admins.map(|role| text(&role["scope"]))), ["live/two"]);
    }
}

#[test]
fn circles_end() {
    let depends = |other: &str| {
        unit(&format!(
            "dependency \"x\" {{ config_path = \"../{other}\" }}\ninputs = {{ action = dependency.x.outputs.action }}"
        ))
    };
    let scratch = Scratch::with(&[
        ("modules/app/main.tf", &format!("{MODULE}output \"action\" {{ value = var.action }}")),
        ("live/a/terragrunt.hcl", &depends("b")),
        ("live/b/terragrunt.hcl", &depends("a")),
        (
            "live/c/terragrunt.hcl",
            &unit(
                "locals { x = read_terragrunt_config(\"terragrunt.hcl\").locals.x }\ninputs = { action = local.x }",
            ),
        ),
        ("live/d/terragrunt.hcl", &unit("locals { x = local }\ninputs = { action = local.x }")),
        (
            "stack/terragrunt.stack.hcl",
            "stack \"again\" {\n  source = \".\"\n  path = \"again\"\n}\n",
        ),
    ]);
    for name in ["a", "c"] {
        scratch.run(&["check", &format!("live/{name}"), "--verbose"]).says("depends on itself");
    }
    for folder in ["live/d", "stack"] {
        scratch.run(&["check", folder]).exits(2).says("over the limit");
    }
}

#[test]
fn a_named_file_stands_for_the_units_that_use_it() {
    let scratch = project("include { path = find_in_parent_folders() }");
    scratch.write("live/terragrunt.hcl", "inputs = { action = read_terragrunt_config(find_in_parent_folders(\"env.hcl\")).locals.action }");
    scratch.write("live/env.hcl", "locals { action = \"s3:GetObjekt\" }");
    scratch.write("live/other/terragrunt.hcl", unit("inputs = { action = \"s3:PutObjekt\" }"));
    for named in ["live/app/terragrunt.hcl", "live/terragrunt.hcl", "live/env.hcl"] {
        let found = findings(&scratch, &[named]);
        assert_eq!(Vec::from_iter(found.iter().map(|x| text(&x["file"]))), ["live/env.hcl"]);
    }
    assert_eq!(findings(&scratch, &["modules/app/main.tf"]).len(), 2);
}

#[test]
fn diff_sees_a_change_to_an_included_file() {
    let scratch = Scratch::with(&[
        ("modules/app/main.tf", MODULE),
        ("common/app.hcl", "inputs = { action = \"s3:GetObject\" }"),
        (
            "live/app/terragrunt.hcl",
            &unit("include { path = \"${get_repo_root()}/common/app.hcl\" }"),
        ),
    ]);
    for command in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "first"]] {
        scratch.git(command);
    }
    scratch.run(&["diff", "--base", "HEAD"]).exits(0).says("equal");
    scratch.write("common/app.hcl", "inputs = { action = \"s3:*Object\" }");
    for paths in [&[][..], &["common/app.hcl"]] {
        let run = scratch.run(&[&["diff", "--base", "HEAD"], paths].concat());
        run.exits(1).says("s3:PutObject").says("in `live/app`").says("gains 4 actions");
    }
}

#[test]
fn a_release_is_judged_with_the_role_of_the_unit_that_it_depends_on() {
    let role = |name: &str| {
        format!(
            "terraform {{\n  source = \"../../modules/role\"\n}}\ninputs = {{ name = \"{name}\" }}\n"
        )
    };
    let scratch = Scratch::with(&[
        (
            "modules/role/main.tf",
            r#"variable "name" {}
resource "aws_iam_role" "karpenter" {
  name               = var.name
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "pods.eks.amazonaws.com" } }] })
  inline_policy {
    name   = "karpenter"
    policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["ec2:CreateFleet", "ec2:RunInstances", "ec2:CreateLaunchTemplate"], Resource = "*" }] })
  }
}"#,
        ),
        (
            "modules/app/main.tf",
            "variable \"chart\" {}\nresource \"helm_release\" \"karpenter\" {\n  name = \"karpenter\"\n  repository = \"oci://public.ecr.aws/karpenter\"\n  chart = \"karpenter\"\n  version = var.chart\n}\n",
        ),
        ("live/blue/terragrunt.hcl", &role("karpenter-blue")),
        ("live/green/terragrunt.hcl", &role("karpenter-green")),
        (
            "live/app/terragrunt.hcl",
            &unit("dependencies { paths = [\"../green\"] }\ninputs = { chart = \"1.8.1\" }"),
        ),
    ]);
    let report = scratch.run(&["check", "--format", "json"]).json();
    let pinned = list(&report["runs"]).iter().filter(|run| run["version"] == "1.8.1");
    assert_eq!(Vec::from_iter(pinned.map(|run| text(&run["role"]))), ["karpenter-green"]);
}
