//! A damaged policy never passes in silence, and what only resembles one does.

use std::collections::HashSet;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::Value;

use crate::common::{Scratch, list, text};

const JSON: &str = r#"{
  "Version": "2012-10-17",
  "Statement": [
    {
      "Effect": "Allow",
      "Action": "s3:GetObjekt",
      "Resource": "*"
    }
  ]
}
"#;

const YAML: &str = r#"Version: "2012-10-17"
Statement:
  - Effect: Allow
    Action: s3:GetObjekt
    Resource: "*"
"#;

const STRAYS: [&str; 24] = [
    "x",
    "\0",
    "\"",
    "'",
    ",",
    "{",
    "}",
    "[",
    "]",
    ":",
    "- ",
    "*",
    "&",
    "!",
    "|",
    ">",
    "%",
    "@",
    "\t",
    "\u{a0}",
    "\u{200b}",
    "“",
    "\n=======\n",
    "Our policy:\n",
];

const KEYS: [&str; 5] = ["Version", "Statement", "Effect", "Action", "Resource"];

/// A cut leaves at least `shortest` bytes, since with fewer nothing is left that is a policy's.
fn damage(good: &str, shortest: usize, rng: &mut TestRng) -> String {
    let mut pick = |count: usize| rng.next_u32() as usize % count;
    let (at, stray, key) = (pick(good.len()), STRAYS[pick(STRAYS.len())], KEYS[pick(KEYS.len())]);
    let lines: Vec<_> = good.split_inclusive('\n').collect();
    let line = lines[pick(lines.len())];
    match pick(12) {
        0 => good[..at.max(shortest)].to_owned(),
        1 => good[at.min(good.find("Effect").unwrap() - 1)..].to_owned(),
        2 => format!("{stray}{good}"),
        3 => format!("{good}{stray}"),
        4 | 5 => format!("{}{stray}{}", &good[..at], &good[at..]),
        6 => format!("{}{}", &good[..at], &good[at + 1..]),
        7 => good.replace('"', ["'", "“", "", "\\\"", "\"\""][pick(5)]),
        8 => good.replace(key, &key.to_lowercase()),
        9 => good.replace(key, [&key[1..], &key[..4], "Other"][pick(3)]),
        10 => good.replacen(line, line.trim_start(), 1),
        _ => good.replacen(line, &format!("  {line}{line}"), 1),
    }
}

fn indented(text: &str, spaces: usize) -> String {
    text.lines().map(|line| format!("{}{line}\n", " ".repeat(spaces))).collect()
}

/// The action is misspelt, so a file that is still a valid policy has a finding too if it is read.
#[test]
fn no_damage_lets_a_policy_pass_in_silence() {
    let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let minified = serde_json::from_str::<Value>(JSON).unwrap().to_string();
    let unversioned = JSON.replace("  \"Version\": \"2012-10-17\",\n", "");
    let in_template = "Resources:\n  P:\n    Type: AWS::Logs::ResourcePolicy\n    Properties:\n      PolicyDocument:\n";
    let in_object = "apiVersion: example.com/v1\nkind: Access\nspec:\n  policy: |\n";
    let forms = [
        ("json", "", JSON, 0),
        ("json", "", &minified, 0),
        ("json", "", &unversioned, 0),
        ("txt", "", JSON, 0),
        ("policy", "", &minified, 0),
        ("yaml", "", YAML, 0),
        ("yaml", in_template, YAML, 8),
        ("yaml", in_object, JSON, 4),
    ];
    let (scratch, mut files) = (Scratch::with(&[]), Vec::new());
    for number in 0..1200 {
        let (ending, holder, good, spaces) = forms[number % forms.len()];
        let shortest = if holder.is_empty() && good != YAML { 16 } else { 27 };
        let content = format!("{holder}{}", indented(&damage(good, shortest, &mut rng), spaces));
        let name = format!("d{number}/p.{ending}");
        scratch.write(&name, &content);
        files.push((name, content));
    }
    let report = scratch.run(&["check", "--format", "json"]).json();
    let findings = list(&report["findings"]).iter().filter(|found| found["severity"] != "note");
    let told: HashSet<_> = findings.map(|finding| text(&finding["file"])).collect();
    files.retain(|(name, content)| {
        let is_mended = content.contains("s3:GetObjekt*") || content.contains("s3:GetObje*");
        !told.contains(name.as_str()) && !is_mended
    });
    assert_eq!(files, []);
}

#[test]
fn what_only_resembles_a_policy_passes() {
    let scratch = Scratch::with(&[
        (
            "waf.json",
            r#"{"Name": "a", "Statement": {"NotStatement": {"Statement": {"GeoMatchStatement": {}}}}, "Action": {"Block": {}},}"#,
        ),
        ("bank.json", r#"{"Account": 1, "Statement": [{"Date": "2012-10-17", "Sum": 3}]}"#),
        ("taints.yaml", "Taints:\n- Effect: NO_SCHEDULE\n  Key: *\n"),
        (
            "states.json",
            r#"{"Resource": "arn:aws:states:::x", "Parameters": {"Statement": "SELECT 1"},}"#,
        ),
        ("values.yaml", "a: *\n# Version: \"2012-10-17\"\n# Statement:\n#   - Effect: Allow\n"),
        (
            "other-cloud.yaml",
            "access: '{\"Version\": \"1\", \"Statement\": [{\"Effect\": \"Allow\", \"Action\": \"oss:*\"}]}'\n",
        ),
        (
            "permission.yaml",
            "Grant: {Action: \"lambda:InvokeFunction\", Principal: s3.amazonaws.com}\n",
        ),
    ]);
    scratch.run(&["check", "--fail-on", "unknown"]).exits(0).says("checked 0 policies");
}

#[test]
fn a_misspelt_key_is_named_even_if_the_policy_is_good() {
    let document = "{Version: '2012-10-17', Statement: [{Effect: Allow, Action: 's3:ListAllMyBuckets', Resource: '*'}]}";
    let group = |key: &str| {
        format!(
            "Resources:\n  G:\n    Type: AWS::IAM::Group\n    {key}: [{{PolicyName: p, PolicyDocument: {document}}}]\n"
        )
    };
    let source = |body: &str| format!("data \"aws_iam_policy_document\" \"d\" {{\n{body}\n}}\n");
    for (name, content, expected) in [
        ("t.yaml", group("Policies"), "move it under `Properties`"),
        ("t.yaml", group("Properties:\n      Polices"), "did you mean `Policies`?"),
        ("t.yaml", group("Propertis:\n      Policies"), "did you mean `Properties`?"),
        (
            "t.yaml",
            group("Properties:\n      Policies").replace("::Group", "::group"),
            "`AWS::IAM::Group`?",
        ),
        (
            "t.yaml",
            group("Properties:\n      Policies").replace("Resources", "Resource"),
            "`Resources`?",
        ),
        ("m.tf", source("statements {\n}"), "did you mean `statement`?"),
        ("m.tf", source("statement {\naction = [\"s3:*\"]\n}"), "did you mean `actions`?"),
        ("m.tf", source("statement {\ncondition {\nvalue = []\n}\n}"), "did you mean `values`?"),
        ("p.json", format!("{JSON}\0"), "a zero byte"),
    ] {
        Scratch::with(&[(name, &content)]).run(&["check"]).exits(2).says(expected);
    }
}
