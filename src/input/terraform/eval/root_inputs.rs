//! Where the root's variables get their values: flags, files, the environment and Terragrunt.

use std::path::Path;

use indexmap::IndexMap;

use super::{Evaluator, LexicalScope};
use crate::input::terraform::hcl::native;
use crate::input::terraform::parsed::whole_text;
use crate::input::terraform::value::{Data, Evaluated, Map, Stop, Type, Value};
use crate::input::var_file;
use crate::text::{Error, Flag, Gap, Located, MappedText, SourceFile, Span, json, yaml};

/// What a tool that runs Terraform gives it.
pub struct Wrapper {
    /// An object of values, which travel as `TF_VAR_`. One that is set already stays as it is.
    pub inputs: Value,
    /// `TF_VAR_` values that replace those which are set already.
    pub environment: IndexMap<String, Value>,
    /// An object for each `-var` and `-var-file`.
    pub arguments: Vec<Value>,
    /// The account of the credentials that Terraform starts with.
    pub account: Option<Located<String>>,
    /// It may add files to the root that were not read.
    pub is_incomplete: bool,
}

impl Evaluator<'_> {
    /// Reads the variable files in Terraform's order, in which a later one wins.
    pub(super) fn read_inputs(&mut self) {
        let names = self.reader.names(Path::new(".")).unwrap_or_default();
        let stem = |name: &&String| name.strip_suffix(".json").unwrap_or(name).to_owned();
        let standard = names.iter().filter(|name| stem(name) == "terraform.tfvars");
        let automatic = names.iter().filter(|name| stem(name).ends_with(".auto.tfvars"));
        let mut files = Vec::new();
        for path in standard.chain(automatic).map(Path::new) {
            if self.reader.permit(path).is_err() || !self.is_encrypted(&self.reader.locate(path)) {
                files.push(self.variable_file(path));
            }
        }
        files.extend(self.wrapper.iter().flat_map(|wrapper| wrapper.arguments.clone()).map(Ok));
        for path in &self.options.var_files {
            if self.is_encrypted(path) {
                continue;
            }
            let file = self.reader.argument(path);
            files.push(file.and_then(|file| self.variables_in(path, &whole_text(&file))));
        }
        for file in files {
            match file {
                Ok(values) => {
                    for (name, entry) in values.as_map().iter().flat_map(|map| map.iter()) {
                        self.inputs.insert(name.to_owned(), entry.value.clone());
                    }
                }
                Err(error) => self.reader.errors.push(error),
            }
        }
    }

    /// Notes the file if it is.
    fn is_encrypted(&mut self, path: &Path) -> bool {
        let Some(file) = self.options.files.encrypted(path) else { return false };
        let reason = format!(
            "`{}` is encrypted, so the variables that it may set are not known",
            file.name()
        );
        let gap = Gap::new(reason, &Span::whole(&file));
        self.encrypted.push(gap.with_remedy("decrypt it, or pass the values with `--var`"));
        true
    }

    /// Each variable of the root, and whether it has a value.
    pub fn declared_variables(&self) -> Vec<(String, bool)> {
        let mut variables = Vec::new();
        for (_, block) in
            self.modules.first().iter().flat_map(|root| root.config.blocks("variable"))
        {
            let name = block.labels.concat();
            let is_set =
                block.body.attribute("default").is_some() || self.inputs.contains_key(&name);
            variables.push((name, is_set));
        }
        variables
    }

    /// The values in a variable file of the repository, as an object.
    pub fn variable_file(&mut self, path: &Path) -> Result<Value, Error> {
        let text = self.reader.text(path)?;
        self.variables_in(path, &text)
    }

    fn variables_in(&mut self, path: &Path, text: &MappedText) -> Result<Value, Error> {
        let (mut values, whole) = (Map::default(), text.whole());
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.ends_with(".yaml") || name.ends_with(".yml") {
            let documents = yaml::parse(whole.file())?;
            return Ok(documents.first().map_or(Value::null(whole), Value::from_node));
        }
        if text.text().trim_start().starts_with(['{', '[']) {
            return Ok(Value::from_node(&json::parse_mapped(text)?));
        }
        let is_hcl = name.contains(".tfvars") || name.ends_with(".hcl");
        if let (false, Some(lines)) = (is_hcl, var_file::shell_assignments(text.text())) {
            for (name, range) in lines {
                let mut value = MappedText::new(&text.span(range.clone()));
                value.push_slice(text, range.clone());
                values.insert(name, value.whole(), Value::mapped(value.clone(), value.whole()));
            }
            return Ok(Value::map(values, whole));
        }
        for attribute in native::body(text)?.attributes {
            let value = match self.evaluate(&attribute.value, &LexicalScope::EMPTY) {
                Ok(value) => value,
                Err(Stop::Error(error)) => return Err(error),
                Err(Stop::Unknown(_)) => continue,
            };
            values.insert(&attribute.name, &attribute.name_span, value);
        }
        Ok(Value::map(values, whole))
    }

    /// The value that a variable of the root is given, and whether the user gave it to this run.
    pub(super) fn root_input(
        &mut self,
        name: &str,
        declared: Option<&Type>,
        span: &Span,
    ) -> Evaluated<Option<(Value, bool)>> {
        let typed = |origin: String, text: &str| {
            let source = whole_text(&SourceFile::in_memory(origin, text));
            Value::mapped(source.clone(), source.whole())
        };
        if let Some(text) = self.options.var(name) {
            return Ok(Some((self.parsed(typed(format!("--var {name}"), text), declared), true)));
        }
        if let Some(value) = self.inputs.get(name).cloned() {
            // `K=V` lines and `-var` have only strings to say a collection with.
            let is_any = matches!(declared, Some(Type::Any));
            return Ok(Some((if is_any { value } else { self.parsed(value, declared) }, true)));
        }
        if let Some(value) = self.wrapper.as_ref().and_then(|x| x.environment.get(name)).cloned() {
            return Ok(Some((self.parsed(value, declared), false)));
        }
        if let Some(text) = self.options.tf_var(name) {
            self.assume(
                Flag::Var.overrides(format!("`var.{name}` is as `TF_VAR_{name}` sets it here")),
            );
            return Ok(Some((self.parsed(typed(format!("TF_VAR_{name}"), text), declared), false)));
        }
        let Some(inputs) = self.wrapper.as_ref().map(|x| x.inputs.clone()) else { return Ok(None) };
        let Some(value) = self.find(&inputs, name, span)? else { return Ok(None) };
        // All but a string is sent as JSON, which stays text unless the variable's type says otherwise.
        let value = match (&value.data, &value.doubt, declared) {
            (Data::Unknown(_), ..) => value.present(),
            (_, Some(gap), _) => {
                Value::unknown(self.own_name(&format!("input.{name}")), gap, &value.span)
            }
            (Data::Null, ..) => return Ok(None),
            (Data::Text(_), ..) => self.parsed(value, declared),
            (_, _, None | Some(Type::String)) => value.to_json(&value.span),
            _ => value,
        };
        Ok(Some((value, false)))
    }

    /// A string stays one, unless the variable's type asks for a collection.
    fn parsed(&mut self, value: Value, declared: Option<&Type>) -> Value {
        let is_literal = matches!(declared, None | Some(Type::String | Type::Number | Type::Bool));
        let (Data::Text(text), false) = (&value.data, is_literal) else { return value };
        if let Some(tree) = &text.tree {
            return tree.clone();
        }
        let expr = native::expression(&text.mapped).ok();
        expr.and_then(|expr| self.evaluate(&expr, &LexicalScope::EMPTY).ok()).unwrap_or(value)
    }
}
