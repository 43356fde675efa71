//! Why a statement's principals do not cover the caller.

use super::miss::{EXCLUDED, Miss, UNRELATED};
use super::{Cause, Fault, Group, statements_for};
use crate::iam::eval::{Caller, CallerKind, Evaluation, Layer};
use crate::iam::policy::{Arn, Effect, Item, PrincipalPattern, Statement, Truth};
use crate::text::words;

pub(super) fn caller_name(check: &Evaluation<'_>) -> String {
    check
        .request
        .caller
        .as_ref()
        .map_or_else(|| "a role".to_owned(), |caller| format!("`{}`", caller.text))
}

pub(super) fn miss(check: &Evaluation<'_>, statement: &Statement, layer: Layer) -> Option<Miss> {
    let Some(principals) = &statement.principals else {
        let predicate = "has no `Principal`, so it covers nobody".to_owned();
        let miss = Miss::new(
            Fault::PrincipalDiffers,
            2,
            &statement.anchor(),
            predicate,
            "it has no `Principal`",
        );
        return (layer.kind().has_principals() && statement.gap.is_none()).then_some(miss);
    };
    if check.principal_matches(principals, Effect::Allow).any() != Truth::No {
        return None;
    }
    let caller = caller_name(check);
    if principals.negated {
        let predicate = format!("leaves {caller} out, through `NotPrincipal`");
        return Some(Miss::new(
            Fault::PrincipalDiffers,
            EXCLUDED,
            &principals.key_span,
            predicate,
            "leaves the caller out",
        ));
    }
    let listed = words::quoted_some(principals.items.iter().map(|entry| &entry.text), 4, "and");
    let predicate = format!("names {listed}");
    let comparable = check.request.caller.as_ref().and_then(|caller| {
        let same_kind =
            principals.items.iter().filter(|entry| is_same_kind(&entry.pattern, caller));
        Some((caller, same_kind.min_by_key(|entry| words::distance(&entry.text, &caller.arn))?))
    });
    let (distance, span) =
        comparable.map_or((UNRELATED, &principals.key_span), |(_, entry)| (3, &entry.span));
    let miss = Miss::new(
        Fault::PrincipalDiffers,
        distance,
        span,
        predicate,
        format!("the caller is {caller}"),
    )
    .with_detail(format!(", and the caller is {caller}"));
    Some(miss.with_note(comparable.and_then(|(caller, entry)| difference(check, entry, caller))))
}

fn is_same_kind(entry: &PrincipalPattern, caller: &Caller) -> bool {
    match entry {
        PrincipalPattern::Service(_) => caller.kind == CallerKind::Service,
        PrincipalPattern::Federated(_) => caller.kind == CallerKind::Provider,
        _ => caller.is_in_an_account(),
    }
}

fn difference(
    check: &Evaluation<'_>,
    entry: &Item<PrincipalPattern>,
    caller: &Caller,
) -> Option<String> {
    let note = |text: &str| Some(text.to_owned());
    match (&entry.pattern, Arn::parse(&entry.text)) {
        _ if entry.text.contains(['*', '?']) => {
            note("a principal takes no wildcard; use a condition on `aws:PrincipalArn`")
        }
        (PrincipalPattern::UniqueId(_), _) => {
            note("a unique id is what remains of a principal that was deleted")
        }
        (PrincipalPattern::Federated(_), _) if check.action == "sts:assumerole" => note(
            "a provider's token works only with `sts:AssumeRoleWithWebIdentity` or `sts:AssumeRoleWithSAML`",
        ),
        (PrincipalPattern::Federated(_), None) if caller.arn != caller.name => {
            note("the provider must be named by its ARN")
        }
        (PrincipalPattern::Account(id), _) => {
            Some(format!("the caller is in account `{}`, not `{id}`", caller.account))
        }
        (_, Some(arn)) if arn.account != caller.account => {
            Some(format!("the caller is in account `{}`, not `{}`", caller.account, arn.account))
        }
        (_, Some(arn)) if arn.partition != caller.partition() => Some(format!(
            "the caller is in partition `{}`, not `{}`",
            caller.partition(),
            arn.partition
        )),
        (_, Some(arn)) if arn.resource_type() == "assumed-role" => {
            note("a session's ARN covers that one session; name the role instead")
        }
        _ if entry.text.eq_ignore_ascii_case(&caller.arn) => note("principals are case-sensitive"),
        _ => None,
    }
}

/// An Allow that names only the caller's account, which by itself grants nothing.
pub(super) fn delegation(check: &Evaluation<'_>, group: Group<'_>) -> Option<Cause> {
    let (found, _) = statements_for(check, group.policies).find(|(found, _)| {
        let statement = found.statement();
        statement.effect == Some(Effect::Allow)
            && check.applies(statement, group.layer, Effect::Allow).account == Truth::Yes
    })?;
    let span = found.statement().principals.as_ref()?.key_span.clone();
    let message = format!(
        "{} names only the caller's account, which leaves `{}` to the identity policies",
        group.name(&found),
        check.request.action
    );
    let label =
        format!("{}: naming the account leaves it to the identity policies", group.name(&found));
    Some(Cause {
        labels: vec![(span, label)],
        statement: Some(found),
        help: Some(format!(
            "allow it in an identity policy, or name the caller in {}",
            group.title()
        )),
        ..Cause::new(group.layer, Fault::OnlyDelegates, message)
    })
}
