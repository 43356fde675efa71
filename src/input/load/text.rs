//! Finds the documents in a file's text, and hands each to the reader of its format.

use std::sync::Arc;

use super::format::{self, Format};
use super::parse::{is_data, is_json, parse_file, parse_text};
use super::{Contents, unread};
use crate::iam::policy::Kind;
use crate::input::errors::ticket::Ticket;
use crate::input::inventory::{NamedPolicy, Unread, Unresolved};
use crate::input::shape::{self, Search};
use crate::input::{
    Options, aws_cli, cloudformation, eksctl, helm_command, heredoc, kubernetes, operators,
    placeholder, policy_file, serverless, shell, terraform,
};
use crate::text::Origin;
use crate::text::{Error, Gap, MappedText, Node, SourceFile, Span, json};

/// What the file holds, and the formats of the documents that were recognised.
pub fn read(
    file: &Arc<SourceFile>,
    options: &Options,
    named: bool,
    must_be_known: bool,
) -> (Contents, Vec<Format>) {
    let commands = if heredoc::is_script(file) { shell::commands(file) } else { Vec::new() };
    let options = &*shell::with_variables(&commands, options);
    let mut reader = Reader {
        options,
        named,
        must_be_known,
        formats: Vec::new(),
        contents: Contents::default(),
    };
    reader.file(file);
    reader.contents.inventory.unresolved.extend(unread::downloads(&commands, options));
    for release in commands.iter().filter_map(|command| helm_command::release(command, options)) {
        release.add_to(&mut reader.contents.inventory);
        reader.formats.push(Format::Manifest);
    }
    (reader.contents, reader.formats)
}

/// What the documents among a ticket's prose hold.
pub fn read_ticket(ticket: &Ticket, options: &Options) -> Contents {
    let (formats, contents) = Default::default();
    let mut reader = Reader { options, named: true, must_be_known: false, formats, contents };
    for document in &ticket.documents {
        let before = reader.contents.inventory.policies.len();
        reader.document(document.tree.clone(), &document.name, false);
        if document.is_scp {
            let inventory = &mut reader.contents.inventory;
            let found =
                inventory.policies.extract_if(before.., |named| !named.kind.has_principals());
            inventory
                .organization_policies
                .extend(found.map(|named| NamedPolicy { kind: Kind::Scp, ..named }));
        }
    }
    let inventory = &mut reader.contents.inventory;
    ticket.file.name().clone_into(&mut inventory.scope);
    inventory.files.push(Arc::clone(&ticket.file));
    reader.contents
}

struct Reader<'a> {
    options: &'a Options,
    named: bool,
    must_be_known: bool,
    formats: Vec<Format>,
    contents: Contents,
}

impl Reader<'_> {
    fn file(&mut self, file: &Arc<SourceFile>) {
        let name = policy_file::name_of(file.name());
        if heredoc::is_script(file) || heredoc::is_page(file) {
            return self.embedded(file, name);
        }
        let (is_data, parsed) = (is_data(file), parse_file(file));
        let is_structured =
            parsed.as_ref().is_ok_and(|all| all.iter().all(|node| node.text().is_none()));
        // Pasted commands and notes have no telling name.
        if !is_data && !is_structured {
            self.embedded(file, name);
            if self.has_found() {
                return;
            }
        }
        let is_meant = || shape::is_meant_as_policy(file.text());
        if !is_data && format::is_prose(file.text()) && !is_structured {
            if is_meant() {
                self.not_read("a policy in this text is not read", file);
            }
            return;
        }
        match parsed {
            Ok(documents) => {
                documents.into_iter().for_each(|document| self.document(document, name, false));
            }
            Err(error) => {
                let whole = MappedText::verbatim(&Span::whole(file));
                return self.with_placeholders(&whole, name, error, self.must_be_known && is_data);
            }
        }
        if !self.has_found() && !is_structured && is_meant() {
            // YAML takes JSON after a stray character for one long string.
            self.contents.inventory.errors.extend(json::parse(file).err());
        } else if !self.has_found() && is_structured && self.must_be_known {
            self.embedded(file, name);
        }
    }

    fn has_found(&self) -> bool {
        let inventory = &self.contents.inventory;
        !self.formats.is_empty() || !inventory.errors.is_empty() || !inventory.unresolved.is_empty()
    }

    fn not_read(&mut self, reason: &str, file: &Arc<SourceFile>) {
        let gap =
            Gap::new(reason, &Span::new(file, 0..0)).with_remedy("save it as a file of its own");
        self.contents.inventory.unresolved.push(Unresolved::of(Unread::Policy, file.name(), gap));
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
            text.text().contains("AWS::IAM::") || text.text().lines().any(format::has_directive);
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
        let is_template = error.span.as_ref().is_some_and(format::is_template);
        let advice = "render the template first, or give the Terraform module that reads it";
        match &error.span {
            _ if self.must_be_known && is_template && (is_ours || must_parse) => {
                self.contents.inventory.errors.push(error.with_help(advice))
            }
            Some(span) if is_template && is_ours && format::has_iam(text) => {
                let gap = Gap::new("this template's loops and conditions are not expanded", span);
                self.contents.inventory.unresolved.push(Unresolved {
                    // Terraform and Helm render their templates wherever they are used.
                    holds_iam: !text.contains("%{") && !text.contains("apiVersion:"),
                    ..Unresolved::of(Unread::File, span.file().name(), gap.with_remedy(advice))
                });
            }
            Some(span) if is_template && is_ours && format::has_node_class(text) => {
                let name = span.file().name();
                let reason =
                    format!("the node class in `{name}` is left out, because it is a template");
                let gap = Gap::new(reason, span).with_remedy(advice);
                self.contents.inventory.unresolved.push(Unresolved::new(gap));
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
        let is_for_paths = self.options.reads_runtime() && kubernetes::rights::is_object(&document);
        let other = if is_for_paths { Format::Manifest } else { Format::Other };
        let format = Format::of(&document).unwrap_or(other);
        if format == Format::Manifest {
            self.search(&document, name);
        } else if format == Format::Other && !self.search(&document, name) {
            return;
        }
        if format.takes_placeholders() && !filled {
            placeholder::fill_tree(&mut document, self.options);
        }
        let (options, inventory) = (self.options, &mut self.contents.inventory);
        match format {
            Format::Policy => policy_file::read(document, name, inventory),
            Format::CloudFormation => {
                cloudformation::retype(&mut document);
                self.contents.crossings = cloudformation::read(&document, options, inventory)
            }
            Format::TerraformExport => inventory.absorb(terraform::load_export(&document, options)),
            Format::Eksctl => {
                eksctl::read(&document, options, inventory);
                self.search(&document, name);
            }
            Format::Account | Format::CliOutput => {
                aws_cli::read(document, name, inventory, &mut self.contents.fragments)
            }
            Format::Serverless => {
                self.contents.crossings = serverless::read(&document, options, inventory)
            }
            Format::Operator => {
                kubernetes::manifest(&document, inventory);
                self.contents.objects.extend_from_slice(operators::objects(&document));
            }
            Format::Other => {}
            Format::Manifest => kubernetes::manifest(&document, inventory),
        }
        self.formats.push(format);
    }

    /// Looks for policies by their shape, and says whether there are any.
    fn search(&mut self, document: &Node, name: &str) -> bool {
        let inventory = &mut self.contents.inventory;
        if document.text().is_some() || !shape::may_hold_policy(document) {
            return false;
        }
        if document.items().iter().all(shape::is_statement) {
            let gap = Gap::new(
                format!("`{name}` holds statements, but not a whole policy"),
                &document.span,
            )
            .with_remedy(r#"put them in {"Version": "2012-10-17", "Statement": [ … ]}"#);
            if self.must_be_known {
                inventory.errors.push(Error::new("unknown-format", gap.reason).suggest(gap.remedy));
                return false;
            }
            inventory.unresolved.push(Unresolved::of(Unread::Policy, name, gap));
        }
        let before = inventory.found_policies.len();
        let mut search = Search::new(inventory, Some(self.options));
        let is_object = document.get("apiVersion").is_some();
        search.address = if is_object { operators::address(document) } else { name.to_owned() };
        // Programs write JSON, and the strings in it are mostly samples, events and logs.
        if self.named || is_object || !is_json(document.span.file().text()) {
            search.document(document);
        } else {
            search.document_without_strings(document);
        }
        inventory.found_policies.len() > before
    }
}
