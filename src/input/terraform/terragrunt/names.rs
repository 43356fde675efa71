//! What `local`, `include`, `dependency`, `feature` and `values` mean in a Terragrunt file.

use std::rc::Rc;
use std::sync::Arc;

use super::config::{labelled, last_argument};
use super::{Config, File};
use crate::input::terraform::eval::{Evaluator, Lazy, LexicalScope};
use crate::input::terraform::hcl::Block;
use crate::input::terraform::value::{Evaluated, Map, Stop, Value};
use crate::text::{Assumption, Gap, Span};

/// An object whose members are evaluated when they are asked for.
enum Part {
    /// A file as `include` exposes it.
    Included(File),
    /// A file with its includes, as `read_terragrunt_config` gives it.
    Read(File),
    Locals(File),
    Includes(File),
    Dependencies(File),
    Features(File),
}

/// What a configuration has besides the attributes and blocks that it writes out.
const SECTIONS: [&str; 4] = ["locals", "inputs", "dependency", "feature"];

impl File {
    pub fn scope(&self, evaluator: &mut Evaluator<'_>) -> LexicalScope {
        let mut scope = LexicalScope::with_functions(Rc::new(self.clone()));
        let parts = [
            ("local", Part::Locals(self.clone())),
            ("include", Part::Includes(self.clone())),
            ("dependency", Part::Dependencies(self.clone())),
            ("feature", Part::Features(self.clone())),
        ];
        for (name, part) in parts {
            scope = scope.with(name, self.object(evaluator, name, part));
        }
        let values = self.config.site.values.clone().unwrap_or_else(|| {
            let gap = Gap::new("no stack gives the unit its `values`", &self.layer().span);
            Value::unknown("values".to_owned(), &Arc::new(gap), &self.layer().span)
        });
        scope.with("values", values)
    }

    fn object(&self, evaluator: &mut Evaluator<'_>, key: &str, part: Part) -> Value {
        // While its includes are looked for, a file has none, and means something else by these names.
        let key = if self.config.layers.len() == 1 { key.to_owned() } else { format!("{key}[*]") };
        evaluator.lazy(self.address(&key), Rc::new(part), &self.layer().span)
    }

    fn local(&self, evaluator: &mut Evaluator<'_>, name: &str) -> Option<Value> {
        let mut blocks = self.body().blocks_of("locals");
        let local = blocks.find_map(|block| block.body.attribute(name))?;
        let address = self.address(&format!("local.{name}"));
        Some(evaluator.remember(address, &local.name_span, |evaluator| {
            self.evaluate(evaluator, &local.value)
        }))
    }

    /// A top-level attribute or block of `files`, of which this is the main one.
    fn section(
        &self,
        evaluator: &mut Evaluator<'_>,
        files: Vec<File>,
        name: &str,
        span: &Span,
    ) -> Evaluated<Option<Value>> {
        if let Some(gap) = &self.layer().gap {
            return Err(Stop::Unknown(Arc::clone(gap)));
        }
        let (key, part) = match name {
            "locals" => ("local", Part::Locals(self.clone())),
            "dependency" => ("dependency", Part::Dependencies(self.clone())),
            "feature" => ("feature", Part::Features(self.clone())),
            "inputs" => return Ok(Some(self.inputs(evaluator, files))),
            _ => return written(evaluator, &files, name, span),
        };
        Ok(Some(self.object(evaluator, key, part)))
    }

    fn included(&self, evaluator: &mut Evaluator<'_>) -> Value {
        self.object(evaluator, "config", Part::Included(self.clone()))
    }

    fn includes(&self) -> Vec<File> {
        let mut files = self.config.files();
        files.truncate(self.config.own);
        files
    }

    fn feature(&self, evaluator: &mut Evaluator<'_>, name: &str) -> Evaluated<Option<Value>> {
        let Some(blocks) = labelled(&self.config.files(), "feature").swap_remove(name) else {
            return Ok(None);
        };
        let Some(default) = last_argument(evaluator, &blocks, "default")? else { return Ok(None) };
        evaluator.assume(Assumption::from(format!("the feature flag `{name}` has its default")));
        Ok(Some(Value::record([("value", default.clone())], &default.span)))
    }
}

impl Config {
    /// As `read_terragrunt_config` gives it.
    pub fn to_value(self: &Rc<Self>, evaluator: &mut Evaluator<'_>) -> Value {
        self.own_file().object(evaluator, "config", Part::Read(self.own_file()))
    }
}

/// An attribute, a block, or the blocks of one kind by their labels.
fn written(
    evaluator: &mut Evaluator<'_>,
    files: &[File],
    name: &str,
    span: &Span,
) -> Evaluated<Option<Value>> {
    if let Some((file, expr)) =
        files.iter().rev().find_map(|file| Some((file, file.body().expr(name)?)))
    {
        return file.evaluate(evaluator, expr).map(Some);
    }
    let mut by_label = Map::default();
    for (label, blocks) in labelled(files, name) {
        let Some((file, block)) = blocks.last() else { continue };
        let fields = file.fields(evaluator, block);
        if label.is_empty() {
            return Ok(Some(fields));
        }
        by_label.insert(&label, &block.header, fields);
    }
    Ok((by_label.len() > 0).then(|| Value::map(by_label, span)))
}

impl File {
    /// The arguments of a block, as an object.
    pub fn fields(&self, evaluator: &mut Evaluator<'_>, block: &Block) -> Value {
        let mut fields = Map::default();
        for attribute in &block.body.attributes {
            let key = [&block.kind].into_iter().chain(&block.labels).chain([&attribute.name]);
            let key = Vec::from_iter(key.map(String::as_str)).join(".");
            let value = evaluator.remember(self.address(&key), &attribute.name_span, |evaluator| {
                self.argument(evaluator, block, &attribute.name)
            });
            fields.insert(&attribute.name, &attribute.name_span, value);
        }
        Value::map(fields, &block.header)
    }
}

impl Lazy for Part {
    fn member(
        &self,
        evaluator: &mut Evaluator<'_>,
        name: &str,
        span: &Span,
    ) -> Evaluated<Option<Value>> {
        match self {
            Self::Included(file) => file.section(evaluator, vec![file.clone()], name, span),
            Self::Read(file) => file.section(evaluator, file.config.merged(), name, span),
            Self::Locals(file) => Ok(file.local(evaluator, name)),
            Self::Features(file) => file.feature(evaluator, name),
            Self::Dependencies(file) => file.dependency(evaluator, name),
            Self::Includes(file) => {
                let includes = file.includes();
                let with_label = |label| includes.iter().find(|file| file.layer().label == label);
                match (with_label(name), with_label("")) {
                    (Some(file), _) => Ok(Some(file.included(evaluator))),
                    (_, Some(file)) => file.section(evaluator, vec![file.clone()], name, span),
                    _ => Ok(None),
                }
            }
        }
    }

    fn whole(&self, evaluator: &mut Evaluator<'_>, span: &Span) -> Evaluated {
        let names: Vec<_> = match self {
            Self::Included(_) | Self::Read(_) => SECTIONS.map(str::to_owned).into(),
            Self::Locals(file) => {
                let blocks = file.body().blocks_of("locals");
                blocks.flat_map(|block| &block.body.attributes).map(|x| x.name.clone()).collect()
            }
            Self::Includes(file) => {
                file.includes().iter().map(|file| file.layer().label.clone()).collect()
            }
            Self::Features(file) => labelled(&file.config.files(), "feature").into_keys().collect(),
            Self::Dependencies(file) => {
                labelled(&file.neighbours(), "dependency").into_keys().collect()
            }
        };
        let mut members = Map::default();
        for name in names {
            if let Some(value) = self.member(evaluator, &name, span)? {
                members.insert(&name, span, value);
            }
        }
        Ok(Value::map(members, span))
    }
}
