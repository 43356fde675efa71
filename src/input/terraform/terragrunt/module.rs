//! The root module that a unit deploys: its source, the files generated into it, and its variables.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;

use super::config::{labelled, last_argument, reason};
use super::{Config, File, Site};
use crate::iam::policy::Arn;
use crate::input::files::normalize;
use crate::input::inventory::{Unread, Unresolved};
use crate::input::modules;
use crate::input::terraform::eval::{Evaluator, Wrapper};
use crate::input::terraform::hcl::Block;
use crate::input::terraform::value::{Evaluated, Stop, Value};
use crate::input::terraform::{installed, is_source, parsed};
use crate::text::{Gap, Located, Span};

impl Site {
    /// The folder that a source names, if it is a path.
    pub fn local_source(&self, source: &str, evaluator: &Evaluator<'_>) -> Option<PathBuf> {
        let path = source.strip_prefix("file://").unwrap_or(source);
        let path = path.split_once('?').map_or(path, |(path, _)| path);
        let folder = self.on_disk(&self.folder.join(path));
        let is_path = path.starts_with('.') || Path::new(path).is_absolute();
        (is_path || evaluator.reader.is_dir(&folder)).then_some(folder)
    }

    /// The folder that a source names, here or in the cache.
    pub fn locate(
        &self,
        source: &Located<String>,
        evaluator: &mut Evaluator<'_>,
    ) -> Result<PathBuf, Gap> {
        let Located { value: source, span } = source;
        if let Some(folder) = self.local_source(source, evaluator) {
            return match evaluator.reader.permit(&folder) {
                // As a submodule is before it is checked out.
                Ok(_) if evaluator.reader.names(&folder).is_ok_and(|names| names.is_empty()) => {
                    let folder = evaluator.reader.locate(&folder);
                    Err(Gap::new(format!("the source `{}` is empty", folder.display()), span))
                }
                Ok(_) => Ok(folder),
                Err(error) => Err(reason(error.into(), span)),
            };
        }
        let found =
            modules::locate(source, None, &evaluator.options.fetcher).map_err(|unavailable| {
                let subject = format!("the source `{}`", modules::without_credentials(source));
                let mut gap = unavailable.gap(&subject, "terragrunt show -json", span);
                gap.remedy = gap.remedy.map(|remedy| format!("{remedy} and give its output"));
                gap
            })?;
        found.assumption.into_iter().for_each(|assumption| evaluator.assume(assumption));
        Ok(normalize(&found.folder))
    }
}

impl Config {
    /// `terraform.source`. Without one, the unit's own files are the module.
    pub fn source(
        self: &Rc<Self>,
        evaluator: &mut Evaluator<'_>,
    ) -> Result<Option<Located<String>>, Gap> {
        let blocks = Vec::from_iter(labelled(&self.merged(), "terraform").into_values().flatten());
        let span = self.own_file().layer().span.clone();
        let source = last_argument(evaluator, &blocks, "source").and_then(|source| {
            source.map(|source| source.exact_text().map(|_| source.located())).transpose()
        });
        match source {
            Ok(source) => Ok(source.flatten()),
            Err(stop) => {
                let gap = reason(stop, &span);
                let reason = format!("the unit's module is not known: {}", gap.reason);
                Err(Gap { reason, hole: None, ..gap })
            }
        }
    }

    /// Makes the unit's module the evaluator's root, or says why it cannot be read.
    pub fn enter_module(
        self: &Rc<Self>,
        evaluator: &mut Evaluator<'_>,
        unread: &mut Vec<Unresolved>,
    ) -> Result<(), Box<Unresolved>> {
        let name = self.site.folder.file_name().unwrap_or_default().to_string_lossy();
        let missing = |gap: Gap, source: &str| {
            let source = source.split_once('?').map_or(source, |(address, _)| address);
            Box::new(Unresolved {
                holds_iam: installed::holds_iam(source),
                module: Some(name.to_string()),
                source: Some(source.to_owned()),
                ..Unresolved::of(Unread::Module, self.shared.name_of(&self.site.folder), gap)
            })
        };
        let own = self.site.on_disk(&self.site.folder);
        let module = match self.source(evaluator).map_err(|gap| missing(gap, &name))? {
            Some(source) => {
                self.site.locate(&source, evaluator).map_err(|gap| missing(gap, &source.value))?
            }
            None => own.clone(),
        };
        evaluator.reader.enter(&module, &own);
        let mut is_incomplete = false;
        for (label, block) in self.generate_blocks(evaluator) {
            if let Err(stop) = generate(evaluator, &block) {
                is_incomplete = true;
                let gap = reason(stop, &block.span);
                let reason = format!("what `{label}` generates was not read: {}", gap.reason);
                let (what, gap) = (format!("generate.{label}"), Gap::new(reason, &block.span));
                let module = Some(what.clone());
                unread.push(Unresolved { module, ..Unresolved::of(Unread::File, what, gap) });
            }
        }
        let own_file = self.own_file();
        let mut wrapper = Wrapper {
            inputs: own_file.inputs(evaluator, self.merged()),
            account: self.account(evaluator),
            environment: IndexMap::new(),
            arguments: Vec::new(),
            is_incomplete: is_incomplete || self.layers.iter().any(|layer| layer.gap.is_some()),
        };
        for (file, block) in self.extra_arguments() {
            if let Err(stop) = file.add_arguments(evaluator, &block, &mut wrapper) {
                let gap = reason(stop, &block.header);
                let reason =
                    format!("variables that the unit passes were not read: {}", gap.reason);
                let gap = Gap { remedy: gap.remedy, ..Gap::new(reason, &block.header) };
                unread.push(Unresolved::of(Unread::File, "extra_arguments", gap));
            }
        }
        let span = &own_file.layer().span;
        evaluator
            .open_root(Some(wrapper))
            .map_err(|error| missing(reason(error.into(), span), &name))
    }

    /// Each `generate` block or entry of the `generate` attribute, as an object.
    fn generate_blocks(self: &Rc<Self>, evaluator: &mut Evaluator<'_>) -> IndexMap<String, Value> {
        // What is wrong with these is told once, as a file that was not read.
        let faults = evaluator.faults.len();
        let mut all = IndexMap::new();
        for file in self.merged() {
            if let Some(expr) = file.body().expr("generate") {
                let blocks =
                    evaluator.remember(file.address("generate"), &expr.span, |evaluator| {
                        let blocks = file.evaluate(evaluator, expr)?;
                        evaluator.forced(&blocks)
                    });
                match blocks.as_map() {
                    Some(map) => {
                        all.extend(map.iter().map(|(key, x)| (key.to_owned(), x.value.clone())))
                    }
                    None => _ = all.insert("generate".to_owned(), blocks),
                }
            }
            for block in file.body().blocks_of("generate") {
                all.insert(block.labels.concat(), file.fields(evaluator, block));
            }
        }
        evaluator.faults.truncate(faults);
        all
    }

    /// A child's block replaces its parent's of the same label, and comes last otherwise.
    fn extra_arguments(self: &Rc<Self>) -> Vec<(File, Arc<Block>)> {
        let mut all = IndexMap::new();
        for (file, terraform) in labelled(&self.merged(), "terraform").into_values().flatten() {
            for block in terraform.body.blocks_of("extra_arguments") {
                all.insert(block.labels.clone(), (file.clone(), Arc::clone(block)));
            }
        }
        all.into_values().collect()
    }

    /// That of `iam_role`, which Terragrunt assumes before Terraform runs.
    fn account(self: &Rc<Self>, evaluator: &mut Evaluator<'_>) -> Option<Located<String>> {
        let files = self.merged();
        let (file, expr) =
            files.iter().rev().find_map(|x| Some((x, x.body().expr("iam_role")?)))?;
        let role = file.evaluate(evaluator, expr).ok()?.located()?;
        Some(Located { value: Arn::parse(&role.value)?.account.to_owned(), span: role.span })
    }
}

fn generate(evaluator: &mut Evaluator<'_>, block: &Value) -> Evaluated<()> {
    let path = normalize(Path::new(&*block.field("path").exact_text()?));
    let is_kept =
        block.field("if_exists").as_str() == Some("skip") && evaluator.reader.exists(&path);
    if is_kept || block.field("disable").non_null().map_or(Ok(false), |flag| flag.to_bool())? {
        return Ok(());
    }
    let contents = block.field("contents");
    let text = contents.to_mapped()?.into_owned();
    if is_source(&path) {
        if let Some(gap) = contents.gap() {
            return Err(Stop::Unknown(gap));
        }
        parsed::parse_text(&path, &text).map_err(|error| contents.unparsed(error))?;
    }
    evaluator.reader.generate(path, text);
    Ok(())
}

impl File {
    /// Takes the variables from one `extra_arguments` block, if it is for `apply`.
    fn add_arguments(
        &self,
        evaluator: &mut Evaluator<'_>,
        block: &Block,
        wrapper: &mut Wrapper,
    ) -> Evaluated<()> {
        let commands = self.argument(evaluator, block, "commands")?.listed();
        let [flags, required, optional, environment] =
            ["arguments", "required_var_files", "optional_var_files", "env_vars"]
                .map(|name| self.argument(evaluator, block, name));
        if commands.iter().all(|command| command.as_str().is_some_and(|name| name != "apply")) {
            return Ok(());
        }
        for (name, entry) in environment?.as_map().iter().flat_map(|map| map.iter()) {
            if let Some(name) = name.strip_prefix("TF_VAR_") {
                wrapper.environment.insert(name.to_owned(), entry.value.clone());
            }
        }
        let read = |evaluator: &mut Evaluator<'_>, path: &str, span: &Span| {
            let values = evaluator.variable_file(&self.config.site.on_disk(Path::new(path)));
            values.map_err(|error| if error.span.is_some() { error } else { error.at(span) })
        };
        let mut flags = flags?.listed().into_iter();
        while let Some(flag) = flags.next() {
            let text = flag.to_text()?;
            let (name, value) = text.split_once('=').map_or((&*text, None), |(x, y)| (x, Some(y)));
            let name = name.trim_start_matches('-');
            if !matches!(name, "var" | "var-file") {
                continue;
            }
            let value = value.map(|value| Value::text(value, &flag.span)).or_else(|| flags.next());
            let Some(value) = value else { break };
            if name == "var-file" {
                wrapper.arguments.push(read(evaluator, &value.exact_text()?, &value.span)?);
            } else if let Some((name, text)) = value.to_text()?.split_once('=') {
                wrapper
                    .arguments
                    .push(Value::record([(name, Value::text(text, &value.span))], &value.span));
            }
        }
        for (paths, is_required) in [(required?, true), (optional?, false)] {
            for path in paths.listed() {
                let text = path.exact_text()?;
                let on_disk = self.config.site.on_disk(Path::new(&*text));
                if is_required || evaluator.reader.exists(&on_disk) {
                    wrapper.arguments.push(read(evaluator, &text, &path.span)?);
                }
            }
        }
        Ok(())
    }
}
