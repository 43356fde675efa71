//! What `check` prints in each format, and its exit codes.

use crate::common::{Scratch, run_in};
use serde_json::json;

const POLICY: &str = r#"{
  "Version": "2012-10-17",
  "Statement": [
    {"Sid": "Read", "Effect": "Allow", "Action": "s3:GetObjet", "Resource": "*"},
    {"Sid": "Pass", "Effect": "Allow", "Action": "iam:PassRole", "Resource": "*"}
  ]
}
"#;

#[test]
fn each_format_shows_the_same_findings() {
    let scratch = Scratch::with(&[("my policies/ci.json", POLICY)]);
    for format in ["text", "json", "markdown", "github", "sarif"] {
        let mut run = scratch.run(&["check", "--format", format]);
        let output = format!("{format}=out");
        scratch.run(&["check", "--output", &output, "--color", "always", "my policies"]).exits(1);
        assert_eq!(scratch.read("out"), run.stdout);
        std::fs::remove_file(scratch.path().join("out")).unwrap();
        run.stdout = run.stdout.replace(env!("CARGO_PKG_VERSION"), "VERSION");
        run.snapshot(&format!("check_format_{format}"));
    }
}

#[test]
fn a_broken_policy_is_reported_beside_the_others_and_unrelated_files_are_not() {
    let scratch = Scratch::with(&[
        ("good.json", POLICY),
        ("broken.json", &POLICY.replace("  ]\n", "")),
        ("tsconfig.json", "{ // comment\n \"strict\": true, }"),
        ("chart/deployment.yaml", "{{- if .Values.on }}\nkind: Deployment\n{{- end }}"),
        (".gitignore", "build/\n"),
        ("build/copy.json", POLICY),
    ]);
    let report = scratch.run(&["check", "--format", "json", "--fail-on", "never"]).exits(2).json();
    let findings = report["findings"].as_array().unwrap().iter();
    let found: Vec<_> = findings.map(|it| json!([it["file"], it["rule"]])).collect();
    let expected = json!([
        ["broken.json", "unreadable-input"],
        ["good.json", "unknown-action"],
        ["good.json", "pass-any-role"]
    ]);
    assert_eq!(json!(found), expected);
    scratch.run(&["check", "tsconfig.json", "chart/deployment.yaml"]).exits(0);
    scratch.run(&["check", "good.json", "--fail-on", "never"]).exits(0);
    scratch.run(&["check", "missing.json"]).exits(2);
    run_in(scratch.path(), &["check", "-"], POLICY).exits(1).says("<stdin>:4");
}

#[test]
fn a_policys_text_stays_text() {
    let sid = "s3:Get\n##[error] 100% <img> @team | [a](b) \u{1b}[2J";
    let policy = json!({"Statement": {"Effect": "Allow", "Action": "s3:GetObject", "Sid": sid, "Resource": "`<b>\n::error::x"}});
    let scratch = Scratch::with(&[("a,b.json", &policy.to_string())]);
    let print = |format| scratch.run(&["check", "--format", format]);
    for format in ["text", "json", "markdown", "github", "sarif"] {
        print(format).never_says("\u{1b}");
    }
    let github = print("github");
    github.says("file=a%2Cb.json").says("100%25").never_says("\n::error::").never_says("##[");
    print("markdown").never_says("<img>").never_says("<b>").never_says("@team");
    print("sarif").says("a%2Cb.json").says(r"\\[a\\](b)");
}

#[test]
fn long_reports_stay_within_githubs_limits() {
    let actions: Vec<_> = (0..300).map(|number| format!("imaginary{number:020}:Call")).collect();
    let policy = json!({"Statement": {"Effect": "Allow", "Action": actions, "Resource": "*"}});
    let scratch = Scratch::with(&[("policy.json", &format!("{policy:#}"))]);
    let run = scratch.run(&["check", "--format", "github", "--output", "markdown=out.md"]);
    assert!(run.stdout.starts_with("::error "), "the worst comes first");
    assert_eq!(run.stdout.matches("::warning ").count(), 10);
    let page = scratch.read("out.md");
    assert!(page.len() < 65_536 && page.contains("more findings did not fit"));
}
