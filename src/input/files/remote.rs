//! The only code that uses the network, by running the user's `git`.
//!
//! Nothing is checked out. Files are copied from git's objects, so no hook, filter or submodule runs.

use std::fs::{self, File};
use std::io::{self, BufReader, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use super::cache::{self, Staging, Tree};
use super::git::{self, Entry, EntryKind};
use crate::text::{hole, limits, words};

/// Git sets these for its hooks, and they would point a fetch at the user's own repository.
const OF_THE_USERS_REPOSITORY: [&str; 9] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

const SETTINGS: [&str; 7] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    // One pack, whose size can be watched.
    "fetch.unpackLimit=1",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
];

/// How long to wait between looks at a running git, and how many looks between measurements.
const TICK: Duration = Duration::from_millis(5);
const TICKS_PER_MEASUREMENT: u32 = 40;

#[derive(Clone, PartialEq)]
pub enum Failure {
    Git(String),
    NoGit(String),
    Cache(String),
    NoSuchVersion,
    TooLarge,
    TooSlow,
    TooDeep,
    TooMany,
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Cache(error.to_string())
    }
}

pub struct Remote<'a> {
    /// An `https` or `ssh` address. The user's git configuration may map it to any other.
    pub url: &'a str,
    pub may_prompt: bool,
}

pub fn can_prompt() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

impl Remote<'_> {
    pub fn tags(&self) -> Result<Vec<String>, Failure> {
        let listing =
            Scratch::new(self)?.text(&["ls-remote", "--tags", "--refs", "--", self.url])?;
        let tags = listing.lines().filter_map(|line| line.split_once("\trefs/tags/"));
        Ok(tags.map(|(_, tag)| tag.to_owned()).collect())
    }

    /// Puts the files of a tag, branch or commit in the cache, to be shown as `name`.
    pub fn download(&self, revision: &str, name: &str) -> Result<Tree, Failure> {
        let scratch = Scratch::new(self)?;
        let commit = scratch.fetch(revision)?;
        let id = Tree::id(name, &commit);
        match Tree::open(&id) {
            Some(tree) => Ok(tree),
            None => Ok(cache::publish(&scratch.unpack(&commit)?, &id)?),
        }
    }
}

/// An empty repository to fetch into.
struct Scratch<'a> {
    remote: &'a Remote<'a>,
    staging: Staging,
}

impl<'a> Scratch<'a> {
    fn new(remote: &'a Remote<'a>) -> Result<Self, Failure> {
        let scratch = Self { remote, staging: Staging::new()? };
        scratch.text(&["init", "--quiet", "--bare", "--template="])?;
        Ok(scratch)
    }

    /// Returns the commit.
    fn fetch(&self, revision: &str) -> Result<String, Failure> {
        let fetch = |arguments: &[&str]| {
            let flags = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
            self.text(&[&flags, arguments].concat())
        };
        let url = self.remote.url;
        let found = match fetch(&["--depth=1", "--", url, revision]) {
            // A server cannot be asked for a short hash, and some not for a full one.
            Err(Failure::Git(_)) if revision.chars().all(|c| c.is_ascii_hexdigit()) => {
                fetch(&["--", url, "refs/heads/*:refs/all/*", "refs/tags/*:refs/tags/*"])?;
                revision
            }
            fetched => fetched.map(|_| "FETCH_HEAD")?,
        };
        let commit = self.text(&["rev-parse", "--verify", &format!("{found}^{{commit}}")])?;
        Ok(commit.trim().to_owned())
    }

    /// Writes a commit's files into a new folder.
    fn unpack(&self, commit: &str) -> Result<PathBuf, Failure> {
        let listing = self.text(&["ls-tree", "-r", "-z", "--long", "--full-tree", commit])?;
        let is_wanted = |entry: &Entry| {
            entry.kind != EntryKind::Submodule
                && !entry.path.iter().any(|part| part.eq_ignore_ascii_case(".git"))
        };
        let entries = listing.split('\0').filter_map(Entry::parse).filter(is_wanted);
        let entries: Vec<_> = entries.take(limits::FETCH_FILES + 1).collect();
        let bytes = entries.iter().fold(0, |sum: u64, entry| sum.saturating_add(entry.bytes));
        if entries.len() > limits::FETCH_FILES || bytes > limits::FETCH_BYTES {
            return Err(Failure::TooLarge);
        }
        let names = self.staging.path().join("names");
        fs::write(&names, String::from_iter(entries.iter().map(|x| format!("{}\n", x.object))))?;
        let objects = self.run(&["cat-file", "--batch", "--buffer"], File::open(names)?.into())?;
        let mut objects = BufReader::new(File::open(objects)?);
        // A link cannot know this name, so none leaves the folder and comes back by it.
        let folder = tempfile::tempdir_in(self.staging.path())?.keep();
        let mut links = Vec::new();
        for entry in &entries {
            let (path, content) =
                (folder.join(&entry.path), git::next_object(&mut objects, entry)?);
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            if entry.kind == EntryKind::Link {
                links.push((PathBuf::from(&*String::from_utf8_lossy(&content)), path));
            } else {
                File::create(path)?.write_all(&content)?;
            }
        }
        make_links(&links, &folder)?;
        Ok(folder)
    }

    fn text(&self, arguments: &[&str]) -> Result<String, Failure> {
        let output = fs::read(self.run(arguments, Stdio::null())?)?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }

    /// Returns the file that holds the output. A pipe could be kept open by a child of git's.
    fn run(&self, arguments: &[&str], input: Stdio) -> Result<PathBuf, Failure> {
        let [output, errors] = ["output", "errors"].map(|name| self.staging.path().join(name));
        let mut command = self.command();
        command.args(arguments).stdin(input);
        command.stdout(File::create(&output)?).stderr(File::create(&errors)?);
        let mut child = command.spawn().map_err(|error| Failure::NoGit(error.to_string()))?;
        let ended = self.wait(&mut child).inspect_err(|_| {
            child.kill().and_then(|()| child.wait()).ok();
        })?;
        if !ended.success() {
            return Err(Failure::Git(complaint(&fs::read(errors)?, self.remote.url)));
        }
        Ok(output)
    }

    fn wait(&self, child: &mut Child) -> Result<ExitStatus, Failure> {
        let mut ticks = 0;
        while TICK * ticks < Duration::from_secs(limits::FETCH_SECONDS) {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            std::thread::sleep(TICK);
            ticks += 1;
            // There is room for the pack, and for what it holds.
            if ticks % TICKS_PER_MEASUREMENT == 0
                && size_of(self.staging.path()) > 2 * limits::FETCH_BYTES
            {
                return Err(Failure::TooLarge);
            }
        }
        Err(Failure::TooSlow)
    }

    /// Which protocols are allowed is left to the user's `GIT_ALLOW_PROTOCOL` and configuration.
    fn command(&self) -> Command {
        let mut command = Command::new("git");
        for name in OF_THE_USERS_REPOSITORY {
            command.env_remove(name);
        }
        command.arg("--git-dir").arg(self.staging.path().join("git"));
        for setting in SETTINGS {
            command.args(["-c", setting]);
        }
        if !self.remote.may_prompt {
            command.env("GIT_TERMINAL_PROMPT", "0").env("GCM_INTERACTIVE", "never");
            if !*HAS_SSH_COMMAND {
                command.env("GIT_SSH_COMMAND", "ssh -o BatchMode=yes");
            }
            // Keeps the user's own ssh command off the terminal too.
            command.env("SSH_ASKPASS", "false").env("SSH_ASKPASS_REQUIRE", "force");
        }
        command
    }
}

static HAS_SSH_COMMAND: LazyLock<bool> = LazyLock::new(|| {
    let is_set = |name| std::env::var_os(name).is_some();
    let configured = || Command::new("git").args(["config", "core.sshCommand"]).output();
    is_set("GIT_SSH_COMMAND") || is_set("GIT_SSH") || configured().is_ok_and(|x| x.status.success())
});

/// Links come after all files and folders, so nothing is written through one. One that does not end
/// inside `folder` is made to lead nowhere: reading it is then an error, where leaving it out would hide it.
fn make_links(links: &[(PathBuf, PathBuf)], folder: &Path) -> io::Result<()> {
    for (target, path) in links {
        git::link(target, path);
    }
    for (_, path) in links.iter().filter(|(_, path)| path.is_symlink()) {
        let is_relative = path.read_link()?.is_relative();
        if !is_relative || !path.canonicalize().is_ok_and(|real| real.starts_with(folder)) {
            fs::remove_file(path)?;
            git::link(Path::new(".git/outside-the-module"), path);
        }
    }
    Ok(())
}

fn size_of(folder: &Path) -> u64 {
    let walk = ignore::WalkBuilder::new(folder).standard_filters(false).build();
    walk.flatten().filter_map(|entry| entry.metadata().ok()).map(|metadata| metadata.len()).sum()
}

/// The first line of git's that says what went wrong, without the address's password.
fn complaint(errors: &[u8], url: &str) -> String {
    let errors = String::from_utf8_lossy(errors);
    let is_aside = |line: &str| {
        let line = line.to_ascii_lowercase();
        line.is_empty() || line.starts_with("warning:") || line.contains("askpass")
    };
    let line = errors.lines().map(str::trim).find(|line| !is_aside(line)).unwrap_or("it failed");
    let mut line = line.trim_start_matches("fatal: ").to_owned();
    if let Some((credentials, _)) = url.strip_prefix("https://").and_then(|x| x.rsplit_once('@')) {
        line = line.replace(&format!("{credentials}@"), "");
    }
    hole::scrub(words::one_line(&line.chars().take(300).collect::<String>()))
}
