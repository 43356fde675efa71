//! Reads one file of any format but Terraform source.

use std::path::Path;
use std::sync::Arc;

use super::{Contents, format, marks, text, unread};
use crate::input::{Options, kubernetes};

use crate::input::files::confine::parent_of;
use crate::input::files::{Files, walk};
use crate::input::inventory::{Inventory, Unread, Unresolved};
use crate::text::{Error, Gap, SourceFile, Span, hole};

pub fn read(path: &Path, options: &Options, named: bool, must_be_known: bool) -> Contents {
    if let Some(ticket) = options.ticket.as_ref().filter(|_| path == Path::new("-")) {
        return text::read_ticket(ticket, options);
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
            Err(error) => {
                let error = unreadable(path, error, must_be_known, &options.files);
                return error.map(failed).unwrap_or_default();
            }
        };
    let project = unread::project(&file);
    let is_for_paths = || options.reads_runtime() && kubernetes::rights::may_matter(file.text());
    if !must_be_known && project.is_none() && !marks::may_matter(file.text()) && !is_for_paths() {
        return Contents::default();
    }
    let (mut contents, formats) = text::read(&file, options, named, must_be_known);
    let inventory = &mut contents.inventory;
    inventory.unresolved.extend(project);
    let has_remarks = !inventory.unresolved.is_empty() || !inventory.assumptions.is_empty();
    if formats.is_empty() && inventory.errors.is_empty() && !has_remarks {
        return if must_be_known { failed(unrecognised(&file)) } else { Contents::default() };
    }
    let is_scope = file.path().is_none() || formats.iter().any(|format| format.is_scope());
    inventory.scope =
        if is_scope { file.name().to_owned() } else { parent_of(path).display().to_string() };
    if !inventory.files.iter().any(|known| Arc::ptr_eq(known, &file)) {
        inventory.files.push(file);
    }
    contents
}

/// A file that could hold IAM, and that is left unread on purpose.
pub fn not_read(path: &Path, reason: String, remedy: Option<String>) -> Inventory {
    let span = Span::whole(&SourceFile::in_memory(path.display().to_string(), ""));
    let unresolved = vec![Unresolved::of(
        Unread::File,
        span.file().name(),
        Gap { remedy, ..Gap::new(reason, &span) },
    )];
    Inventory { scope: path.display().to_string(), unresolved, ..Inventory::default() }
}

/// What to report of a file that could not be read. Nothing, if it is an image or a program.
fn unreadable(path: &Path, error: Error, must_be_known: bool, files: &Files) -> Option<Error> {
    let has_ending =
        |endings: &[&str]| path.extension().is_some_and(|own| endings.iter().any(|x| own == *x));
    let is_data = has_ending(&["json", "yaml", "yml", "template"]);
    let is_text = path.extension().is_some() && walk::may_matter(path);
    let Some(bytes) = is_text.then(|| files.bytes(path).ok()).flatten() else {
        return (must_be_known || is_data || !files.exists(path)).then_some(error);
    };
    let text = hole::scrub(String::from_utf8_lossy(&bytes));
    if let Some(at) = text.find('\0').filter(|_| format::is_meant_for_iam(&text)) {
        let span = Span::new(&SourceFile::in_memory(path.display().to_string(), text), at..at + 1);
        return Some(
            Error::new("syntax", "a zero byte is not allowed in text")
                .at(&span)
                .with_help("remove it"),
        );
    }
    // UTF-32, or UTF-16 without its mark, is not read, but must not pass in silence either.
    (must_be_known || format::is_meant_for_iam(&text.replace('\0', ""))).then_some(error)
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
