//! Puts together the outputs of several commands, each of which tells part of a role or a policy.

use std::collections::{HashMap, HashSet};

use crate::iam::policy::{Kind, Policy};
use crate::input::inventory::{
    Attached, Attachment, Identity, Inventory, NamedPolicy, Reference, Unresolved,
};
use crate::input::{naming, policy_file};
use crate::text::{Assumption, Gap, Located, Span};

#[derive(Clone)]
pub enum Fragment {
    /// Without its policies. If it was only `listed`, it may have a boundary too.
    Identity { identity: Box<Identity>, listed: bool },
    /// A managed policy's ARN and default version, without its document.
    Policy { arn: Located<String>, version: Option<String> },
    /// A document, without its policy's name.
    Version { version: Option<String>, policy: NamedPolicy },
    /// The ARNs that are attached to something that is not named.
    Attached(Vec<Located<String>>, Span),
    /// The names of the inline policies of something that is not named.
    InlineNames(Vec<Located<String>>, Span),
}

const WHOLE_ACCOUNT: &str = "give the output of `aws iam get-account-authorization-details`";

/// Adds the fragments of one scope to it.
pub fn assemble(fragments: Vec<Fragment>, inventory: &mut Inventory) {
    let (mut identities, mut heads, mut versions, mut lists) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for fragment in fragments {
        match fragment {
            Fragment::Identity { identity, listed } => identities.push((*identity, listed)),
            Fragment::Policy { arn, version } => heads.push((arn, version)),
            Fragment::Version { version, policy } => versions.push((policy, version)),
            list => lists.push(list),
        }
    }
    name_versions(&heads, versions, inventory);
    identities.sort_by_key(|(_, listed)| *listed);
    let mut seen: HashSet<_> =
        inventory.identities.iter().map(|identity| identity.arn.clone()).collect();
    identities.retain(|(identity, _)| seen.insert(identity.arn.clone()));
    let owners: HashSet<_> =
        lists.into_iter().filter_map(|list| attach_list(list, &identities, inventory)).collect();
    add_identities(identities, &owners, inventory);
}

/// A file's name without the words that tell one command from another: what it is about.
fn subject(span: &Span) -> String {
    let words = [
        "json", "get", "list", "attached", "inline", "role", "user", "policies", "policy",
        "version", "document",
    ];
    let name = naming::plain(policy_file::name_of(span.file().name()));
    words.iter().fold(name, |name, word| name.replace(word, ""))
}

/// The only candidate, or else the only one whose file is named for the same subject.
fn partner<'a, T>(span: &Span, candidates: &[&'a T], place: impl Fn(&T) -> &Span) -> Option<&'a T> {
    let wanted = subject(span);
    let alike: Vec<_> = candidates
        .iter()
        .copied()
        .filter(|candidate| subject(place(candidate)) == wanted)
        .collect();
    match (candidates, alike.as_slice()) {
        ([only], _) | (_, [only]) => Some(only),
        _ => None,
    }
}

fn name_versions(
    heads: &[(Located<String>, Option<String>)],
    versions: Vec<(NamedPolicy, Option<String>)>,
    inventory: &mut Inventory,
) {
    let only_one = versions.len() == 1;
    let mut by_subject: HashMap<String, Vec<_>> = HashMap::new();
    heads.iter().for_each(|head| by_subject.entry(subject(&head.0.span)).or_default().push(head));
    for (policy, version) in versions {
        let head = match (heads, by_subject.get(&subject(&policy.span)).map(Vec::as_slice)) {
            (_, Some([head])) => Some(*head),
            ([head], _) if only_one => Some(head),
            _ => None,
        };
        match head.filter(|(_, default)| version.is_none() || *default == version) {
            Some((arn, _)) => {
                let file = policy.span.file().name();
                inventory
                    .assumptions
                    .push(Assumption::from(format!("`{file}` is the document of `{}`", arn.value)));
                inventory.policies.push(super::managed(policy, arn.clone()));
            }
            None => inventory.policies.push(policy),
        }
    }
}

/// Gives a list of policies to the identity that it is about, and returns that identity's ARN.
fn attach_list(
    list: Fragment,
    identities: &[(Identity, bool)],
    inventory: &mut Inventory,
) -> Option<String> {
    let (Fragment::Attached(items, span) | Fragment::InlineNames(items, span)) = &list else {
        return None;
    };
    let any_fetched = identities.iter().any(|(_, listed)| !listed);
    let candidates: Vec<_> = identities
        .iter()
        .filter(|(_, listed)| *listed != any_fetched)
        .map(|(identity, _)| identity)
        .collect();
    let Some(owner) = partner(span, &candidates, |identity| &identity.span) else {
        let gap = Gap::new("this list does not say whose policies it holds", span).with_remedy(
            format!("put it in a folder with the output of one `get-role`, or {WHOLE_ACCOUNT}"),
        );
        inventory.unresolved.push(Unresolved::new(gap));
        return None;
    };
    for Located { value, span } in items {
        let is_given = |attachment: &Attachment| {
            attachment.identity == owner.name
                && matches!(&attachment.attached, Attached::Inline(policy) if policy.name == *value)
        };
        let attached = match &list {
            Fragment::Attached(..) => Attached::Managed(value.clone()),
            _ if inventory.attachments.iter().any(is_given) => continue,
            _ => {
                let gap =
                    Gap::new(format!("the inline policy `{value}` is not in the inputs"), span)
                        .with_remedy(format!(
                            "add the output of `aws iam get-{}-policy`",
                            owner.kind.noun()
                        ));
                inventory.unresolved.push(Unresolved::new(gap.clone()));
                Attached::Inline(NamedPolicy::new(value, Kind::Inline, Policy::unknown(gap)))
            }
        };
        let identity = owner.arn.clone();
        inventory.attachments.push(Attachment {
            kind: owner.kind,
            identity,
            attached,
            span: span.clone(),
            gap: None,
        });
    }
    Some(owner.arn.clone())
}

/// `owners` are those whose policies were listed. Any other may have more than is seen.
fn add_identities(
    identities: Vec<(Identity, bool)>,
    owners: &HashSet<String>,
    inventory: &mut Inventory,
) {
    let mut files = HashSet::new();
    for (mut identity, listed) in identities {
        let noun = identity.kind.noun();
        identity.defined = owners.contains(&identity.arn);
        if identity.defined {
            let name = Reference::identity(identity.kind, &identity.arn).name();
            inventory.assumptions.push(Assumption::from(format!(
                "the {noun} `{name}` has only the policies that the given outputs name"
            )));
        } else if files.insert(identity.span.file().name().to_owned()) {
            let gap = Gap::new(
                format!("this output does not hold a {noun}'s permissions"),
                &identity.span,
            );
            inventory.unresolved.push(Unresolved::new(gap.with_remedy(WHOLE_ACCOUNT)));
        }
        if listed {
            let gap = Gap::new(
                format!("a listing does not show whether a {noun} has a boundary"),
                &identity.span,
            )
            .with_remedy(format!("add the output of `aws iam get-{noun}`"));
            identity.boundary =
                Some(NamedPolicy::new("boundary", Kind::Managed, Policy::unknown(gap)));
        }
        inventory.identities.push(identity);
    }
}
