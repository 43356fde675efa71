//! What a role, user or policy is evidently for, by its name and by whom it trusts.

use super::Holder;
use crate::iam::catalog;
use crate::iam::policy::PrincipalPattern;
use crate::input::inventory::Identity;
use crate::project::binding;
use crate::text::hole::{self, Piece};

/// A job for which wide permissions are no mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It runs the account, or creates its infrastructure.
    Administer,
    /// It ships code, which seldom takes all of IAM.
    Deploy,
}

/// Programs whose whole job is to create infrastructure, wherever they run.
const PROVISIONERS: [&str; 3] = ["atlantis", "crossplane", "spacelift"];

/// Other roles often have these in their names too, as the tool that made them.
const TOOLS: [&str; 9] = [
    "terraform",
    "terragrunt",
    "opentofu",
    "tofu",
    "tfc",
    "pulumi",
    "bootstrap",
    "provisioner",
    "breakglass",
];

const ADMINISTRATORS: [&str; 6] =
    ["admin", "admins", "administrator", "administrators", "superadmin", "superadmins"];

/// Before "admin" these, like most services' names, make it the administrator of one thing.
const PARTS: [&str; 7] = ["db", "database", "cluster", "k8s", "network", "data", "app"];
const WHOLES: [&str; 4] = ["iam", "account", "organizations", "sso"];

const PIPELINES: [&str; 11] = [
    "deploy",
    "deployer",
    "deployment",
    "ci",
    "cd",
    "cicd",
    "circleci",
    "githubactions",
    "gitlab",
    "jenkins",
    "codepipeline",
];

/// A role that is only to look should not be able to do more.
const READERS: [&str; 6] = ["plan", "read", "readonly", "viewer", "audit", "ro"];

/// Services that only deploy. A role that trusts another runs some program.
const DEPLOYING_SERVICES: [&str; 5] =
    ["cloudformation", "codebuild", "codedeploy", "codepipeline", "servicecatalog"];

/// Those of them that create whatever a template holds.
const PROVISIONING_SERVICES: [&str; 2] = ["cloudformation", "servicecatalog"];

impl Purpose {
    pub fn note(self) -> &'static str {
        match self {
            Self::Administer => "its name or its trust policy shows that it is meant to administer",
            Self::Deploy => "its name or its trust policy shows that it is meant to deploy",
        }
    }
}

impl Holder<'_> {
    pub fn purpose(&self) -> Option<Purpose> {
        let names: Vec<_> = self.names().into_iter().map(words).collect();
        let has = |list: &[&str]| names.iter().any(|words| has_any(words, list));
        let services: Vec<_> = self.identity.into_iter().flat_map(trusted_services).collect();
        if has(&READERS) {
            return None;
        }
        if has(&PROVISIONERS) {
            return Some(Purpose::Administer);
        }
        if self.identity.is_some_and(runs_a_program) {
            return None;
        }
        if has(&TOOLS)
            || names.iter().any(|words| names_administrator(words))
            || (!services.is_empty() && services.iter().all(|x| PROVISIONING_SERVICES.contains(x)))
        {
            return Some(Purpose::Administer);
        }
        (has(&PIPELINES) || services == ["codepipeline"]).then_some(Purpose::Deploy)
    }

    /// Whether it may be for those who log in to instances and update functions.
    pub fn may_be_an_operator(&self) -> bool {
        self.identity.is_some_and(|identity| !runs_a_program(identity))
            && !self.names().into_iter().any(|name| has_any(&words(name), &READERS))
    }

    /// Its name, and its label in the code.
    fn names(&self) -> Vec<&str> {
        let (name, address) = match (self.identity, self.policies.first()) {
            (Some(identity), _) => (&identity.name, identity.addresses.first()),
            (None, Some(named)) => (&named.name, named.address.as_ref()),
            (None, None) => return Vec::new(),
        };
        name.rsplit('/').take(1).chain(address.and_then(|address| own_label(address))).collect()
    }
}

/// The resource's label, or its module's if that says nothing.
fn own_label(address: &str) -> Option<&str> {
    let mut parts = address.rsplit('.');
    let own = parts.next()?;
    if ["this", "default", "main"].contains(&own.split('[').next()?) {
        return parts.nth(1);
    }
    Some(own)
}

/// In lower case. They end at punctuation, at a hole, and before a capital that starts a word.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for piece in hole::pieces(name) {
        let Piece::Literal(text) = piece else { continue };
        let mut letters = text.chars().chain([' ']).peekable();
        while let Some(letter) = letters.next() {
            let is_beside_small = spaced.ends_with(|c: char| c.is_ascii_lowercase())
                || letters.peek().is_some_and(char::is_ascii_lowercase);
            if letter.is_ascii_uppercase() && is_beside_small {
                spaced.push(' ');
            }
            spaced.push(if letter.is_ascii_alphanumeric() { letter } else { ' ' });
        }
    }
    spaced.split_whitespace().map(str::to_ascii_lowercase).collect()
}

/// `GitHubActions` and `github-actions` are both `githubactions`.
fn has_any(words: &[String], list: &[&str]) -> bool {
    let mut runs = (1..=3).flat_map(|length| words.windows(length));
    runs.any(|run| list.contains(&run.concat().as_str()))
}

fn names_administrator(words: &[String]) -> bool {
    let is_a_part = |word: &str| {
        PARTS.contains(&word) || (catalog::knows_service(word) && !WHOLES.contains(&word))
    };
    let position = words.iter().position(|word| ADMINISTRATORS.contains(&word.as_str()));
    position.is_some_and(|position| words[..position].last().is_none_or(|word| !is_a_part(word)))
}

fn trusted(role: &Identity) -> impl Iterator<Item = &PrincipalPattern> {
    role.trust.iter().flat_map(|trust| binding::trusted(&trust.policy))
}

fn trusted_services(role: &Identity) -> impl Iterator<Item = &str> {
    trusted(role).filter_map(|principal| match principal {
        PrincipalPattern::Service(name) => name.split('.').next(),
        _ => None,
    })
}

fn runs_a_program(role: &Identity) -> bool {
    is_for_pods(role)
        || trusted_services(role).any(|service| !DEPLOYING_SERVICES.contains(&service))
}

fn is_for_pods(role: &Identity) -> bool {
    let is_cluster = |principal: &PrincipalPattern| matches!(principal, PrincipalPattern::Federated(provider) if provider.contains("oidc.eks."));
    binding::trusts_pods(role) || trusted(role).any(is_cluster)
}
