//! `simulate --requests`, and through it every rule of IAM's evaluation.

use crate::common::{Run, Scratch, iamcheck, root};
use serde_json::{Value, json};

const READER: &str = r#"{
  "Version": "2012-10-17",
  "Statement": {
    "Sid": "ReadLogs",
    "Effect": "Allow",
    "Action": "s3:GetObject",
    "Resource": "arn:aws:s3:::logs/*"
  }
}"#;

const ROLES: &str = r"
Parameters:
  Team: {Type: String}
Resources:
  Reader:
    Type: AWS::IAM::Role
    Properties:
      RoleName: reader
      AssumeRolePolicyDocument: &trust
        Statement: {Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: 'sts:AssumeRole'}
      Policies:
        - PolicyName: own
          PolicyDocument:
            Statement: {Effect: Allow, Action: 's3:GetObject', Resource: !Sub 'arn:aws:s3:::${Team}/*'}
  Admin:
    Type: AWS::IAM::Role
    Properties:
      RoleName: admin
      AssumeRolePolicyDocument: *trust
      ManagedPolicyArns: ['arn:aws:iam::aws:policy/AdministratorAccess']
";

const MIXED: &str = r#"{"name": "logs", "action": "s3:GetObject", "resource": "arn:aws:s3:::logs/a"}
{"action": "s3:GetObject", "resource": "arn:aws:s3:::payroll/a", "expect": "deny"}

{"name": "a | b\u001b[31m", "action": "s3:GetObject", "resource": "arn:aws:s3:::logs/a", "expect": "deny"}
{"action": "s3:GetObject", "resource": "arn:aws:s3:::Logs/a", "expect": "allow"}
{"action": "s3:GetObject", "policies": {"identity": [{"Statement": {"Effect": "Deny", "Action": "*", "Resource": "*"}}]}}
"#;

fn run(lines: impl AsRef<[u8]>, arguments: &[&str]) -> Run {
    let scratch = Scratch::with(&[("reader.json", READER), ("roles.yaml", ROLES)]);
    scratch.write("requests.jsonl", lines);
    scratch.run(&[&["simulate", "--requests", "requests.jsonl"], arguments].concat())
}

fn column(run: &Run, field: &str) -> Value {
    run.results().iter().map(|result| result[field].clone()).collect()
}

fn read(resource: &str, more: Value) -> String {
    let mut line =
        json!({"action": "s3:GetObject", "resource": format!("arn:aws:s3:::{resource}")});
    more.as_object().into_iter().flatten().for_each(|(key, value)| line[key] = value.clone());
    format!("{line}\n")
}

#[test]
fn every_rule_gives_its_answer_and_every_deny_has_a_cause() {
    let rules = std::fs::read_dir(root().join("tests/fixtures/evaluation")).unwrap();
    let rules = rules.map(|entry| entry.unwrap().path());
    for file in rules.chain([root().join("tests/cases/conformance.jsonl")]) {
        let arguments = ["simulate", "--requests", file.to_str().unwrap()];
        iamcheck(&arguments).exits(0).says("expectations met");
        let document = iamcheck(&[&arguments[..], &["--format", "json"]].concat()).json();
        for result in document["results"].as_array().unwrap() {
            assert_eq!(result["causes"] == json!([]), result["decision"] == "allow", "{result}");
        }
    }
}

#[test]
fn each_format_shows_what_went_against_expectations() {
    for format in ["text", "json", "markdown"] {
        run(MIXED, &["reader.json", "--format", format]).snapshot(&format!("requests_{format}"));
    }
}

#[test]
fn the_worst_line_sets_the_exit_code() {
    let unknown = read("logs/a", json!({"principal": "arn:aws:iam::111122223333:role/reader"}));
    let admin = |more: &str| {
        read("a/a", json!({"principal": "arn:aws:iam::111122223333:role/admin", "expect": more}))
    };
    let code = |lines: &str| run(lines, &["roles.yaml"]).code;
    assert_eq!(code(&admin("allow")), 0);
    assert_eq!(code(&(admin("allow") + &unknown)), 3);
    assert_eq!(code(&(admin("deny") + &unknown)), 1);
    assert_eq!(code(&(admin("deny") + "{}")), 2);
    run(read("a/a", json!({"expect": "implicit-deny"})), &["reader.json"]).exits(0);
    run(read("a/a", json!({"expect": "explicit-deny"})), &["reader.json"]).exits(1);
    run(read("a/a", json!({})), &["reader.json"]).exits(1);
}

#[test]
fn bad_lines_are_reported_and_the_others_still_run() {
    let lines = r#"{"action": "s3:GetObject",}
{"action": "s3:Get*", "resorce": "*", "principal": "alice", "expect": "denied"}
{"action": "s3:GetObject", "resource": "arn:aws:s3:::logs/a"}
{"action": "a:B", "context": {"aws:RequestTag/env": "a", "aws:RequestTag/Env": {}}}
{"action": "a:B", "policies": {"scp": [{"Statement": {"Effect": "Deny", "Action": "*"}}]}}
["s3:GetObject"]
{"resource": "logs", "resource_account": 42, "federated_by": "bob"}
"#;
    run(lines, &["reader.json"]).snapshot("requests_bad_lines");
    let json = run(lines, &["reader.json", "--format", "json"]);
    assert_eq!((column(&json, "line"), &json.json()["decision"]), (json!([3]), &json!("unknown")));
    assert_eq!(column(&run("oops", &["--format", "json"]), "line"), json!([]));
}

#[test]
fn a_file_with_no_request_is_an_error() {
    run("\n \n", &[]).exits(2).says("holds no request");
    run([0x89, 0, 0, 1], &[]).exits(2).says("binary file");
    iamcheck(&["simulate", "--requests", "missing.jsonl"]).exits(2).says("no such file");
    iamcheck(&["simulate", "-", "--requests", "-"]).exits(2).says("standard input");
}

#[test]
fn a_line_over_the_limit_is_skipped() {
    let lines = format!("{}\n{}", "x".repeat(17 << 20), read("logs/a", json!({})));
    run(lines, &["reader.json"]).exits(2).says("line length limit").says("line 2: s3:GetObject");
}

#[test]
fn results_keep_the_order_of_a_long_input() {
    let lines: String = (1..=9000).map(|n| read("logs/a", json!({"name": n}))).collect();
    let names = column(&run(lines, &["reader.json", "--format", "json"]), "name");
    assert_eq!(names, (1..=9000).map(|n| n.to_string()).collect::<Value>());
}

#[test]
fn notes_do_not_grow_with_the_input() {
    let key = |n| json!({"action": "kms:Decrypt", "resource": format!("arn:aws:kms:r:1:key/{n}")});
    let lines: String = (0..300).map(|n| format!("{}\n", key(n))).collect();
    let document = run(lines, &["--managed", "AdministratorAccess", "--format", "json"]).json();
    assert!(document["assumptions"].as_array().unwrap().len() <= 51, "{document}");
}

#[test]
fn every_encoding_gives_the_same_results() {
    // U+0A0A and U+010A each hold a byte that is a line break in UTF-8.
    let lines = read("logs/é\u{a0a}\u{10a}", json!({})).repeat(2).replace('\n', "\r\n\r\n");
    let wide =
        |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    let marked = format!("\u{feff}{lines}");
    let saved: [Vec<u8>; 3] =
        [marked.clone().into(), wide(&marked, u16::to_le_bytes), wide(&marked, u16::to_be_bytes)];
    let plain = run(&lines, &["reader.json"]).exits(0).screen();
    for bytes in saved {
        assert_eq!(run(bytes, &["reader.json"]).screen(), plain);
    }
}

#[test]
fn a_line_is_judged_as_the_role_that_it_names() {
    let line = |role: &str| {
        let session = format!("arn:aws:sts::111122223333:assumed-role/{role}/s");
        read("b/a", json!({"principal": session}))
    };
    let (lines, inputs) = (line("admin") + &line("reader"), ["roles.yaml", "--var", "Team=a"]);
    let decisions = |more: &[&str]| {
        column(&run(&lines, &[&inputs, more, &["--format", "json"]].concat()), "decision")
    };
    assert_eq!(decisions(&[]), json!(["allow", "implicit-deny"]));
    assert_eq!(decisions(&["--role", "admin"]), json!(["allow", "allow"]));
    run(line("other"), &inputs).exits(2).says("--role");
}

#[test]
fn a_line_can_name_a_value_that_the_inputs_leave_open() {
    run(read("{{Team}}/a", json!({})), &["roles.yaml", "--role", "reader"]).exits(0);
}

#[test]
fn flags_are_defaults_that_a_line_overrides() {
    let policy = json!({"Statement": {"Effect": "Allow", "Action": "*", "Resource": "*",
        "Condition": {"StringEquals": {"aws:username": "alice", "aws:SourceVpc": "a"}}}});
    let line = |more: &str, value: Value| {
        read("a/a", json!({"policies": {"identity": [policy]}, more: value}))
    };
    let lines = line("name", json!("as the flags say"))
        + &line("principal", json!("arn:aws:iam::111122223333:user/bob"))
        + &line("context", json!({"aws:sourcevpc": null}));
    let alice = "arn:aws:iam::111122223333:user/alice";
    let run =
        run(lines, &["--principal", alice, "--context", "aws:SourceVpc=a", "--format", "json"]);
    assert_eq!(column(&run, "decision"), json!(["allow", "implicit-deny", "implicit-deny"]));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly_but_is_no_pass() {
    let lines = read("logs/a", json!({})).repeat(30_000);
    let scratch = Scratch::with(&[("reader.json", READER), ("requests.jsonl", &lines)]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_iamcheck"));
    command.args(["simulate", "reader.json", "--requests", "requests.jsonl"]);
    let output = command.current_dir(scratch.path()).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(3), Vec::new()));
}
