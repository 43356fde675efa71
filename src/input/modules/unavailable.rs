//! Why a module is not in the cache, and what to do about it.

use std::path::PathBuf;

use super::source::Refusal;
use crate::input::files::remote::Failure;
use crate::text::{Gap, Span, limits};

#[derive(Clone)]
pub enum Unavailable {
    NotFetched,
    Failed(Failure),
    Refused(Refusal),
    NoSuchFolder { package: String, folder: PathBuf },
}

impl Unavailable {
    /// `subject` is such as "module `eks`". `installer` is the command that gets any module.
    pub fn gap(&self, subject: &str, installer: &str, span: &Span) -> Gap {
        let gap = Gap::new(format!("{subject} {}", self.problem()), span);
        Gap { remedy: self.remedy(installer), ..gap }
    }

    pub fn remedy(&self, installer: &str) -> Option<String> {
        match self {
            Self::NotFetched => Some(format!("pass `--fetch`, or run `{installer}`")),
            Self::NoSuchFolder { .. }
            | Self::Refused(Refusal::Folder | Refusal::Ref | Refusal::Address) => None,
            Self::Failed(_) | Self::Refused(_) => Some(format!("run `{installer}`")),
        }
    }

    /// Completes "the module …".
    pub fn problem(&self) -> String {
        match self {
            Self::NotFetched => "is not installed".to_owned(),
            Self::Failed(failure) => format!("could not be fetched: {}", why_failed(failure)),
            Self::Refused(refusal) => format!("is not installed, and {}", why_refused(refusal)),
            Self::NoSuchFolder { package, folder } => {
                format!("names the folder `{}`, which `{package}` lacks", folder.display())
            }
        }
    }
}

fn why_failed(failure: &Failure) -> String {
    match failure {
        Failure::Git(complaint) => format!("git says \"{complaint}\""),
        Failure::NoGit(error) => format!("cannot run `git`: {error}"),
        Failure::Cache(error) => format!("cannot write to the cache (IAMCHECK_CACHE_DIR): {error}"),
        Failure::NoSuchVersion => "its repository has no tag for that version".to_owned(),
        Failure::TooLarge => format!(
            "it is over the limit of {} MB or {} files",
            limits::FETCH_BYTES >> 20,
            limits::FETCH_FILES
        ),
        Failure::TooSlow => format!("git took more than {} seconds", limits::FETCH_SECONDS),
        Failure::TooDeep => format!("it is more than {} packages deep", limits::FETCH_DEPTH),
        Failure::TooMany => format!("a run fetches {} packages at most", limits::FETCH_PACKAGES),
    }
}

fn why_refused(refusal: &Refusal) -> String {
    let reason = match refusal {
        Refusal::PrivateRegistry => "a private registry is not fetched from",
        Refusal::NotGit => "only the public registry and git are fetched from",
        Refusal::Transport => "only `https` and `ssh` addresses are fetched from",
        Refusal::Address => "its address is not safe to give to git",
        Refusal::Ref => "its `ref` is not the name of a tag, branch or commit",
        Refusal::Folder => "its folder leads out of its package",
        Refusal::Constraint(text) => return format!("`{text}` is not a known version constraint"),
    };
    reason.to_owned()
}
