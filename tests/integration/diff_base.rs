//! `iamcheck diff --base REV`

use crate::common::Scratch;

const READ: &str = r#"{"Version": "2012-10-17", "Statement": [
  {"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::logs/*"}
]}
"#;

const CALL: &str = r#"module "ci" {
  source  = "acme/role/aws"
  version = "~> 1.0"
  action  = "s3:GetObject"
}
"#;

const MODULE: &str = r#"variable "action" {}
resource "aws_iam_policy" "this" {
  name = "ci"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = var.action, Resource = "*" }]
  })
}
"#;

const MANIFEST: &str = r#"{"Modules": [
  {"Key": "ci", "Source": "registry.terraform.io/acme/role/aws", "Version": "1.4.0", "Dir": ".terraform/modules/ci"}
]}"#;

fn committed(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::with(files);
    scratch.git(&["init", "--quiet", "--initial-branch=main"]);
    scratch.git(&["add", "."]);
    scratch.git(&["commit", "--quiet", "--message=first"]);
    scratch
}

#[test]
fn reads_the_old_tree_and_touches_nothing() {
    let scratch = committed(&[("iam/read.json", READ), ("README.md", "notes")]);
    scratch.run(&["diff", "--base", "HEAD"]).exits(0).says("equal");
    scratch.write("iam/read.json", READ.replace("logs/*", "logs*"));
    let before = (
        scratch.git(&["status", "--porcelain"]),
        std::fs::read(scratch.path().join(".git/index")).unwrap(),
    );
    scratch.run(&["diff", "--base", "main"]).snapshot("diff_base");
    assert_eq!(std::fs::read(scratch.path().join(".git/index")).unwrap(), before.1);
    assert_eq!(scratch.git(&["status", "--porcelain"]), before.0);

    let whole = scratch.path().join("iam/read.json").display().to_string();
    for paths in [&[][..], &["read.json"], &["../iam"], &[&whole]] {
        let run = crate::common::run_in(
            &scratch.path().join("iam"),
            &[&["diff", "--base", "main"], paths].concat(),
            "",
        );
        run.exits(1).says("main:").never_says("added").never_says("iamcheck-");
    }
}

#[test]
fn files_come_and_go() {
    let scratch = committed(&[("read.json", READ)]);
    std::fs::remove_file(scratch.path().join("read.json")).unwrap();
    scratch.write("send.json", READ.replace("s3:GetObject", "s3:PutObject"));
    scratch
        .run(&["diff", "--base", "HEAD", "read.json"])
        .exits(0)
        .says("removed: policy `read.json`");
    scratch
        .run(&["diff", "--base", "HEAD", "send.json"])
        .exits(1)
        .says("added: policy `send.json`");
    scratch
        .run(&["diff", "--base", "HEAD", "other.json"])
        .exits(2)
        .says("neither in the work tree");
}

#[test]
fn a_repair_of_a_broken_file_is_not_an_error() {
    let scratch = committed(&[("read.json", &READ.replace("]}", "]"))]);
    scratch
        .run(&["diff", "--base", "HEAD"])
        .exits(0)
        .says("unchanged, and not compared: read.json");
    scratch.write("read.json", READ);
    scratch.run(&["diff", "--base", "HEAD"]).exits(1).says("at `HEAD`, ");
}

#[test]
fn settings_are_shown_and_a_new_exclusion_hides_nothing() {
    let template = "Resources:\n  Queue:\n    Type: AWS::IAM::ManagedPolicy\n    Properties:\n      PolicyDocument: {Statement: []}\n";
    let scratch = committed(&[
        ("iamcheck.toml", "version = 1\n"),
        ("iam/read.json", READ),
        ("stack.yaml", template),
    ]);
    scratch.write("iamcheck.toml", "version = 1\nexclude = [\"iam\"]\n");
    scratch.write("iam/read.json", READ.replace("logs/*", "*"));
    scratch.write("stack.yaml", template.replace("Queue:", "Queue: # iamcheck:ignore full-access"));
    let entry = "file = \"a.json\"\nrule = \"pass-any-role\"\nfingerprint = \"12ab\"\nmessage = \"passes any role\"";
    scratch.write("iamcheck-baseline.toml", format!("version = 1\n[[finding]]\n{entry}\n"));
    scratch.run(&["diff", "--base", "HEAD", "--format", "markdown"]).snapshot("diff_base_settings");
}

#[test]
fn each_environment_has_its_own_values() {
    let config = "version = 1\n[[environment]]\nname = \"prod\"\npaths = [\"infra\"]\nvars = { action = \"s3:GetObject\" }\n";
    let scratch = committed(&[("iamcheck.toml", config), ("infra/main.tf", MODULE)]);
    scratch.write("iamcheck.toml", config.replace("s3:GetObject", "s3:Get*"));
    scratch.run(&["diff", "--base", "HEAD"]).exits(1).says("policy `ci` gains");
}

#[test]
fn an_installed_module_stands_in_only_for_itself() {
    let installed =
        [(".terraform/modules/ci/main.tf", MODULE), (".terraform/modules/modules.json", MANIFEST)];
    let scratch =
        committed(&[("main.tf", CALL), (".gitignore", ".terraform\n"), installed[0], installed[1]]);
    scratch.run(&["diff", "--base", "HEAD"]).exits(0).says("equal");
    scratch.write("main.tf", CALL.replace("s3:GetObject", "s3:Get*"));
    scratch.run(&["diff", "--base", "HEAD"]).exits(1).says("policy `ci` gains");
    scratch.write("main.tf", CALL.replace("~> 1.0", "~> 1.4"));
    scratch.run(&["diff", "--base", "HEAD"]).exits(3).says("module `ci`").never_says("added");
}

#[test]
fn a_missing_revision_says_how_to_get_it() {
    let scratch = committed(&[("read.json", READ)]);
    scratch.git(&["commit", "--quiet", "--allow-empty", "--message=second"]);
    scratch.git(&[
        "clone",
        "--quiet",
        "--depth=1",
        &format!("file://{}", scratch.path().display()),
        "shallow",
    ]);
    let in_clone = |revision| {
        crate::common::run_in(&scratch.path().join("shallow"), &["diff", "--base", revision], "")
    };
    in_clone("origin/release")
        .exits(2)
        .says("`git fetch --depth=1 origin release:refs/remotes/origin/release`");
    in_clone("HEAD~1").exits(2).says("`git fetch --unshallow`");
    scratch.run(&["diff", "--base=--help"]).exits(2).says("has no revision `--help`");
}
