//! Finds a called module on disk: beside its caller, where `terraform init` put it, or in the cache.

use std::path::{Path, PathBuf};

use super::reader::Reader;
use crate::input::files::cache::Tree;
use crate::input::files::normalize;
use crate::input::modules::{self, Fetcher, Located, Unavailable};
use crate::text::{Gap, Node, Span, json};
use crate::workload::{Constraint, Syntax, Version};

const MANIFEST: &str = ".terraform/modules/modules.json";
pub const INIT: &str = "terraform init -backend=false";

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
    let source = source.to_ascii_lowercase();
    let has = |text: &str, words: &[&str]| {
        text.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| words.contains(&word))
    };
    // Much else has policies: a firewall's submodule, or another provider.
    let package = source.replace("://", ":");
    let package = package.split("//").next().unwrap_or_default();
    // A repository of many modules may be named for a product, and then its folder tells more.
    let own = source.rsplit("//").next().unwrap_or_default();
    has(&source, &["iam", "irsa", "role", "roles", "karpenter", "eks"])
        || has(own, &["identity"])
        || (has(package, &["policy", "policies"]) && has(package, &["aws"]))
}

/// Whether `source` is the community's EKS module itself.
pub fn is_eks_module(source: &str) -> bool {
    source.ends_with("terraform-aws-modules/eks/aws")
}

/// What `terraform init` recorded.
#[derive(Default)]
pub struct Installed(Option<Node>);

impl Installed {
    pub fn read(reader: &mut Reader<'_>) -> Self {
        let path = Path::new(MANIFEST);
        let file = reader.file(path).ok();
        Self(file.and_then(|file| json::parse(&file).ok()))
    }

    /// The module's folder, absolute or relative to the root, given that of its caller.
    pub fn find(
        &self,
        request: &Request<'_>,
        caller: &Path,
        reader: &Reader<'_>,
        fetcher: &Fetcher,
    ) -> Result<Located, Gap> {
        let package = Tree::holding(caller);
        if is_local(request.source) {
            let folder = normalize(&caller.join(request.source.replace('\\', "/")));
            if package.is_some_and(|package| !folder.starts_with(package.folder)) {
                return Err(request.gap("leads out of its package"));
            }
            if !reader.is_dir(&folder) {
                return Err(request.gap("is not on disk"));
            }
            return Ok(Located { folder, assumption: None });
        }
        // What `init` installed below a module belongs to the version that it installed of that.
        let installed = if package.is_some() { None } else { self.folder(request, reader) };
        if let Some(Ok(folder)) = installed {
            return Ok(Located { folder, assumption: None });
        }
        modules::locate(request.source, request.version, fetcher).map_err(|unavailable| {
            let gap = unavailable.gap(&request.subject(), INIT, request.span);
            match (installed, unavailable) {
                (Some(Err(stale)), Unavailable::NotFetched) => {
                    Gap { remedy: gap.remedy, ..request.gap(&stale) }
                }
                _ => gap,
            }
        })
    }

    pub fn version(&self, key: &str) -> Option<&str> {
        self.record(key)?.text_at("Version")
    }

    fn record(&self, key: &str) -> Option<&Node> {
        let mut records = self.0.iter().flat_map(|manifest| manifest.items_at("Modules"));
        records.find(|record| record.text_at("Key") == Some(key))
    }

    /// Where `init` put the module, or what is wrong with that copy. `None` if it has no record.
    fn folder(
        &self,
        request: &Request<'_>,
        reader: &Reader<'_>,
    ) -> Option<Result<PathBuf, String>> {
        let record = self.record(request.key)?;
        let folder = normalize(Path::new(record.text_at("Dir")?));
        if !same_source(record.text_at("Source").unwrap_or_default(), request.source) {
            return Some(Err("is installed from another source".to_owned()));
        }
        Some(match request.version.zip(record.text_at("Version")) {
            Some((wanted, version)) if !satisfies(version, wanted) => {
                Err(format!("is installed at {version}, which is not `{wanted}`"))
            }
            _ if !reader.is_dir(&folder) => Err("is not on disk".to_owned()),
            _ => Ok(folder),
        })
    }
}

impl Request<'_> {
    fn subject(&self) -> String {
        format!("module `{}` (`{}`)", self.key, modules::without_credentials(self.source))
    }

    /// `problem` completes "module `x` …".
    fn gap(&self, problem: &str) -> Gap {
        Gap::new(format!("{} {problem}", self.subject()), self.span)
    }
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
