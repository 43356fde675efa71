//! Finds a called module on disk: beside its caller, or where `terraform init` put it.

use std::path::{Path, PathBuf};

use super::reader::Reader;
use crate::input::files::normalize;
use crate::text::{Gap, Node, Span, json};
use crate::workload::{Constraint, Syntax, Version};

const MANIFEST: &str = ".terraform/modules/modules.json";

/// A `module` block.
pub struct Request<'a> {
    /// The names of the calls that lead to it, joined by dots.
    pub key: &'a str,
    pub source: &'a str,
    pub version: Option<&'a str>,
    pub span: &'a Span,
}

pub fn is_local(source: &str) -> bool {
    ["./", "../", ".\\", "..\\"].iter().any(|prefix| source.starts_with(prefix))
}

/// Whether a module that was not read is known to define roles or policies.
pub fn holds_iam(source: &str) -> bool {
    const WORDS: [&str; 9] =
        ["iam", "irsa", "role", "roles", "policy", "policies", "karpenter", "eks", "identity"];
    let source = source.to_ascii_lowercase();
    source.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| WORDS.contains(&word))
}

/// Whether `source` is the community's EKS module itself.
pub fn is_eks_module(source: &str) -> bool {
    source.ends_with("terraform-aws-modules/eks/aws")
}

/// What `terraform init` recorded.
pub struct Installed(Option<Node>);

impl Installed {
    pub fn read(reader: &mut Reader<'_>) -> Self {
        let path = Path::new(MANIFEST);
        let file = reader.file(path).ok();
        Self(file.and_then(|file| json::parse(&file).ok()))
    }

    /// The module's folder relative to the root, given that of its caller.
    pub fn find(&self, request: &Request<'_>, caller: &Path) -> Result<PathBuf, Gap> {
        if is_local(request.source) {
            return Ok(normalize(&caller.join(request.source.replace('\\', "/"))));
        }
        let mut records = self.0.iter().flat_map(|manifest| manifest.items_at("Modules"));
        let record = records.find(|record| record.text_at("Key") == Some(request.key));
        let Some((record, folder)) = record.and_then(|x| Some((x, x.text_at("Dir")?))) else {
            return Err(request.stale("is not installed"));
        };
        let installed = record.text_at("Source").unwrap_or_default();
        if !same_source(installed, request.source) {
            return Err(request.stale("is installed from another source"));
        }
        match request.version.zip(record.text_at("Version")) {
            Some((wanted, version)) if !satisfies(version, wanted) => {
                Err(request.stale(&format!("is installed at {version}, which is not `{wanted}`")))
            }
            _ => Ok(normalize(Path::new(folder))),
        }
    }
}

impl Request<'_> {
    /// `problem` completes "module `x` …".
    pub fn stale(&self, problem: &str) -> Gap {
        let source = without_credentials(self.source);
        Gap::new(format!("module `{}` (`{source}`) {problem}", self.key), self.span)
            .with_remedy("run `terraform init -backend=false`")
    }
}

fn without_credentials(source: &str) -> String {
    let parts = source.split_once("://").and_then(|(scheme, rest)| {
        let (user, rest) = rest.split_once('@')?;
        (!user.contains('/')).then(|| format!("{scheme}://{rest}"))
    });
    parts.unwrap_or_else(|| source.to_owned())
}

/// `init` records a source in its long form: with the registry's host, or as a full Git URL.
fn same_source(installed: &str, written: &str) -> bool {
    let words = |source: &str| -> Vec<String> {
        let words = source.split(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_'));
        words.filter(|word| !matches!(*word, "" | "git")).map(str::to_lowercase).collect()
    };
    words(installed).ends_with(&words(written))
}

fn satisfies(version: &str, constraint: &str) -> bool {
    let both = Constraint::parse(constraint, Syntax::Terraform).zip(Version::parse(version));
    constraint.trim().is_empty() || both.is_some_and(|(wanted, version)| wanted.admits(version))
}
