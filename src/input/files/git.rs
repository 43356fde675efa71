//! Reads a revision with the `git` command, which touches neither the work tree nor the index.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use crate::text::Error;

pub struct Repository {
    pub top: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Link,
    Submodule,
}

#[derive(Clone)]
pub struct Entry {
    pub kind: EntryKind,
    pub object: String,
    pub bytes: u64,
    /// From the top of the repository, which it never leaves.
    pub path: PathBuf,
}

impl Repository {
    /// The one that holds the working directory.
    pub fn here() -> Result<Self, Error> {
        let top = Self { top: ".".into() }.text(&["rev-parse", "--show-toplevel"]);
        let top = top.map_err(|error| {
            error.with_help("run `--base` inside a git repository, or give OLD and NEW")
        })?;
        Ok(Self { top: top.into() })
    }

    /// The commit that `revision` names.
    pub fn commit(&self, revision: &str) -> Result<String, Error> {
        let commit = format!("{revision}^{{commit}}");
        self.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit]).map_err(
            |_| {
                let is_shallow = self
                    .text(&["rev-parse", "--is-shallow-repository"])
                    .is_ok_and(|answer| answer == "true");
                let clone = if is_shallow { "this shallow clone" } else { "this repository" };
                Error::new("unknown-revision", format!("{clone} has no revision `{revision}`"))
                    .with_help(self.how_to_fetch(revision, is_shallow))
            },
        )
    }

    fn how_to_fetch(&self, revision: &str, is_shallow: bool) -> String {
        let remotes = self.text(&["remote"]).unwrap_or_default();
        let on_remote = remotes
            .lines()
            .find_map(|remote| Some((remote, revision.strip_prefix(remote)?.strip_prefix('/')?)));
        let remote = remotes.lines().find(|remote| *remote == "origin").or(remotes.lines().next());
        let is_plain = revision.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c))
            && !revision.starts_with('-');
        let is_hash = revision.chars().all(|c| c.is_ascii_hexdigit()) && revision.len() >= 7;
        let fetch = if is_shallow { "git fetch --depth=1" } else { "git fetch" };
        let command = match (on_remote, remote) {
            (Some((remote, branch)), _) if is_plain => {
                format!("{fetch} {remote} {branch}:refs/remotes/{revision}")
            }
            (_, Some(remote)) if is_hash && revision.len() >= 40 => {
                format!("{fetch} {remote} {revision}")
            }
            (_, Some(remote)) if is_plain && !is_hash && is_shallow => {
                format!("{fetch} {remote} {revision}:{revision}")
            }
            _ if is_shallow => "git fetch --unshallow".to_owned(),
            _ => return "name a branch, tag or commit that `git log` knows".to_owned(),
        };
        format!("fetch it with `{command}`")
    }

    pub fn entries(&self, commit: &str) -> Result<Vec<Entry>, Error> {
        let listing = self.run(&["ls-tree", "-r", "-z", "--long", "--full-tree", commit])?;
        Ok(String::from_utf8_lossy(&listing).split('\0').filter_map(Entry::parse).collect())
    }

    /// The submodules that are not checked out, and that point elsewhere than in `commit`.
    pub fn moved_submodules(&self, commit: &str) -> Vec<PathBuf> {
        if !self.top.join(".gitmodules").exists() {
            return Vec::new();
        }
        let listing = self
            .run(&[
                "diff",
                "--cached",
                "--raw",
                "--no-renames",
                "--ignore-submodules=none",
                "-z",
                commit,
                "--",
            ])
            .unwrap_or_default();
        let listing = String::from_utf8_lossy(&listing);
        let fields: Vec<_> = listing.split('\0').collect();
        let submodules = fields.as_chunks().0.iter().filter(|[modes, _]| modes.contains("160000 "));
        submodules
            .map(|[_, path]| PathBuf::from(path))
            .filter(|path| !self.top.join(path).join(".git").exists())
            .collect()
    }

    pub fn ignores(&self, path: &Path) -> bool {
        self.run(&["check-ignore", "--quiet", "--", &path.to_string_lossy()]).is_ok()
    }

    /// Gives `take` the content of each entry. One process reads them all.
    pub fn read(
        &self,
        entries: &[&Entry],
        mut take: impl FnMut(&Entry, Vec<u8>) -> std::io::Result<()>,
    ) -> Result<(), Error> {
        let mut command = self.command(&["cat-file", "--batch", "--buffer"]);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(not_run)?;
        let (input, output) = (child.stdin.take(), child.stdout.take());
        let names: String = entries.iter().map(|entry| format!("{}\n", entry.object)).collect();
        let read = std::thread::scope(|scope| {
            scope.spawn(move || input.map(|mut input| input.write_all(names.as_bytes())));
            let mut output = BufReader::new(output.ok_or(std::io::ErrorKind::BrokenPipe)?);
            entries.iter().try_for_each(|entry| take(entry, next_object(&mut output, entry)?))
        });
        child.wait().map_err(not_run)?;
        read.map_err(|error| Error::new("git", format!("cannot copy the old files: {error}")))
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.top).args(arguments).stdin(Stdio::null());
        command
    }

    pub(super) fn run(&self, arguments: &[&str]) -> Result<Vec<u8>, Error> {
        let output = self.command(arguments).output().map_err(not_run)?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let complaint = complaint.lines().next().unwrap_or_default().trim_start_matches("fatal: ");
        match output.status.success() {
            true => Ok(output.stdout),
            false => Err(Error::new("git", format!("git failed: {complaint}"))),
        }
    }

    fn text(&self, arguments: &[&str]) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.run(arguments)?).trim_end_matches(['\r', '\n']).to_owned())
    }
}

/// The files under `folder` that git tracks, by their paths from there. Each ends with a zero byte.
pub fn tracked(folder: &Path) -> String {
    // A file system monitor is a program that the repository's settings name.
    let arguments = ["-c", "core.fsmonitor=", "ls-files", "-z", "--cached"];
    let mut command = Repository { top: folder.to_owned() }.command(&arguments);
    // A hook's variables name the repository from its top, and this runs further down.
    let output = command
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE")
        .output();
    let listing = output.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listing).into_owned()
}

impl Entry {
    /// Reads `MODE TYPE OBJECT SIZE\tPATH`.
    pub fn parse(line: &str) -> Option<Self> {
        let (details, path) = line.split_once('\t')?;
        let [mode, _, object, bytes] =
            details.split_whitespace().collect::<Vec<_>>().try_into().ok()?;
        let kind = match mode {
            "120000" => EntryKind::Link,
            "160000" => EntryKind::Submodule,
            _ => EntryKind::File,
        };
        let stays_inside =
            Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        stays_inside.then(|| Self {
            kind,
            object: object.to_owned(),
            bytes: bytes.parse().unwrap_or(0),
            path: path.into(),
        })
    }
}

/// Reads `OBJECT TYPE SIZE\nCONTENT\n`.
pub fn next_object(output: &mut impl BufRead, entry: &Entry) -> std::io::Result<Vec<u8>> {
    let mut header = String::new();
    output.read_line(&mut header)?;
    let size = header.split_whitespace().nth(2).and_then(|size| size.parse().ok());
    let size =
        size.ok_or_else(|| std::io::Error::other(format!("git lacks `{}`", entry.path.display())))?;
    let mut content = Vec::new();
    output.by_ref().take(size).read_to_end(&mut content)?;
    output.read_exact(&mut [0])?;
    Ok(content)
}

/// A link that cannot be made is one that leads nowhere.
pub fn link(target: &Path, path: &Path) {
    #[cfg(unix)]
    std::os::unix::fs::symlink(target, path).ok();
    #[cfg(not(unix))]
    std::fs::write(path, target.to_string_lossy().as_bytes()).ok();
}

fn not_run(error: std::io::Error) -> Error {
    Error::new("git", format!("cannot run `git`: {error}"))
}
