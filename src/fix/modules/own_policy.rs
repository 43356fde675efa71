//! Cures a deny with a policy of the user's own on the module's role.

use super::attempt::{Attempt, Cure};
use super::upgrade::Upgrades;
use crate::iam::policy::{Kind, quota};
use crate::simulate::Fix;

pub fn cure(attempt: &Attempt<'_>, upgrades: Upgrades) -> Option<Cure> {
    let (call, statements) = (attempt.call, &attempt.new.statements);
    let result = attempt.denied().next()?;
    let role = call.role(result.role.as_ref()?)?;
    let inline = result.remedy.policies.iter().filter(|named| named.kind == Kind::Inline);
    let size = inline.map(|named| quota::size(&named.policy.tree)).sum::<usize>()
        + quota::quoted_size(
            &serde_json::json!({"Version": "2012-10-17", "Statement": statements}).to_string(),
        );
    if statements.is_empty() || size > quota::ROLE_INLINE {
        return None;
    }
    let (name, edit) = attempt.writer.as_ref()?.role_policy(role, statements)?;
    let mut notes = attempt.new.notes.clone();
    if upgrades != Upgrades::Fetched && call.release.is_some() {
        notes.push(format!(
            "`iamcheck fix --fetch` first looks for a newer version of module `{}` that allows this",
            call.name
        ));
    }
    let change = format!(
        "add `aws_iam_role_policy.{name}`, which allows {} to the role of module `{}`",
        attempt.new.actions(),
        call.name
    );
    let cure = attempt.try_out(Fix { change, edits: vec![edit], notes, ..Fix::default() })?;
    (attempt.is_harmless(&cure) && attempt.is_tight(&cure)).then_some(cure)
}
