//! A module's `source` → a git repository, a revision and a folder in it. The text is not trusted.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::version;
use crate::input::files::normalize;

const PUBLIC_REGISTRIES: [&str; 2] = ["registry.terraform.io", "registry.opentofu.org"];

/// Hosts whose `HOST/OWNER/NAME` Terraform takes for a git repository.
const GIT_HOSTS: [&str; 2] = ["github.com", "bitbucket.org"];

pub struct Source {
    pub package: Package,
    /// What follows `//`. It never leaves the package.
    pub folder: PathBuf,
}

/// What is fetched as a whole.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Package {
    /// Safe to print: `terraform-aws-modules/eks/aws` or `github.com/acme/modules`.
    pub name: String,
    pub revision: Revision,
    /// Safe to hand to git. It may hold a password.
    pub url: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Revision {
    /// A registry module's version constraint. An empty one admits every release.
    Constraint(String),
    /// A tag, a branch, a commit or `HEAD`.
    Ref(String),
}

/// Why a source is never fetched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    PrivateRegistry,
    /// An archive, a bucket, or a kind of source that is not known.
    NotGit,
    Transport,
    Address,
    Ref,
    Constraint(String),
    Folder,
}

impl Source {
    /// `version` counts only for a registry module.
    pub fn parse(text: &str, version: Option<&str>) -> Result<Self, Refusal> {
        let (text, query) = text.split_once('?').unwrap_or((text, ""));
        let after_scheme = text.find("://").map_or(0, |at| at + "://".len());
        let (address, folder) = match text[after_scheme..].find("//") {
            Some(at) => (&text[..after_scheme + at], &text[after_scheme + at + "//".len()..]),
            None => (text, ""),
        };
        let mut folder = folder.to_owned();
        let parts: Vec<_> = address.split('/').collect();
        let package = if let Some(address) = address.strip_prefix("tfr://") {
            let version = parameter(query, "version").or(version.map(str::to_owned));
            registry(address.trim_start_matches('/'), version.as_deref())?
        } else if let [host, owner, name, inside @ ..] = parts.as_slice()
            && let host = host.trim_start_matches("git::")
            && GIT_HOSTS.contains(&host)
        {
            folder = format!("{}/{folder}", inside.join("/"));
            git(&format!("https://{host}/{owner}/{name}"), query)?
        } else if let Some(url) = address.strip_prefix("git::") {
            git(url, query)?
        } else if address.starts_with("git@") {
            git(address, query)?
        } else {
            registry(address, version)?
        };
        let folder = normalize(Path::new(folder.trim_start_matches('/')));
        if folder.components().any(|part| !matches!(part, Component::Normal(_) | Component::CurDir))
        {
            return Err(Refusal::Folder);
        }
        Ok(Self { package, folder })
    }
}

impl Package {
    /// Whether it means the same files for ever, so that a copy never has to be refreshed.
    pub fn is_pinned(&self) -> bool {
        match &self.revision {
            Revision::Constraint(constraint) => version::exact(constraint).is_some(),
            Revision::Ref(name) => {
                let is_commit = name.len() >= 40 && name.chars().all(|c| c.is_ascii_hexdigit());
                is_commit || version::of_tag(name).is_some()
            }
        }
    }

    /// The same registry module at one version.
    pub fn at(&self, version: &semver::Version) -> Self {
        Self { revision: Revision::Constraint(version.to_string()), ..self.clone() }
    }
}

impl fmt::Display for Package {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.revision {
            Revision::Constraint(any) if any.is_empty() => write!(formatter, "`{}`", self.name),
            Revision::Constraint(revision) | Revision::Ref(revision) => {
                write!(formatter, "`{}` at `{revision}`", self.name)
            }
        }
    }
}

/// The public registry takes each module from a GitHub repository that is named after it.
fn registry(address: &str, version: Option<&str>) -> Result<Package, Refusal> {
    let address = address.to_ascii_lowercase();
    let parts: Vec<_> = address.split('/').collect();
    let (host, parts) = match parts.as_slice() {
        [host, rest @ ..] if host.contains('.') => (Some(*host), rest),
        all => (None, all),
    };
    let is_word = |part: &&str| is_made_of(part, "-_") && !part.starts_with('-');
    let ([namespace, name, provider], true) = (parts, parts.iter().all(is_word)) else {
        return Err(Refusal::NotGit);
    };
    if host.is_some_and(|host| !PUBLIC_REGISTRIES.contains(&host)) {
        return Err(Refusal::PrivateRegistry);
    }
    let constraint = version.unwrap_or_default().trim();
    if !version::is_constraint(constraint) {
        return Err(Refusal::Constraint(constraint.to_owned()));
    }
    let constraint = version::exact(constraint).map_or(constraint.to_owned(), |x| x.to_string());
    Ok(Package {
        name: parts.join("/"),
        revision: Revision::Constraint(constraint),
        url: format!("https://github.com/{namespace}/terraform-{provider}-{name}"),
    })
}

fn git(url: &str, query: &str) -> Result<Package, Refusal> {
    let (authority, path) = match url.split_once("://") {
        Some(("https" | "ssh", rest)) => rest.split_once('/').ok_or(Refusal::Address)?,
        // The short form of ssh: `USER@HOST:PATH`.
        None => url.split_once(':').filter(|(x, _)| x.contains('@')).ok_or(Refusal::Transport)?,
        Some(_) => return Err(Refusal::Transport),
    };
    let (user, host) = authority.rsplit_once('@').unwrap_or(("git", authority));
    let (host, port) = host.split_once(':').unwrap_or((host, "0"));
    let in_user = if url.starts_with("https://") { "-_.~%:+=" } else { "-_." };
    let decoded = percent_decode_str(path).decode_utf8_lossy();
    let is_safe = is_made_of(user, in_user)
        && is_made_of(host, "-_.")
        && port.parse::<u16>().is_ok()
        && is_made_of(path, "-_.~%+/")
        && is_made_of(&decoded, "-_.~+/ ")
        && [user, host, &decoded].iter().all(|part| !part.starts_with('-'))
        // A mirror may be a folder on this machine.
        && decoded.split('/').all(|part| part != "..");
    if !is_safe {
        return Err(Refusal::Address);
    }
    let name = parameter(query, "ref").filter(|name| !name.is_empty());
    let name = name.unwrap_or_else(|| "HEAD".to_owned());
    if !is_made_of(&name, "-_./+@") || name.starts_with(['-', '+']) || name.contains("..") {
        return Err(Refusal::Ref);
    }
    Ok(Package {
        name: format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git")),
        revision: Revision::Ref(name),
        url: url.to_owned(),
    })
}

fn parameter(query: &str, name: &str) -> Option<String> {
    let value = query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
    Some(percent_decode_str(value).decode_utf8_lossy().into_owned())
}

/// Whether `text` has one character at least, and only letters, digits and `others`.
fn is_made_of(text: &str, others: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
}

/// A source as it may be printed: with no password, token or key.
pub fn without_credentials(source: &str) -> String {
    let (address, query) = source.split_once('?').unwrap_or((source, ""));
    let mut shown = address.to_owned();
    if let Some((scheme, rest)) = address.split_once("://") {
        let authority = rest.split('/').next().unwrap_or_default();
        shown = format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..]);
    }
    let is_revision = |pair: &&str| pair.starts_with("ref=") || pair.starts_with("version=");
    match query.split('&').find(is_revision) {
        Some(revision) => format!("{shown}?{revision}"),
        None => shown,
    }
}
