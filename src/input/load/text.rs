//! Finds the documents in a file's text, and hands each to the reader of its format.

use std::sync::Arc;

use super::Contents;
use super::format::{self, Format};
use crate::input::inventory::Unresolved;
use crate::input::{
    Options, aws_cli, cloudformation, document, eksctl, helm_command, heredoc, kubernetes,
    placeholder, policy_file, shell, terraform,
};
use crate::text::Origin;
use crate::text::{Error, Flag, Gap, MappedText, Node, SourceFile, Span, Value, json, yaml};

/// What the file holds, and the formats of the documents that were recognised.
pub fn read(
    file: &Arc<SourceFile>,
    options: &Options,
    must_be_known: bool,
) -> (Contents, Vec<Format>) {
    let commands = if heredoc::is_script(file) { shell::commands(file) } else { Vec::new() };
    let options = &*shell::with_variables(&commands, options);
    let mut reader =
        Reader { options, must_be_known, formats: Vec::new(), contents: Contents::default() };
    reader.file(file);
    for release in commands.iter().filter_map(|command| helm_command::release(command, options)) {
        release.add_to(&mut reader.contents.inventory);
        reader.formats.push(Format::Manifest);
    }
    (reader.contents, reader.formats)
}

struct Reader<'a> {
    options: &'a Options,
    must_be_known: bool,
    formats: Vec<Format>,
    contents: Contents,
}

impl Reader<'_> {
    fn file(&mut self, file: &Arc<SourceFile>) {
        let name = policy_file::name_of(file.name());
        if heredoc::is_script(file) {
            return self.embedded(file, name);
        }
        let must_parse = self.must_be_known && is_data(file);
        match parse_file(file) {
            Ok(documents) => {
                documents.into_iter().for_each(|document| self.document(document, name, false))
            }
            Err(_) if self.must_be_known && heredoc::is_page(file) => {}
            Err(error) => {
                let mut whole = MappedText::new(&Span::whole(file));
                whole.push_verbatim(&Span::whole(file));
                self.with_placeholders(&whole, name, error, must_parse);
            }
        }
        // Pasted commands and pages of documentation have no telling name.
        if self.must_be_known
            && self.formats.is_empty()
            && self.contents.inventory.errors.is_empty()
        {
            self.embedded(file, name);
        }
    }

    fn embedded(&mut self, file: &Arc<SourceFile>, name: &str) {
        for heredoc::Heredoc { text, target } in heredoc::all_in(file) {
            let name = target.as_deref().map_or(name, policy_file::name_of);
            match parse_text(&text) {
                Ok(documents) => {
                    documents.into_iter().for_each(|document| self.document(document, name, false))
                }
                Err(error) => self.with_placeholders(&text, name, error, false),
            }
        }
    }

    /// Tries text that did not parse again, in case a placeholder stands for a whole value.
    fn with_placeholders(&mut self, text: &MappedText, name: &str, error: Error, must_parse: bool) {
        let has_own_syntax =
            text.text().contains("AWS::IAM::") || format::has_directives(text.text());
        let filled = if has_own_syntax { None } else { placeholder::fill_text(text, self.options) };
        match filled.map_or(Err(error), |filled| parse_text(&filled)) {
            Ok(documents) => {
                documents.into_iter().for_each(|document| self.document(document, name, true))
            }
            Err(error) => self.failure(text.text(), error, must_parse),
        }
    }

    fn failure(&mut self, text: &str, error: Error, must_parse: bool) {
        let is_ours = format::is_meant_for_iam(text);
        let is_template = format::has_directives(text) || format::has_spliced_lines(text);
        let advice = "render the template first, or give the Terraform module that reads it";
        match &error.span {
            _ if self.must_be_known && is_template && (is_ours || must_parse) => {
                self.contents.inventory.errors.push(error.with_help(advice))
            }
            // A Helm chart's manifests hold no policy.
            Some(span) if is_template && is_ours && text.contains("Statement") => {
                let gap = Gap::new("this template's loops and conditions are not expanded", span);
                self.contents.inventory.unresolved.push(Unresolved {
                    // Terraform reads a template of its own wherever a module uses it.
                    holds_iam: !text.contains("%{"),
                    ..Unresolved::new(gap.with_remedy(advice))
                });
            }
            Some(span) if is_template && is_ours && format::has_node_class(text) => {
                self.contents.inventory.assumptions.push(Flag::Settings.overrides(format!(
                    "the node class in `{}` is left out, because it is a template",
                    span.file().name()
                )));
            }
            _ if must_parse || (is_ours && !is_template) => {
                self.contents.inventory.errors.push(error)
            }
            _ => {}
        }
    }

    fn document(&mut self, mut document: Node, name: &str, filled: bool) {
        // What `aws cloudformation get-template` prints.
        if let Some(body) = document.get("TemplateBody").filter(|body| body.text().is_none()) {
            document.span.file().mark_read_only(Origin::AwsCli);
            document = body.clone();
        }
        let Some(format) = Format::of(&document) else { return };
        if format.takes_placeholders() && !filled {
            placeholder::fill_tree(&mut document, self.options);
        }
        let (options, inventory) = (self.options, &mut self.contents.inventory);
        match format {
            Format::Policy => policy_file::read(document, name, inventory),
            Format::CloudFormation => {
                self.contents.crossings = cloudformation::read(&document, options, inventory)
            }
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
