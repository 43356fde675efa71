//! Real denies, reconstructed from public reports: each is decided, explained, and gone after its fix.

use std::path::Path;

use crate::common::{Run, root, run_in, texts};
use serde_json::Value;

fn read_case(folder: &Path) -> Option<Value> {
    serde_json::from_slice(&std::fs::read(folder.join("case.json")).ok()?).ok()
}

fn replay(folder: &Path, case: &Value) -> Run {
    let mut arguments = vec!["simulate".to_owned(), "--format=json".to_owned()];
    for name in ["principal", "action", "resource"] {
        arguments.push(format!("--{name}={}", case[name].as_str().unwrap()));
    }
    for (key, values) in case["context"].as_object().unwrap() {
        arguments.extend(texts(values).iter().map(|value| format!("--context={key}={value}")));
    }
    for (layer, flag) in [
        ("identity", ""),
        ("boundary", "--boundary="),
        ("scp", "--scp="),
        ("resource", "--resource-policy="),
    ] {
        arguments.extend(texts(&case["files"][layer]).iter().map(|file| format!("{flag}{file}")));
    }
    run_in(folder, &arguments.iter().map(String::as_str).collect::<Vec<_>>(), "")
}

#[test]
fn every_case_is_explained_and_allowed_after_its_fix() {
    let folders: Vec<_> = std::fs::read_dir(root().join("tests/cases/denies"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(folders.len() >= 18);
    for folder in folders {
        let case = read_case(&folder).unwrap();
        let run = replay(&folder, &case);
        let json = run.exits(1).json();
        assert_eq!(json["results"][0]["decision"], case["expect"], "{}", folder.display());
        let told = format!("{} {}", json["results"][0]["causes"], json["notes"]);
        for wanted in texts(&case["must_mention"]) {
            assert!(told.contains(wanted), "{}: no `{wanted}` in {told}", folder.display());
        }
        let fixed = folder.join("fixed");
        let mut after = case.clone();
        for (field, value) in
            read_case(&fixed).iter().flat_map(|changed| changed.as_object().unwrap())
        {
            after[field] = value.clone();
        }
        replay(&fixed, &after).exits(0);
    }
}

fn pasted(file: &str) -> Run {
    let folder = root().join("tests/cases/symptoms/pasted-through-markdown");
    run_in(&folder, &["simulate", file, "--workload", "karpenter@1.0"], "")
}

#[test]
fn a_policy_that_is_cut_short_says_what_is_still_open() {
    pasted("cut-short.json").exits(2).snapshot("simulate_cut_short");
}

#[test]
fn lost_asterisks_are_noticed() {
    pasted("no-asterisks.json")
        .exits(1)
        .says("ends in `/`, so its asterisks seem to have been lost");
}

#[test]
fn two_cluster_names_are_both_named() {
    pasted("two-clusters.json")
        .exits(1)
        .says("`demo` (")
        .says("`demo-blue` (")
        .says("no one cluster meets");
}
