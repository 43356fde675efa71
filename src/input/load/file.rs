//! Reads one file of any format but Terraform source.

use std::path::Path;
use std::sync::Arc;

use super::{Contents, format, text};
use crate::input::Options;

use crate::input::files::confine::parent_of;
use crate::input::files::{Files, walk};
use crate::input::inventory::{Inventory, Unread, Unresolved};
use crate::text::{Error, Gap, SourceFile, Span};

pub fn read(path: &Path, options: &Options, named: bool, must_be_known: bool) -> Contents {
    if walk::is_terragrunt(path) && options.files.is_file(path) {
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
            Err(error) if must_be_known || may_be_policy(path, &options.files) => {
                return failed(error);
            }
            Err(_) => return Contents::default(),
        };
    if !must_be_known && !format::may_matter(file.text()) {
        return Contents::default();
    }
    let (mut contents, formats) = text::read(&file, options, must_be_known);
    let inventory = &mut contents.inventory;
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

/// Whether a file that could not be read may be a policy, rather than an image or a program.
fn may_be_policy(path: &Path, files: &Files) -> bool {
    let is_data = path.extension().is_some_and(|ending| {
        ["json", "yaml", "yml", "template"].iter().any(|known| ending == *known)
    });
    // UTF-32, or UTF-16 without its mark, is not read, but must not pass in silence either.
    let is_wide_text = |bytes: Vec<u8>| {
        let text = String::from_utf8_lossy(&bytes);
        !format::may_matter(&text) && format::may_matter(&text.replace('\0', ""))
    };
    !files.exists(path) || (is_data && files.bytes(path).map_or(true, is_wide_text))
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
    } else if file.text().contains("\"Effect\"") && !file.text().contains("Statement") {
        error(format!("`{name}` holds statements, but not a whole policy"))
            .with_help(r#"put them in {"Version": "2012-10-17", "Statement": [ … ]}"#)
    } else {
        error(format!("`{name}` holds no policy or role in a format that is read")).with_help(
            "give a policy in JSON or YAML, CloudFormation, Terraform, eksctl, Kubernetes manifests or the AWS CLI's JSON",
        )
    }
}
