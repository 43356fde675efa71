//! `fix`: what it writes in each language, what it refuses to do, and how it treats files.

use std::fs;

use crate::common::{Run, Scratch, allow, policy, root};
use serde_json::{Value, json};

const LAUNCHER: &str = "--workload=launcher.toml";
const QUEUE: &str = "--resource=arn:aws:sqs:us-east-1:111122223333:jobs";

fn fixture(name: &str) -> String {
    fs::read_to_string(root().join("tests/fixtures/fix").join(name)).unwrap()
}

fn with_launcher(name: &str, text: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::with(&[("launcher.toml", &fixture("launcher.toml"))]);
    scratch.write(name, text);
    scratch
}

/// Writes the fixes, and holds that the workload then passes and that nothing is left to do.
#[track_caller]
fn fix_for_good(scratch: &Scratch, arguments: &[&str]) -> Run {
    let run = scratch.run(&[&["fix", "--write"], arguments].concat());
    run.exits(0);
    scratch.run(&[&["simulate"], arguments].concat()).exits(0);
    assert_eq!(scratch.run(&[&["fix"], arguments].concat()).exits(0).stdout, "");
    run
}

fn git_apply(scratch: &Scratch, patch: &str) {
    scratch.write("fix.patch", patch);
    scratch.git(&["apply", "fix.patch"]);
}

const LANGUAGES: [&str; 8] = [
    "policy.json",
    "substitution.yaml",
    "native.yaml",
    "template.json",
    "escaped.json",
    "document.tf",
    "jsonencode.tf",
    "heredoc.tf",
];

#[test]
fn each_language_is_edited_in_its_own_terms() {
    for name in LANGUAGES {
        let run = fix_for_good(&with_launcher(name, fixture(name)), &[name, LAUNCHER]);
        run.snapshot(&format!("fix_{}", name.replace('.', "_")));
    }
}

#[test]
fn values_from_flags_are_not_written_into_a_template() {
    for name in ["substitution.yaml", "native.yaml", "document.tf"] {
        let flags =
            [name, LAUNCHER, "--cluster=blue", "--region=eu-west-1", "--account=444455556666"];
        let (given, open) =
            (with_launcher(name, fixture(name)), with_launcher(name, fixture(name)));
        fix_for_good(&given, &flags);
        fix_for_good(&open, &[name, LAUNCHER]);
        assert_eq!(given.read(name), open.read(name));
    }
}

#[test]
fn the_diff_applies_and_is_what_write_does_whatever_the_line_ends() {
    let saved: [fn(&str) -> String; 4] = [
        str::to_owned,
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.trim_end().to_owned(),
    ];
    for name in ["policy.json", "native.yaml", "document.tf"] {
        let clean = with_launcher(name, fixture(name));
        clean.run(&["fix", name, LAUNCHER, "--write"]).exits(0);
        for save in saved {
            let scratch = with_launcher(name, save(&fixture(name)));
            let proposed = scratch.run(&["fix", name, LAUNCHER]);
            assert_eq!(scratch.read(name), save(&fixture(name)));
            git_apply(&scratch, &proposed.exits(1).stdout);
            assert_eq!(scratch.read(name), save(&clean.read(name)));
        }
    }
}

#[test]
fn utf_16_stays_utf_16() {
    let encode = |text: &str| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    let clean = with_launcher("policy.json", fixture("policy.json"));
    let wide = with_launcher("policy.json", encode(&fixture("policy.json")));
    wide.run(&["fix", "policy.json", LAUNCHER]).says("use `--write` rather than the diff");
    for scratch in [&clean, &wide] {
        fix_for_good(scratch, &["policy.json", LAUNCHER]);
    }
    assert_eq!(
        fs::read(wide.path().join("policy.json")).unwrap(),
        encode(&clean.read("policy.json"))
    );
}

#[cfg(unix)]
#[test]
fn a_link_and_a_mode_are_kept_and_a_read_only_file_is_refused() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scratch = with_launcher("real.json", fixture("policy.json"));
    let (real, link) = (scratch.path().join("real.json"), scratch.path().join("link.json"));
    symlink("real.json", &link).unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o440)).unwrap();
    scratch.run(&["fix", "link.json", LAUNCHER, "--write"]).exits(2).says("it is read-only");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fix_for_good(&scratch, &["link.json", LAUNCHER]);
    assert!(link.is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 3);
}

#[test]
fn a_chosen_condition_is_neither_dropped_nor_got_round() {
    let mut send = allow("sqs:SendMessage", "arn:aws:sqs:us-east-1:111122223333:other");
    send["Action"] = json!(["sqs:SendMessage", "sqs:PurgeQueue"]);
    send["Condition"] = json!({"StringEquals": {"aws:SourceVpc": "vpc-1"}});
    let scratch = Scratch::with(&[("policy.json", &policy(json!([send])))]);
    let from = |vpc: &str| {
        let context = format!("--context=aws:SourceVpc={vpc}");
        scratch.run(&["fix", "policy.json", "--action=sqs:SendMessage", QUEUE, &context])
    };
    assert_eq!(from("vpc-2").exits(1).says("a fix never drops a condition").stdout, "");
    // The queue is not added beside `sqs:PurgeQueue`, and the new statement keeps the condition.
    from("vpc-1").exits(1).snapshot("fix_keeps_a_condition");
}

#[test]
fn a_deny_is_never_edited_even_through_a_shared_value() {
    let text = "\
Version: 2012-10-17
Statement:
  - Effect: Allow
    Action: sqs:SendMessage
    Resource: &queues
      - arn:aws:sqs:us-east-1:111122223333:other
  - Effect: Deny
    Action: sqs:PurgeQueue
    NotResource: *queues
";
    let scratch = Scratch::with(&[("policy.yaml", text)]);
    fix_for_good(&scratch, &["policy.yaml", "--action=sqs:SendMessage", QUEUE]);
    assert!(scratch.read("policy.yaml").starts_with(text));
    let purge = scratch.run(&["fix", "policy.yaml", "--action=sqs:PurgeQueue", QUEUE]);
    assert_eq!(purge.exits(1).says("no Allow overrides a Deny").stdout, "");
}

#[test]
fn an_expectation_is_not_lost() {
    let config = r#"version = 1
[[environment]]
name = "prod"
paths = ["policy.json"]
[[environment.expect]]
policies = ["policy.json"]
cannot = { action = "sqs:SendMessage", resource = "arn:aws:sqs:us-east-1:111122223333:jobs" }
"#;
    let text = policy(json!([allow("sqs:ListQueues", "*")]));
    let scratch = Scratch::with(&[("iamcheck.toml", config), ("policy.json", &text)]);
    let run = scratch.run(&["fix", "policy.json", "--action=sqs:SendMessage", QUEUE, "--write"]);
    run.exits(1).says("would break an expectation").never_says("verified fix:");
    assert_eq!(scratch.read("policy.json"), text);
}

/// A statement that leaves about a hundred characters of a managed policy's quota.
fn filler() -> Value {
    allow("s3:GetObject", format!("arn:aws:s3:::bucket/{}", "k".repeat(5990)))
}

#[test]
fn a_full_file_gets_a_second_one_and_says_to_attach_it() {
    let text = policy(json!([filler()]));
    let scratch = Scratch::with(&[("policy.json", &text)]);
    let question = ["--action=sqs:SendMessage", QUEUE];
    let fix = |more: &[&str]| scratch.run(&[&["fix", "policy.json"], &question[..], more].concat());
    git_apply(&scratch, &fix(&[]).exits(1).stdout);
    fs::rename(scratch.path().join("policy-2.json"), scratch.path().join("patched.json")).unwrap();
    fix(&["--write"]).exits(1).says("`policy-2.json`").says("must attach");
    assert_eq!(
        (scratch.read("policy.json"), scratch.read("policy-2.json")),
        (text, scratch.read("patched.json"))
    );
    assert_eq!(fix(&["--write"]).exits(1).stdout, "");
    fix(&["policy-2.json"]).exits(0);
}

#[test]
fn a_full_policy_in_a_template_gets_a_second_one_that_is_attached() {
    let template = format!(
        "\
Resources:
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement: [{{Effect: Allow, Action: sts:AssumeRole, Principal: {{Service: ec2.amazonaws.com}}}}]
  Access:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      ManagedPolicyName: access
      Roles: [!Ref Role]
      PolicyDocument:
        Version: 2012-10-17
        Statement:
          - Effect: Allow
            Action: s3:GetObject
            Resource: {}
",
        filler()["Resource"]
    );
    let scratch = Scratch::with(&[("t.yaml", &template)]);
    fix_for_good(&scratch, &["t.yaml", "--action=sqs:SendMessage", QUEUE]).says("`Access2`");
    assert!(scratch.read("t.yaml").starts_with(&template));
    assert!(scratch.read("t.yaml").contains("ManagedPolicyName: access-2\n"));
}

#[test]
fn what_is_not_the_users_to_edit_gets_a_snippet() {
    let scratch = Scratch::with(&[]);
    let arguments =
        ["fix", "--managed=AmazonEKS_CNI_Policy", "--action=sqs:SendMessage", QUEUE, "--write"];
    scratch
        .run(&arguments)
        .exits(1)
        .says("put it in a policy of your own")
        .says("\"Action\": \"sqs:SendMessage\"");
}

#[test]
fn findings_are_corrected_but_not_in_a_deny() {
    let deny = json!({"Effect": "Deny", "Action": "s3:DeleteObjct", "Resource": "*"});
    let mut read = allow("s3:GetObjct", "arn:aws:s3:::bucket/*");
    read["Condition"] = json!({"StringEqual": {"aws:PrincipalTag/team": "a*"}});
    let scratch = Scratch::with(&[("policy.json", &policy(json!([read, deny])))]);
    let sarif = scratch.run(&["check", "--format=sarif"]).json();
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    assert_eq!(results.iter().filter(|result| result.get("fixes").is_some()).count(), 2);
    scratch.run(&["fix", "--write"]).snapshot("fix_findings");
    assert_eq!(scratch.run(&["fix"]).stdout, "");
    scratch.run(&["fix", "--scp=policy.json"]).exits(2).says("need `--workload`");
}

#[test]
fn requests_that_expect_a_deny_stay_denied() {
    let line = |queue: &str, expect: &str| {
        let resource = format!("arn:aws:sqs:us-east-1:111122223333:{queue}");
        json!({"action": "sqs:SendMessage", "resource": resource, "expect": expect}).to_string()
            + "\n"
    };
    let requests = line("jobs", "allow") + &line("payments", "deny");
    let text = policy(json!([allow("sqs:SendMesage", "arn:aws:sqs:us-east-1:111122223333:*")]));
    let scratch = Scratch::with(&[("policy.json", &text), ("requests.jsonl", &requests)]);
    fix_for_good(&scratch, &["policy.json", "--requests=requests.jsonl"]);
}

#[test]
fn every_report_of_a_deny_carries_its_fix() {
    let config = "version = 1\n[[environment]]\nname = \"prod\"\npaths = [\"policy.json\"]\n\
        [[environment.workload]]\nname = \"launcher.toml\"\npolicies = [\"policy.json\"]\n";
    let scratch = with_launcher("policy.json", fixture("policy.json"));
    scratch.run(&["simulate", "policy.json", LAUNCHER]).snapshot("fix_in_simulate");
    scratch
        .run(&["fix", "policy.json", LAUNCHER, "--format=markdown"])
        .says("```diff\n--- a/policy.json");
    let fix = scratch.run(&["fix", "policy.json", LAUNCHER, "--format=json"]).exits(1).json();
    assert_eq!((&fix["written"], &fix["remaining"]), (&json!(false), &json!([])));
    assert!(fix["files"][0]["diff"].as_str().unwrap().starts_with("--- a/policy.json"));
    let simulation = scratch.run(&["simulate", "policy.json", LAUNCHER, "--format=json"]).json();
    for result in simulation["results"].as_array().unwrap() {
        assert_eq!(result["fix"]["edits"][0]["file"], "policy.json", "{result}");
    }
    scratch.write("iamcheck.toml", config);
    let sarif = scratch.run(&["check", "--format=sarif"]).json();
    let results = sarif["runs"][0]["results"].as_array().unwrap().iter();
    let denies: Vec<_> = results.filter(|result| result["ruleId"] == "workload-denied").collect();
    assert!(!denies.is_empty() && denies.iter().all(|result| result["fixes"][0].is_object()));
    scratch.run(&["fix", "--write"]).exits(0);
    scratch.run(&["check"]).exits(0);
}
