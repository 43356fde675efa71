//! From the paths that the user gave to the Terraform roots, the Terragrunt units and the files to read.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::environments::{Environments, is_automatic, is_tfvars, module_above};
use super::nearby;
use super::source::{Input, Source, Variant};
use crate::input::files::confine::{Confinement, parent_of};
use crate::input::files::walk;
use crate::input::inventory::Scope;
use crate::input::terraform::terragrunt;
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

#[derive(Default)]
pub struct Discovery {
    pub roots: Vec<Input>,
    /// Roots that count only if they turn out to read one of the named files.
    pub possible_readers: Vec<Input>,
    pub files: Vec<Input>,
    pub named_files: Vec<PathBuf>,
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
    /// The files of the Terragrunt units and stacks that were come upon.
    entries: BTreeSet<PathBuf>,
    tfvars: BTreeSet<PathBuf>,
    /// What lies around the named files, and counts only if it goes with one of them.
    nearby_entries: BTreeSet<PathBuf>,
    nearby_roots: Vec<PathBuf>,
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
    if selection.skip_unrelated || found.named_files.iter().any(|path| terragrunt::is_config(path))
    {
        found.add_users_of_named_files(options, selection, &mut modules);
    }
    let deployed = found.add_units(&modules, options, selection);
    found.add_roots(&mut modules, deployed, options);
    if options.finds_environments() {
        found.add_environments(&modules, options);
    }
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
            } else if terragrunt::is_entry(&path) {
                modules.entries.insert(path);
            } else if is_tfvars(&path) {
                modules.tfvars.insert(path);
            } else if !terragrunt::is_config(&path) {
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
        let is_file = options.files.is_file(&path);
        let module = (is_file && is_tfvars(&path)).then(|| module_above(&path, options)).flatten();
        self.named_files.push(path.clone());
        if is_file && terragrunt::is_entry(&path) {
            modules.entries.insert(path);
            return;
        }
        match module {
            Some(module) if !is_automatic(&path) || module != parent_of(&path) => {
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
        let keep = |path: &Path| {
            (terraform::is_source(path) || terragrunt::is_config(path) || is_tfvars(path))
                && (selection.keep)(path)
        };
        let all = Vec::from_iter(self.named_files.iter().map(PathBuf::as_path));
        let (sources, others): (Vec<_>, Vec<_>) = nearby::files(&all, options, &keep)
            .into_iter()
            .partition(|path| terraform::is_source(path));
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
        let is_code = |path: &&Path| {
            terraform::is_source(path) || terragrunt::is_config(path) || is_tfvars(path)
        };
        if all.iter().any(is_code)
            || !readers.is_empty()
            || others.iter().any(|path| mentions_one(&path))
        {
            modules
                .nearby_entries
                .extend(others.iter().filter(|path| terragrunt::is_entry(path)).cloned());
        }
        let has_tfvars = named.iter().any(|path| is_tfvars(path));
        if !selection.skip_unrelated || (readers.is_empty() && changed.is_empty() && !has_tfvars) {
            return;
        }
        modules.tfvars.extend(others.into_iter().filter(|path| is_tfvars(path)));
        let folders: BTreeSet<_> =
            sources.iter().map(|source| parent_of(source).to_owned()).collect();
        let mut called = HashSet::new();
        for root in terraform::roots(&Vec::from_iter(folders), options) {
            modules.nearby_roots.push(root.folder.clone());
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

    /// Gives the canonical folders that units deploy or lie in, which are no roots of their own.
    fn add_units(
        &mut self,
        modules: &Modules,
        options: &Options,
        selection: &Selection<'_>,
    ) -> HashSet<PathBuf> {
        let mut deployed = HashSet::new();
        if options.defaults_only {
            return deployed;
        }
        let entries = Vec::from_iter(modules.entries.union(&modules.nearby_entries).cloned());
        let units = terragrunt::units(&entries, options);
        // Outside a hook, a unit's own file stands for that unit alone.
        let is_shared = |path: &PathBuf| units.iter().all(|unit| unit.entry != *path);
        let wants_readers = selection.skip_unrelated || self.named_files.iter().any(is_shared);
        for unit in &units {
            let folders = unit.module.iter().chain([&unit.folder]).filter(|_| !unit.is_stack);
            deployed.extend(canonical(folders.map(PathBuf::as_path), options));
            let named =
                modules.named.contains(&unit.folder) || self.named_files.contains(&unit.entry);
            let input = Input { source: Source::Terragrunt(unit.clone()), named };
            if modules.entries.contains(&unit.entry) {
                self.roots.push(input);
            } else if wants_readers {
                self.possible_readers.push(input);
            }
        }
        deployed
    }

    fn add_roots(&mut self, modules: &mut Modules, mut seen: HashSet<PathBuf>, options: &Options) {
        modules.walked.append(&mut modules.of_named_files);
        let folders = Vec::from_iter(modules.walked.iter().cloned());
        let roots = match folders.len() {
            0 | 1 => folders,
            _ => terraform::roots(&folders, options).into_iter().map(|root| root.folder).collect(),
        };
        let is_new = |folder: &Path, seen: &HashSet<PathBuf>| {
            options.files.canonical(folder).is_some_and(|real| !seen.contains(&real))
        };
        modules.with_variables.retain(|(folder, _)| is_new(folder, &seen));
        modules.nearby_roots.retain(|folder| is_new(folder, &seen));
        // With the root itself among the inputs, a named file is one of several environments.
        if !options.finds_environments() {
            let varied = modules.with_variables.iter().map(|(folder, _)| folder.as_path());
            seen.extend(canonical(varied, options));
        }
        for folder in roots {
            if options.files.canonical(&folder).is_some_and(|real| seen.insert(real)) {
                let named = modules.named.contains(&folder);
                self.roots.push(Input { named, source: Source::Root(folder, None) });
            }
        }
        self.possible_readers.retain(|input| {
            !matches!(input.source, Source::Root(..)) || is_new(input.source.path(), &seen)
        });
        for (folder, file) in &modules.with_variables {
            let source = Source::Root(folder.clone(), Some(Variant::of_file(file)));
            self.roots.push(Input { source, named: true });
        }
    }

    /// Replaces each root that has tfvars files by its environments.
    fn add_environments(&mut self, modules: &Modules, options: &Options) {
        let is_bare = |input: &&Input| matches!(input.source, Source::Root(_, None));
        let bare = self.roots.iter().chain(&self.possible_readers).filter(is_bare);
        let roots = bare.map(|input| input.source.path().to_owned());
        let roots = crate::text::distinct(roots.chain(modules.nearby_roots.iter().cloned()));
        let mut known = HashMap::new();
        let mut declared = |root: &Path| {
            let read = || terraform::declared_variables(root, options);
            known.entry(root.to_owned()).or_insert_with(read).clone()
        };
        let mut environments = Environments::default();
        for file in &modules.tfvars {
            environments.add_tfvars(file, &roots, &mut declared, options);
        }
        for (file, error) in std::mem::take(&mut environments.unreadable) {
            let is_for = |input: &Input| {
                module_above(&file, options).as_deref() == Some(input.source.path())
            };
            if !self.named_files.contains(&file) && self.roots.iter().filter(is_bare).any(is_for) {
                self.refused.push((file, error));
            }
        }
        for root in &modules.nearby_roots {
            for variant in environments.of_files(root) {
                if variant.file.as_ref().is_some_and(|file| self.named_files.contains(file)) {
                    self.roots.push(Input {
                        source: Source::Root(root.clone(), Some(variant)),
                        named: true,
                    });
                }
            }
        }
        let mut seen = HashSet::new();
        for inputs in [&mut self.roots, &mut self.possible_readers] {
            for Input { source, named } in std::mem::take(inputs) {
                match source {
                    Source::Root(root, None) if environments.has_any(&root) => {
                        let names = options.files.names(&root).unwrap_or_default();
                        let has_values = names.iter().any(|name| is_automatic(Path::new(name)));
                        for variant in environments.all_of(&root, &declared(&root), has_values) {
                            inputs.push(Input {
                                source: Source::Root(root.clone(), Some(variant)),
                                named,
                            });
                        }
                    }
                    source => inputs.push(Input { source, named }),
                }
            }
            inputs.retain(|Input { source, .. }| {
                source
                    .variant()
                    .is_none_or(|x| seen.insert((source.path().to_owned(), x.file.clone())))
            });
        }
    }
}

pub fn canonical<'a>(paths: impl Iterator<Item = &'a Path>, options: &Options) -> HashSet<PathBuf> {
    paths.filter_map(|path| options.files.canonical(path)).collect()
}
