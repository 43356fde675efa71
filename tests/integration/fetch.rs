//! `fetch` and `--fetch`, against repositories on this machine.

use crate::common::{Scratch, finish};
use crate::registry::{Registry, allowing, call};

const REPOSITORY: &str = "github.com/acme/terraform-aws-iam";

fn project(source: &str, version: &str) -> Scratch {
    Scratch::with(&[("main.tf", &call("app", source, version))])
}

/// Each version allows one action, by which it can be told.
fn versions() -> (Registry, String) {
    let registry = Registry::new();
    let publish = |tag, action| {
        let text = allowing(&[action]);
        registry.publish("iam", tag, &[("main.tf", &text), ("modules/inner/main.tf", &text)])
    };
    let first = publish("v1.0.0", "ec2:DescribeImages");
    publish("1.10.0", "ec2:DescribeSubnets");
    publish("v1.9.0", "ec2:DescribeVolumes");
    publish("v2.0.0", "ec2:DescribeVpcs");
    publish("v3.0.0-rc.1", "ec2:DescribeTags");
    (registry, first)
}

#[test]
fn nothing_is_fetched_unless_asked_and_later_runs_read_the_cache() {
    let ((registry, _), project) = (versions(), project("acme/iam/aws", "1.0.0"));
    registry.run(&project, "check").exits(1).says("is not installed").says("pass `--fetch`");
    assert!(!registry.0.path().join("cache").exists());
    registry.run(&project, "fetch").exits(0).says("fetched  acme/iam/aws@1.0.0");
    registry.go_offline();
    registry.run(&project, "fetch").exits(0).says("cached   acme/iam/aws@1.0.0");
    let cache = registry.0.path().display().to_string();
    registry
        .run(&project, "show -v")
        .exits(0)
        .says("acme/iam/aws@1.0.0/main.tf")
        .never_says(&cache);
    assert_eq!(std::fs::read_dir(project.path()).unwrap().count(), 1);
}

#[test]
fn each_form_of_source_gives_its_revision() {
    let (registry, commit) = versions();
    let git = format!("git::https://{REPOSITORY}");
    for (source, version, action) in [
        ("acme/iam/aws", "~> 1.0", "DescribeSubnets"),
        ("acme/iam/aws", ">= 1.0, < 1.10", "DescribeVolumes"),
        ("acme/iam/aws", "", "DescribeVpcs"),
        ("acme/iam/aws", "3.0.0-rc.1", "DescribeTags"),
        ("registry.terraform.io/acme/iam/aws//modules/inner", "= 1.0", "DescribeImages"),
        ("tfr:///acme/iam/aws//modules/inner?version=1.9.0", "", "DescribeVolumes"),
        (&format!("{REPOSITORY}/modules/inner?ref=v2.0.0"), "", "DescribeVpcs"),
        (&format!("{git}//modules/inner?depth=1&ref=v1.9.0"), "", "DescribeVolumes"),
        (&format!("{git}?ref={commit}"), "", "DescribeImages"),
        (&format!("{git}?ref={}", &commit[..8]), "", "DescribeImages"),
        (&git, "", "DescribeTags"),
        ("git@github.com:acme/terraform-aws-iam?ref=main", "", "DescribeTags"),
        ("git::ssh://git@github.com/acme/terraform-aws-iam?ref=v1.0.0", "", "DescribeImages"),
    ] {
        registry.run(&project(source, version), "show -v --fetch").exits(0).says(action);
    }
}

#[test]
fn a_range_moves_only_when_fetched_and_never_settles_for_another_projects_version() {
    let (registry, _) = versions();
    registry.run(&project("acme/iam/aws", "1.0.0"), "fetch").exits(0);
    let project = project("acme/iam/aws", "~> 1.0");
    registry.run(&project, "check").says("is not installed");
    registry.run(&project, "fetch").says("@1.10.0");
    registry.publish("iam", "v1.11.0", &[("main.tf", &allowing(&["ec2:DescribeRegions"]))]);
    registry.run(&project, "show -v").says("DescribeSubnets");
    registry.run(&project, "show -v --fetch").says("DescribeRegions");
    registry.go_offline();
    registry
        .run(&project, "check -v --fetch")
        .exits(0)
        .says("@1.11.0`, as when it was last fetched");
}

#[test]
fn nested_modules_come_too_and_a_failure_stops_no_other() {
    let (registry, _) = versions();
    registry.publish("outer", "v1.0.0", &[("main.tf", &call("inner", "acme/iam/aws", "2.0.0"))]);
    let calls = [
        call("outer", "acme/outer/aws", "1.0.0"),
        call("too_new", "acme/iam/aws", "9.0.0"),
        call("elsewhere", "git::https://user:hunter2@git.example/iam?ref=v1&sshkey=hunter2", ""),
        call("private", "app.terraform.io/acme/iam/aws", "1.0.0"),
        call("bucket", "s3::https://s3.example/iam.zip", ""),
    ];
    let project = Scratch::with(&[("main.tf", &calls.concat())]);
    registry.run(&project, "fetch").snapshot("fetch_with_failures");
    registry.run(&project, "show -v --fetch").says("DescribeVpcs").never_says("hunter2");
}

#[test]
fn the_configuration_turns_fetching_on_for_every_command() {
    for command in ["check -v", "show", "simulate . --action ec2:DescribeImages", "diff . ."] {
        let ((registry, _), project) = (versions(), project("acme/iam/aws", "1.0.0"));
        project.write("iamcheck.toml", "version = 1\nfetch = true\n");
        registry.run(&project, command).exits(0).never_says("not installed");
    }
}

#[test]
fn an_installed_module_wins_until_the_call_outgrows_it() {
    let ((registry, _), project) = (versions(), project("acme/iam/aws", "~> 1.0"));
    project.write(".terraform/modules/app/main.tf", allowing(&["ec2:DescribeHosts"]));
    project.write(
        ".terraform/modules/modules.json",
        r#"{"Modules": [{"Key": "app", "Source": "registry.terraform.io/acme/iam/aws", "Version": "1.0.0", "Dir": ".terraform/modules/app"}]}"#,
    );
    registry.run(&project, "fetch").exits(0).says("Nothing to fetch");
    registry.run(&project, "show -v --fetch").says("DescribeHosts");
    project.write("main.tf", call("app", "acme/iam/aws", "2.0.0"));
    registry.run(&project, "check").says("is installed at 1.0.0").says("pass `--fetch`");
    registry.run(&project, "show -v --fetch").says("DescribeVpcs");
}

#[test]
fn an_unsafe_source_never_reaches_git() {
    let (registry, _) = versions();
    let local = registry.0.path().join("mirrors/acme/terraform-aws-iam").display().to_string();
    let git = format!("git::https://{REPOSITORY}");
    for (source, reason) in [
        (format!("git::file://{local}"), "only `https` and `ssh`"),
        (format!("git::{local}"), "only `https` and `ssh`"),
        (format!("git::http://{REPOSITORY}"), "only `https` and `ssh`"),
        ("git::ext::true".to_owned(), "only `https` and `ssh`"),
        ("git::--upload-pack=true".to_owned(), "only `https` and `ssh`"),
        ("git::ssh://-oFlag/x".to_owned(), "not safe"),
        ("git::-oFlag@github.com:x".to_owned(), "not safe"),
        ("git@github.com:-x".to_owned(), "not safe"),
        ("git::https://github.com/acme/%2e%2e/acme/terraform-aws-iam".to_owned(), "not safe"),
        (format!("{git}?ref=--upload-pack=true"), "its `ref`"),
        (format!("{git}?ref=main:refs/heads/x"), "its `ref`"),
        (format!("{git}//modules/../../x"), "leads out of its package"),
    ] {
        registry.run(&project(&source.replace('\\', "/"), ""), "fetch").exits(1).says(reason);
    }
    assert!(!registry.0.path().join("cache").exists());
}

#[test]
fn the_allowed_protocols_are_never_widened() {
    let ((registry, _), project) = (versions(), project("acme/iam/aws", "1.0.0"));
    let mut command = registry.command(&project, "fetch");
    command.env("GIT_ALLOW_PROTOCOL", "none");
    finish(command, "").exits(1).says("transport 'file' not allowed");
}

#[test]
fn a_chain_of_modules_ends() {
    let registry = Registry::new();
    for minor in 0..14 {
        let next = call("next", "acme/chain/aws", &format!("1.{}.0", minor + 1));
        registry.publish("chain", &format!("v1.{minor}.0"), &[("main.tf", &next)]);
    }
    registry.run(&project("acme/chain/aws", "1.0.0"), "fetch").exits(1).says("12 packages deep");
}

#[cfg(unix)]
#[test]
fn a_package_reads_nothing_outside_itself_and_runs_nothing() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let registry = Registry::new();
    let home = registry.0.path();
    registry.0.write("secret.tf", allowing(&["ec2:DescribeHosts"]));
    let files = [
        ("shared/role.tf", &*allowing(&["ec2:DescribeImages"])),
        ("linked/keep", ""),
        ("leaking/keep", ""),
        ("climbing/main.tf", &call("up", "../..", "")),
        (".gitattributes", "* filter=mark\n"),
    ];
    registry.publish("iam", "v0.1.0", &files);
    let package = home.join("mirrors/acme/terraform-aws-iam");
    symlink("../shared/role.tf", package.join("linked/main.tf")).unwrap();
    symlink(home.join("secret.tf"), package.join("leaking/main.tf")).unwrap();
    registry.publish("iam", "v1.0.0", &[]);
    let mark = format!("touch {}/ran", home.display());
    for hook in ["hooks/post-checkout", "hooks/reference-transaction"] {
        registry.0.write(hook, format!("#!/bin/sh\n{mark}\n"));
        std::fs::set_permissions(home.join(hook), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let hooks = home.join("hooks").display().to_string();
    registry
        .configure(&format!("[core]\nhooksPath = {hooks}\n[filter \"mark\"]\nsmudge = {mark}\n"));

    let show = |folder: &str| {
        let project = project(&format!("acme/iam/aws//{folder}"), "1.0.0");
        registry.run(&project, "show -v --fetch --allow-outside")
    };
    show("linked").exits(0).says("DescribeImages");
    show("leaking").exits(2).says("leaking/main.tf").never_says("DescribeHosts");
    show("climbing").says("leads out of its package");
    show("absent").says("which `acme/iam/aws@1.0.0` lacks");
    assert!(!home.join("ran").exists());
}

#[test]
fn concurrent_fetches_agree_and_what_a_killed_one_left_is_swept() {
    let ((registry, _), project) = (versions(), project("acme/iam/aws", "~> 2.0"));
    registry.0.write("cache/modules-v1/staging/killed/main.tf", "resource {");
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| {
                _ = registry.run(&project, "show -v --fetch").exits(0).says("DescribeVpcs")
            });
        }
    });
    registry.run(&project, "fetch").exits(0);
    let staging = registry.0.path().join("cache/modules-v1/staging");
    assert_eq!(std::fs::read_dir(staging).unwrap().count(), 0);
}

#[test]
fn a_cache_in_the_work_tree_is_no_input_and_a_hooks_repository_is_left_alone() {
    let ((registry, _), project) = (versions(), project("acme/iam/aws", "1.0.0"));
    project.git(&["init", "-q"]);
    for _ in 0..2 {
        let mut command = registry.command(&project, "check --fetch");
        command.env("IAMCHECK_CACHE_DIR", "cache");
        command.env("GIT_OBJECT_DIRECTORY", project.path().join(".git/objects"));
        finish(command, "").exits(0).says("in 2 files");
    }
    assert_eq!(project.git(&["status", "--short"]), "?? main.tf\n");
    assert!(project.git(&["count-objects", "-v"]).contains("in-pack: 0"));
}

#[test]
fn diff_decides_an_upgrade() {
    let ((registry, _), project) = (versions(), project("acme/iam/aws", "1.0.0"));
    project.git(&["init", "-q"]);
    project.git(&["add", "-A"]);
    project.git(&["commit", "-qm", "first"]);
    project.write("main.tf", call("app", "acme/iam/aws", "2.0.0"));
    registry.run(&project, "diff --base HEAD").exits(3).says("--fetch");
    registry.run(&project, "diff --base HEAD --fetch").snapshot("diff_of_a_module_upgrade");
    let annotations = registry.run(&project, "diff --base HEAD --format github");
    annotations.exits(1).says("file=main.tf").never_says("file=acme");
}

#[test]
fn every_command_that_walks_a_folder_can_leave_files_out() {
    let project = Scratch::with(&[
        ("app/main.tf", &allowing(&["ec2:DescribeImages"])),
        ("broken/main.tf", "resource {"),
    ]);
    let registry = Registry::new();
    for command in ["check", "show", "fetch", "fix", "simulate . --action ec2:DescribeImages"] {
        registry.run(&project, command).exits(2);
        registry.run(&project, &format!("{command} --exclude broken")).exits(0);
    }
    registry.run(&project, "diff . .").exits(0).says("not compared: broken/main.tf");
    registry.run(&project, "diff . . --exclude broken").exits(0).never_says("broken");
}
