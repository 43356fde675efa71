//! The lines that cause a change: what allows the witness on one side, and refuses it on the other.

use crate::iam::causes::{self, Cause, Fault, NoBackground};
use crate::iam::eval::{Evaluation, Layers, Request};
use crate::iam::policy::{Statement, Truth};
use crate::input::inventory::NamedPolicy;
use crate::text::Span;

/// The statement that allows a change's witness.
#[derive(Clone, Debug)]
pub struct Grant {
    /// The statement, or where the AWS managed policy that holds it is attached.
    pub source: Span,
    /// The part of it that makes the difference.
    pub span: Span,
    pub sid: Option<String>,
    pub managed_policy: Option<String>,
}

/// Why the other side refuses, in the statement that comes closest.
pub fn refusal(layers: &Layers, witness: &Request) -> Vec<Cause> {
    let check = Evaluation::new(layers, witness);
    let mut causes = causes::causes(&check, &check.assess(), &NoBackground);
    causes.retain(|cause| cause.rank == 0);
    causes
}

pub fn grant(
    named: &NamedPolicy,
    statement: &Statement,
    check: &Evaluation<'_>,
    refusal: &[Cause],
) -> Grant {
    if named.aws_managed {
        let (source, managed_policy) = (named.span.clone(), Some(named.name.clone()));
        return Grant { span: source.clone(), source, sid: None, managed_policy };
    }
    let span = refusal.first().and_then(|cause| deciding_part(statement, check, cause));
    Grant {
        source: statement.span.clone(),
        span: span.unwrap_or_else(|| statement.anchor()),
        sid: statement.sid().map(str::to_owned),
        managed_policy: None,
    }
}

fn deciding_part(statement: &Statement, check: &Evaluation<'_>, cause: &Cause) -> Option<Span> {
    let span = match cause.fault {
        Fault::ActionMissing | Fault::ActionMisspelt { .. } | Fault::ActionExcluded { .. } => {
            let clause = statement.actions.as_ref()?;
            let entry =
                clause.items.iter().find(|item| item.pattern.matches(&check.action) == Truth::Yes);
            entry.map_or(&clause.key_span, |item| &item.span)
        }
        Fault::ResourceMissing | Fault::ResourceDiffers { .. } | Fault::ResourceExcluded { .. } => {
            let clause = statement.resources.as_ref()?;
            let entry =
                clause.items.iter().find(|item| check.pattern_matches(&item.pattern) == Truth::Yes);
            entry.map_or(&clause.key_span, |item| &item.span)
        }
        Fault::PrincipalDiffers | Fault::OnlyDelegates => {
            &statement.principals.as_ref()?.value_span
        }
        _ => {
            let key = cause.key.as_deref()?;
            let condition =
                statement.conditions.iter().find(|it| it.key.eq_ignore_ascii_case(key))?;
            if condition.values.len() == 1 { &condition.values_span } else { &condition.key_span }
        }
    };
    Some(span.clone())
}
