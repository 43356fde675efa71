//! The expressions by which a module or a template names values, for `fix` to write.

use std::path::PathBuf;

use crate::text::Span;

/// What one instance of a Terraform module, or one template, can refer to.
#[derive(Debug)]
pub struct Terms {
    /// The module's canonical folder, or the template's path.
    pub home: PathBuf,
    /// Those to prefer come first.
    pub all: Vec<Term>,
}

#[derive(Debug)]
pub struct Term {
    /// `var.cluster_name`, `aws_kms_key.ebs.arn` or `Queue.Arn`.
    pub expression: String,
    pub value: String,
    /// The inside of the string that the value comes from, if it is written out whole.
    pub literal: Option<Span>,
    /// The resource that it refers to, which cannot refer to itself.
    pub resource: Option<Span>,
}
