//! The one door to the file system, so that edits can be tried in memory.

pub mod confine;
mod git;
mod installed;
mod lines;
pub mod snapshot;
pub mod walk;

pub use lines::{Line, Lines};

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::text::{Encoding, Error, SourceFile, limits, words};

/// Reads files, with some of them replaced by text in memory.
#[derive(Clone, Default)]
pub struct Files {
    /// By canonical path.
    replaced: HashMap<PathBuf, (String, Encoding)>,
    /// A pipe can be read only once, but inputs may be loaded again.
    streams: Arc<Mutex<HashMap<PathBuf, Arc<SourceFile>>>>,
    /// Stands before each file's name.
    label: String,
}

impl Files {
    /// Names each file `{label}{path}`, for a tree that stands in for another.
    pub fn labelled(label: String) -> Self {
        Self { label, ..Self::default() }
    }

    pub fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    pub fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }

    pub fn is_dir(&self, path: &Path) -> bool {
        path.is_dir()
    }

    /// `path` with its links resolved, if it exists.
    pub fn canonical(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok()
    }

    /// One spelling for all the ways to write `path`, found without looking at the disk.
    pub fn absolute(&self, path: &Path) -> PathBuf {
        super::config::Root::default().absolute(path)
    }

    /// Makes later reads of `file` give `text`.
    pub fn replace(&mut self, file: &SourceFile, text: String) {
        if let Some(path) = file.path().and_then(|path| fs::canonicalize(path).ok()) {
            self.replaced.insert(path, (text, file.encoding()));
        }
    }

    /// Reads a path that the user typed, which may be a pipe or `-` for standard input.
    pub fn read_argument(&self, path: &Path) -> Result<Arc<SourceFile>, Error> {
        let standard_input = path == Path::new("-");
        let is_stream = |metadata: fs::Metadata| !metadata.is_file() && !metadata.is_dir();
        if !standard_input && !fs::metadata(path).is_ok_and(is_stream) {
            return self.read(path);
        }
        let mut streams = self.streams.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = streams.get(path) {
            return Ok(Arc::clone(file));
        }
        let (text, encoding) = if standard_input {
            decode(path, io::stdin().lock(), 0)?
        } else {
            decode(path, File::open(path).map_err(|error| unreadable(path, &error))?, 0)?
        };
        let name = if standard_input { "<stdin>".to_owned() } else { path.display().to_string() };
        let file = SourceFile::new(name, None, text, encoding);
        streams.insert(path.to_owned(), Arc::clone(&file));
        Ok(file)
    }

    /// Reads a regular file, never a device or a pipe. Its name is `path` as given.
    pub fn read(&self, path: &Path) -> Result<Arc<SourceFile>, Error> {
        let (text, encoding) = match self.replacement(path) {
            Some(replacement) => replacement.clone(),
            None => {
                let metadata = fs::metadata(path).map_err(|error| unreadable(path, &error))?;
                if !metadata.is_file() {
                    return Err(refusal(path, "it is not a regular file"));
                }
                let file = File::open(path).map_err(|error| unreadable(path, &error))?;
                decode(path, file, metadata.len())?
            }
        };
        let name = format!("{}{}", self.label, path.strip_prefix(".").unwrap_or(path).display());
        Ok(SourceFile::new(name, Some(path.to_owned()), text, encoding))
    }

    fn replacement(&self, path: &Path) -> Option<&(String, Encoding)> {
        if self.replaced.is_empty() {
            return None;
        }
        self.replaced.get(&fs::canonicalize(path).ok()?)
    }
}

fn decode(path: &Path, reader: impl Read, size: u64) -> Result<(String, Encoding), Error> {
    let too_large = || {
        let megabytes = limits::FILE_BYTES / (1024 * 1024);
        refusal(path, &format!("it is over the file size limit of {megabytes} MB"))
    };
    if size > limits::FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    let read = reader.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes);
    if read.map_err(|error| unreadable(path, &error))? as u64 > limits::FILE_BYTES {
        return Err(too_large());
    }
    Encoding::decode(bytes).map_err(|reason| refusal(path, reason))
}

pub fn refusal(path: &Path, reason: &str) -> Error {
    Error::new("unreadable-file", format!("cannot read `{}`: {reason}", path.display()))
}

pub fn unreadable(path: &Path, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::NotFound => {
            refusal(path, "no such file or directory").suggest(similar_path(path))
        }
        _ => refusal(path, &error.to_string()),
    }
}

fn similar_path(path: &Path) -> Option<String> {
    let parent = path.parent()?;
    let folder = if parent.as_os_str().is_empty() { Path::new(".") } else { parent };
    let entries = fs::read_dir(folder).ok()?.flatten();
    let mut names: Vec<_> =
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    let name = words::closest(path.file_name()?.to_str()?, names.iter().map(String::as_str))?;
    Some(format!("did you mean `{}`?", parent.join(name).display()))
}
