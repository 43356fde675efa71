//! Reads the files that one build refers to, and keeps track of them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::object::Object;
use crate::input::files::confine::{Confinement, parent_of};
use crate::input::files::normalize;
use crate::input::inventory::{Unread, Unresolved};
use crate::input::{Options, kubernetes};
use crate::text::{Error, Gap, Node, SourceFile, Span, limits, yaml};

const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The kinds that say, or after a patch may say, something about a workload.
const KINDS: [&str; 9] = [
    "ServiceAccount",
    "ConfigMap",
    "Deployment",
    "DaemonSet",
    "Application",
    "Kustomization",
    "HelmRelease",
    "HelmChart",
    "OCIRepository",
];

/// The documents of each file that has been parsed, by its canonical path.
pub type Parsed = HashMap<PathBuf, Result<Rc<[Node]>, Error>>;

/// What a build has read, and what it could not.
#[derive(Default)]
pub struct Trace {
    /// Canonical paths.
    pub reached: HashSet<PathBuf>,
    pub files: Vec<Arc<SourceFile>>,
    pub unresolved: Vec<Unresolved>,
}

pub struct Reader<'a> {
    pub options: &'a Options,
    confinement: Confinement<'a>,
    parsed: &'a mut Parsed,
    pub trace: Trace,
    steps: usize,
}

pub fn is_kustomization(path: &Path) -> bool {
    path.file_name().is_some_and(|name| KUSTOMIZATIONS.iter().any(|known| name == *known))
}

pub fn kustomization_in(folder: &Path, options: &Options) -> Option<PathBuf> {
    let mut paths = KUSTOMIZATIONS.iter().map(|name| normalize(&folder.join(name)));
    paths.find(|path| options.files.is_file(path))
}

pub fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml")
}

/// The folder of the file that a value is written in.
pub fn folder_of(span: &Span) -> &Path {
    parent_of(span.file().path().unwrap_or(Path::new(".")))
}

impl<'a> Reader<'a> {
    pub fn new(start: &Path, options: &'a Options, parsed: &'a mut Parsed) -> Self {
        let confinement = Confinement::new(start, options);
        Self { options, confinement, parsed, trace: Trace::default(), steps: 0 }
    }

    pub fn note(&mut self, reason: impl Into<String>, span: &Span) {
        let gap = Gap::new(reason, span).with_remedy("give the output of `kustomize build`");
        self.trace.unresolved.push(Unresolved::of(Unread::File, span.file().name(), gap));
    }

    /// Counts files and objects, and says whether the build may go on.
    pub fn step(&mut self, count: usize, span: &Span) -> bool {
        let was_within = self.steps <= limits::OVERLAY_STEPS;
        self.steps += count;
        if was_within && self.steps > limits::OVERLAY_STEPS {
            let limit = limits::OVERLAY_STEPS;
            self.note(format!("this build is over the limit of {limit} files and objects"), span);
        }
        self.steps <= limits::OVERLAY_STEPS
    }

    pub fn may_read(&self, path: &Path) -> bool {
        self.confinement.check(path).is_ok()
    }

    /// A path from the top of the repository. Without one, that is the outermost folder that has it.
    pub fn in_repository(&self, path: &str, near: &Span) -> Option<PathBuf> {
        let path = normalize(Path::new(path.trim_start_matches('/')));
        let real = self.options.files.canonical(folder_of(near))?;
        let (mut folder, mut found) = (folder_of(near).to_owned(), None);
        for _ in real.ancestors() {
            if !self.may_read(&folder) {
                break;
            }
            let candidate = normalize(&folder.join(&path));
            if self.may_read(&candidate) {
                found = Some(candidate);
            }
            folder = normalize(&folder.join(".."));
        }
        found
    }

    /// The file and its canonical path. `asker` is the line that names it.
    fn open(&mut self, path: &Path, asker: &Span) -> Option<(Arc<SourceFile>, PathBuf)> {
        if !self.step(1, asker) {
            return None;
        }
        let real = self.confinement.check(path);
        let read = real.and_then(|real| Ok((self.options.files.read(path)?, real)));
        read.map_err(|error| self.note(error.message, asker)).ok()
    }

    fn reach(&mut self, file: &Arc<SourceFile>, real: PathBuf) {
        if self.trace.reached.insert(real) {
            self.trace.files.push(Arc::clone(file));
        }
    }

    fn parse(&mut self, file: &Arc<SourceFile>, real: &Path, asker: &Span) -> Option<Rc<[Node]>> {
        let parsed = self.parsed.entry(real.to_owned());
        match parsed.or_insert_with(|| yaml::parse(file).map(Rc::from)).clone() {
            Ok(documents) => Some(documents),
            Err(error) => {
                let reason = format!("`{}` is not valid YAML: {}", file.name(), error.message);
                self.note(reason, error.span.as_ref().unwrap_or(asker));
                None
            }
        }
    }

    pub fn text(&mut self, path: &Path, asker: &Span) -> Option<Arc<SourceFile>> {
        let (file, real) = self.open(path, asker)?;
        self.reach(&file, real);
        Some(file)
    }

    pub fn documents(&mut self, path: &Path, asker: &Span) -> Option<Rc<[Node]>> {
        let (file, real) = self.open(path, asker)?;
        let documents = self.parse(&file, &real, asker)?;
        self.reach(&file, real);
        Some(documents)
    }

    /// Those of a file's objects that can matter.
    pub fn objects(&mut self, path: &Path, asker: &Span) -> Vec<Object> {
        let Some((file, real)) = self.open(path, asker) else { return Vec::new() };
        let text = file.text();
        if !KINDS.iter().any(|kind| text.contains(kind)) && !kubernetes::may_matter(text) {
            return Vec::new();
        }
        let mut objects = Vec::new();
        for document in self.parse(&file, &real, asker).iter().flat_map(|all| all.iter()) {
            let is_list = document.text_at("kind").is_some_and(|kind| kind.ends_with("List"));
            let listed =
                if is_list { document.items_at("items") } else { std::slice::from_ref(document) };
            for node in listed {
                let Some(kind) = node.text_at("kind") else { continue };
                let is_for_paths =
                    self.options.reads_runtime() && kubernetes::rights::is_object(node);
                if KINDS.contains(&kind) || kubernetes::is_manifest(node) || is_for_paths {
                    objects.push(Object::new(node.clone()));
                }
            }
        }
        if !objects.is_empty() {
            self.reach(&file, real);
        }
        self.step(objects.len(), asker);
        objects
    }
}
