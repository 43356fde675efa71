//! Reads the files of one root, each only once and never outside the repository.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;

use super::config::Config;
use super::hcl::{self, Body, Expr};
use super::parsed::{parse_text, whole_text};
use crate::input::Options;
use crate::input::files::confine::{Confinement, parent_of};
use crate::input::files::{Files, cache, normalize};
use crate::text::Origin;
use crate::text::{Error, MappedText, SourceFile, Span, json};

pub struct Reader<'a> {
    options: &'a Options,
    root: PathBuf,
    confinement: Confinement<'a>,
    /// Set for Terragrunt: the folder that the user's paths led to.
    home: Option<PathBuf>,
    /// The unit's folder, whose files Terragrunt copies over the root's.
    overlay: Option<PathBuf>,
    /// The files that Terragrunt would write, by their path from the root.
    generated: HashMap<PathBuf, MappedText>,
    /// All four are by canonical path.
    files: IndexMap<PathBuf, Arc<SourceFile>>,
    configs: HashMap<PathBuf, Rc<Config>>,
    templates: HashMap<PathBuf, Rc<Expr>>,
    bodies: HashMap<PathBuf, (Rc<Body>, Span)>,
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
            home: None,
            overlay: None,
            generated: HashMap::new(),
            files: IndexMap::new(),
            bodies: HashMap::new(),
            configs: HashMap::new(),
            templates: HashMap::new(),
            errors: Vec::new(),
        }
    }

    /// For a Terragrunt unit, whose folder a stack may be yet to generate.
    pub fn for_unit(folder: &Path, options: &'a Options) -> Self {
        let home = folder.ancestors().find(|above| options.files.is_dir(above));
        let home = home.unwrap_or(Path::new("."));
        Self { home: Some(home.to_owned()), ..Self::new(home, options) }
    }

    /// One that has read nothing, and may read what this one may.
    pub fn fresh(&self) -> Self {
        Self::for_unit(self.home.as_ref().unwrap_or(&self.root), self.options)
    }

    /// Makes `module` the root, with the files of `unit` laid over it.
    pub fn enter(&mut self, module: &Path, unit: &Path) {
        (self.root, self.overlay) = (self.locate(module), Some(self.locate(unit)));
        self.overlay.take_if(|overlay| *overlay == self.root);
    }

    pub fn generate(&mut self, path: PathBuf, text: MappedText) {
        self.generated.insert(path, text);
    }

    pub fn root_name(&self) -> String {
        let in_cache = cache::Tree::holding(&self.root).map(|tree| tree.name_of(&self.root));
        in_cache.unwrap_or_else(|| self.root.display().to_string())
    }

    /// Where a path that is relative to the root leads, as the user would write it.
    pub fn locate(&self, path: &Path) -> PathBuf {
        let (joined, disk) = (self.root.join(path), self.disk());
        let tidy = normalize(&joined);
        // After a symbolic link, `..` does not lead back.
        let climbs = path.components().any(|part| part == Component::ParentDir);
        if path.is_absolute() && self.home.as_ref().is_some_and(|home| home.is_relative()) {
            let near = pathdiff::diff_paths(&tidy, disk.absolute(Path::new(".")));
            return match near {
                Some(near) if !cache::holds(&tidy) => normalize(&near),
                _ => tidy,
            };
        }
        if let (Some(overlay), false) = (&self.overlay, climbs) {
            let copied = normalize(&overlay.join(path));
            if disk.is_file(&copied) || (disk.is_dir(&copied) && !disk.exists(&tidy)) {
                return copied;
            }
        }
        if climbs && disk.canonical(&joined) != disk.canonical(&tidy) { joined } else { tidy }
    }

    pub fn disk(&self) -> &'a Files {
        &self.options.files
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.generated.contains_key(&normalize(path)) || self.disk().exists(&self.locate(path))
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

    /// The text of a file, which may be a generated one.
    pub fn text(&mut self, path: &Path) -> Result<MappedText, Error> {
        match self.generated.get(&normalize(path)) {
            Some(text) => Ok(text.clone()),
            None => Ok(whole_text(&self.file(path)?)),
        }
    }

    /// A file of a module, which may be a generated one.
    pub fn body(&mut self, path: &Path) -> Result<Body, Error> {
        if let Some(text) = self.generated.get(&normalize(path)) {
            return parse_text(path, text);
        }
        let read = self.file(path)?;
        let (file, body) = self.options.parsed.get(&read);
        // The spans point into the copy that was parsed.
        if let Some(own) = self.files.values_mut().rfind(|own| Arc::ptr_eq(own, &read)) {
            *own = file;
        }
        body
    }

    /// A Terragrunt file, and the place of its start.
    pub fn terragrunt(&mut self, path: &Path) -> Result<(Rc<Body>, Span), Error> {
        let canonical = self.permit(path)?;
        if let Some(parsed) = self.bodies.get(&canonical) {
            return Ok(parsed.clone());
        }
        let file = self.file(path)?;
        let body = if file.name().ends_with(".json") {
            hcl::json::terragrunt_body(&json::parse(&file)?)?
        } else {
            hcl::native::body(&whole_text(&file))?
        };
        let parsed = (Rc::new(body), Span::new(&file, 0..0));
        Ok(self.bodies.entry(canonical).or_insert(parsed).clone())
    }

    /// Counts what `other` has read as read for this root.
    pub fn take_files_of(&mut self, other: &mut Self) {
        for (path, file) in other.files.drain(..) {
            self.files.entry(path).or_insert(file);
        }
    }

    /// Reads a file that the user named, which may be anywhere.
    pub fn argument(&mut self, path: &Path) -> Result<Arc<SourceFile>, Error> {
        let file = self.options.files.read_argument(path)?;
        let canonical = self.disk().canonical(path).unwrap_or_else(|| path.to_owned());
        Ok(Arc::clone(self.files.entry(canonical).or_insert(file)))
    }

    pub fn template(&mut self, path: &Path) -> Result<Rc<Expr>, Error> {
        if let Some(text) = self.generated.get(&normalize(path)) {
            return hcl::native::template(text).map(Rc::new);
        }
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
        let mut names =
            names.map_err(|error| self.disk().unreadable(&self.locate(folder), &error))?;
        if self.home.is_some() && normalize(folder) == Path::new(".") {
            names.extend(self.overlay.iter().flat_map(|unit| self.disk().names(unit)).flatten());
            let generated = self.generated.keys().filter(|path| parent_of(path) == Path::new("."));
            names.extend(generated.map(|path| path.to_string_lossy().into_owned()));
            names.sort();
            names.dedup();
        }
        Ok(names)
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
        let config = Rc::new(self.read_config(folder)?);
        Ok(Rc::clone(self.configs.entry(canonical).or_insert(config)))
    }

    /// The same, read anew.
    pub fn read_config(&mut self, folder: &Path) -> Result<Config, Error> {
        let mut config = Config::new(self.permit(folder)?);
        for path in self.sources(folder)? {
            match self.body(&path) {
                Ok(body) => config.add(&body, is_override(&path)),
                Err(error) => {
                    config.incomplete = true;
                    self.errors.push(error);
                }
            }
        }
        Ok(config)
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

fn is_override(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.strip_suffix(".json").unwrap_or(&name);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem == "override" || stem.ends_with("_override")
}
