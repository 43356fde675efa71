//! Which folders are units, and what each deploys.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Config, STACK_FILE, STACK_FOLDER, Shared, UNIT_FILES};
use crate::input::Options;
use crate::input::files::confine::parent_of;
use crate::input::inventory::{Inventory, Opaque, OpaqueKind, Unread, Unresolved};
use crate::input::terraform::eval::Evaluator;
use crate::input::terraform::{installed, source, with_deep_stack};
use crate::text::{Error, Gap, Span, parallel};

/// A unit, or a stack that could not be read in full. Its paths are as the user would write them.
#[derive(Clone, Debug)]
pub struct Unit {
    pub folder: PathBuf,
    /// The file that defines it.
    pub entry: PathBuf,
    /// The folder of the module that it deploys, if that is a local one.
    pub module: Option<PathBuf>,
    /// The absolute paths of the files that it includes or is a copy of, which are no units.
    parts: Vec<PathBuf>,
    pub is_stack: bool,
}

/// A unit's inventory, which is not linked yet, and its ties to other units.
#[derive(Default)]
pub struct Loaded {
    pub inventory: Inventory,
    /// The units whose outputs it took values from.
    pub used: Vec<PathBuf>,
    /// All that it says it depends on.
    pub dependencies: Vec<PathBuf>,
    /// Its module's `source`, or folder.
    pub code: String,
    /// Where that is written.
    pub source: Option<Span>,
}

pub struct Opened {
    config: Rc<Config>,
    unread: Vec<Unresolved>,
    missing: Option<Box<Unresolved>>,
}

impl Opened {
    /// Why its module was not read.
    pub fn missing(&self) -> Option<Gap> {
        let unread = self.config.layers.iter().find_map(|layer| layer.gap.as_deref());
        self.missing.as_ref().map(|missing| unread.unwrap_or(&missing.gap).clone())
    }
}

impl Shared {
    fn new(options: &Options) -> Rc<Self> {
        let base = match options.trees.as_slice() {
            [only] => only,
            _ => Path::new("."),
        };
        Rc::new(Self { base: options.files.absolute(base), used: RefCell::default() })
    }

    fn config(
        self: &Rc<Self>,
        evaluator: &mut Evaluator<'_>,
        folder: &Path,
    ) -> Result<Rc<Config>, Error> {
        evaluator.name_root(&self.name_of(folder));
        let site = self.site_of(evaluator, folder)?;
        let path = site.unit_file(folder, evaluator).unwrap_or_else(|| folder.join(UNIT_FILES[0]));
        Config::open(evaluator, "terragrunt".to_owned(), &path, site, folder, self)
    }

    /// Makes the unit's module the evaluator's root.
    pub fn open_unit(
        self: &Rc<Self>,
        evaluator: &mut Evaluator<'_>,
        folder: &Path,
    ) -> Result<Opened, Error> {
        let config = self.config(evaluator, folder)?;
        let mut unread = Vec::new();
        for gap in config.layers.iter().filter_map(|layer| layer.gap.as_deref()) {
            unread.push(Unresolved::of(Unread::File, "include", gap.clone()));
        }
        let missing = config.enter_module(evaluator, &mut unread).err();
        Ok(Opened { config, unread, missing })
    }
}

/// The units that some files of units and stacks define. A parent that is only included is none.
pub fn units(entries: &[PathBuf], options: &Options) -> Vec<Unit> {
    let outline =
        |entry: &PathBuf| with_deep_stack(|| Ok(outline(entry, options))).unwrap_or_default();
    let mut entries = entries.to_vec();
    entries.retain(|entry| entry.iter().all(|part| part != STACK_FOLDER));
    let mut units: Vec<_> = parallel::map(&entries, 4, outline).into_iter().flatten().collect();
    let parts: HashSet<_> = units.iter().flat_map(|unit| unit.parts.clone()).collect();
    let mut seen = HashSet::new();
    units.retain(|unit| {
        !parts.contains(&options.files.absolute(&unit.entry))
            && seen.insert((unit.folder.clone(), unit.is_stack))
    });
    units
}

/// Evaluates no more than says where the modules are. Loading reports any errors.
fn outline(entry: &Path, options: &Options) -> Vec<Unit> {
    let (shared, home) = (Shared::new(options), Unit::at(parent_of(entry)));
    let home = Unit { entry: entry.to_owned(), ..home };
    let folder = options.files.absolute(&home.folder);
    let describe = |folder: &Path| {
        let mut evaluator = Evaluator::without_root(&home.folder, options);
        let mut unit = Unit { folder: evaluator.reader.locate(folder), ..home.clone() };
        let Ok(config) = shared.config(&mut evaluator, folder) else { return unit };
        let site = &config.site;
        unit.parts =
            config.layers[..config.own].iter().map(|layer| site.on_disk(&layer.path)).collect();
        for (_, original) in &site.copies {
            unit.parts
                .extend(UNIT_FILES.iter().chain([&STACK_FILE]).map(|name| original.join(name)));
        }
        let module = match config.source(&mut evaluator) {
            Ok(Some(source)) => site.local_source(&source.value, &evaluator),
            Ok(None) => Some(site.on_disk(folder)),
            Err(_) => None,
        };
        Unit { module: module.map(|module| evaluator.reader.locate(&module)), ..unit }
    };
    if !entry.ends_with(STACK_FILE) {
        return vec![Unit { folder: home.folder.clone(), ..describe(&folder) }];
    }
    let stack = shared.expand(&mut Evaluator::without_root(&home.folder, options), &folder, None);
    let mut units: Vec<_> =
        stack.iter().flat_map(|x| &x.units).map(|x| describe(&x.folder)).collect();
    if !stack.is_ok_and(|stack| stack.missing.is_empty()) {
        units.push(Unit { is_stack: true, ..home });
    }
    units
}

impl Unit {
    pub fn at(folder: &Path) -> Self {
        let (entry, parts) = (folder.join(UNIT_FILES[0]), Vec::new());
        Self { folder: folder.to_owned(), entry, module: None, parts, is_stack: false }
    }
}

pub fn load_unit(unit: &Unit, options: &Options) -> Loaded {
    let read = || if unit.is_stack { load_stack(unit, options) } else { load(unit, options) };
    let mut loaded = with_deep_stack(read).unwrap_or_else(|error| Loaded {
        inventory: Inventory::of_error(error),
        ..Loaded::default()
    });
    let scope = if unit.is_stack { &unit.entry } else { &unit.folder };
    loaded.inventory.scope = scope.display().to_string();
    loaded
}

fn load(unit: &Unit, options: &Options) -> Result<Loaded, Error> {
    let (shared, folder) = (Shared::new(options), options.files.absolute(&unit.folder));
    let mut evaluator = Evaluator::without_root(&unit.folder, options);
    let Opened { config, unread, missing } = shared.open_unit(&mut evaluator, &folder)?;
    let source = config.source(&mut evaluator).ok().flatten();
    let mut opaque = None;
    if let Some(missing) = &missing {
        // Whether such a unit has changed can be told only from its inputs and the files that they come from.
        let inputs = config.own_file().inputs(&mut evaluator, config.merged());
        let inputs = evaluator.expanded(inputs).spelling();
        let source = source.as_ref().map(|source| source.value.as_str());
        evaluator.faults.clear();
        opaque = options.for_diff.then(|| Opaque {
            kind: OpaqueKind::Module,
            address: missing.module.clone().unwrap_or_default(),
            arguments: format!("{}\n{inputs}", source.unwrap_or_default()),
            span: missing.gap.span.clone(),
        });
    }
    let dependencies = config.dependencies(&mut evaluator);
    let mut inventory = source::collect(&mut evaluator, &unit.folder.display().to_string()).0;
    inventory.opaque.extend(opaque);
    inventory.unresolved.extend(unread.into_iter().chain(missing.map(|missing| *missing)));
    let spelt = |paths: &mut dyn Iterator<Item = &PathBuf>| {
        let mut paths: Vec<_> = paths.filter(|path| **path != folder).cloned().collect();
        // One that is not there has left its outputs unknown, and that is all there is to say.
        let mut probe = Evaluator::without_root(&unit.folder, options);
        paths.retain(|path| {
            shared.site_of(&mut probe, path).is_ok_and(|x| x.unit_file(path, &probe).is_some())
        });
        paths.iter().map(|path| probe.reader.locate(path)).collect()
    };
    let used = spelt(&mut shared.used.borrow().iter());
    Ok(Loaded {
        inventory,
        used,
        dependencies: spelt(&mut dependencies.iter()),
        code: evaluator.reader.root_name(),
        source: source.map(|source| source.span),
    })
}

/// What a stack's units do not tell: the parts of it that are missing.
fn load_stack(stack: &Unit, options: &Options) -> Result<Loaded, Error> {
    let mut evaluator = Evaluator::without_root(&stack.folder, options);
    let folder = options.files.absolute(&stack.folder);
    let mut loaded = Loaded::default();
    for (label, gap) in Shared::new(options).expand(&mut evaluator, &folder, None)?.missing {
        loaded.inventory.unresolved.push(Unresolved {
            holds_iam: installed::holds_iam(&label),
            module: Some(label.clone()),
            ..Unresolved::of(Unread::Module, label, gap)
        });
    }
    loaded.inventory.files = evaluator.reader.files();
    Ok(loaded)
}
