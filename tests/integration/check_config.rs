//! `iamcheck.toml`, expectations, suppressions and the baseline.

use crate::common::{Scratch, run_in};

const PASS: &str = r#"{"Version": "2012-10-17", "Statement": [
  {"Sid": "Deploy", "Effect": "Allow", "Action": "iam:PassRole", "Resource": "*"}
]}"#;

const ROLE: &str = r#"
Resources:
  Reports:
    Type: AWS::IAM::Role
    Properties:
      RoleName: reports
      AssumeRolePolicyDocument:
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {AWS: "111122223333"}}]
      Policies:
        - PolicyName: reports
          PolicyDocument:
            Statement:
              - Sid: Read
                Effect: Allow
                Action: s3:Get*
                Resource: arn:aws:s3:::reports/*
              - Sid: Pass
                Effect: Allow
                Action: iam:PassRole
                Resource: arn:aws:iam::111122223333:role/job-*
                Condition: {StringEquals: {iam:PassedToService: ec2.amazonaws.com}}
"#;

fn project(config: &str, files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::with(files);
    scratch.write("iamcheck.toml", format!("version = 1\n{config}\n"));
    scratch
}

fn expecting(expectation: &str) -> crate::common::Run {
    let config = format!(
        "[[environment]]\nname = 'prod'\n[[environment.expect]]\nrole = 'reports'\n{expectation}"
    );
    project(&config, &[("role.yaml", ROLE)]).run(&["check", "--fail-on", "warning"])
}

#[test]
fn mistakes_in_the_configuration_are_errors_with_a_place() {
    for (config, place, message) in [
        ("exlude = []", "2:1", "did you mean `exclude`?"),
        ("exclude = 'a'", "2:11", "expected a sequence"),
        ("exclude = ['a[']", "2:12", "is not a glob"),
        ("[rules]\npass-any-rol = 'off'", "3:1", "did you mean `pass-any-role`?"),
        ("[rules]\npass-any-role = 'warn'", "3:17", "unknown value `warn`"),
        ("[[ignore]]\nrule = 'nope'", "3:8", "there is no rule `nope`"),
        ("[[environment]]\nname = 'a'\naccount = 123", "4:11", "12 digits"),
        ("[[environment]]\nname = 'a'\nworkload = [{name = 'karpentr'}]", "4:21", "`karpenter`"),
        (
            "[[environment]]\nname = 'a'\nworkload = [{name = 'node', role = 'x'}]",
            "4:36",
            "no role `x`",
        ),
        (
            "[[environment]]\nname = 'a'\nworkload = [{name = 'karpenter', set = {qeue = 'x'}}]",
            "4:48",
            "`queue`",
        ),
    ] {
        let scratch = project(config, &[("role.yaml", ROLE)]);
        scratch.run(&["check"]).exits(2).says(&format!("iamcheck.toml:{place}")).says(message);
        assert_eq!(scratch.run(&["check", "--format", "json"]).exits(2).json()["schema"], 1);
    }
    for (config, message) in [("", "`version = 1`"), ("version = 2\nnew = 1", "version 2")] {
        Scratch::with(&[("iamcheck.toml", config)]).run(&["check"]).exits(2).says(message);
    }
}

#[test]
fn levels_and_excludes_apply_from_any_folder_and_to_named_files() {
    let config = "exclude = ['examples/**']\n[rules]\npass-any-role = 'error'";
    let scratch = project(config, &[("ci/a.json", PASS), ("examples/b.json", PASS)]);
    scratch.run(&["check"]).exits(1).says("1 policy in 1 file: 1 error");
    scratch.run(&["check", "examples/b.json"]).exits(0).says("nothing to check");
    scratch.run(&["check", "iamcheck.toml"]).exits(1);
    scratch.run(&["check", "--exclude", "ci"]).exits(0);
    scratch.run(&["check", "--no-config", "--include", "b.json"]).exits(0).says("1 warning");
    run_in(&scratch.path().join("ci"), &["check"], "").exits(1);
    run_in(&scratch.path().join("examples"), &["check"], "").exits(0);
}

#[test]
fn expectations_that_hold_are_quiet() {
    for expectation in [
        "can = { action = 's3:GetObject', resource = 'arn:aws:s3:::reports/a' }",
        "can = { action = 's3:GetObject*', resource = 'arn:aws:s3:::reports/2026/*' }",
        "can = { action = 'iam:PassRole', resource = 'arn:aws:iam::111122223333:role/job-1', context = { 'iam:PassedToService' = 'ec2.amazonaws.com' } }",
        "cannot = { action = 'iam:PassRole', resource = 'arn:aws:iam::111122223333:role/Admin' }",
        "cannot = { action = 's3:Put*' }",
    ] {
        expecting(expectation).exits(0).says("1 expectation: no findings");
    }
}

#[test]
fn an_expectation_that_fails_shows_a_request() {
    expecting("cannot = { action = 'iam:*' }").snapshot("check_expectation");
    expecting(
        "cannot = { action = 'iam:PassRole', resource = 'arn:aws:iam::111122223333:role/job-1' }",
    )
    .exits(1)
    .says("error[unmet-expectation]");
    expecting("can = { action = 's3:PutObject', resource = 'arn:aws:s3:::reports/a' }")
        .exits(1)
        .says("cannot `s3:PutObject`");
    expecting(
        "can = { action = 'iam:PassRole', resource = 'arn:aws:iam::111122223333:role/job-1' }",
    )
    .says("warning[unmet-expectation]");
    expecting("cannot = { action = 'iam:PasRole' }").exits(2).says("did you mean `iam:PassRole`?");
}

#[test]
fn a_configured_role_in_a_missing_module_is_not_analysed() {
    let config = "[[environment]]\nname = 'a'\nworkload = [{name = 'karpenter', role = 'module.k.aws_iam_role.this'}]";
    let module = "module \"k\" {\n  source = \"acme/nodes/aws\"\n}\n";
    project(config, &[("main.tf", module)]).run(&["check"]).exits(1).says("error[not-analysed]");
}

#[test]
fn an_ignore_matches_by_rule_file_and_sid_and_is_reported_when_unused() {
    let config = "[[ignore]]\nrule = 'pass-any-role'\nfile = 'legacy/ci.json'\nsid = 'Deploy'\nreason = 'old'";
    let scratch = project(config, &[("legacy/ci.json", PASS), ("other.json", PASS)]);
    scratch.run(&["check"]).says("1 warning, 1 suppressed").never_says("legacy");
    scratch.run(&["check", "other.json"]).never_says("unused-suppression");
    scratch.write("legacy/ci.json", PASS.replace("Deploy", "Release"));
    scratch.run(&["check"]).says("legacy/ci.json:2").says("warning[unused-suppression]");
}

#[test]
fn a_comment_covers_its_line_or_the_block_below_it() {
    let hcl = |above: &str, beside: &str| {
        format!(
            "{above}\nresource \"aws_iam_policy\" \"a\" {{{beside}\n  policy = <<EOT\n{PASS}\nEOT\n}}\n"
        )
    };
    let yaml = |above: &str, beside: &str| {
        format!(
            "Statement:\n{above}\n- Effect: Allow\n  Action: iam:PassRole\n  Resource: '*'{beside}\n"
        )
    };
    let comment = " # iamcheck:ignore pass-any-role it deploys, and that is its job";
    for (name, text) in [
        ("main.tf", hcl(comment, "")),
        ("main.tf", hcl("", &comment.replace('#', "//"))),
        ("main.tf", hcl("# iamcheck:ignore-file pass-any-role\nlocals {}", "")),
        ("policy.yaml", yaml(comment, "")),
        ("policy.yaml", yaml("", comment).replace('\n', "\r\n")),
    ] {
        Scratch::with(&[(name, &text)]).run(&["check"]).says("no findings, 1 suppressed");
    }
    let misplaced = hcl(&format!("{comment}\nlocals {{}}"), " # iamcheck:ignore pass-any-rol");
    let run = Scratch::with(&[("main.tf", &misplaced)]).run(&["check"]);
    run.says("3 warnings").says("no `pass-any-role` finding").says("did you mean `pass-any-role`?");
}

#[test]
fn a_baseline_excuses_old_findings_but_not_new_ones() {
    let scratch = Scratch::with(&[("a.json", PASS), ("b.json", PASS)]);
    let check = || scratch.run(&["check", "--fail-on", "warning"]);
    scratch.run(&["check", "--write-baseline"]).exits(0);
    assert!(scratch.read("iamcheck-baseline.toml").starts_with("version = 1\n"));
    scratch.write("a.json", format!("\n\n{PASS}"));
    check().exits(0).says("no findings, 2 in the baseline");
    scratch.run(&["check", "--write-baseline", "a.json"]).exits(0);
    check().exits(0).says("2 in the baseline");
    scratch.run(&["check", "--no-baseline"]).says("2 warnings");

    scratch.write("c.json", PASS);
    check().exits(1).says("c.json:2");
    scratch.write("c.json", "{}");
    scratch.write("b.json", "{}");
    check().exits(0).says("the baseline lists 1 finding that no longer");
    scratch.run(&["check", "--baseline", "missing.toml"]).exits(2);
}
