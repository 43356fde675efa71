//! Terraform plans and states, and their agreement with the source.

use crate::common::{Run, Scratch, corpus, iamcheck, root};
use serde_json::{Value, json};

fn document(effect: &str, resource: &str) -> String {
    let statement = json!({"Effect": effect, "Action": "s3:*", "Resource": resource});
    crate::common::document([statement]).to_string()
}

fn change(address: &str, change: Value) -> Value {
    let (kind, name) = address.split_once('.').unwrap();
    json!({"address": address, "mode": "managed", "type": kind, "name": name, "change": change})
}

fn plan(changes: &[Value], module: &Value) -> Value {
    json!({"format_version": "1.2", "terraform_version": "1.15.5", "resource_changes": changes,
           "configuration": {"root_module": module}})
}

fn run(export: &Value, arguments: &[&str]) -> Run {
    Scratch::with(&[("x.json", &export.to_string())]).run(&[arguments, &["x.json"]].concat())
}

fn get_object(export: &Value) -> Run {
    run(
        export,
        &[
            "simulate",
            "--role",
            "app",
            "--action",
            "s3:GetObject",
            "--resource",
            "arn:aws:s3:::b/k",
        ],
    )
}

/// A first plan in which a role is allowed all, and something is denied by way of `references`.
fn first_plan(references: &[&str]) -> Value {
    let inline = json!([{"name": "all", "policy": document("Allow", "*")}]);
    let role = json!({"after": {"name": "app", "inline_policy": inline}, "after_unknown": {"id": true, "arn": true}});
    let deny = json!({"after": {"name": "deny", "policy": document("Deny", "*")}, "after_unknown": {"role": true}});
    let block = json!({"address": "aws_iam_role_policy.deny", "expressions": {"role": {"references": references}}});
    let changes = [change("aws_iam_role.app", role), change("aws_iam_role_policy.deny", deny)];
    plan(&changes, &json!({"resources": [block]}))
}

#[test]
fn a_link_is_recovered_from_the_configuration() {
    get_object(&first_plan(&["aws_iam_role.app.id", "aws_iam_role.app"]))
        .exits(1)
        .says("is taken to be");
}

#[test]
fn a_link_through_a_local_is_unknown_and_does_not_hide_a_deny() {
    get_object(&first_plan(&["local.role"])).exits(3).says("not known");
}

#[test]
fn a_roles_old_copy_of_what_is_being_removed_does_not_count() {
    let admin = "arn:aws:iam::aws:policy/AdministratorAccess";
    let inline = json!([{"name": "old", "policy": document("Allow", "*")}]);
    let role =
        json!({"after": {"name": "app", "managed_policy_arns": [admin], "inline_policy": inline}});
    let mut changes = vec![change("aws_iam_role.app", role)];
    get_object(&plan(&changes, &json!({}))).exits(0);
    changes.extend([
        change(
            "aws_iam_role_policy_attachment.a",
            json!({"before": {"role": "app", "policy_arn": admin}}),
        ),
        change("aws_iam_role_policy.old", json!({"before": {"role": "app", "name": "old"}})),
    ]);
    get_object(&plan(&changes, &json!({}))).exits(1);
}

#[test]
fn sensitive_and_unrelated_values_are_never_printed() {
    let marked = json!({"after": {"name": "a", "role": "app", "policy": document("Allow", "arn:aws:s3:::marked")},
                        "after_sensitive": {"policy": true}});
    let derived = json!({"after": {"name": "b", "role": "app", "policy": document("Deny", "arn:aws:s3:::derived/*")}});
    let changes = [
        change("aws_iam_role.app", json!({"after": {"name": "app"}})),
        change("aws_iam_role_policy.a", marked),
        change("aws_iam_role_policy.b", derived),
        change("aws_db_instance.db", json!({"after": {"password": "unrelated"}})),
    ];
    let mut plan = plan(&changes, &json!({"variables": {"bucket": {"sensitive": true}}}));
    plan["variables"] = json!({"bucket": {"value": "derived"}});
    for run in
        [run(&plan, &["show", "--format", "json"]), run(&plan, &["check"]), get_object(&plan)]
    {
        run.says("marked sensitive")
            .never_says(":::marked")
            .never_says("derived")
            .never_says("unrelated");
    }
}

#[test]
fn a_state_files_sensitive_attributes_are_not_read() {
    let instance = json!({"attributes": {"name": "p", "policy": document("Allow", "arn:aws:s3:::hunter2")},
                          "sensitive_attributes": [[{"type": "get_attr", "value": "policy"}]]});
    let resource =
        json!({"mode": "managed", "type": "aws_iam_policy", "name": "p", "instances": [instance]});
    let mut state = json!({"version": 4, "terraform_version": "1.15.5", "lineage": "x", "resources": [resource]});
    run(&state, &["show", "--format", "json"])
        .exits(0)
        .says("marked sensitive")
        .never_says("hunter2");
    state["version"] = json!(3);
    run(&state, &["show"]).exits(2).says("version `3`");
}

#[test]
fn a_plan_that_failed_does_not_pass() {
    let mut plan = first_plan(&["aws_iam_role.app.id"]);
    plan["errored"] = json!(true);
    run(&plan, &["check"]).exits(1).says("ended in an error");
}

/// The names of the parts of the expected roles that `input` gives differently.
fn differences(folder: &str, input: &str) -> Vec<String> {
    let expected = std::fs::read_to_string(format!("{folder}/output/roles.json")).unwrap();
    let expected: Value = serde_json::from_str(&expected).unwrap();
    let path = format!("{folder}/{input}");
    let shown =
        iamcheck(&["show", &path, "--account", "123456789012", "--format", "json"]).exits(0).json();
    let mut different = Vec::new();
    for (name, wanted) in expected["roles"].as_object().unwrap() {
        let role =
            shown["roles"].as_array().unwrap().iter().find(|role| role["name"] == **name).unwrap();
        assert_eq!(role["arn"], wanted["arn"]);
        assert_eq!(role["boundary"], expected["policies"][wanted["boundary"].as_str().unwrap()]);
        different.extend((role["trust"] != wanted["trust"]).then(|| "trust".to_owned()));
        let policies = role["policies"].as_array().unwrap();
        let attached = wanted["attached"].as_array().unwrap();
        assert_eq!(policies.len(), attached.len() + wanted["inline"].as_object().unwrap().len());
        for policy in policies {
            let name = policy["name"].as_str().unwrap();
            assert!(policy["arn"].is_null() || attached.contains(&policy["arn"]), "{name}");
            let document = policy["arn"]
                .as_str()
                .map_or(&wanted["inline"][name], |arn| &expected["policies"][arn]);
            different.extend(
                (!document.is_null() && *document != policy["document"]).then(|| name.to_owned()),
            );
        }
    }
    different.sort();
    different
}

const HIDDEN_BEFORE_CREATION: [&str; 2] = ["demo-karpenter-controller-wiring", "volumes"];

#[test]
fn source_plans_and_states_agree_but_for_what_they_cannot_know() {
    let folder = root().join("tests/fixtures/terraform/applied").display().to_string();
    assert_eq!(differences(&folder, "karpenter"), ["volumes"]);
    assert_eq!(differences(&folder, "output/state.json"), [""; 0]);
    assert_eq!(differences(&folder, "output/plan-create.json"), HIDDEN_BEFORE_CREATION);
}

#[test]
#[ignore = "needs the corpus"]
fn unpublished_exports_agree_too() {
    let folder = corpus("terraform");
    assert_eq!(differences(&folder, "output/plan-update.json"), ["trust"]);
    assert_eq!(differences(&folder, "output/raw-state.json"), [""; 0]);
    assert_eq!(differences(&folder, "output/plan-create.opentofu.json"), HIDDEN_BEFORE_CREATION);
}
