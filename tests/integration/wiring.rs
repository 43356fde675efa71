//! Breaks a working cluster one fact at a time. `tests/fixtures/wiring/README.md` gives the marks.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::Value;

use crate::common::{Scratch, iamcheck, list, root, words};

const PLACE: &str = "--region eu-west-1 --account 111122223333";

/// Each file's name and marked text.
type Cluster = Vec<(&'static str, String)>;

fn cluster(files: &[(&'static str, &str)]) -> Cluster {
    let read = |fixture| {
        std::fs::read_to_string(root().join(format!("tests/fixtures/wiring/{fixture}.txt")))
    };
    files.iter().map(|(name, fixture)| (*name, read(fixture).unwrap())).collect()
}

fn policy() -> Value {
    let generate =
        format!("generate --workload karpenter@1.8 --cluster prod --set node-role=nodes {PLACE}");
    iamcheck(&words(&generate)).exits(0).json()
}

fn write(cluster: &Cluster, policy: &Value) -> Scratch {
    let scratch = Scratch::with(&[]);
    for (name, text) in cluster {
        scratch.write(name, text.replace(['«', '»'], "").replace("POLICY", &policy.to_string()));
    }
    scratch
}

fn draw(runner: &mut TestRunner) -> Index {
    any::<Index>().new_tree(runner).unwrap().current()
}

/// With one letter or digit replaced by the next.
fn misspelt(fact: &str, at: Index) -> String {
    let places: Vec<_> =
        fact.match_indices(|letter: char| letter.is_ascii_alphanumeric()).collect();
    let (place, letter) = *at.get(&places);
    let next = match letter.as_bytes()[0] {
        last @ (b'z' | b'Z' | b'9') => last - 1,
        other => other + 1,
    };
    format!("{}{}{}", &fact[..place], char::from(next), &fact[place + 1..])
}

/// Each text that differs in one fact, with what was done to it.
fn mutants(text: &str, runner: &mut TestRunner) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for (mark, _) in text.match_indices('«') {
        let (before, rest) = text.split_at(mark + '«'.len_utf8());
        let (fact, after) = rest.split_once('»').unwrap();
        let wrong = misspelt(fact, draw(runner));
        found.push((
            format!("`{wrong}` on line {}", before.lines().count()),
            format!("{before}{wrong}{after}"),
        ));
    }
    for paragraph in text.split("\n\n").filter(|paragraph| paragraph.starts_with("# needed")) {
        found.push((
            format!("no {}", paragraph.lines().nth(1).unwrap()),
            text.replace(paragraph, ""),
        ));
    }
    found
}

fn no_mutant_passes(healthy: &Cluster) {
    let (policy, mut runner) = (policy(), TestRunner::deterministic());
    let check = |cluster: &Cluster| {
        write(cluster, &policy).run(&words(&format!("check --fail-on warning {PLACE}")))
    };
    check(healthy).exits(0).says("Karpenter 1.8.1 as controller").never_says("not run");
    let mut silent = Vec::new();
    for (position, (name, text)) in healthy.iter().enumerate() {
        for (what, mutant) in mutants(text, &mut runner) {
            let mut broken = healthy.clone();
            broken[position].1 = mutant;
            if check(&broken).code == 0 {
                silent.push(format!("{name}: {what}"));
            }
        }
    }
    assert_eq!(silent, Vec::<String>::new());
}

#[test]
fn no_broken_terraform_passes() {
    no_mutant_passes(&cluster(&[("main.tf", "terraform")]));
}

#[test]
fn no_broken_cloudformation_passes() {
    no_mutant_passes(&cluster(&[
        ("stack.yaml", "cloudformation"),
        ("apps/karpenter.yaml", "release"),
    ]));
}

#[test]
fn no_broken_manifest_passes() {
    no_mutant_passes(&cluster(&[("stack.yaml", "irsa"), ("apps/karpenter.yaml", "manifests")]));
}

/// The version is only bounded, so that it could slide.
#[test]
fn removing_a_permission_never_turns_a_deny_into_a_pass() {
    let mut cluster = cluster(&[("main.tf", "terraform")]);
    cluster[0].1 = cluster[0].1.replace("1.8.1", ">= 1.0.0");
    let mut runner = TestRunner::deterministic();
    let mut denies = 0;
    for _ in 0..std::env::var("PROPTEST_CASES").map_or(3, |cases| cases.parse().unwrap()) {
        let (mut policy, mut was_denied) = (policy(), false);
        for _ in 0..4 {
            let statements = policy["Statement"].as_array_mut().unwrap();
            let position = draw(&mut runner).index(statements.len());
            match statements[position]["Action"].as_array_mut() {
                Some(actions) if actions.len() > 1 => {
                    drop(actions.remove(draw(&mut runner).index(actions.len())))
                }
                _ => drop(statements.remove(position)),
            }
            let report = write(&cluster, &policy).run(&["check", "--format", "json"]).json();
            let run =
                list(&report["runs"]).iter().find(|run| run["workload"] == "karpenter").unwrap();
            assert!(!was_denied || run["decision"] == "deny", "{run}\n{policy}");
            was_denied = run["decision"] == "deny";
            denies += usize::from(was_denied);
        }
    }
    assert!(denies > 0);
}
