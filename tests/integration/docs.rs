//! Runs the examples in the README and `docs/`, and follows their links.

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::{Run, Scratch, iamcheck, root, words};

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

fn pages_in(folder: &str) -> Vec<(PathBuf, String)> {
    files_in(&root().join(folder))
        .into_iter()
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    let readme = root().join("README.md");
    let mut pages = pages_in("docs");
    pages.push((readme.clone(), fs::read_to_string(readme).unwrap()));
    pages
}

/// The language and the text of each code block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

/// Each command of a `console` block, with the output that is shown for it.
fn commands(block: &str) -> Vec<(&str, String)> {
    let mut commands = Vec::new();
    for line in block.lines() {
        match line.strip_prefix("$ ") {
            Some(command) => commands.push((command, String::new())),
            None => commands.last_mut().unwrap().1 += &format!("{line}\n"),
        }
    }
    commands
}

/// `…` stands for any text. The rest must be printed, in that order.
#[track_caller]
fn assert_prints(command: &str, run: &Run, shown: &str) {
    let screen = run.screen();
    let mut rest = screen.as_str();
    for part in shown.split('…').map(|part| part.trim_matches('\n')) {
        let Some((_, after)) = rest.split_once(part) else {
            panic!("`{command}` does not print this, or not in its place:\n{part}\n\n{screen}");
        };
        rest = after;
    }
}

#[test]
fn the_readme_shows_what_its_examples_print() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let consoles = blocks(&readme).filter(|(language, _)| *language == "console");
    let examples: Vec<_> = consoles.flat_map(|(_, block)| commands(block)).collect();
    assert!(!examples.is_empty());
    for (command, shown) in examples {
        let arguments =
            command.strip_prefix("iamcheck ").or(command.strip_prefix("cargo run -q -- ")).unwrap();
        assert_prints(command, &iamcheck(&words(arguments)), &shown);
    }
}

/// A copy of the guides' example, set up as `docs/guides/README.md` says.
fn example() -> Scratch {
    let (folder, scratch) = (root().join("docs/guides/example"), Scratch::with(&[]));
    for path in files_in(&folder) {
        let name = path.strip_prefix(&folder).unwrap().to_str().unwrap();
        scratch.write(name, fs::read(&path).unwrap());
    }
    for command in ["init -b main", "add .", "commit -m Start"] {
        scratch.git(&words(command));
    }
    scratch
}

/// Gives the number of times that it ran iamcheck.
fn follow_commands(block: &str, scratch: &Scratch) -> usize {
    let mut codes = Vec::new();
    for (command, shown) in commands(block) {
        let unquoted = command.replace('\'', "");
        match words(&unquoted).as_slice() {
            ["iamcheck", arguments @ ..] => {
                let run = scratch.run(arguments);
                assert_prints(command, &run, &shown);
                codes.push(run.code);
            }
            ["git", arguments @ ..] => assert_eq!(scratch.git(arguments), shown),
            ["echo", "$?"] => {
                assert_eq!(codes.last().unwrap().to_string(), shown.trim(), "{block}")
            }
            _ => panic!("cannot run `{command}`"),
        }
    }
    codes.len()
}

/// A `toml` block in a guide is the `iamcheck.toml` that the reader is told to save.
#[test]
fn the_guides_show_what_their_commands_print() {
    let mut guides = pages_in("docs/guides");
    guides.retain(|(path, _)| !path.ends_with("README.md"));
    assert!(guides.len() >= 5);
    for (path, guide) in guides {
        let (scratch, mut runs) = (example(), 0);
        for (language, block) in blocks(&guide) {
            match language {
                "console" => runs += follow_commands(block, &scratch),
                "toml" => scratch.write("iamcheck.toml", block),
                _ => panic!("{}: cannot follow a `{language}` block", path.display()),
            }
        }
        assert!(runs > 0, "{}", path.display());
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

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let prose = page.split("```").step_by(2).flat_map(str::lines);
    let headings = prose.filter_map(|line| Some(line.strip_prefix('#')?.split_once(' ')?.1));
    let is_dropped = |letter: char| !letter.is_alphanumeric() && !" -_".contains(letter);
    headings.map(|title| title.to_lowercase().replace(is_dropped, "").replace(' ', "-")).collect()
}

#[test]
fn links_lead_to_files_and_headings() {
    let link = regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    for (path, text) in pages() {
        for found in link.captures_iter(&text) {
            let target =
                if found[1].is_empty() { path.clone() } else { path.with_file_name(&found[1]) };
            let place = format!("{}: {}", path.display(), &found[0]);
            assert!(target.exists(), "{place}");
            if let Some(anchor) = found.get(2) {
                let anchors = anchors(&fs::read_to_string(target).unwrap());
                assert!(anchors.iter().any(|known| known == anchor.as_str()), "{place}");
            }
        }
    }
}
