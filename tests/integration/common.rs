//! Runs the real binary, in the repository or in a scratch folder, and writes the usual inputs.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}", self.screen()))
    }

    /// The `results` of `simulate` or `explain`.
    #[track_caller]
    pub fn results(&self) -> Vec<Value> {
        list(&self.json()["results"]).to_vec()
    }

    /// All that the user sees.
    pub fn screen(&self) -> String {
        let stderr = if self.stderr.is_empty() {
            String::new()
        } else {
            format!("--- stderr\n{}", self.stderr)
        };
        format!("exit {}\n{}{stderr}", self.code, self.stdout)
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, code, "{}", self.screen());
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.screen().contains(text), "no `{text}` in:\n{}", self.screen());
        self
    }

    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        assert!(!self.screen().contains(text), "`{text}` in:\n{}", self.screen());
        self
    }

    /// Compares the screen with `snapshots/NAME.snap`.
    #[track_caller]
    pub fn snapshot(&self, name: &str) {
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path(root().join("snapshots"));
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.bind(|| insta::assert_snapshot!(name, self.screen()));
    }
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Other projects' files, which are not in the repository. Tests that need them are `#[ignore]`d.
pub fn corpus(path: &str) -> String {
    let folder = std::env::var_os("IAMCHECK_CORPUS")
        .map_or_else(|| root().join("../shared/corpus"), PathBuf::from);
    folder.join(path).display().to_string()
}

/// Runs in the repository's root.
pub fn iamcheck(arguments: &[&str]) -> Run {
    run_in(root(), arguments, "")
}

pub fn run_in(folder: &Path, arguments: &[&str], input: &str) -> Run {
    finish(command_in(folder, arguments), input)
}

/// The same with some environment variables.
pub fn run_with(folder: &Path, arguments: &[&str], input: &str, variables: &[(&str, &str)]) -> Run {
    let mut command = command_in(folder, arguments);
    command.envs(variables.iter().copied());
    finish(command, input)
}

/// It sees none of the developer's own modules, and cannot reach the network.
pub fn command_in(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_iamcheck"));
    command.args(arguments).current_dir(folder).env_remove("CLICOLOR_FORCE").env("NO_COLOR", "1");
    command.env("IAMCHECK_CACHE_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/no-modules"));
    command.env("GIT_ALLOW_PROTOCOL", "file");
    command
}

pub fn finish(mut command: Command, input: &str) -> Run {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // The binary may exit without reading its input.
        scope.spawn(move || stdin.write_all(input.as_bytes()).ok());
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        code: output.status.code().unwrap_or(-1),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// A folder that is removed when the test ends.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, content)| scratch.write(name, content));
        scratch
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        run_in(self.path(), arguments, "")
    }

    /// Runs `simulate` with arguments that hold no spaces, and then any others.
    pub fn simulate(&self, arguments: &str, more: &[&str]) -> Run {
        self.run(&[&["simulate"], &words(arguments)[..], more].concat())
    }

    /// Gives what git printed. It must succeed.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let settings = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false";
        let mut git = Command::new("git");
        git.args(words(settings)).args(arguments).env("GIT_ALLOW_PROTOCOL", "file");
        let output = git.current_dir(self.path()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}

pub fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

/// Fails on a missing field, which would otherwise pass for an empty list.
#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    let Some(items) = value.as_array() else { panic!("not a list: {value}") };
    items
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    let Some(text) = value.as_str() else { panic!("not text: {value}") };
    text
}

/// The strings of an input's optional field, which holds one or a list.
pub fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        other => other.as_str().into_iter().collect(),
    }
}

pub fn allow(action: impl Into<Value>, resource: impl Into<Value>) -> Value {
    json!({"Effect": "Allow", "Action": action.into(), "Resource": resource.into()})
}

pub fn deny(action: impl Into<Value>, resource: impl Into<Value>) -> Value {
    json!({"Effect": "Deny", "Action": action.into(), "Resource": resource.into()})
}

pub fn when(mut statement: Value, condition: Value) -> Value {
    statement["Condition"] = condition;
    statement
}

pub fn document(statements: impl Into<Value>) -> Value {
    json!({"Version": "2012-10-17", "Statement": statements.into()})
}

/// A policy file, indented as people write it.
pub fn policy(statements: impl Into<Value>) -> String {
    format!("{:#}\n", document(statements))
}
