//! `who-can`: every edge of the data file, and what each format looks like.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::json;

use crate::common::{Scratch, allow, list, policy, root, run_in, text, words};

const COMPUTE: &str = r#"
resource "aws_instance" "one" { iam_instance_profile = aws_iam_instance_profile.admin.name }
resource "aws_launch_template" "one" {
  iam_instance_profile { arn = aws_iam_instance_profile.admin.arn }
}
resource "aws_apprunner_service" "one" {
  instance_configuration { instance_role_arn = aws_iam_role.admin.arn }
}
resource "aws_lambda_function" "one" { role = aws_iam_role.admin.arn }
resource "aws_codebuild_project" "one" { service_role = aws_iam_role.admin.arn }
resource "aws_cloudformation_stack" "one" { iam_role_arn = aws_iam_role.admin.arn }
resource "aws_glue_dev_endpoint" "one" { role_arn = aws_iam_role.admin.arn }
resource "aws_sagemaker_notebook_instance" "one" { role_arn = aws_iam_role.admin.arn }
resource "aws_ecs_task_definition" "one" { task_role_arn = aws_iam_role.admin.arn }
resource "aws_bedrockagentcore_code_interpreter" "one" { execution_role_arn = aws_iam_role.admin.arn }
resource "aws_sfn_state_machine" "one" { role_arn = aws_iam_role.admin.arn }
"#;

/// The actions of an edge, and whether it is sure.
type Way = (BTreeSet<String>, bool);

fn table() -> toml::Table {
    fs::read_to_string(root().join("src/reach/edges.toml")).unwrap().parse().unwrap()
}

fn ways(kinds: &[&str]) -> Vec<Way> {
    let way = |edge: &toml::Value| {
        let calls = ["needs", "also"].into_iter().filter_map(|key| edge.get(key)?.as_array());
        let mut actions: BTreeSet<_> =
            calls.flatten().map(|call| call[0].as_str().unwrap().to_owned()).collect();
        if edge["kind"].as_str() == Some("pass") {
            actions.insert("iam:PassRole".to_owned());
        }
        (actions, edge.get("doubt").or(edge.get("needs-pod")).is_none())
    };
    let table = table();
    let edges = table["edge"].as_array().unwrap().iter();
    edges.filter(|edge| kinds.contains(&edge["kind"].as_str().unwrap())).map(way).collect()
}

/// An administrator that trusts every service, and a user with each set of actions.
fn account(holders: &[BTreeSet<String>], more: &str) -> String {
    let runners = table()["runners"].as_array().unwrap().clone();
    let services: Vec<_> =
        runners.iter().map(|name| format!("{}.amazonaws.com", name.as_str().unwrap())).collect();
    let trusted = json!({"Service": services, "AWS": "111122223333"});
    let trust = json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": trusted});
    let mut source = format!(
        r#"{more}
resource "aws_iam_role" "admin" {{
  name                = "admin"
  assume_role_policy  = jsonencode({})
  managed_policy_arns = ["arn:aws:iam::aws:policy/AdministratorAccess"]
}}
resource "aws_iam_instance_profile" "admin" {{ role = aws_iam_role.admin.name }}
"#,
        policy(trust)
    );
    for (number, actions) in holders.iter().enumerate() {
        source += &format!(
            r#"
resource "aws_iam_user" "u{number}" {{ name = "{number}" }}
resource "aws_iam_user_policy" "u{number}" {{
  user   = "{number}"
  policy = jsonencode({})
}}
"#,
            policy(allow(json!(actions), "*"))
        );
    }
    source
}

/// Gives each edge to one user, and that edge without each of its calls to others.
fn try_each(ways: &[Way], more: &str, counts_doubts: bool) {
    let mut holders = Vec::new();
    for (actions, _) in ways {
        holders.push(actions.clone());
        let without = |lacking| actions.iter().filter(|each| *each != lacking).cloned().collect();
        holders.extend(actions.iter().filter(|_| actions.len() > 1).map(without));
    }
    let scratch = Scratch::with(&[("main.tf", &account(&holders, more))]);
    let run = scratch.run(&words("who-can --admin --account 111122223333 --format json"));
    let answer = run.exits(0).json();
    let found: BTreeMap<_, _> = list(&answer["principals"])
        .iter()
        .map(|each| (text(&each["name"]), text(&each["decision"]) == "allow"))
        .collect();
    for (number, held) in holders.iter().enumerate() {
        let open = ways.iter().filter(|(actions, _)| actions.is_subset(held));
        let expected = open.map(|(_, is_sure)| *is_sure).max();
        let found = found.get(&*number.to_string()).copied();
        let found = found.filter(|is_sure| *is_sure || counts_doubts || expected.is_some());
        assert_eq!(found, expected, "{held:?}");
    }
}

#[test]
fn each_way_to_pass_a_role_takes_all_its_calls() {
    // What is left of one may enter compute that the inputs do not show.
    try_each(&ways(&["pass", "assume", "trust"]), "", false);
}

#[test]
fn each_way_into_compute_takes_all_its_calls() {
    try_each(&ways(&["enter"]), COMPUTE, true);
}

#[test]
fn paths_look_like_this_in_each_format() {
    let folder = root().join("tests/cases/commands/reach/pod-through-two-roles");
    for format in ["text", "json", "markdown", "dot"] {
        let line = format!("who-can --action s3:GetObject --format {format}");
        run_in(&folder, &words(&line), "").exits(0).snapshot(&format!("who_can_{format}"));
    }
}

#[test]
fn a_plan_links_a_function_to_a_role_that_is_yet_to_be_made() {
    let trust = json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}});
    let resources = [
        (
            "aws_iam_role",
            json!({
                "name": "admin", "path": "/", "assume_role_policy": policy(trust),
                "managed_policy_arns": ["arn:aws:iam::aws:policy/AdministratorAccess"],
            }),
            json!({"arn": true}),
        ),
        (
            "aws_lambda_function",
            json!({"function_name": "export"}),
            json!({"arn": true, "role": true}),
        ),
        ("aws_iam_user", json!({"name": "deployer", "path": "/"}), json!({"arn": true})),
        (
            "aws_iam_user_policy",
            json!({
                "name": "deploy", "user": "deployer",
                "policy": policy(allow("lambda:UpdateFunctionCode", "arn:aws:lambda:*:*:function:export")),
            }),
            json!({}),
        ),
    ];
    let changes = resources.map(|(kind, after, unknown)| {
        json!({
            "address": format!("{kind}.one"), "mode": "managed", "type": kind, "name": "one",
            "change": {"actions": ["create"], "after": after, "after_unknown": unknown},
        })
    });
    let function = json!({
        "address": "aws_lambda_function.one", "mode": "managed", "type": "aws_lambda_function", "name": "one",
        "expressions": {"role": {"references": ["aws_iam_role.one.arn", "aws_iam_role.one"]}},
    });
    let plan = json!({
        "format_version": "1.2", "terraform_version": "1.9.0", "resource_changes": changes,
        "configuration": {"root_module": {"resources": [function]}},
    });
    let scratch = Scratch::with(&[("plan.json", &plan.to_string())]);
    let run = scratch.run(&words("who-can plan.json --admin"));
    run.exits(0).says("can: user `deployer`").says("the function `export`");
}

#[test]
fn a_long_path_is_cut_and_still_ends_at_its_goal() {
    let source = r#"
resource "aws_iam_role" "chain" {
  count               = 30
  name                = "role-${count.index}"
  managed_policy_arns = count.index == 0 ? ["arn:aws:iam::aws:policy/AdministratorAccess"] : []
  assume_role_policy = jsonencode({ Statement = [{
    Effect = "Allow", Action = "sts:AssumeRole"
    Principal = { AWS = "arn:aws:iam::111122223333:role/role-${count.index + 1}" }
  }] })
}"#;
    let scratch = Scratch::with(&[("main.tf", source)]);
    let answer = scratch.run(&words("who-can --admin --account 111122223333 --format json")).json();
    let farthest = list(&answer["principals"]).last().unwrap();
    assert_eq!(farthest["kind"], "external");
    let path = list(&farthest["path"]);
    assert_eq!((path.len(), text(&path[19]["to"])), (20, "role-0"));
    assert_eq!(path[19]["how"], "goes on by its own path, of 11 hops");
}
