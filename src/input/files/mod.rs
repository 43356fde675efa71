//! The one door to the disk and to git. It serves the work tree or a revision, with edits in memory.

pub mod cache;
pub mod confine;
mod encrypted;
mod git;
mod installed;
mod lines;
pub mod remote;
pub mod snapshot;
pub mod staged;
pub mod walk;
pub mod write;

pub use lines::{Line, Lines, stream};

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use crate::text::{Encoding, Error, Origin, SourceFile, hole, limits, words};

/// The working directory. Relative paths start here, in the work tree and in every revision.
static ROOT: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());

/// A zero this near the start makes a file binary, as it does for git.
const HEAD_BYTES: usize = 8192;

/// By default, the work tree as it is. Paths go in and come out as the work tree spells them.
#[derive(Clone, Default)]
pub struct Files {
    revision: Option<Arc<snapshot::Checkout>>,
    /// Absolute paths that a revision takes from the work tree.
    borrowed: Vec<PathBuf>,
    /// By canonical path.
    replaced: HashMap<PathBuf, (String, Encoding)>,
    /// A pipe can be read only once, but inputs may be loaded again.
    streams: Arc<Mutex<HashMap<PathBuf, Arc<SourceFile>>>>,
    /// A tree is walked once, however often its files are read again.
    trees: Arc<Mutex<HashMap<PathBuf, Arc<Tree>>>>,
}

/// What is under a folder, in order, by its path from there, and what could not be listed.
type Tree = (Vec<(PathBuf, fs::FileType)>, Vec<Error>);

impl Files {
    fn on_disk(&self, path: &Path) -> PathBuf {
        match &self.revision {
            Some(revision)
                if !self.borrowed.iter().any(|known| known == path) && !cache::holds(path) =>
            {
                revision.on_disk(path)
            }
            _ => path.to_owned(),
        }
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.on_disk(path).exists()
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.on_disk(path).is_file()
    }

    pub fn is_dir(&self, path: &Path) -> bool {
        self.on_disk(path).is_dir()
    }

    pub fn is_symlink(&self, path: &Path) -> bool {
        self.on_disk(path).is_symlink()
    }

    /// `path` with its links resolved, if it exists.
    pub fn canonical(&self, path: &Path) -> Option<PathBuf> {
        self.resolve(path).ok()
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        let real = self.on_disk(path).canonicalize()?;
        Ok(self.revision.as_ref().and_then(|revision| revision.in_work_tree(&real)).unwrap_or(real))
    }

    /// One spelling for all the ways to write `path`, found without looking at the disk.
    pub fn absolute(&self, path: &Path) -> PathBuf {
        normalize(&ROOT.join(path))
    }

    /// The top of the git work tree that an absolute path is in.
    pub fn repository_of<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.ancestors().find(|folder| self.exists(&folder.join(".git")))
    }

    /// The names in a folder, sorted.
    pub fn names(&self, folder: &Path) -> io::Result<Vec<String>> {
        let entries = fs::read_dir(self.on_disk(folder))?.flatten();
        let mut names: Vec<_> = entries.flat_map(|entry| entry.file_name().into_string()).collect();
        names.sort();
        Ok(names)
    }

    /// Makes later reads of `file` give `text`.
    pub fn replace(&mut self, file: &SourceFile, text: String) {
        if let Some(path) = file.path().and_then(|path| self.canonical(path)) {
            self.replaced.insert(path, (text, file.encoding()));
        }
    }

    /// Reads a path that the user typed, which may be a pipe or `-` for standard input.
    pub fn read_argument(&self, path: &Path) -> Result<Arc<SourceFile>, Error> {
        let is_stream = |metadata: fs::Metadata| !metadata.is_file() && !metadata.is_dir();
        if path != Path::new("-") && !self.on_disk(path).metadata().is_ok_and(is_stream) {
            return self.read(path);
        }
        let mut streams = self.streams.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = streams.get(path) {
            return Ok(Arc::clone(file));
        }
        let (text, encoding) = decode(path, &read_bytes(path, self.open(path)?, 0)?)?;
        let file = SourceFile::new(name_of(path), None, text, encoding);
        streams.insert(path.to_owned(), Arc::clone(&file));
        Ok(file)
    }

    /// Reads a regular file, never a device or a pipe. Its name is `path` as given.
    pub fn read(&self, path: &Path) -> Result<Arc<SourceFile>, Error> {
        let (text, encoding) = match self.replacement(path) {
            Some(replacement) => replacement.clone(),
            None => decode(path, &self.bytes(path)?)?,
        };
        if let Some(tree) = cache::Tree::holding(path) {
            // Without a path, it cannot be edited, and no output depends on where the cache is.
            let file = SourceFile::new(hole::scrub(tree.name_of(path)), None, text, encoding);
            file.mark_read_only(Origin::DownloadedModule);
            return Ok(file);
        }
        let label = self.revision.as_ref().map_or("", |revision| &revision.label);
        let name = format!("{label}{}", name_of(path));
        Ok(SourceFile::new(name, Some(path.to_owned()), text, encoding))
    }

    /// A regular file as it is stored, without any edits.
    pub fn bytes(&self, path: &Path) -> Result<Vec<u8>, Error> {
        let (on_disk, failed) = (self.on_disk(path), |error| self.unreadable(path, &error));
        let metadata = on_disk.metadata().map_err(failed)?;
        if !metadata.is_file() {
            return Err(refusal(path, "it is not a regular file"));
        }
        read_bytes(path, File::open(on_disk).map_err(failed)?, metadata.len())
    }

    fn open(&self, path: &Path) -> Result<Box<dyn Read + Send>, Error> {
        if path == Path::new("-") {
            return Ok(Box::new(io::stdin()));
        }
        Ok(Box::new(File::open(self.on_disk(path)).map_err(|error| self.unreadable(path, &error))?))
    }

    fn replacement(&self, path: &Path) -> Option<&(String, Encoding)> {
        if self.replaced.is_empty() {
            return None;
        }
        self.replaced.get(&self.canonical(path)?)
    }

    pub fn unreadable(&self, path: &Path, error: &io::Error) -> Error {
        if error.kind() != io::ErrorKind::NotFound {
            return refusal(path, error);
        }
        let names = self.names(confine::parent_of(path)).unwrap_or_default();
        let similar = path
            .file_name()
            .and_then(|name| words::closest(name.to_str()?, names.iter().map(String::as_str)))
            .map(|name| format!("did you mean `{}`?", path.with_file_name(name).display()));
        refusal(path, "no such file or directory").suggest(similar)
    }
}

/// `path` without `.`, and without the `..` that can be resolved by name alone.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for part in path.components() {
        match (part, normal.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = normal.pop(),
            _ => normal.push(part),
        }
    }
    if normal.as_os_str().is_empty() { PathBuf::from(".") } else { normal }
}

fn name_of(path: &Path) -> String {
    if path == Path::new("-") {
        return "<stdin>".to_owned();
    }
    hole::scrub(path.strip_prefix(".").unwrap_or(path).to_string_lossy())
}

fn read_bytes(path: &Path, reader: impl Read, size: u64) -> Result<Vec<u8>, Error> {
    if size <= limits::FILE_BYTES {
        let mut bytes = Vec::with_capacity(size as usize + 1);
        let read = reader.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes);
        if read.map_err(|error| refusal(path, error))? as u64 <= limits::FILE_BYTES {
            return Ok(bytes);
        }
    }
    let megabytes = limits::FILE_BYTES / (1024 * 1024);
    Err(refusal(path, format!("it is over the file size limit of {megabytes} MB")))
}

fn decode(path: &Path, bytes: &[u8]) -> Result<(String, Encoding), Error> {
    // Only the start, since decoding a large program would be wasted.
    refuse_binary(path, Encoding::decode(&bytes[..bytes.len().min(HEAD_BYTES)]).0.as_bytes())?;
    let (text, encoding) = Encoding::decode(bytes);
    Ok((text.into_owned(), encoding))
}

fn refuse_binary(path: &Path, decoded: &[u8]) -> Result<(), Error> {
    if decoded[..decoded.len().min(HEAD_BYTES)].contains(&0) {
        let help = "text is read as UTF-8, or as UTF-16 if it starts with a byte order mark";
        return Err(refusal(path, "it is a binary file, not text").with_help(help));
    }
    Ok(())
}

pub fn refusal(path: &Path, reason: impl std::fmt::Display) -> Error {
    let in_cache = cache::Tree::holding(path).map(|tree| tree.name_of(path));
    let name = in_cache.unwrap_or_else(|| path.display().to_string());
    Error::new("unreadable-file", format!("cannot read `{name}`: {reason}"))
}
