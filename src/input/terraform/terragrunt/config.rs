//! Opens a Terragrunt file with its includes, and finds what takes effect among them.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;

use super::{Config, File, Layer, Merge, Shared, Site, UNIT_FILES};
use crate::input::files::confine::parent_of;
use crate::input::files::normalize;
use crate::input::terraform::eval::{Evaluator, gap_of};
use crate::input::terraform::hcl::{Block, Body, Expr};
use crate::input::terraform::value::{Evaluated, Stop, Value};
use crate::text::{Error, Gap, Span, hole};

impl Shared {
    /// A path as it is called in the name of a value.
    pub fn name_of(&self, path: &Path) -> String {
        let relative = pathdiff::diff_paths(path, &self.base).unwrap_or_else(|| path.to_owned());
        slashed(&relative)
    }
}

/// A path as the text of a value.
pub fn slashed(path: &Path) -> String {
    hole::scrub(normalize(path).to_string_lossy().replace('\\', "/"))
}

/// Why something has no value.
pub fn reason(stop: Stop, span: &Span) -> Gap {
    match stop {
        Stop::Unknown(gap) => Gap::clone(&gap),
        Stop::Error(error) => gap_of(&error, span),
    }
}

impl Site {
    pub fn at(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), ..Self::default() }
    }

    /// Where the file is that will be at `path` once the stacks are generated.
    pub fn on_disk(&self, path: &Path) -> PathBuf {
        let path = normalize(path);
        for (copy, original) in self.copies.iter().rev() {
            if let Ok(inside) = path.strip_prefix(copy) {
                return normalize(&original.join(inside));
            }
        }
        path
    }

    /// The unit's file in `folder`.
    pub fn unit_file(&self, folder: &Path, evaluator: &Evaluator<'_>) -> Option<PathBuf> {
        let mut paths = UNIT_FILES.iter().map(|name| folder.join(name));
        paths.find(|path| evaluator.reader.exists(&self.on_disk(path)))
    }
}

impl Config {
    pub fn open(
        evaluator: &mut Evaluator<'_>,
        name: String,
        path: &Path,
        site: Site,
        unit: &Path,
        shared: &Rc<Shared>,
    ) -> Result<Rc<Self>, Error> {
        let (body, span) = evaluator.reader.terragrunt(&site.on_disk(path))?;
        let (label, path) = (String::new(), path.to_owned());
        let own = Layer { label, path, span, body, merge: Merge::Shallow, gap: None };
        let with = |layers, own| {
            let (name, site, unit) = (name.clone(), site.clone(), unit.to_owned());
            Rc::new(Self { name, site, unit, layers, own, shared: Rc::clone(shared) })
        };
        let alone = with(vec![own.clone()], 0).own_file();
        let mut layers = Vec::new();
        for block in own.body.blocks_of("include") {
            layers.push(alone.include(evaluator, block));
        }
        let position = layers.len();
        layers.push(own.clone());
        if let Some(gap) = &site.addition {
            let (label, gap) = ("autoinclude".to_owned(), Some(Arc::clone(gap)));
            layers.push(Layer { label, body: Rc::default(), gap, ..own });
        }
        Ok(with(layers, position))
    }

    pub fn own_file(self: &Rc<Self>) -> File {
        File { config: Rc::clone(self), position: self.own }
    }

    pub fn files(self: &Rc<Self>) -> Vec<File> {
        (0..self.layers.len()).map(|position| File { config: Rc::clone(self), position }).collect()
    }

    /// The files that take effect, in which a later one wins.
    pub fn merged(self: &Rc<Self>) -> Vec<File> {
        let mut files = self.files();
        files.retain(|file| file.layer().merge != Merge::None);
        files
    }
}

impl File {
    pub fn layer(&self) -> &Layer {
        &self.config.layers[self.position]
    }

    pub fn body(&self) -> &Body {
        &self.layer().body
    }

    pub fn folder(&self) -> &Path {
        parent_of(&self.layer().path)
    }

    pub fn is_included(&self) -> bool {
        self.position != self.config.own
    }

    /// The address of something that this file defines.
    pub fn address(&self, key: &str) -> String {
        let Layer { label, .. } = self.layer();
        match &self.config.name {
            name if !self.is_included() => format!("{name}.{key}"),
            name if label.is_empty() => format!("{name}.include.{key}"),
            name => format!("{name}.include.{label}.{key}"),
        }
    }

    pub fn evaluate(&self, evaluator: &mut Evaluator<'_>, expr: &Expr) -> Evaluated {
        let scope = self.scope(evaluator);
        evaluator.evaluate(expr, &scope)
    }

    /// The value of an argument of one of this file's blocks, or null.
    pub fn argument(&self, evaluator: &mut Evaluator<'_>, block: &Block, name: &str) -> Evaluated {
        let Some(expr) = block.body.expr(name) else { return Ok(Value::null(&block.header)) };
        let value = self.evaluate(evaluator, expr)?;
        evaluator.forced(&value)
    }

    /// The same for a string that has to be known.
    pub fn text(
        &self,
        evaluator: &mut Evaluator<'_>,
        block: &Block,
        name: &str,
    ) -> Evaluated<String> {
        let value = self.argument(evaluator, block, name)?;
        Ok(value.exact_text()?.into_owned())
    }

    fn include(&self, evaluator: &mut Evaluator<'_>, block: &Block) -> Layer {
        let strategy = self.text(evaluator, block, "merge_strategy").ok();
        let mut layer = Layer {
            label: block.labels.first().cloned().unwrap_or_default(),
            path: PathBuf::new(),
            span: block.header.clone(),
            body: Rc::default(),
            merge: match strategy.as_deref() {
                Some("deep") => Merge::Deep,
                Some("no_merge") => Merge::None,
                _ => Merge::Shallow,
            },
            gap: None,
        };
        let read = self.text(evaluator, block, "path").and_then(|path| {
            layer.path = normalize(&self.folder().join(path));
            Ok(evaluator.reader.terragrunt(&self.config.site.on_disk(&layer.path))?.0)
        });
        let problem = match read {
            Ok(body) if body.blocks_of("include").next().is_none() => {
                return Layer { body, ..layer };
            }
            Ok(_) => Gap::new("it has an `include` too, which Terragrunt refuses", &block.header),
            Err(Stop::Error(error)) if error.code == "syntax" => {
                evaluator.reader.errors.push(error.clone());
                gap_of(&error, &block.header)
            }
            Err(stop) => reason(stop, &block.header),
        };
        let reason = format!("an included file was not read: {}", problem.reason);
        Layer { gap: Some(Arc::new(Gap { reason, hole: None, ..problem })), ..layer }
    }
}

/// The blocks of one kind by their labels, each as the files have it, in their order.
pub fn labelled(files: &[File], kind: &str) -> IndexMap<String, Vec<(File, Arc<Block>)>> {
    let mut found: IndexMap<_, Vec<_>> = IndexMap::new();
    for file in files {
        for block in file.body().blocks_of(kind) {
            let label = block.labels.first().cloned().unwrap_or_default();
            found.entry(label).or_default().push((file.clone(), Arc::clone(block)));
        }
    }
    found
}

/// An argument as the last of some blocks that has it gives it.
pub fn last_argument(
    evaluator: &mut Evaluator<'_>,
    blocks: &[(File, Arc<Block>)],
    name: &str,
) -> Evaluated<Option<Value>> {
    match blocks.iter().rfind(|(_, block)| block.body.attribute(name).is_some()) {
        Some((file, block)) => Ok(file.argument(evaluator, block, name)?.non_null()),
        None => Ok(None),
    }
}
