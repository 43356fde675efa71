//! The kinds of policy, and the elements that each requires or forbids.

use super::{Policy, Statement};
use crate::text::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Customer managed, which boundaries are too.
    Managed,
    Inline,
    /// An identity policy in a loose file, which could become managed or inline.
    Identity,
    Session,
    Scp,
    Rcp,
    Trust,
    Key,
    Endpoint,
    /// Any other resource policy: a queue's, a bucket's.
    Resource,
}

impl Kind {
    pub fn has_principals(self) -> bool {
        matches!(self, Self::Rcp | Self::Trust | Self::Key | Self::Endpoint | Self::Resource)
    }

    /// With its article: "an identity policy".
    pub fn describe(self) -> &'static str {
        match self {
            Self::Managed => "a managed policy",
            Self::Inline => "an inline policy",
            Self::Identity => "an identity policy",
            Self::Session => "a session policy",
            Self::Scp => "a service control policy",
            Self::Rcp => "a resource control policy",
            Self::Trust => "a trust policy",
            Self::Key => "a key policy",
            Self::Endpoint => "a VPC endpoint policy",
            Self::Resource => "a resource policy",
        }
    }
}

impl Policy {
    /// The kind that a document with no surroundings looks like.
    pub fn apparent_kind(&self) -> Kind {
        if self.statements.iter().all(|statement| statement.principals.is_none()) {
            return Kind::Identity;
        }
        let clauses = || self.statements.iter().filter_map(|statement| statement.actions.as_ref());
        let all_of = |prefix: &str| {
            clauses()
                .flat_map(|actions| &actions.items)
                .all(|item| item.text.to_lowercase().starts_with(prefix))
        };
        match self.statements.iter().all(|statement| statement.resources.is_none()) {
            true if all_of("sts:") => Kind::Trust,
            _ if all_of("kms:") => Kind::Key,
            _ => Kind::Resource,
        }
    }

    /// Everything that stops this document from being evaluated as `kind`.
    pub fn problems_as(&self, kind: Kind) -> Vec<Error> {
        let whole = self.statements.iter().filter(|statement| statement.gap.is_none());
        let misfits = whole.flat_map(|statement| misfits(statement, kind));
        self.problems.iter().cloned().chain(misfits).collect()
    }
}

fn misfits(statement: &Statement, kind: Kind) -> Vec<Error> {
    let described = kind.describe();
    let missing = |element: &str| {
        let message = format!("a statement in {described} needs `{element}`");
        Error::new("missing-element", message).at(&statement.anchor())
    };
    let forbidden = |element: &str, span| {
        Error::new("misplaced-element", format!("`{element}` is not allowed in {described}"))
            .at(span)
    };
    let mut errors = Vec::new();
    // KMS accepts a statement without an action or resource, which then does nothing.
    if statement.actions.is_none() && kind != Kind::Key {
        errors.push(missing("Action"));
    }
    match (&statement.resources, kind) {
        (Some(resources), Kind::Trust) => errors.push(forbidden("Resource", &resources.key_span)),
        (Some(_), _) | (None, Kind::Trust | Kind::Key | Kind::Resource) => {}
        (None, _) => errors.push(missing("Resource")),
    }
    match &statement.principals {
        None if kind.has_principals() => errors.push(missing("Principal")),
        Some(principals)
            if !kind.has_principals() || (principals.negated && kind == Kind::Trust) =>
        {
            let element = if principals.negated { "NotPrincipal" } else { "Principal" };
            errors.push(forbidden(element, &principals.key_span));
        }
        _ => {}
    }
    errors
}
