//! Runs each folder under `tests/cases/commands` that has a `case.toml` as a test named `KIND/NAME`.
//! `tests/cases/README.md` describes the file.

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use libtest_mimic::{Arguments, Failed, Trial};
use serde::Deserialize;

const CASE_FILE: &str = "case.toml";
/// Only ends a step that hangs. It says nothing about speed.
const PATIENCE: Duration = Duration::from_secs(300);
const START: &str = "git init -q && git add -A && git commit -q --allow-empty -m start";

/// A misspelt key is refused, because it would check nothing.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    about: String,
    #[serde(rename = "source")]
    _source: Option<String>,
    #[serde(rename = "step")]
    steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    run: String,
    exit: Vec<i32>,
    #[serde(default)]
    says: Vec<String>,
    #[serde(default)]
    never: Vec<String>,
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/commands");
    let mut trials = Vec::new();
    for kind in folders_in(&cases)? {
        for folder in folders_in(&kind)? {
            let name = folder.strip_prefix(&cases)?.display().to_string();
            trials.push(Trial::test(name, move || run_case(&folder)));
        }
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn folders_in(parent: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(parent)?.map(|entry| Ok(entry?.path()));
    let mut folders = entries.collect::<io::Result<Vec<_>>>()?;
    folders.retain(|path| path.is_dir());
    folders.sort();
    Ok(folders)
}

fn run_case(folder: &Path) -> Result<(), Failed> {
    let text = fs::read_to_string(folder.join(CASE_FILE))
        .map_err(|error| format!("cannot read {CASE_FILE}: {error}"))?;
    let case: Case = toml::from_str(&text)?;
    if case.steps.is_empty() {
        return Err("the case has no step".into());
    }
    let scratch = tempfile::tempdir()?;
    copy_files(folder, &scratch.path().join("work"))?;
    let start = Step { run: START.to_owned(), exit: vec![0], says: vec![], never: vec![] };
    for step in [start].iter().chain(&case.steps) {
        let (status, output) = bash(scratch.path(), &step.run)?;
        let faults = step.faults(status, &output);
        if !faults.is_empty() {
            let (about, command, faults) = (&case.about, &step.run, faults.join("\n"));
            return Err(format!("{about}\n\n$ {command}\n{output}\n{faults}").into());
        }
    }
    Ok(())
}

impl Step {
    fn faults(&self, status: ExitStatus, output: &str) -> Vec<String> {
        let mut faults = Vec::new();
        if !status.code().is_some_and(|code| self.exit.contains(&code)) {
            faults.push(format!("ended with {status}, not one of {:?}", self.exit));
        }
        let missing = self.says.iter().filter(|text| !output.contains(*text));
        faults.extend(missing.map(|text| format!("does not say {text:?}")));
        let unwanted = self.never.iter().filter(|text| output.contains(*text));
        faults.extend(unwanted.map(|text| format!("says {text:?}")));
        faults
    }
}

fn copy_files(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let copy = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_files(&entry.path(), &copy)?;
        } else if entry.file_name() != CASE_FILE {
            // Not `fs::copy`, which would keep a read-only file read-only.
            fs::write(copy, fs::read(entry.path())?)?;
        }
    }
    Ok(())
}

/// How the script ended, and its standard output and error together.
fn bash(scratch: &Path, script: &str) -> Result<(ExitStatus, String), Failed> {
    let tools = Path::new(env!("CARGO_BIN_EXE_iamcheck")).with_file_name("");
    let path = env::var_os("PATH").unwrap_or_default();
    let mut log = tempfile::tempfile()?;
    let mut command = Command::new("bash");
    // Under a git hook, these would point the steps at the developer's own repository.
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("GIT_")) {
        command.env_remove(name);
    }
    let mut child = command
        .args(["-c", script])
        .current_dir(scratch.join("work"))
        .env("PATH", env::join_paths([tools].into_iter().chain(env::split_paths(&path)))?)
        .env("IAMCHECK_CACHE_DIR", scratch.join("cache"))
        .env_remove("CLICOLOR_FORCE")
        .envs([("GIT_ALLOW_PROTOCOL", "file"), ("GIT_CONFIG_NOSYSTEM", "1")])
        .env("GIT_CONFIG_GLOBAL", scratch.join("gitconfig"))
        .envs([("GIT_AUTHOR_NAME", "test"), ("GIT_AUTHOR_EMAIL", "test")])
        .envs([("GIT_COMMITTER_NAME", "test"), ("GIT_COMMITTER_EMAIL", "test")])
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?)
        .spawn()?;
    let deadline = Instant::now() + PATIENCE;
    while child.try_wait()?.is_none() {
        if Instant::now() > deadline {
            child.kill()?;
        }
        thread::sleep(Duration::from_millis(5));
    }
    let mut output = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut output)?;
    Ok((child.wait()?, String::from_utf8_lossy(&output).into_owned()))
}
