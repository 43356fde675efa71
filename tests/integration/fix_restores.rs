//! `fix` on real denies, on damaged policies and across upgrades: it ends in a pass, and opens nothing else.

use std::fs;

use crate::common::{Scratch, corpus, iamcheck, root, texts};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

const PLACE: [&str; 3] = ["--cluster=demo", "--region=us-east-1", "--account=111122223333"];

/// For each case in `cases/denies` that no policy of the role should be edited for, a part of its advice.
const ADVICE: [(&str, &str); 5] = [
    ("boundary-omits-service", "ask whoever owns the permissions boundary"),
    ("controller-fell-back-to-node-role", "must not be widened"),
    (
        "scp-imdsv2-key-absent",
        "to the resources whose checks have `ec2:MetadataHttpTokens` (`instance`)",
    ),
    ("scp-required-tags", "the tag `cost-center`"),
    ("scp-unencrypted-dry-run", "to exempt `arn:aws:iam::111122223333:role/demo-karpenter`"),
];

#[test]
fn every_real_deny_gets_a_fix_or_the_right_advice() {
    for entry in fs::read_dir(root().join("tests/cases/denies")).unwrap() {
        let folder = entry.unwrap().path();
        let case: Value =
            serde_json::from_slice(&fs::read(folder.join("case.json")).unwrap()).unwrap();
        let (scratch, mut arguments) = (Scratch::with(&[]), Vec::new());
        let layers = [
            ("identity", ""),
            ("boundary", "--boundary="),
            ("scp", "--scp="),
            ("resource", "--resource-policy="),
        ];
        for (layer, flag) in layers {
            for file in texts(&case["files"][layer]) {
                scratch.write(file, fs::read(folder.join(file)).unwrap());
                arguments.push(format!("{flag}{file}"));
            }
        }
        arguments.extend(
            ["principal", "action", "resource"]
                .map(|it| format!("--{it}={}", case[it].as_str().unwrap())),
        );
        for (key, values) in case["context"].as_object().unwrap() {
            arguments.extend(texts(values).iter().map(|value| format!("--context={key}={value}")));
        }
        let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
        let run = scratch.run(&[&["fix", "--write"], &arguments[..]].concat());
        match ADVICE.iter().find(|(name, _)| folder.ends_with(name)) {
            Some((_, advice)) => assert_eq!(run.exits(1).says(advice).stdout, ""),
            None => {
                run.exits(0);
                scratch.run(&[&["simulate"], &arguments[..]].concat()).exits(0);
            }
        }
    }
}

/// Which of the requests that a controller must never be allowed are denied by `file`.
fn forbidden_and_denied(scratch: &Scratch, file: &str) -> Vec<bool> {
    let instance = "arn:aws:ec2:us-east-1:111122223333:instance";
    let tags = |family: &str, cluster: &str| {
        json!({
            format!("aws:{family}/kubernetes.io/cluster/{cluster}"): "owned",
            format!("aws:{family}/eks:eks-cluster-name"): cluster,
            format!("aws:{family}/karpenter.sh/managed-by"): cluster,
            format!("aws:{family}/karpenter.sh/nodepool"): "default",
            format!("aws:{family}/karpenter.sh/provisioner-name"): "default",
        })
    };
    let mut naming = tags("ResourceTag", "other");
    naming["aws:RequestTag/Name"] = json!("mine");
    let requests = [
        ("ec2:TerminateInstances", format!("{instance}/i-1"), tags("ResourceTag", "other")),
        ("ec2:CreateTags", format!("{instance}/i-1"), naming),
        ("ec2:CreateTags", format!("{instance}/i-1"), tags("RequestTag", "demo")),
        ("ec2:RunInstances", format!("{instance}/*"), json!({})),
        ("ec2:CreateFleet", format!("{instance}/*"), tags("RequestTag", "other")),
        (
            "iam:PassRole",
            "arn:aws:iam::111122223333:role/Admin".to_owned(),
            json!({"iam:PassedToService": "ec2.amazonaws.com"}),
        ),
    ];
    let lines = requests.map(|(action, resource, context)| {
        json!({"action": action, "resource": resource, "context": context}).to_string() + "\n"
    });
    scratch.write("forbidden.jsonl", lines.concat());
    let arguments =
        [&["simulate", file, "--requests=forbidden.jsonl", "--format=json"], &PLACE[..]].concat();
    let answer = scratch.run(&arguments).json();
    answer["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["decision"] == "implicit-deny")
        .collect()
}

#[track_caller]
fn is_restored(file: &str, text: &str, workload: &str, flags: &[&str]) {
    let scratch = Scratch::with(&[(file, text)]);
    let before = forbidden_and_denied(&scratch, file);
    let arguments = [&[file, "--workload", workload], flags].concat();
    for command in [&["fix", "--write"][..], &["simulate"]] {
        let run = scratch.run(&[command, &arguments].concat());
        assert_eq!(run.code, 0, "{workload}\n{text}\n{}", run.screen());
    }
    let after = forbidden_and_denied(&scratch, file);
    assert!(
        before.iter().zip(after).all(|(was, is)| is || !was),
        "{workload}\n{}",
        scratch.read(file)
    );
}

#[derive(Clone, Copy, Debug)]
enum Damage {
    DropAction,
    DropResource,
    DropStatement,
    MisspellAction,
    MisspellKey,
    RetireKey,
    LoseLike,
}

fn damaged(mut policy: Value, damage: Damage, (which, item): (Index, Index)) -> Value {
    let statements = policy["Statement"].as_array_mut().unwrap();
    let (position, is_only) = (which.index(statements.len()), statements.len() == 1);
    let statement = &mut statements[position];
    let mut rewrite = |change: &dyn Fn(&str) -> String| {
        *statement = serde_json::from_str(&change(&statement.to_string())).unwrap();
    };
    match damage {
        Damage::MisspellKey => rewrite(&|it| {
            it.replacen("karpenter.sh/node", "karpenter.sh/nod", 1)
                .replace("CreateAction", "CreatAction")
        }),
        Damage::RetireKey => rewrite(&|it| {
            it.replace("Tag/karpenter.sh/nodepool", "Tag/karpenter.sh/provisioner-name")
        }),
        Damage::LoseLike => {
            let blocks = statement.get_mut("Condition").and_then(Value::as_object_mut);
            if let Some((like, blocks)) = blocks.and_then(|it| Some((it.remove("StringLike")?, it)))
            {
                let equals =
                    blocks.entry("StringEquals").or_insert(json!({})).as_object_mut().unwrap();
                equals.extend(like.as_object().unwrap().clone());
            }
        }
        Damage::MisspellAction => {
            let mut actions: Vec<_> =
                texts(&statement["Action"]).into_iter().map(str::to_owned).collect();
            let position = item.index(actions.len());
            actions[position].push('x');
            statement["Action"] = json!(actions);
        }
        Damage::DropAction | Damage::DropResource | Damage::DropStatement => {
            let name = if matches!(damage, Damage::DropAction) { "Action" } else { "Resource" };
            match statement[name]
                .as_array_mut()
                .filter(|it| it.len() > 1 && !matches!(damage, Damage::DropStatement))
            {
                Some(items) => drop(items.remove(item.index(items.len()))),
                None if !is_only => drop(statements.remove(position)),
                None => {}
            }
        }
    }
    policy
}

#[test]
fn a_damaged_policy_is_always_restored() {
    use Damage::*;
    let kinds = vec![
        DropAction,
        DropResource,
        DropStatement,
        MisspellAction,
        MisspellKey,
        RetireKey,
        LoseLike,
    ];
    let damages =
        prop::collection::vec((prop::sample::select(kinds), any::<(Index, Index)>()), 1..5);
    let mut runner = TestRunner::deterministic();
    let scale = std::env::var("PROPTEST_CASES").map_or(4, |cases| cases.parse().unwrap());
    for (workload, weight) in [
        ("karpenter@1.14", 4),
        ("karpenter@0.37", 2),
        ("ebs-csi", 1),
        ("load-balancer-controller", 1),
    ] {
        let good =
            iamcheck(&[&["generate", "--workload", workload], &PLACE[..]].concat()).exits(0).json();
        for _ in 0..weight * scale {
            let damages = damages.new_tree(&mut runner).unwrap().current();
            let policy = damages
                .into_iter()
                .fold(good.clone(), |policy, (damage, at)| damaged(policy, damage, at));
            is_restored("policy.json", &format!("{policy:#}"), workload, &PLACE);
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_official_template_is_carried_to_every_newer_release() {
    let releases =
        ["0.6", "0.29", "0.31", "0.32", "0.35", "0.37", "1.0", "1.3", "1.6", "1.8", "1.14"];
    for (position, old) in releases.iter().enumerate() {
        let path = corpus(&format!("karpenter/{old}/cloudformation.yaml"));
        let shown = iamcheck(&[&["show", &path, "--format=json"], &PLACE[..]].concat()).json();
        let plain = format!("{:#}", shown["policies"][0]["document"]);
        for new in releases.iter().skip(position + 1).map(|new| format!("karpenter@{new}")) {
            is_restored("template.yaml", &fs::read_to_string(&path).unwrap(), &new, &[]);
            is_restored("policy.json", &plain, &new, &[]);
        }
    }
}
