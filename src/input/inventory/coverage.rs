//! What could hold IAM, and was not read. With what is switched off, it makes the coverage list.

use crate::text::Gap;

/// Something that was not read, or not understood.
#[derive(Clone, Debug)]
pub struct Unresolved {
    pub gap: Gap,
    pub kind: Unread,
    /// Its address, logical id or ARN. Without one, its file stands for it.
    pub what: Option<String>,
    /// It is known to hold IAM, so a check that passed without it would mean little.
    pub holds_iam: bool,
    /// The Terraform address of a module that was not read.
    pub module: Option<String>,
    /// That module's `source`.
    pub source: Option<String>,
}

/// The kinds of gap, by which the list is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Unread {
    /// A Terraform module that is not on disk.
    Module,
    /// A nested stack, a stack set or a chart whose template is elsewhere.
    Template,
    /// A whole file, such as one that is encrypted or is a program's source.
    File,
    /// A resource or object whose IAM is not read.
    Resource,
    /// A policy whose whole text is not known.
    Policy,
    /// A policy or group that is attached here, and defined elsewhere.
    Reference,
    /// An AWS managed policy that is not in the catalogue.
    ManagedPolicy,
    /// A part of a policy, a setting or a condition.
    Value,
}

impl Unresolved {
    /// A value that is not known. Anything larger is better entered with [`Unresolved::of`].
    pub fn new(gap: Gap) -> Self {
        Self { gap, kind: Unread::Value, what: None, holds_iam: false, module: None, source: None }
    }

    pub fn of(kind: Unread, what: impl Into<String>, gap: Gap) -> Self {
        Self { kind, what: Some(what.into()), ..Self::new(gap) }
    }

    pub fn what(&self) -> &str {
        self.what.as_deref().unwrap_or(self.gap.span.file().name())
    }
}
