//! From the paths that the user gave to the Terraform roots and the files to read.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::input::files::confine::{Confinement, parent_of};
use crate::input::files::walk;
use crate::input::inventory::Scope;
use crate::input::{Options, terraform};
use crate::text::Error;

/// Which files count.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    /// The include and exclude patterns. It sees files, both found and named.
    pub keep: &'a (dyn Fn(&Path) -> bool + Sync),
    /// The named files come from a hook: unrelated ones pass in silence, and one that Terraform
    /// uses stands for the roots that use it.
    pub skip_unrelated: bool,
    /// Adds the links between scopes that no name shows.
    pub link: fn(&mut [Scope]),
    /// What has something switched off is read once more, as if that were on.
    pub switch_on: bool,
}

impl Selection<'_> {
    pub const ALL: Self =
        Self { keep: &|_| true, skip_unrelated: false, link: |_| {}, switch_on: false };
}

#[derive(Clone, Debug)]
pub enum Source {
    /// A Terraform root, and a tfvars file that it would not load by itself.
    Root(PathBuf, Option<PathBuf>),
    File(PathBuf),
}

impl Source {
    pub fn path(&self) -> &Path {
        let (Self::Root(path, _) | Self::File(path)) = self;
        path
    }
}

#[derive(Clone, Debug)]
pub struct Input {
    pub source: Source,
    /// The user named it, rather than a folder that holds it.
    pub named: bool,
}

#[derive(Default)]
pub struct Discovery {
    pub roots: Vec<Input>,
    /// Roots that count only if they turn out to read one of the named files.
    pub possible_readers: Vec<Input>,
    pub files: Vec<Input>,
    pub refused: Vec<(PathBuf, Error)>,
    pub errors: Vec<Error>,
}

/// Terraform folders, by how they were come upon.
#[derive(Default)]
struct Modules {
    walked: BTreeSet<PathBuf>,
    /// Those that were named, or one of whose files was.
    named: BTreeSet<PathBuf>,
    of_named_files: BTreeSet<PathBuf>,
    with_variables: BTreeSet<(PathBuf, PathBuf)>,
}

pub fn discover(paths: &[PathBuf], options: &Options, selection: &Selection<'_>) -> Discovery {
    let (mut found, mut modules) = (Discovery::default(), Modules::default());
    for path in paths.iter().map(|path| walk::tidy(path)) {
        if options.files.is_dir(&path) {
            found.add_tree(&path, options, selection, &mut modules);
        } else if (selection.keep)(&path) {
            found.add_named_file(path, options, selection, &mut modules);
        }
    }
    if selection.skip_unrelated {
        found.add_users_of_named_files(options, selection, &mut modules);
    }
    found.add_roots(modules, options);
    found
}

impl Discovery {
    fn add_tree(
        &mut self,
        tree: &Path,
        options: &Options,
        selection: &Selection<'_>,
        modules: &mut Modules,
    ) {
        let listing = walk::list(tree, options, selection.keep);
        for path in listing.files {
            if terraform::is_source(&path) {
                modules.walked.insert(parent_of(&path).to_owned());
            } else {
                self.files.push(Input { source: Source::File(path), named: false });
            }
        }
        modules.named.insert(tree.to_owned());
        self.refused.extend(listing.refused);
        self.errors.extend(listing.errors);
    }

    fn add_named_file(
        &mut self,
        path: PathBuf,
        options: &Options,
        selection: &Selection<'_>,
        modules: &mut Modules,
    ) {
        if selection.skip_unrelated
            && options.files.is_symlink(&path)
            && path.is_relative()
            && let Err(error) = Confinement::new(&path, options).check(&path)
        {
            return self.refused.push((path, error));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let name = name.strip_suffix(".json").unwrap_or(&name);
        let is_automatic = name == "terraform.tfvars" || name.ends_with(".auto.tfvars");
        let is_file = options.files.is_file(&path);
        let module =
            (is_file && name.ends_with(".tfvars")).then(|| module_above(&path, options)).flatten();
        match module {
            Some(module) if !is_automatic || module != parent_of(&path) => {
                modules.with_variables.insert((module, path));
            }
            None if !terraform::is_source(&path) || !is_file => {
                self.files.push(Input { source: Source::File(path), named: true });
            }
            _ => {
                modules.named.insert(parent_of(&path).to_owned());
                modules.of_named_files.insert(parent_of(&path).to_owned());
            }
        }
    }

    /// Replaces each named file's module by the roots that call it, and notes the roots that may
    /// read the other named files.
    fn add_users_of_named_files(
        &mut self,
        options: &Options,
        selection: &Selection<'_>,
        modules: &mut Modules,
    ) {
        let named = self.files.iter().filter(|input| input.named).map(|input| input.source.path());
        let named: Vec<_> = named.collect();
        let changed =
            named.iter().copied().chain(modules.of_named_files.iter().map(PathBuf::as_path));
        let sources = nearby_sources(changed.collect(), options, selection);
        let names = named.iter().flat_map(|path| path.iter().rev().take(2));
        let names: HashSet<_> = names.filter_map(|name| name.to_str()).collect();
        let mentions_one = |source: &&PathBuf| {
            let mentions = |text: &str| {
                text.contains("file") && text.split(['/', '"']).any(|part| names.contains(part))
            };
            !names.is_empty() && options.files.read(source).is_ok_and(|file| mentions(file.text()))
        };
        let readers =
            canonical(sources.iter().filter(mentions_one).map(|source| parent_of(source)), options);
        let changed = canonical(modules.of_named_files.iter().map(PathBuf::as_path), options);
        if readers.is_empty() && changed.is_empty() {
            return;
        }
        let folders: BTreeSet<_> =
            sources.iter().map(|source| parent_of(source).to_owned()).collect();
        let mut called = HashSet::new();
        for root in terraform::roots(&Vec::from_iter(folders), options) {
            if root.modules.iter().any(|module| changed.contains(module)) {
                modules.walked.insert(root.folder);
                called.extend(root.modules);
            } else if root.modules.iter().any(|module| readers.contains(module)) {
                self.possible_readers
                    .push(Input { source: Source::Root(root.folder, None), named: false });
            }
        }
        modules.of_named_files.retain(|folder| {
            !options.files.canonical(folder).is_some_and(|real| called.contains(&real))
        });
    }

    fn add_roots(&mut self, mut modules: Modules, options: &Options) {
        modules.walked.append(&mut modules.of_named_files);
        let folders = Vec::from_iter(modules.walked);
        let roots = match folders.len() {
            0 | 1 => folders,
            _ => terraform::roots(&folders, options).into_iter().map(|root| root.folder).collect(),
        };
        let mut seen =
            canonical(modules.with_variables.iter().map(|(folder, _)| folder.as_path()), options);
        for folder in roots
            .into_iter()
            .filter(|root| options.files.canonical(root).is_some_and(|real| seen.insert(real)))
        {
            self.roots.push(Input {
                named: modules.named.contains(&folder),
                source: Source::Root(folder, None),
            });
        }
        self.possible_readers.retain(|input| {
            options.files.canonical(input.source.path()).is_some_and(|real| !seen.contains(&real))
        });
        let varied = modules
            .with_variables
            .into_iter()
            .map(|(folder, file)| Source::Root(folder, Some(file)));
        self.roots.extend(varied.map(|source| Input { source, named: true }));
    }
}

/// How many folders above a file its module may be, outside a repository.
const NEARBY: usize = 3;

/// The Terraform files under the working directory if that is in a repository and holds one of
/// `paths`; else those in the folders just above them.
fn nearby_sources(paths: Vec<&Path>, options: &Options, selection: &Selection<'_>) -> Vec<PathBuf> {
    let files = &options.files;
    let here = files.canonical(Path::new(".")).unwrap_or_default();
    let is_here = |path: &&Path| files.canonical(path).is_some_and(|real| real.starts_with(&here));
    if files.repository_of(&here).is_some() && paths.iter().any(is_here) {
        let keep = |path: &Path| terraform::is_source(path) && (selection.keep)(path);
        return walk::list(Path::new("."), options, &keep).files;
    }
    let folders: BTreeSet<_> = paths.iter().flat_map(|path| folders_above(path)).collect();
    let sources = folders.into_iter().flat_map(|folder| sources_in(folder, options));
    sources.filter(|source| (selection.keep)(source)).collect()
}

fn folders_above(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().take(NEARBY).filter(|path| path.file_name().is_some()).map(parent_of)
}

fn module_above(path: &Path, options: &Options) -> Option<PathBuf> {
    folders_above(path).find(|folder| !sources_in(folder, options).is_empty()).map(Path::to_owned)
}

fn sources_in(folder: &Path, options: &Options) -> Vec<PathBuf> {
    let names = options.files.names(folder).unwrap_or_default().into_iter();
    names
        .map(|name| walk::tidy(&folder.join(name)))
        .filter(|path| terraform::is_source(path))
        .collect()
}

pub fn canonical<'a>(paths: impl Iterator<Item = &'a Path>, options: &Options) -> HashSet<PathBuf> {
    paths.filter_map(|path| options.files.canonical(path)).collect()
}
