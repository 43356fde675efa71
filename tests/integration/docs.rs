//! Runs the examples in the README and `docs/`, and follows their links.

use std::fs;
use std::path::PathBuf;

use crate::common::{iamcheck, root, words};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.chain([root().join("README.md")])
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
fn the_readme_shows_what_its_examples_print() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let examples: Vec<_> = readme
        .split("```console\n$ ")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
        .collect();
    assert!(examples.len() >= 3);
    for example in examples {
        let (command, shown) = example.split_once('\n').unwrap();
        let arguments =
            command.strip_prefix("iamcheck ").or(command.strip_prefix("cargo run -q -- ")).unwrap();
        let run = iamcheck(&words(arguments));
        // A line of three dots stands for lines that are left out.
        for part in shown.split("…\n") {
            run.says(part);
        }
    }
}

/// The example policy has one fault, so each of these exits with 1 and names the fault.
#[test]
fn commands_on_the_example_policy_find_its_fault() {
    let mut count = 0;
    for (_, page) in pages() {
        let commands =
            page.lines().filter_map(|line| line.trim_start_matches("$ ").strip_prefix("iamcheck "));
        for command in
            commands.filter(|command| command.contains("policies/") && !command.contains("--write"))
        {
            let run = iamcheck(&words(command.split(" #").next().unwrap()));
            // Karpenter's policy also refuses a launch that lacks Karpenter's own tags.
            let is_launch = command.contains("--action ec2:RunInstances");
            run.exits(1).says(if is_launch { "aws:RequestTag/" } else { "spot-instances-request" });
            count += 1;
        }
    }
    assert!(count >= 5);
}

#[test]
fn links_lead_to_files() {
    let link = regex::Regex::new(r"\]\(([^):#]+)[)#]").unwrap();
    for (path, text) in pages() {
        for found in link.captures_iter(&text) {
            assert!(path.with_file_name(&found[1]).exists(), "{}: {}", path.display(), &found[1]);
        }
    }
}
