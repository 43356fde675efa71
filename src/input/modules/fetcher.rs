//! The packages that reading has asked for, and the fetching of those that are wanted.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::source::{Package, Refusal, Revision};
use super::unavailable::Unavailable;
use super::{store, version};
use crate::input::files::cache::Tree;
use crate::input::files::remote::{self, Failure, Remote};
use crate::text::limits;

/// Fetching waits on the network, so this does not depend on the number of cores.
const AT_ONCE: usize = 8;

/// Clones share what they know, so that a run asks a server for each package once.
#[derive(Clone, Default)]
pub struct Fetcher {
    asked: Arc<Mutex<Asked>>,
    /// Held while fetching.
    busy: Arc<Mutex<()>>,
    progress: Option<fn(Progress<'_>)>,
}

#[derive(Default)]
struct Asked {
    packages: BTreeMap<Package, Status>,
    /// By the source, as it may be printed.
    refused: BTreeMap<String, Refusal>,
    /// How often fetching has changed what reading would find.
    changes: usize,
    attempts: usize,
}

#[derive(Clone, PartialEq)]
pub enum Status {
    /// It is missing, or the copy that was read may be out of date.
    Wanted(Option<Tree>),
    Cached,
    Fetched,
    Failed(Failure),
}

/// Each holds the name of a package.
pub enum Outcome {
    Fetched(String),
    Cached(String),
    Missing(String, Unavailable),
}

pub enum Progress<'a> {
    Fetching { package: &'a Package, done: usize, total: usize },
    Finished,
}

impl Fetcher {
    pub fn reporting_to(progress: fn(Progress<'_>)) -> Self {
        Self { progress: Some(progress), ..Self::default() }
    }

    /// What became of each package that was asked for. Those that gave the same copy are one.
    pub fn outcomes(&self) -> Vec<Outcome> {
        let asked = locked(&self.asked);
        let (mut copies, mut missing) = (BTreeMap::new(), Vec::new());
        for (package, status) in &asked.packages {
            match (status, store::cached(package)) {
                (Status::Failed(failure), _) => {
                    missing.push((package.to_string(), Unavailable::Failed(failure.clone())));
                }
                (_, None) => missing.push((package.to_string(), Unavailable::NotFetched)),
                (_, Some(tree)) => {
                    *copies.entry(tree.name).or_default() |= *status == Status::Fetched
                }
            }
        }
        for (source, refusal) in &asked.refused {
            missing.push((format!("`{source}`"), Unavailable::Refused(refusal.clone())));
        }
        let present = |(name, is_new)| match is_new {
            true => Outcome::Fetched(name),
            false => Outcome::Cached(name),
        };
        let missing = missing.into_iter().map(|(name, why)| Outcome::Missing(name, why));
        copies.into_iter().map(present).chain(missing).collect()
    }

    /// A package's releases with their tags, oldest first. Offline, only those that are in the cache.
    pub fn releases(&self, package: &Package, may_fetch: bool) -> Vec<(semver::Version, String)> {
        let remote = Remote { url: &package.url, may_prompt: false };
        let listed = if may_fetch { store::list_tags(package, &remote).ok() } else { None };
        let mut releases = BTreeMap::new();
        for tag in listed.clone().unwrap_or_else(|| store::known_tags(package)) {
            let Some(version) = version::of_tag(&tag).filter(|x| x.pre.is_empty()) else {
                continue;
            };
            let release = match package.revision {
                Revision::Constraint(_) => package.at(&version),
                Revision::Ref(_) => {
                    Package { revision: Revision::Ref(tag.clone()), ..package.clone() }
                }
            };
            if listed.is_some() || store::cached(&release).is_some() {
                releases.insert(version, tag);
            }
        }
        releases.into_iter().collect()
    }

    pub(super) fn ask(&self, package: &Package, found: Option<&Tree>) -> Status {
        let is_final = found.is_some() && package.is_pinned();
        let first = if is_final { Status::Cached } else { Status::Wanted(found.cloned()) };
        locked(&self.asked).packages.entry(package.clone()).or_insert(first).clone()
    }

    pub(super) fn refuse(&self, source: String, refusal: Refusal) {
        locked(&self.asked).refused.insert(source, refusal);
    }

    /// Reads, fetches what that wanted, and reads again, until a reading wants nothing new.
    pub fn until_complete<T, E>(&self, read: impl Fn() -> Result<T, E>) -> Result<T, E> {
        for _ in 0..limits::FETCH_DEPTH {
            let changes = locked(&self.asked).changes;
            let result = read()?;
            self.fetch_wanted();
            if locked(&self.asked).changes == changes {
                return Ok(result);
            }
        }
        read()?;
        for package in self.wanted() {
            self.settle(&package, Status::Failed(Failure::TooDeep));
        }
        read()
    }

    fn wanted(&self) -> Vec<Package> {
        let asked = locked(&self.asked);
        let wanted =
            asked.packages.iter().filter(|(_, status)| matches!(status, Status::Wanted(_)));
        wanted.map(|(package, _)| package.clone()).collect()
    }

    fn fetch_wanted(&self) {
        let _busy = locked(&self.busy);
        let wanted = self.wanted();
        if wanted.is_empty() {
            return;
        }
        let (queue, done) = (Mutex::new(wanted.iter()), Mutex::new(0));
        let next = || locked(&queue).next();
        let work = || {
            while let Some(package) = next() {
                let total = wanted.len();
                self.tell(Progress::Fetching { package, done: *locked(&done), total });
                self.fetch(package, false);
                *locked(&done) += 1;
                self.tell(Progress::Fetching { package, done: *locked(&done), total });
            }
        };
        std::thread::scope(|threads| {
            for _ in 1..AT_ONCE.min(wanted.len()) {
                std::thread::Builder::new().spawn_scoped(threads, work).ok();
            }
            work();
        });
        self.tell(Progress::Finished);
        // Questions from several fetches at once could not be answered, so they come one by one.
        for package in wanted.iter().filter(|package| self.may_need_password(package)) {
            self.fetch(package, true);
        }
    }

    fn may_need_password(&self, package: &Package) -> bool {
        let status = locked(&self.asked).packages.get(package).cloned();
        let is_public = matches!(package.revision, Revision::Constraint(_));
        !is_public
            && matches!(status, Some(Status::Failed(Failure::Git(_))))
            && remote::can_prompt()
    }

    fn fetch(&self, package: &Package, may_prompt: bool) {
        let (attempts, before) = {
            let mut asked = locked(&self.asked);
            asked.attempts += 1;
            (asked.attempts, asked.packages.get(package).cloned())
        };
        if attempts > limits::FETCH_PACKAGES {
            return self.settle(package, Status::Failed(Failure::TooMany));
        }
        let status = match store::download(package, &Remote { url: &package.url, may_prompt }) {
            Err(failure) => Status::Failed(failure),
            Ok(()) if before == Some(Status::Wanted(store::cached(package))) => Status::Cached,
            Ok(()) => Status::Fetched,
        };
        self.settle(package, status);
    }

    fn settle(&self, package: &Package, status: Status) {
        let mut asked = locked(&self.asked);
        asked.changes += usize::from(status != Status::Cached);
        asked.packages.insert(package.clone(), status);
    }

    fn tell(&self, progress: Progress<'_>) {
        if let Some(tell) = self.progress {
            tell(progress);
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
