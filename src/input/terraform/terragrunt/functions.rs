//! Terragrunt's own functions. Those that would run a command or call AWS give an unknown.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::config::slashed;
use super::inputs::deep_merge;
use super::{Config, File, Site, UNIT_FILES};
use crate::input::files::confine::parent_of;
use crate::input::files::normalize;
use crate::input::terraform::eval::{Evaluator, Functions};
use crate::input::terraform::functions::files;
use crate::input::terraform::value::{Evaluated, Map, Stop, Value, invalid};
use crate::text::{Error, Flag, Gap, Span};

/// Terraform's functions whose first argument is a path, which here starts at the file.
const TAKE_A_PATH: [&str; 12] = [
    "abspath",
    "file",
    "filebase64",
    "filebase64sha256",
    "filebase64sha512",
    "fileexists",
    "filemd5",
    "fileset",
    "filesha1",
    "filesha256",
    "filesha512",
    "templatefile",
];

const TAKE_VARIABLES: [&str; 8] =
    ["apply", "console", "destroy", "import", "plan", "push", "refresh", "test"];

impl Functions for File {
    fn call(
        &self,
        evaluator: &mut Evaluator<'_>,
        name: &str,
        mut arguments: Vec<Value>,
        span: &Span,
    ) -> Evaluated {
        if !matches!(name, "lookup" | "element" | "length" | "merge") {
            arguments = arguments.iter().map(|x| evaluator.forced(x)).collect::<Evaluated<_>>()?;
        }
        let outcome = self.compute(evaluator, name, arguments, span);
        if let Err(Stop::Unknown(gap)) = &outcome {
            evaluator.may_fail(gap);
        }
        outcome
    }
}

impl File {
    fn compute(
        &self,
        evaluator: &mut Evaluator<'_>,
        name: &str,
        mut arguments: Vec<Value>,
        span: &Span,
    ) -> Evaluated {
        let text = |text: &str| Ok(Value::text(text, span));
        let needs_more = || invalid(format!("`{name}` needs an argument"), span);
        let first = || arguments.first().ok_or_else(needs_more)?.exact_text();
        if let Some(path) = self.path_function(evaluator, name, &arguments, span)? {
            return text(&slashed(&path));
        }
        match name {
            "find_in_parent_folders" => self.find_in_parents(evaluator, &arguments, span),
            "read_terragrunt_config" => self.read(evaluator, &first()?, arguments.get(1), span),
            "read_tfvars_file" => {
                let path = self.config.site.on_disk(&self.config.site.folder.join(&*first()?));
                let values = evaluator.variable_file(&path).map_err(|error| caught(error, span))?;
                Ok(values.to_json(span))
            }
            "get_env" => Ok(from_environment(evaluator, &first()?, arguments.get(1), span)),
            "get_aws_account_id" => text(&evaluator.options.account()),
            "get_terraform_command" => text("apply"),
            "get_terraform_commands_that_need_vars" => {
                Ok(Value::tuple(TAKE_VARIABLES.map(|name| Value::text(name, span)).into(), span))
            }
            "get_terragrunt_source_cli_flag" => text(""),
            "mark_as_read" => Ok(arguments.first().ok_or_else(needs_more)?.clone()),
            "deep_merge" => {
                let mut given = arguments.iter().filter(|argument| !argument.is_null());
                given.try_fold(Value::map(Map::default(), span), |all, next| deep_merge(&all, next))
            }
            "run_cmd" => Ok(self.opaque(name, &arguments, "would run a command", span)),
            "sops_decrypt_file" => {
                Ok(self.opaque(name, &arguments, "would decrypt a secret", span))
            }
            _ if TAKE_A_PATH.contains(&name) => {
                let path = self.folder().join(&*first()?);
                let path = if name == "abspath" { path } else { self.config.site.on_disk(&path) };
                arguments[0] = Value::text(&slashed(&path), span);
                match evaluator.apply(name, arguments, span) {
                    // A unit often reads a file of secrets that is not in the repository.
                    Err(Stop::Error(error)) if error.code == files::MISSING => {
                        Err(caught(error, span))
                    }
                    outcome => outcome,
                }
            }
            _ => evaluator.apply(name, arguments, span),
        }
    }

    /// The functions that say where things are.
    fn path_function(
        &self,
        evaluator: &Evaluator<'_>,
        name: &str,
        arguments: &[Value],
        span: &Span,
    ) -> Evaluated<Option<PathBuf>> {
        let (here, options) = (&self.config.site.folder, evaluator.options);
        // A copy of a repository has no `.git`, and its top is what the user named.
        let top = || options.files.repository_of(here).unwrap_or(&self.config.shared.base);
        let between = |from: &Path, to: &Path| pathdiff::diff_paths(to, from).unwrap_or_default();
        Ok(Some(match name {
            "get_terragrunt_dir" => here.clone(),
            "get_original_terragrunt_dir" => self.config.unit.clone(),
            "get_parent_terragrunt_dir" => self.parent(arguments, span)?,
            "path_relative_to_include" => between(&self.parent(arguments, span)?, here),
            "path_relative_from_include" => between(here, &self.parent(arguments, span)?),
            "get_repo_root" => top().to_owned(),
            "get_path_from_repo_root" => between(top(), here),
            "get_path_to_repo_root" => between(here, top()),
            _ => return Ok(None),
        }))
    }

    /// The folder of the included file that a call means: its own, the only one, or the one named.
    fn parent(&self, arguments: &[Value], span: &Span) -> Evaluated<PathBuf> {
        let includes = &self.config.layers[..self.config.own];
        let layer = match (includes, arguments.first()) {
            _ if self.is_included() => self.layer(),
            ([], _) => self.layer(),
            ([only], _) => only,
            (_, label) => {
                let label = label.and_then(Value::as_str);
                let named = includes.iter().find(|layer| Some(layer.label.as_str()) == label);
                named.ok_or_else(|| invalid("this needs the label of an `include`", span))?
            }
        };
        match &layer.gap {
            Some(gap) => Err(Stop::Unknown(Arc::clone(gap))),
            None => Ok(parent_of(&layer.path).to_owned()),
        }
    }

    fn find_in_parents(
        &self,
        evaluator: &mut Evaluator<'_>,
        arguments: &[Value],
        span: &Span,
    ) -> Evaluated {
        let name = arguments.first().map(Value::exact_text).transpose()?;
        let names = name.as_deref().filter(|name| !name.is_empty());
        let names = names.map_or(UNIT_FILES.to_vec(), |name| vec![name]);
        let site = &self.config.site;
        for folder in site.folder.ancestors().skip(1) {
            for path in names.iter().map(|name| folder.join(name)) {
                evaluator.spend(1, span)?;
                if evaluator.reader.permit(&site.on_disk(&path)).is_ok() {
                    return Ok(Value::text(&slashed(&path), span));
                }
            }
        }
        let message = format!("no folder above the unit has `{}`", names[0]);
        arguments.get(1).cloned().ok_or_else(|| invalid(message, span).into())
    }

    fn read(
        &self,
        evaluator: &mut Evaluator<'_>,
        path: &str,
        default: Option<&Value>,
        span: &Span,
    ) -> Evaluated {
        let Config { site, unit, shared, .. } = &*self.config;
        let path = normalize(&site.folder.join(path));
        let path = site.unit_file(&path, evaluator).unwrap_or(path);
        if let Err(error) = evaluator.reader.permit(&site.on_disk(&path)) {
            return default.cloned().ok_or_else(|| caught(error, span));
        }
        let name = format!("read_terragrunt_config({})", shared.name_of(&path));
        let site = Site { folder: parent_of(&path).to_owned(), addition: None, ..site.clone() };
        Ok(evaluator.remember(name.clone(), span, |evaluator| {
            let config = Config::open(evaluator, name, &path, site, unit, shared);
            Ok(config.map_err(|error| caught(error, span))?.to_value(evaluator))
        }))
    }

    /// A result that differs from unit to unit, and is the same for the same arguments within one.
    fn opaque(&self, name: &str, arguments: &[Value], why: &str, span: &Span) -> Value {
        let Config { shared, site, .. } = &*self.config;
        let base = format!("{}/", slashed(&shared.base));
        let portable = |argument: &Value| match argument.as_str() {
            Some(text) => Value::text(&text.replace(&base, ""), span),
            None => argument.clone(),
        };
        let arguments: Vec<_> = arguments.iter().map(portable).collect();
        let call = Value::derived_name(name, &arguments);
        let gap = Gap::new(format!("`{name}` {why}, which iamcheck never does"), span)
            .with_remedy("give the module's variable with `--var`, or give the output of `terragrunt show -json`");
        Value::unknown(format!("{}:{call}", shared.name_of(&site.folder)), &Arc::new(gap), span)
    }
}

/// Only `--var` and `TF_VAR_` stand for the environment, which may hold secrets.
fn from_environment(
    evaluator: &mut Evaluator<'_>,
    name: &str,
    default: Option<&Value>,
    span: &Span,
) -> Value {
    let options = evaluator.options;
    let exported = || options.tf_var(name.strip_prefix("TF_VAR_")?);
    if let Some(given) = options.var(name).or_else(exported) {
        return Value::text(given, span);
    }
    match (name, &options.region, default) {
        ("AWS_REGION" | "AWS_DEFAULT_REGION", Some(region), _) => Value::text(region, span),
        // An empty default only keeps Terragrunt from stopping.
        (_, _, Some(default)) if default.as_str() != Some("") => {
            evaluator.assume(
                Flag::Var.overrides(format!("`{name}` is not set, so `get_env` gives its default")),
            );
            default.clone()
        }
        ("AWS_REGION" | "AWS_DEFAULT_REGION", ..) => Value::text(&options.region(), span),
        _ => {
            let gap = Gap::of_hole(name.to_owned(), span);
            let gap = gap.with_remedy(format!("pass `--var {name}=VALUE`"));
            Value::unknown(name.to_owned(), &Arc::new(gap), span)
        }
    }
}

/// An error that `try` catches, and that otherwise leaves a value unknown.
fn caught(error: Error, span: &Span) -> Stop {
    invalid(error.message, error.span.as_ref().unwrap_or(span)).suggest(error.help).into()
}
