//! Reads one file of any format but Terraform source.

use std::path::Path;
use std::sync::Arc;

use super::aws_cli::{self, Fragment};
use super::confine::parent_of;
use super::format::{self, Format};
use super::{
    Options, cloudformation, document, eksctl, heredoc, kubernetes, loose, placeholder, terraform,
    walk,
};
use crate::inventory::{Inventory, Unresolved};
use crate::source::{Error, Gap, MappedText, SourceFile, Span};
use crate::syntax::{Node, Value, json, yaml};

/// What a file holds. The scope is empty if that is nothing that matters.
#[derive(Default)]
pub struct Contents {
    pub inventory: Inventory,
    /// What makes sense only with the other files of its scope.
    pub fragments: Vec<Fragment>,
}

impl From<Inventory> for Contents {
    fn from(inventory: Inventory) -> Self {
        Self { inventory, fragments: Vec::new() }
    }
}

pub fn read(path: &Path, options: &Options, named: bool, must_be_known: bool) -> Contents {
    if walk::is_terragrunt(path) && path.is_file() {
        let remedy = "give the output of `terragrunt show -json`, or the module that it calls";
        return not_read(path, "Terragrunt files are not read".to_owned(), Some(remedy.to_owned()))
            .into();
    }
    let failed = |error| {
        Contents::from(Inventory {
            scope: path.display().to_string(),
            errors: vec![error],
            ..Inventory::default()
        })
    };
    let file =
        match if named { options.files.read_argument(path) } else { options.files.read(path) } {
            Ok(file) => file,
            Err(error) if must_be_known || is_refusal_of_text(path, &error) => {
                return failed(error);
            }
            Err(_) => return Contents::default(),
        };
    if !must_be_known && !format::may_matter(file.text()) {
        return Contents::default();
    }
    let mut reader =
        Reader { options, must_be_known, formats: Vec::new(), contents: Contents::default() };
    reader.file(&file);
    let Reader { formats, contents: Contents { mut inventory, fragments }, .. } = reader;
    if formats.is_empty() && inventory.errors.is_empty() && inventory.unresolved.is_empty() {
        return if must_be_known { failed(unrecognised(&file)) } else { Contents::default() };
    }
    let is_scope = file.path().is_none() || formats.iter().any(|format| format.is_scope());
    inventory.scope =
        if is_scope { file.name().to_owned() } else { parent_of(path).display().to_string() };
    if !inventory.files.iter().any(|known| Arc::ptr_eq(known, &file)) {
        inventory.files.push(file);
    }
    Contents { inventory, fragments }
}

/// A file that could hold IAM, and that is left unread on purpose.
pub fn not_read(path: &Path, reason: String, remedy: Option<String>) -> Inventory {
    let span = Span::whole(&SourceFile::in_memory(path.display().to_string(), ""));
    let unresolved = vec![Unresolved::new(Gap { reason, remedy, span })];
    Inventory { scope: path.display().to_string(), unresolved, ..Inventory::default() }
}

/// Whether a file that could not be read may be a policy, rather than an image or a program.
fn is_refusal_of_text(path: &Path, error: &Error) -> bool {
    let is_data = path.extension().is_some_and(|ending| {
        ["json", "yaml", "yml", "template"].iter().any(|known| ending == *known)
    });
    !path.exists() || (is_data && !error.message.contains("binary file"))
}

fn unrecognised(file: &Arc<SourceFile>) -> Error {
    let name = file.name();
    let error = |message: String| Error::new("unknown-format", message);
    let first_word = file.text().split('\t').next().unwrap_or_default();
    if file.text().trim().is_empty() {
        error(format!("`{name}` is empty"))
    } else if ["ROLE", "POLICY", "USER", "GROUP", "INSTANCEPROFILE", "ATTACHEDPOLICIES"].iter().any(
        |word| first_word.starts_with(word) && first_word.chars().all(|c| c.is_ascii_uppercase()),
    ) {
        error(format!("`{name}` is the AWS CLI's text output, which leaves out condition keys"))
            .with_help("run the command again with `--output json`")
    } else {
        error(format!("`{name}` holds no policy or role in a format that is read")).with_help(
            "give a policy in JSON or YAML, CloudFormation, Terraform, eksctl, Kubernetes manifests or the AWS CLI's JSON",
        )
    }
}

struct Reader<'a> {
    options: &'a Options,
    must_be_known: bool,
    /// Of the documents that were recognised.
    formats: Vec<Format>,
    contents: Contents,
}

impl Reader<'_> {
    fn file(&mut self, file: &Arc<SourceFile>) {
        let mut whole = MappedText::new(&Span::whole(file));
        let name = loose::name_of(file.name());
        let is_script = heredoc::is_script(file);
        let parsed = (!is_script).then(|| parse_file(file));
        if let Some(Ok(documents)) = parsed {
            documents.into_iter().for_each(|document| self.document(document, name, false));
            if !self.formats.is_empty() || !self.must_be_known {
                return;
            }
        }
        let embedded =
            if is_script || self.must_be_known { heredoc::all_in(file) } else { Vec::new() };
        if embedded.is_empty() && !is_script {
            whole.push_verbatim(&Span::whole(file));
            self.text(&whole, name, self.must_be_known && is_data(file));
        }
        for heredoc in embedded {
            self.text(&heredoc.text, heredoc.target.as_deref().map_or(name, loose::name_of), false);
        }
    }

    /// Reads text that may need its placeholders filled before it parses.
    fn text(&mut self, text: &MappedText, name: &str, must_parse: bool) {
        let (parsed, filled) = match parse_text(text) {
            Ok(documents) => (Ok(documents), false),
            Err(error)
                if text.text().contains("AWS::IAM::") || format::has_directives(text.text()) =>
            {
                (Err(error), false)
            }
            Err(error) => match placeholder::fill_text(text, self.options) {
                Some(filled) => (parse_text(&filled), true),
                None => (Err(error), false),
            },
        };
        match parsed {
            Ok(documents) => {
                documents.into_iter().for_each(|document| self.document(document, name, filled))
            }
            Err(error) => self.failure(text.text(), error, must_parse),
        }
    }

    fn failure(&mut self, text: &str, error: Error, must_parse: bool) {
        let is_ours = format::is_meant_for_iam(text);
        let is_template = format::has_directives(text);
        let advice = "render the template first, or give the Terraform module that reads it";
        match &error.span {
            _ if self.must_be_known && is_template && (is_ours || must_parse) => {
                self.contents.inventory.errors.push(error.with_help(advice))
            }
            // A Helm chart's manifests hold no policy.
            Some(span) if is_template && is_ours && text.contains("Statement") => {
                let gap = Gap::new("this template's loops and conditions are not expanded", span);
                self.contents.inventory.unresolved.push(Unresolved {
                    holds_iam: true,
                    ..Unresolved::new(gap.with_remedy(advice))
                });
            }
            _ if must_parse || (is_ours && !is_template) => {
                self.contents.inventory.errors.push(error)
            }
            _ => {}
        }
    }

    fn document(&mut self, mut document: Node, name: &str, filled: bool) {
        let Some(format) = Format::of(&document) else { return };
        if format.takes_placeholders() && !filled {
            placeholder::fill_tree(&mut document, self.options);
        }
        let (options, inventory) = (self.options, &mut self.contents.inventory);
        match format {
            Format::Policy => loose::read(document, name, inventory),
            Format::CloudFormation => cloudformation::read(&document, options, inventory),
            Format::TerraformExport => inventory.absorb(terraform::load_export(&document, options)),
            Format::Eksctl => eksctl::read(&document, options, inventory),
            Format::Account | Format::CliOutput => {
                aws_cli::read(document, name, inventory, &mut self.contents.fragments)
            }
            Format::Manifest => kubernetes::manifest(&document, inventory),
        }
        self.formats.push(format);
    }
}

/// Whether a file is JSON or YAML by its name or its start, so that a syntax error is worth telling.
fn is_data(file: &SourceFile) -> bool {
    let name = file.name().to_lowercase();
    let has_ending =
        [".json", ".yaml", ".yml", ".template"].iter().any(|ending| name.ends_with(ending));
    !file.text().trim().is_empty() && (has_ending || is_json(file.text()))
}

fn is_json(text: &str) -> bool {
    format::after_comments(text).starts_with(['{', '['])
}

fn parse_file(file: &Arc<SourceFile>) -> Result<Vec<Node>, Error> {
    if document::is_percent_encoded(file.text()) {
        return Ok(vec![document::decode(file.text(), &Span::whole(file))?]);
    }
    let is_yaml = [".yaml", ".yml"].iter().any(|ending| file.name().ends_with(ending));
    if !is_json(file.text()) {
        return yaml::parse(file)?.into_iter().map(unquoted).collect();
    }
    json::parse(file)
        .map(|document| vec![document])
        .or_else(|error| if is_yaml { yaml::parse(file) } else { Err(error) })
}

fn parse_text(text: &MappedText) -> Result<Vec<Node>, Error> {
    if document::is_percent_encoded(text.text()) {
        Ok(vec![document::decode(text.text(), text.whole())?])
    } else if is_json(text.text()) {
        Ok(vec![json::parse_mapped(text)?])
    } else {
        yaml::parse_mapped(text)?.into_iter().map(unquoted).collect()
    }
}

/// A document that is one string of JSON, as `terraform output` and `--query Policy` print it.
fn unquoted(node: Node) -> Result<Node, Error> {
    match &node.value {
        Value::String(text) if is_json(text) || document::is_percent_encoded(text) => {
            document::decode(text, &node.span)
        }
        _ => Ok(node),
    }
}
