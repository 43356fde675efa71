//! A workload's checks → the narrowest policy that allows them.

mod grant;
mod merge;
mod render;

use std::sync::Arc;

use crate::iam::eval::{self, Layers};
use crate::iam::policy::{Policy, Truth};
use crate::text::{self, Error, SourceFile};
use crate::workload::{Check, Deployment, Selection};
pub use grant::Grant;
pub use merge::{merged, named};
pub use render::Form;

/// The most characters that a managed policy may have, white space aside.
const QUOTA: usize = 6144;

/// One policy document: its statements, each under its Sid, which may be empty.
type Document = Vec<(String, Grant)>;

pub struct Generated {
    /// The workload's name, fit for a policy's name.
    name: String,
    /// One, unless the statements pass the quota.
    documents: Vec<Document>,
    /// What was assumed, for the user to read.
    pub notes: Vec<String>,
}

/// A policy for every version of `selection`, which the evaluator has seen allow every check.
pub fn generate(selection: &Selection, deployment: &Deployment) -> Result<Generated, Error> {
    let mut notes = selection.notes.clone();
    let checks = checks_of(selection, deployment, &mut notes)?;
    if checks.is_empty() {
        return Err(Error::usage("the workload makes no call under these settings"));
    }
    let grants = merged(checks.iter().map(Grant::for_check));
    let mut documents = split(named(grants.clone(), &mut Default::default()));
    if documents.len() > 1 {
        let unnamed = split(grants.into_iter().map(|grant| (String::new(), grant)).collect());
        if unnamed.len() < documents.len() {
            notes.push("the statements have no Sids, so that they fit the size quota".to_owned());
            documents = unnamed;
        }
    }
    replay(&documents, &checks)?;
    let name = selection.workload.name.replace(|it: char| !it.is_ascii_alphanumeric(), "-");
    Ok(Generated { name, documents, notes })
}

fn checks_of(
    selection: &Selection,
    given: &Deployment,
    notes: &mut Vec<String>,
) -> Result<Vec<Check>, Error> {
    let Selection { workload, versions, .. } = selection;
    let mut deployment = Deployment { version: versions.last().copied(), ..given.clone() };
    let usual = workload.plan(&deployment)?.bounds.usual.clone();
    for (name, value) in &usual {
        let value = render::with_placeholders(value);
        notes.push(format!("`{name}` is taken to be `{value}`; `--set {name}=VALUE` changes that"));
    }
    let upgrade_from = versions.first().filter(|_| versions.len() > 1);
    let during_upgrade = workload
        .settings
        .iter()
        .filter(|it| upgrade_from.is_some_and(|first| it.is_on_after(*first)));
    let during_upgrade = during_upgrade.map(|it| (it.name().to_owned(), "true".to_owned()));
    deployment.settings.splice(0..0, usual.into_iter().chain(during_upgrade));

    let mut checks = Vec::new();
    let newest_first = versions.iter().rev().copied().map(Some);
    for version in newest_first.chain(versions.is_empty().then_some(None)) {
        let plan = workload.plan(&Deployment { version, ..deployment.clone() })?;
        checks.extend(plan.checks);
        for note in plan.notes.into_iter().chain(plan.wider) {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
    }
    checks.retain(|check| check.purpose.as_ref().is_none_or(|purpose| purpose.is_granted));
    Ok(checks)
}

/// Puts each statement in the first document that has room for it.
fn split(statements: Document) -> Vec<Document> {
    let mut documents: Vec<Document> = Vec::new();
    for statement in statements {
        let needed = render::size(&render::statement(&statement)) + ",".len();
        let has_room = |it: &&mut Document| render::size(&render::document(it)) + needed <= QUOTA;
        match documents.iter_mut().find(has_room) {
            Some(document) => document.push(statement),
            None => documents.push(vec![statement]),
        }
    }
    documents
}

/// Reads the documents back, and fails unless each fits and together they allow every check.
fn replay(documents: &[Document], checks: &[Check]) -> Result<(), Error> {
    let refuse = |message: String| Err(Error::new("not-generated", message));
    let mut layers = Layers::default();
    for document in documents.iter().map(render::document) {
        if render::size(&document) > QUOTA {
            return refuse(format!("one statement alone passes the quota of {QUOTA} characters"));
        }
        let file = SourceFile::in_memory("<generated>", document.to_string());
        let policy = Policy::parse(text::json::parse(&file)?);
        if let Some(problem) = policy.problems.first() {
            return refuse(format!("the policy would be invalid: {}", problem.message));
        }
        layers.identity.push(Arc::new(policy));
    }
    let allowed = |check: &&Check| {
        eval::Evaluation::new(&layers, &check.request).assess().identity == Truth::Yes
    };
    match checks.iter().find(|check| !allowed(check)) {
        Some(check) => refuse(format!("no policy was found that surely allows `{}`", check.name)),
        None => Ok(()),
    }
}
