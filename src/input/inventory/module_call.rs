//! The user's calls to Terraform modules that are someone else's, where findings and fixes belong.

use std::sync::Arc;

use crate::input::modules::Package;
use crate::text::{SourceFile, Span};

/// One instance of a `module` block in the user's own files, whose module was downloaded.
#[derive(Debug)]
pub struct ModuleCall {
    /// The block's label.
    pub name: String,
    pub address: String,
    pub header: Span,
    pub block: Span,
    /// The names of its arguments, each with its expression.
    pub arguments: Vec<(String, Span)>,
    /// Set if the block names a version that could be raised.
    pub release: Option<ModuleRelease>,
    pub variables: Vec<ModuleVariable>,
    pub outputs: Vec<String>,
    pub roles: Vec<ModuleRole>,
    /// Those of the module, and of the modules that it calls.
    pub files: Vec<Arc<SourceFile>>,
    /// Those of the module that makes the call.
    pub caller_files: Vec<Arc<SourceFile>>,
}

#[derive(Debug)]
pub struct ModuleRelease {
    pub package: Package,
    pub version: semver::Version,
    /// The text of the constraint, or of the `ref`.
    pub span: Span,
}

#[derive(Debug)]
pub struct ModuleVariable {
    pub name: String,
    /// Its `type`, as written.
    pub declared: String,
    pub is_required: bool,
    pub value: VariableValue,
}

#[derive(Debug, PartialEq)]
pub enum VariableValue {
    /// Nothing to do with IAM asked for it.
    Unused,
    Bool(bool),
    Text(String),
    Texts(Vec<String>),
    /// Null, or a collection with nothing in it.
    Empty,
    Other,
}

#[derive(Debug)]
pub struct ModuleRole {
    /// As `Identity::label` gives it.
    pub label: String,
    /// How the caller can write the role's name, if the module has an output for it.
    pub expression: Option<String>,
}

impl ModuleCall {
    /// Whether `span` is in the module. Each root reads its own copy of a file, so no other root's is.
    pub fn holds(&self, span: &Span) -> bool {
        self.files.iter().any(|file| Arc::ptr_eq(file, span.file()))
    }

    /// Whether a Terraform address is of something in the module.
    pub fn declares(&self, address: &str) -> bool {
        address.strip_prefix(&self.address).is_some_and(|rest| rest.starts_with('.'))
    }

    pub fn argument(&self, name: &str) -> Option<&Span> {
        self.arguments.iter().find(|(other, _)| other == name).map(|(_, span)| span)
    }

    pub fn role(&self, label: &str) -> Option<&ModuleRole> {
        self.roles.iter().find(|role| role.label == label)
    }
}
