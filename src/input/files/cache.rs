//! The folder in which fetched modules are kept. An entry appears whole, by a rename, and never changes.
//!
//! `trees/HASH/NAME/` holds the files of one commit, `records/HASH` a few lines of text, and
//! `staging/` the fetches that are under way.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use sha2::{Digest, Sha256};

/// Stands for `/` in a tree's name, which cannot hold a comma otherwise.
const SLASH: &str = ",";

/// File systems take names of 255 bytes.
const LONGEST_NAME: usize = 200;

/// Canonical, though it may not exist yet. `None` if the user has no home.
static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let set = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let of_platform = match std::env::consts::OS {
        "windows" => set("LOCALAPPDATA"),
        "macos" => set("HOME").map(|home| home.join("Library/Caches")),
        _ => set("XDG_CACHE_HOME").or_else(|| Some(set("HOME")?.join(".cache"))),
    };
    let chosen = set("IAMCHECK_CACHE_DIR").or_else(|| Some(of_platform?.join("iamcheck")))?;
    let folder = std::path::absolute(chosen).ok()?.join("modules-v1");
    folder.ancestors().find_map(|existing| {
        let rest = folder.strip_prefix(existing).ok()?;
        Some(existing.canonicalize().ok()?.components().chain(rest.components()).collect())
    })
});

/// The files of one commit.
#[derive(Clone, PartialEq)]
pub struct Tree {
    /// What a record holds to find it again.
    pub id: String,
    /// As the user sees it: `terraform-aws-modules/eks/aws@20.37.2`.
    pub name: String,
    pub folder: PathBuf,
}

impl Tree {
    pub fn open(id: &str) -> Option<Self> {
        let folder = FOLDER.as_ref()?.join("trees").join(id);
        Self::holding(&folder).filter(|tree| tree.folder.is_dir())
    }

    /// The tree that an absolute path is in, by its spelling alone.
    pub fn holding(path: &Path) -> Option<Self> {
        if path.is_relative() {
            return None;
        }
        let trees = FOLDER.as_ref()?.join("trees");
        let mut parts = path.strip_prefix(&trees).ok()?.components();
        let (Component::Normal(hash), Component::Normal(name)) = (parts.next()?, parts.next()?)
        else {
            return None;
        };
        let (hash, name) = (hash.to_str()?, name.to_str()?);
        let folder = trees.join(hash).join(name);
        Some(Self { id: format!("{hash}/{name}"), name: name.replace(SLASH, "/"), folder })
    }

    /// What the user sees in place of the path of one of its files.
    pub fn name_of(&self, path: &Path) -> String {
        let inside = path.strip_prefix(&self.folder).unwrap_or(path);
        format!("{}/{}", self.name, inside.to_string_lossy().replace('\\', "/"))
    }

    pub(super) fn id(name: &str, commit: &str) -> String {
        let end = &name[name.ceil_char_boundary(name.len().saturating_sub(LONGEST_NAME))..];
        format!("{}/{}", hash(&format!("{name} {commit}")), end.replace('/', SLASH))
    }
}

/// Whether an absolute path is the cache's folder or lies in it.
pub fn holds(path: &Path) -> bool {
    path.is_absolute() && FOLDER.as_ref().is_some_and(|folder| path.starts_with(folder))
}

pub fn record(key: &str) -> Option<String> {
    fs::read_to_string(FOLDER.as_ref()?.join("records").join(hash(key))).ok()
}

pub fn write_record(key: &str, text: &str) -> io::Result<()> {
    let staging = Staging::new()?;
    let draft = staging.path().join("record");
    File::create(&draft)?.write_all(text.as_bytes())?;
    fs::rename(draft, made("records")?.join(hash(key)))
}

/// A folder to work in, on the cache's file system. It is removed when dropped.
pub(super) struct Staging {
    folder: tempfile::TempDir,
    /// Shared by all who are at work, in any process.
    _lock: File,
}

impl Staging {
    pub fn new() -> io::Result<Self> {
        let staging = made("staging")?;
        // The cache may be in the work tree, as some CI systems require.
        fs::write(staging.with_file_name(".gitignore"), "*\n")?;
        let lock = File::create(staging.with_extension("lock"))?;
        if lock.try_lock().is_ok() {
            // Nobody is at work, so whatever is here was left by a run that was killed.
            for left in fs::read_dir(&staging)?.flatten() {
                fs::remove_dir_all(left.path()).ok();
            }
            lock.unlock()?;
        }
        // Where there are no locks, nothing is swept either.
        lock.lock_shared().ok();
        Ok(Self { folder: tempfile::tempdir_in(staging)?, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Makes a staged folder the tree `id`. If another run got there first, its tree is as good.
pub(super) fn publish(staged: &Path, id: &str) -> io::Result<Tree> {
    let folder = made("trees")?.join(id);
    folder.parent().map_or(Ok(()), fs::create_dir_all)?;
    let renamed = fs::rename(staged, &folder);
    Tree::open(id).ok_or_else(|| renamed.err().unwrap_or(io::ErrorKind::NotFound.into()))
}

fn made(name: &str) -> io::Result<PathBuf> {
    let folder = FOLDER.as_ref().ok_or_else(|| io::Error::other("there is no home folder"))?;
    fs::create_dir_all(folder.join(name))?;
    Ok(folder.join(name))
}

fn hash(text: &str) -> String {
    Sha256::digest(text).iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}
