//! Actions, with the resources and keys that they are checked with.

use std::sync::{LazyLock, OnceLock};

use super::names::{self, ByName, Name};
use super::table::{self, Table};
use super::{ResourceType, key, resource, services};
use super::{Service, service, service_of};
use crate::iam::policy::{Glob, Token, Truth};
use crate::text::words;

static TABLE: Table = Table(include_str!("../../../data/actions.tsv"));

/// Actions that AWS's reference leaves out, but that its error messages or its own policies name.
const UNLISTED: [&str; 5] = [
    "apigateway:TagResource",
    "apigateway:UntagResource",
    "cloud9:ValidateEnvironmentName",
    "memorydb:ReplicateMultiRegionClusterData",
    "route53-recovery-control-config:DescribeRoutingControlByName",
];

/// The action with each name after the colon; `None` if several services have it.
static BY_VERB: LazyLock<ByName<Option<&str>>> = LazyLock::new(|| {
    let mut by_verb = ByName::default();
    by_verb.reserve(actions().count());
    for action in actions() {
        by_verb.entry(Name(action.verb())).and_modify(|it| *it = None).or_insert(Some(action.name));
    }
    by_verb
});

#[derive(Debug)]
pub struct Action {
    /// `ec2:RunInstances`. A few that are not [described](Self::is_described) are in lower case.
    pub name: &'static str,
    /// The rest of its row.
    details: &'static str,
    prefix_length: usize,
    resources: OnceLock<Box<[ActionResource]>>,
}

/// An action's access levels. Tagging and permissions management come with `write`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    pub list: bool,
    pub read: bool,
    pub write: bool,
    pub tagging: bool,
    pub permissions: bool,
}

/// A type of resource that an action is checked on.
#[derive(Clone, Copy, Debug)]
pub struct ActionResource {
    pub resource_type: &'static ResourceType,
    /// Only a hint: optional types are often checked too.
    pub required: bool,
    keys: &'static str,
}

impl Action {
    pub(super) fn of_service(prefix: &str) -> Vec<Self> {
        let prefix_length = prefix.len();
        let read = |[name, details]: [&'static str; 2]| Self {
            name,
            details,
            prefix_length,
            resources: OnceLock::new(),
        };
        TABLE.under(prefix, b':').rows().map(read).collect()
    }

    /// The service's prefix.
    pub fn service(&self) -> &'static str {
        self.name.get(..self.prefix_length).unwrap_or_default()
    }

    /// What follows the colon.
    pub(super) fn verb(&self) -> &'static str {
        self.name.get(self.prefix_length + 1..).unwrap_or_default()
    }

    /// If not, only its name is known: that it lists no access level, resource or key means nothing.
    pub fn is_described(&self) -> bool {
        !self.details.is_empty()
    }

    pub fn access(&self) -> Access {
        let [letters, _] = table::fields(self.details);
        let [list, read, write, tagging, permissions] =
            ['L', 'R', 'W', 'T', 'P'].map(|letter| letters.contains(letter));
        Access { list, read, write, tagging, permissions }
    }

    /// The keys that it may send with any resource, as `aws:RequestTag/${TagKey}`.
    pub fn keys(&self) -> impl Iterator<Item = &'static str> + use<> {
        let [_, keys, _] = table::fields(self.details);
        table::list(keys)
    }

    /// Empty for an action that is checked on `*`.
    pub fn resources(&self) -> impl Iterator<Item = ActionResource> {
        self.resources.get_or_init(|| self.read_resources().collect()).iter().copied()
    }

    fn read_resources(&self) -> impl Iterator<Item = ActionResource> {
        let [_, _, resources, _] = table::fields(self.details);
        let types = service(self.service()).map(|service| service.resource_types());
        resources.split_terminator(';').filter_map(move |entry| {
            let (marked, keys) = entry.split_once('=').unwrap_or((entry, ""));
            let name = marked.trim_end_matches('*');
            let resource_type =
                types?.iter().find(|known| known.name.eq_ignore_ascii_case(name))?;
            Some(ActionResource { resource_type, required: marked != name, keys })
        })
    }

    /// The entry for the type of resource that `arn` is, if the action lists that type.
    pub fn resource_for(&self, arn: &str) -> Option<ActionResource> {
        resource::best_fit(arn, self.resources(), |entry| entry.resource_type)
    }

    /// Other actions that a call may need, for some values of its parameters.
    pub fn dependent_actions(&self) -> impl Iterator<Item = &'static str> + use<> {
        let [_, _, _, dependents] = table::fields(self.details);
        table::list(dependents)
    }

    /// The keys that it may send with `resource`, an ARN or `*`.
    pub fn keys_on(&self, resource: &str) -> Vec<&'static str> {
        let mut keys: Vec<_> = self.keys().collect();
        if let Some(entry) = self.resource_for(resource) {
            keys.extend(entry.keys());
        } else if let Some(unlisted) = resource::resource_type_of(resource) {
            keys.extend(unlisted.keys());
        } else {
            keys.extend(self.resources().flat_map(ActionResource::keys));
        }
        keys
    }
}

impl ActionResource {
    /// The keys that the action may send with this type, besides [`Action::keys`].
    pub fn keys(self) -> impl Iterator<Item = &'static str> {
        // An EC2 type lists the keys of all its actions together.
        let shared = (self.resource_type.service != "ec2").then(|| self.resource_type.keys());
        table::list(self.keys).chain(shared.into_iter().flatten())
    }
}

pub fn action(name: &str) -> Option<&'static Action> {
    let service = service_of(name)?;
    service.action(name.get(service.prefix.len() + 1..)?)
}

/// Where `name`, which has the service's prefix, is or would be among its actions.
fn position(service: &Service, name: &str) -> usize {
    let verb = name.get(service.prefix.len() + 1..).unwrap_or_default();
    service.actions().partition_point(|action| table::compare(action.verb(), verb).is_lt())
}

pub fn knows_action(name: &str) -> bool {
    action(name).is_some() || UNLISTED.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// Whether a pattern in lower case matches an action that is known, though it may not be listed.
pub fn knows_action_matching(pattern: &Glob) -> bool {
    actions_matching(pattern).next().is_some()
        || UNLISTED.iter().any(|known| pattern.matches(&known.to_ascii_lowercase()) == Truth::Yes)
}

/// Every action, by service.
pub fn actions() -> impl Iterator<Item = &'static Action> {
    services().iter().flat_map(|service| service.actions())
}

/// The actions that a pattern in lower case surely matches. Reads only the service that it names.
pub fn actions_matching(pattern: &Glob) -> impl Iterator<Item = &'static Action> {
    let start = match pattern.tokens().first() {
        Some(Token::Text(start)) => start.as_str(),
        _ => "",
    };
    let starts_alike = move |action: &&Action| {
        action.name.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
    };
    let in_its_service = service_of(start).into_iter().flat_map(move |service| {
        service.actions()[position(service, start)..].iter().take_while(starts_alike)
    });
    let in_any_service = (!start.contains(':')).then(actions).into_iter().flatten();
    let is_prefix = matches!(pattern.tokens(), [Token::Text(_), Token::Any]) && start.contains(':');
    let mut lower = String::new();
    in_its_service.chain(in_any_service).filter(move |action| {
        is_prefix || pattern.is_any() || {
            action.name.clone_into(&mut lower);
            lower.make_ascii_lowercase();
            pattern.matches(&lower) == Truth::Yes
        }
    })
}

/// The action that `name` is most likely a mistake for.
pub fn suggest_action(name: &str) -> Option<&'static str> {
    let (prefix, verb) = name.split_once(':').unwrap_or(("", name));
    let prefixes = || services().iter().map(|service| service.prefix);
    let misspelt = || {
        let service = service(prefix).or_else(|| service(words::closest(prefix, prefixes())?))?;
        // A name that is known only in lower case is in none of AWS's pages.
        let verbs = service.actions().iter().map(Action::verb);
        let alike = verbs.filter(|known| known.contains(char::is_uppercase));
        service.action(words::closest(verb, alike.filter(|known| !is_opposite(verb, known)))?)
    };
    let in_one_other_service = || {
        let other = names::get(&BY_VERB, verb)??;
        let has_both = |family: &&[&str]| {
            family.iter().any(|member| member.eq_ignore_ascii_case(prefix))
                && family.iter().any(|member| other.split(':').next() == Some(member))
        };
        (service(prefix).is_none() || FAMILIES.iter().any(has_both)).then_some(other)
    };
    misspelt().map(|action| action.name).or_else(in_one_other_service)
}

/// Services that share a name or a console, so that one's action is often given the other's prefix.
const FAMILIES: [&[&str]; 3] = [
    &["iam", "sts"],
    &["cloudwatch", "logs", "events"],
    &["ec2", "autoscaling", "elasticloadbalancing"],
];

/// Whether two names differ by a word that turns the meaning round, however few its letters.
fn is_opposite(written: &str, known: &str) -> bool {
    const PAIRS: [(&str, &str); 10] = [
        ("get", "set"),
        ("get", "put"),
        ("enable", "disable"),
        ("attach", "detach"),
        ("start", "stop"),
        ("encrypt", "decrypt"),
        ("import", "export"),
        ("increase", "decrease"),
        ("create", "delete"),
        ("accept", "reject"),
    ];
    let start = |name: &str, word: &str| {
        name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    let undoes = |one: &str, other: &str| {
        let stem = other.get(..other.len().min(4)).unwrap_or_default();
        PAIRS.iter().any(|(first, second)| start(one, first) && start(other, second))
            || ["de", "dis", "un"]
                .iter()
                .any(|not| start(one, not) && start(&one[not.len()..], stem))
    };
    undoes(written, known) || undoes(known, written)
}

/// Whether AWS may put `lookup`, a key in lower case, in the context of `name` on `resource`, an
/// ARN or `*`. Covers service keys and the request and resource tag keys. An action that the
/// catalogue does not describe may send any of those.
pub fn may_send(name: &str, resource: &str, lookup: &str) -> bool {
    let wanted = key::Wanted::new(lookup);
    let fits = |format: &&str| wanted.fits(format, key::fixed_length(format));
    let Some(action) = action(name).filter(|action| action.is_described()) else {
        let prefixes = name.split(':').next().zip(lookup.split(':').next());
        return prefixes.is_some_and(|(service, key)| service.eq_ignore_ascii_case(key))
            || key::TAG_KEYS.iter().any(fits);
    };
    action.keys().any(|format| fits(&format)) || action.keys_on(resource).iter().any(fits)
}
