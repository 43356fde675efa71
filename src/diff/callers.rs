//! One caller for each way that `Principal` and `NotPrincipal` can treat callers.

use std::collections::HashSet;
use std::sync::Arc;

use crate::iam::eval::{Caller, CallerKind};
use crate::iam::policy::{Arn, Item, Policy, PrincipalPattern};

const STRANGERS: [&str; 3] = ["444455556666", "777788889999", "123456789012"];
const OTHER_SERVICES: [&str; 2] = ["lambda.amazonaws.com", "example.amazonaws.com"];
const NAMES: [&str; 3] = ["example", "other", "not-listed"];

/// Those that the policies list come first, after somebody from another account.
pub fn all(policies: &[Arc<Policy>], owner: Option<&str>) -> Vec<Caller> {
    let statements = policies.iter().flat_map(|policy| &policy.statements);
    let entries: Vec<_> =
        statements.flat_map(|each| &each.principals).flat_map(|clause| &clause.items).collect();
    let mentioned = |text: &str| entries.iter().any(|entry| entry.text.contains(text));
    let name =
        NAMES.into_iter().find(|name| !mentioned(&format!("/{name}"))).unwrap_or("unlisted-by-any");
    let stranger = STRANGERS
        .into_iter()
        .find(|id| !mentioned(id) && owner != Some(id))
        .unwrap_or("999999999999");
    let mut texts = vec![format!("arn:aws:iam::{stranger}:root")];
    let mut accounts = vec![("aws", stranger)];
    for entry in &entries {
        let arn = Arn::parse(&entry.text);
        let partition = arn.map_or("aws", |arn| arn.partition);
        match &entry.pattern {
            PrincipalPattern::Account(id) => {
                texts.push(format!("arn:{partition}:iam::{id}:root"));
                accounts.push((partition, id));
            }
            PrincipalPattern::Arn(text)
            | PrincipalPattern::Service(text)
            | PrincipalPattern::Federated(text) => {
                texts.push(text.clone());
                texts.extend(arn.and_then(|arn| sibling(&arn, name)));
                accounts.extend(arn.map(|arn| (arn.partition, arn.account)));
            }
            PrincipalPattern::Everyone
            | PrincipalPattern::UniqueId(_)
            | PrincipalPattern::CanonicalUser(_) => {}
        }
    }
    accounts.extend(owner.map(|owner| ("aws", owner)));
    for (partition, id) in accounts {
        let kinds = ["root".to_owned(), format!("role/{name}"), format!("user/{name}")];
        texts.extend(kinds.map(|kind| format!("arn:{partition}:iam::{id}:{kind}")));
    }
    texts.push("anonymous".to_owned());
    texts.extend(OTHER_SERVICES.into_iter().find(|service| !mentioned(service)).map(str::to_owned));
    texts.extend(
        ["oidc", "saml"].map(|kind| format!("arn:aws:iam::{stranger}:{kind}-provider/{name}")),
    );
    let mut seen = HashSet::new();
    let named = texts.iter().filter_map(|text| Caller::parse(text));
    let all = named.chain(entries.iter().filter_map(|entry| unnamed(&entry.pattern)));
    all.filter(|caller| seen.insert(caller.text.clone())).collect()
}

/// Another session of the role that `arn` is, or is a session of.
fn sibling(arn: &Arn<'_>, session: &str) -> Option<String> {
    let role = match arn.resource_type() {
        "assumed-role" => arn.resource.split('/').nth(1)?,
        "role" => arn.name(),
        _ => return None,
    };
    Some(format!("arn:{}:sts::{}:assumed-role/{role}/{session}", arn.partition, arn.account))
}

/// A service or provider whose name is wholly a hole.
fn unnamed(entry: &PrincipalPattern) -> Option<Caller> {
    let (kind, text) = match entry {
        PrincipalPattern::Service(text) => (CallerKind::Service, text),
        PrincipalPattern::Federated(text) => (CallerKind::Provider, text),
        _ => return None,
    };
    let [text, arn, name] = [text; 3].map(String::clone);
    let is_unnamed = Caller::parse(&text).is_none_or(|caller| caller.kind != kind);
    is_unnamed.then(|| Caller {
        kind,
        text,
        arn,
        name,
        account: String::new(),
        session: None,
        creator: None,
    })
}

/// The entries that no caller can stand for, so that a change around them cannot be judged.
pub fn unique_ids(policy: &Policy) -> impl Iterator<Item = &Item<PrincipalPattern>> {
    let clauses = policy.statements.iter().flat_map(|statement| &statement.principals);
    let entries = clauses.flat_map(|clause| &clause.items);
    entries.filter(|entry| matches!(entry.pattern, PrincipalPattern::UniqueId(_)))
}
