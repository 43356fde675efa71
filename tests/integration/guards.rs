//! Guards: `check` notices each that is opened, and `fix --tighten` closes it again.

use regex::Regex;

use crate::common::{Scratch, corpus, iamcheck, list, text, words};

const DEMO: &str = "--cluster demo --region eu-west-1 --account 111122223333";
const CLUSTER_TAG: &str = "kubernetes.io/cluster/";

/// The JSON text in `source` with each condition on the cluster's tag dropped whole, and stripped of that tag.
fn weakened(source: &str) -> Vec<String> {
    let tag = r#""aws:Re\w+Tag/kubernetes.io/cluster/[^"]*": "owned""#;
    let tag = Regex::new(&format!(r#"{tag},\s*|,\s*{tag}|"\w+": \{{\s*{tag}\s*\}},?"#)).unwrap();
    let mut all = Vec::new();
    for start in Regex::new(r#",\s*"Condition": \{"#).unwrap().find_iter(source) {
        let mut depth = 1;
        let is_end = |byte: u8| {
            depth += i32::from(byte == b'{') - i32::from(byte == b'}');
            depth == 0
        };
        let end = start.end() + source[start.end()..].bytes().position(is_end).unwrap() + 1;
        let (before, block, after) =
            (&source[..start.start()], &source[start.start()..end], &source[end..]);
        if block.contains(CLUSTER_TAG) {
            all.push([before, after].concat());
            all.push([before, &tag.replace_all(block, ""), after].concat());
        }
    }
    all
}

fn open_guards(scratch: &Scratch) -> Vec<String> {
    let report = scratch.run(&words("check --format json")).json();
    let findings =
        list(&report["findings"]).iter().filter(|finding| finding["rule"] == "open-guard");
    findings.map(|finding| text(&finding["severity"]).to_owned()).collect()
}

fn each_is_noticed_and_closed(file: &str, source: &str, version: &str, cluster: &str) -> usize {
    let config = format!(
        "version = 1\n[[environment]]\nname = \"prod\"\npaths = [\"{file}\"]\n{cluster}\n\
         [[environment.workload]]\nname = \"karpenter@{version}\"\n"
    );
    let scratch = Scratch::with(&[(file, source), ("iamcheck.toml", &config)]);
    assert_eq!(open_guards(&scratch), [""; 0], "{version}");
    let variants = weakened(source);
    for (number, variant) in variants.iter().enumerate() {
        scratch.write(file, variant);
        assert!(
            open_guards(&scratch).contains(&"warning".to_owned()),
            "{version}, {number}:\n{variant}"
        );
        scratch.run(&words("fix --tighten --write")).exits(0);
        scratch.run(&words("check --fail-on warning")).exits(0).never_says("open-guard");
    }
    variants.len()
}

#[test]
fn a_generated_policy_that_is_weakened_is_noticed_and_closed() {
    let generated = iamcheck(&words(&format!("generate --workload karpenter@1.14 {DEMO}")));
    let tried =
        each_is_noticed_and_closed("policy.json", &generated.stdout, "1.14", "cluster = \"demo\"");
    assert!(tried >= 12, "{tried}");
}

#[test]
#[ignore = "needs the corpus"]
fn an_official_policy_that_is_weakened_is_noticed_and_closed() {
    let source = std::fs::read_to_string(corpus("karpenter/1.14/cloudformation.yaml")).unwrap();
    assert_eq!(each_is_noticed_and_closed("cloudformation.yaml", &source, "1.14", ""), 16);
}
