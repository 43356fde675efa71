//! Environments without configuration: which root a tfvars file is for, and which template a
//! parameter file is for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::source::Variant;
use crate::input::files::confine::parent_of;
use crate::input::{Options, terraform};
use crate::text::Error;

/// How many folders above a file its module may be.
pub const NEARBY: usize = 3;

/// In the path of a file that shows how to write one, or that only a test uses.
const SAMPLE_WORDS: [&str; 8] =
    ["example", "examples", "sample", "samples", "dist", "fixture", "fixtures", "tests"];

/// The names that a root or template declares, and whether each has a value without a file.
pub type Declared = Vec<(String, bool)>;

/// The variable files of each root or template.
#[derive(Default)]
pub struct Environments {
    files: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// The files that seem to be environments, and cannot be read.
    pub unreadable: Vec<(PathBuf, Error)>,
}

pub fn is_tfvars(path: &Path) -> bool {
    stem(path).ends_with(".tfvars")
}

/// Whether Terraform loads a file of this name by itself, if it lies in the root.
pub fn is_automatic(path: &Path) -> bool {
    let name = stem(path);
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}

fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.strip_suffix(".json").unwrap_or(&name).to_owned()
}

pub fn folders_above(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().take(NEARBY).filter(|path| path.file_name().is_some()).map(parent_of)
}

pub fn module_above(path: &Path, options: &Options) -> Option<PathBuf> {
    let has_sources = |folder: &&Path| {
        let names = options.files.names(folder).unwrap_or_default();
        names.iter().any(|name| terraform::is_source(Path::new(name)))
    };
    folders_above(path).find(has_sources).map(Path::to_owned)
}

/// Only the part of the path that the owner does not share counts: a whole example has environments too.
fn is_sample(file: &Path, owner: &Path) -> bool {
    let shared = file.iter().zip(owner).take_while(|(ours, theirs)| ours == theirs).count();
    let rest = PathBuf::from_iter(file.iter().skip(shared)).to_string_lossy().to_lowercase();
    let is_template = stem(file).split(['.', '-', '_']).any(|word| word == "template");
    (is_template && is_tfvars(file))
        || rest.split(|c: char| !c.is_alphanumeric()).any(|word| SAMPLE_WORDS.contains(&word))
}

/// The folders under which the owner of a variable file may be, the nearest first.
pub fn folders_near(file: &Path) -> impl Iterator<Item = &Path> {
    file.ancestors().skip(1).take(NEARBY + 1)
}

fn declares(declared: &Declared, name: &str) -> bool {
    declared.iter().any(|(known, _)| known == name)
}

impl Environments {
    /// A tfvars file belongs to the module above it. With none, it belongs to the nearest roots
    /// that declare all that it sets.
    pub fn add_tfvars(
        &mut self,
        file: &Path,
        roots: &[PathBuf],
        declared: &mut dyn FnMut(&Path) -> Declared,
        options: &Options,
    ) {
        let module = module_above(file, options);
        if let Some(module) = &module {
            let is_loaded = is_automatic(file) && module == parent_of(file);
            if is_loaded || !roots.contains(module) || is_sample(file, module) {
                return;
            }
        }
        match (terraform::variables_set_by(file, options), module) {
            (Ok(names), Some(root)) => {
                let declared = declared(&root);
                // `-backend-config` takes a file of the same form.
                let is_foreign = |name: &String| !declares(&declared, name);
                let is_backend = names
                    .iter()
                    .any(|name| is_foreign(name) && matches!(&**name, "bucket" | "key"));
                if names.is_empty() || !(is_backend || names.iter().all(is_foreign)) {
                    self.files.entry(root).or_default().push(file.to_owned());
                }
            }
            (Ok(names), None) => self.add_to_nearest(file, &names, roots, declared),
            (Err(error), Some(_)) => self.unreadable.push((file.to_owned(), error)),
            (Err(_), None) => {}
        }
    }

    /// Gives `file` to the nearest of `owners` that declare all of `names`.
    pub fn add_to_nearest(
        &mut self,
        file: &Path,
        names: &[String],
        owners: &[PathBuf],
        declared: &mut dyn FnMut(&Path) -> Declared,
    ) {
        if names.is_empty() {
            return;
        }
        for folder in folders_near(file) {
            let mut fitting: Vec<_> =
                owners.iter().filter(|owner| owner.starts_with(folder)).collect();
            fitting.retain(|owner| {
                let declared = declared(owner);
                names.iter().all(|name| declares(&declared, name))
            });
            let is_mentioned = |owner: &&PathBuf| {
                let name = owner.file_stem().unwrap_or_default().to_string_lossy();
                file.strip_prefix(folder).is_ok_and(|rest| rest.to_string_lossy().contains(&*name))
            };
            if fitting.iter().any(is_mentioned) {
                fitting.retain(is_mentioned);
            }
            for owner in fitting.iter().filter(|owner| !is_sample(file, owner)) {
                self.files.entry(PathBuf::clone(owner)).or_default().push(file.to_owned());
            }
            if !fitting.is_empty() {
                return;
            }
        }
    }

    pub fn has_any(&self, owner: &Path) -> bool {
        self.files.contains_key(owner)
    }

    /// One for each of the owner's files.
    pub fn of_files(&self, owner: &Path) -> Vec<Variant> {
        let variant = |file: &PathBuf| {
            let mut variant = Variant::of_file(file);
            if self.files.values().filter(|files| files.contains(file)).count() > 1 {
                variant.scope = format!("{} with {}", owner.display(), file.display());
            }
            variant
        };
        self.files.get(owner).into_iter().flatten().map(variant).collect()
    }

    /// Those, and the defaults if they are one too. They are not if a variable would have no value,
    /// or if several files say what the environments are and none is loaded by itself.
    pub fn all_of(&self, owner: &Path, declared: &Declared, has_own_values: bool) -> Vec<Variant> {
        let mut variants = self.of_files(owner);
        if declared.iter().all(|(_, is_set)| *is_set) && (has_own_values || variants.len() < 2) {
            variants.insert(0, Variant { scope: owner.display().to_string(), file: None });
        }
        variants
    }
}
