//! Local git repositories that stand in for GitHub, with a cache of their own.

use std::process::Command;

use crate::common::{Run, Scratch, command_in, finish, words};

pub struct Registry(pub Scratch);

impl Registry {
    pub fn new() -> Self {
        let registry = Self(Scratch::with(&[]));
        registry.configure("");
        registry
    }

    /// Writes the user's git configuration: the mirrors, and `more`.
    pub fn configure(&self, more: &str) {
        let mirrors = self.0.path().join("mirrors").display().to_string().replace('\\', "/");
        let hosts = ["https://github.com/", "git@github.com:", "ssh://git@github.com/"];
        let rules = hosts.map(|host| format!("insteadOf = {host}\n")).concat();
        self.0.write("gitconfig", format!("[url \"file://{mirrors}/\"]\n{rules}{more}"));
    }

    /// Commits files to the repository of the module `acme/NAME/aws` and tags them. Gives the commit.
    pub fn publish(&self, name: &str, tag: &str, files: &[(&str, &str)]) -> String {
        let folder = format!("mirrors/acme/terraform-aws-{name}");
        for (path, text) in files {
            self.0.write(&format!("{folder}/{path}"), text);
        }
        let git = |line: &str| self.0.git(&[&["-C", &folder], &words(line)[..]].concat());
        git("init -q -b main");
        git("add -A");
        git("commit -q --allow-empty -m release");
        git(&format!("tag -a -m release {tag}"));
        git("rev-parse HEAD").trim().to_owned()
    }

    pub fn command(&self, project: &Scratch, line: &str) -> Command {
        let mut command = command_in(project.path(), &words(line));
        command.env("GIT_CONFIG_GLOBAL", self.0.path().join("gitconfig"));
        command.env("IAMCHECK_CACHE_DIR", self.0.path().join("cache"));
        command
    }

    pub fn run(&self, project: &Scratch, line: &str) -> Run {
        finish(self.command(project, line), "")
    }

    /// Takes every repository away, so that only the cache can answer.
    pub fn go_offline(&self) {
        std::fs::rename(self.0.path().join("mirrors"), self.0.path().join("gone")).unwrap();
    }
}

/// A role with one inline policy, whose statements are HCL expressions.
pub fn role(name: &str, statements: &str) -> String {
    format!(
        r#"resource "aws_iam_role" "this" {{
  name = {name}
  assume_role_policy = jsonencode({{
    Version   = "2012-10-17"
    Statement = [{{ Effect = "Allow", Action = "sts:AssumeRole", Principal = {{ Service = "ec2.amazonaws.com" }} }}]
  }})
}}

resource "aws_iam_role_policy" "this" {{
  name   = "own"
  role   = aws_iam_role.this.name
  policy = jsonencode({{ Version = "2012-10-17", Statement = {statements} }})
}}
"#
    )
}

/// The role `app`, which is allowed these actions on everything.
pub fn allowing(actions: &[&str]) -> String {
    role("\"app\"", &format!("[{{ Effect = \"Allow\", Action = {actions:?}, Resource = \"*\" }}]"))
}

/// A `module` block. An empty `version` is left out.
pub fn call(name: &str, source: &str, version: &str) -> String {
    let version =
        if version.is_empty() { String::new() } else { format!("  version = \"{version}\"\n") };
    format!("module \"{name}\" {{\n  source  = \"{source}\"\n{version}}}\n")
}
