//! Reads the files of one root, each only once and never outside the repository.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;

use super::config::Config;
use super::hcl::{self, Body, Expr};
use crate::input::Options;
use crate::input::files::confine::Confinement;
use crate::input::files::{Files, normalize};
use crate::text::Origin;
use crate::text::{Error, MappedText, SourceFile, Span, json};

pub struct Reader<'a> {
    options: &'a Options,
    root: PathBuf,
    confinement: Confinement<'a>,
    /// All three are by canonical path.
    files: IndexMap<PathBuf, Arc<SourceFile>>,
    configs: HashMap<PathBuf, Rc<Config>>,
    templates: HashMap<PathBuf, Rc<Expr>>,
    /// The files of modules that could not be read.
    pub errors: Vec<Error>,
}

impl<'a> Reader<'a> {
    pub fn new(root: &Path, options: &'a Options) -> Self {
        let root = if root.as_os_str().is_empty() { Path::new(".") } else { root };
        Self {
            options,
            root: root.to_owned(),
            confinement: Confinement::new(root, options),
            files: IndexMap::new(),
            configs: HashMap::new(),
            templates: HashMap::new(),
            errors: Vec::new(),
        }
    }

    /// Where a path that is relative to the root leads, as the user would write it.
    pub fn locate(&self, path: &Path) -> PathBuf {
        let joined = self.root.join(path);
        let (tidy, disk) = (normalize(&joined), self.disk());
        // After a symbolic link, `..` does not lead back.
        let climbs = path.components().any(|part| part == Component::ParentDir);
        if climbs && disk.canonical(&joined) != disk.canonical(&tidy) { joined } else { tidy }
    }

    pub fn disk(&self) -> &'a Files {
        &self.options.files
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.disk().exists(&self.locate(path))
    }

    pub fn is_dir(&self, path: &Path) -> bool {
        self.disk().is_dir(&self.locate(path))
    }

    /// The canonical form of a path, if it may be read.
    pub fn permit(&self, path: &Path) -> Result<PathBuf, Error> {
        self.confinement.check(&self.locate(path))
    }

    pub fn file(&mut self, path: &Path) -> Result<Arc<SourceFile>, Error> {
        let canonical = self.permit(path)?;
        if let Some(file) = self.files.get(&canonical) {
            return Ok(Arc::clone(file));
        }
        let file = self.options.files.read(&self.locate(path))?;
        if path.components().any(|part| part.as_os_str() == ".terraform") {
            file.mark_read_only(Origin::DownloadedModule);
        }
        self.files.insert(canonical, Arc::clone(&file));
        Ok(file)
    }

    /// Reads a file that the user named, which may be anywhere.
    pub fn argument(&mut self, path: &Path) -> Result<Arc<SourceFile>, Error> {
        let file = self.options.files.read_argument(path)?;
        let canonical = self.disk().canonical(path).unwrap_or_else(|| path.to_owned());
        Ok(Arc::clone(self.files.entry(canonical).or_insert(file)))
    }

    pub fn template(&mut self, path: &Path) -> Result<Rc<Expr>, Error> {
        let canonical = self.permit(path)?;
        if let Some(template) = self.templates.get(&canonical) {
            return Ok(Rc::clone(template));
        }
        let template = Rc::new(hcl::native::template(&whole_text(&self.file(path)?))?);
        self.templates.insert(canonical, Rc::clone(&template));
        Ok(template)
    }

    /// The names in a folder, sorted.
    pub fn names(&self, folder: &Path) -> Result<Vec<String>, Error> {
        let names = self.disk().names(&self.permit(folder)?);
        names.map_err(|error| self.disk().unreadable(&self.locate(folder), &error))
    }

    /// The files of the module in `folder`, in the order in which they take effect.
    pub fn sources(&self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let names = self.names(folder)?;
        // OpenTofu reads `main.tofu` instead of `main.tf`.
        let shadowed = |name: &str| {
            let twin = name.rsplit_once(".tf").map(|(stem, rest)| format!("{stem}.tofu{rest}"));
            twin.is_some_and(|twin| names.binary_search(&twin).is_ok())
        };
        let paths = names.iter().filter(|name| !shadowed(name)).map(|name| folder.join(name));
        let paths = paths.filter(|path| super::is_source(path) && !self.is_dir(path));
        let mut paths: Vec<_> = paths.collect();
        paths.sort_by_key(|path| is_override(path));
        Ok(paths)
    }

    pub fn config(&mut self, folder: &Path) -> Result<Rc<Config>, Error> {
        let canonical = self.permit(folder)?;
        if let Some(config) = self.configs.get(&canonical) {
            return Ok(Rc::clone(config));
        }
        let mut config = Config::new(canonical.clone());
        for path in self.sources(folder)? {
            match self.file(&path).and_then(|file| parse(&file)) {
                Ok(body) => config.add(&body, is_override(&path)),
                Err(error) => {
                    config.incomplete = true;
                    self.errors.push(error);
                }
            }
        }
        Ok(Rc::clone(self.configs.entry(canonical).or_insert(Rc::new(config))))
    }

    /// Those read so far of the module in a canonical folder: its sources, and the data below it.
    pub fn files_of(&self, folder: &Path) -> Vec<Arc<SourceFile>> {
        let belongs = |path: &Path| match super::is_source(path) {
            true => path.parent() == Some(folder),
            false => path.starts_with(folder),
        };
        let files = self.files.iter().filter(|(path, _)| belongs(path));
        files.map(|(_, file)| Arc::clone(file)).collect()
    }

    pub fn files(&self) -> Vec<Arc<SourceFile>> {
        self.files.values().cloned().collect()
    }
}

/// Parses a file of a module, in either syntax.
pub fn parse(file: &Arc<SourceFile>) -> Result<Body, Error> {
    if file.name().ends_with(".json") {
        return hcl::json::body(&json::parse(file)?);
    }
    hcl::native::body(&whole_text(file))
}

pub fn whole_text(file: &Arc<SourceFile>) -> MappedText {
    let span = Span::whole(file);
    let mut text = MappedText::new(&span);
    text.push_verbatim(&span);
    text
}

fn is_override(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.strip_suffix(".json").unwrap_or(&name);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem == "override" || stem.ends_with("_override")
}
