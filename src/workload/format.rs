//! The parts of a workload file. `docs/workloads.md` describes each field.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::check::tag_of;
use super::spanned::Spanned;
use super::version::Version;
use super::when::{Choice, Many, When};
use super::{Effect, Workload};

/// Where a workload's credentials can come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunsAs {
    /// A pod, which reaches the node's credentials only if the hop limit is 2 or more.
    #[default]
    Pod,
    /// A pod on the host's network, which always reaches the node's credentials.
    HostPod,
    /// The node itself.
    Node,
    /// EKS itself, with the cluster's role.
    Cluster,
}

/// A role other than the workload's own, which the setting of the same name gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Actor {
    AssumeRole,
    NodeRole,
}

impl Actor {
    pub const fn setting(self) -> &'static str {
        match self {
            Self::AssumeRole => "assume-role",
            Self::NodeRole => "node-role",
        }
    }
}

/// Where a policy shows a value.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Hint {
    /// In the name of the resource that this action is allowed on.
    ResourceOf(String),
    /// In the rest of a tag key that starts so.
    TagKeyPrefix(String),
    /// In the value wanted for this tag.
    TagValue(String),
    /// In the value wanted for this condition key.
    KeyValue(String),
    /// It is `value` if one action is allowed and none of the others is.
    Only { action: String, without: Many<String>, value: String },
    /// In the whole ARN that one action is allowed on, if none of the others is allowed.
    ArnOf {
        action: String,
        #[serde(default)]
        without: Many<String>,
    },
    /// In the folder of the bucket's objects that this action is allowed on.
    FolderOf(String),
    /// In what a resource has after `text`, if that is `like` this pattern.
    After { text: String, like: String },
}

/// What shows a policy to be this workload's.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Recognition {
    /// Parts of role and policy names, in lower case, without punctuation.
    pub names: Vec<String>,
    /// Actions, or parts of condition keys, that other programs have no use for.
    pub marks: Vec<String>,
    /// Parts of condition keys that show a look-alike's policy.
    pub foreign_marks: Vec<String>,
    /// Actions that nearly every such policy names.
    pub actions: Vec<String>,
    /// The policy must name one of these.
    pub core_actions: Vec<String>,
    /// Many programs make its calls, so they alone do not show a policy to be its own.
    pub needs_name: bool,
    /// Actions, tag keys, resource types and Sids that date a policy.
    pub features: BTreeMap<Version, Vec<String>>,
}

/// One tag, or all the tags of another set.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct TagEntry {
    #[serde(default)]
    pub when: When,
    pub from: Option<String>,
    pub key: Option<String>,
    #[serde(default)]
    pub value: String,
    /// Left out if the user's own tags have this key.
    #[serde(default)]
    pub unless_user: bool,
}

/// Something that the workload does, and the checks that it causes.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Operation {
    pub(super) id: Spanned<String>,
    /// Follows "Karpenter 1.0 cannot".
    pub phrase: String,
    pub effect: Effect,
    #[serde(default)]
    pub(super) when: When,
    /// The role that makes its calls, if that setting has a value.
    #[serde(rename = "as")]
    pub actor: Option<Actor>,
    /// What a deny looks like.
    pub symptom: Option<String>,
    pub(super) managed_policy: Option<String>,
    /// Text with which the workload logs this operation's errors.
    #[serde(default)]
    pub log_marks: Vec<String>,
    /// The upstream file that shows the calls.
    pub source: Option<String>,
    #[serde(default)]
    pub(super) with: BTreeMap<String, Spanned<String>>,
    #[serde(rename = "check")]
    pub(super) checks: Vec<Spanned<CheckEntry>>,
}

/// Each of some actions on each of some resources, or else the checks of a group.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct CheckEntry {
    pub when: When,
    pub group: Option<Spanned<String>>,
    pub action: Option<Spanned<Many<String>>>,
    pub resource: Option<Spanned<Many<String>>>,
    pub call: Option<String>,
    pub why: Option<String>,
    pub effect: Option<Choice<Effect>>,
    pub symptom: Option<String>,
    pub uncertain: Option<String>,
    pub request_tags: Option<Spanned<String>>,
    pub resource_tags: Option<Spanned<String>>,
    /// The resource may have tags besides `resource_tags`.
    pub other_resource_tags: bool,
    /// The action that is also checked when the request has tags.
    pub tag_action: Option<String>,
    pub context: BTreeMap<String, Spanned<String>>,
    pub absent: Vec<String>,
    /// The resource that a generated policy names instead, or `none` to leave the check out of it.
    pub grant: Option<Spanned<String>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Note {
    #[serde(default)]
    pub when: When,
    pub text: String,
}

/// Something that a release changed.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ReleaseNote {
    /// Tag keys, condition keys, actions or resource types.
    pub about: Many<String>,
    pub version: Version,
    /// A whole sentence: "Karpenter has tagged spot requests since 0.33".
    pub text: String,
    /// The tag key that took its place.
    pub replaced_by: Option<String>,
}

/// Failure that shows no deny message.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Symptom {
    /// What the user sees: "a node stays NotReady".
    pub summary: String,
    /// Any of these in a log shows the symptom.
    pub phrases: Vec<String>,
    pub(super) operations: Vec<Spanned<String>>,
    /// Only these actions of the operations can cause it; all of them, if empty.
    #[serde(default)]
    pub(super) actions: Vec<String>,
    #[serde(default)]
    pub(super) implies: Vec<Spanned<String>>,
    /// What causes it when IAM does not.
    #[serde(default)]
    pub other_causes: Vec<String>,
}

impl Workload {
    /// The name to use in a sentence: "Karpenter", "the VPC CNI".
    pub fn title(&self) -> &str {
        self.title.as_deref().unwrap_or(&self.name)
    }

    /// The entries of an operation with groups opened, each after the entry that brought it in.
    pub(super) fn entries<'a>(
        &'a self,
        operation: &'a Operation,
    ) -> impl Iterator<Item = (&'a CheckEntry, &'a CheckEntry)> {
        operation.checks.iter().flat_map(|outer| {
            let group = outer.get_ref().group.as_ref();
            let group = group.and_then(|name| self.groups.get(name.get_ref()));
            let entries = group.map_or(std::slice::from_ref(outer), Vec::as_slice);
            entries.iter().map(move |entry| (outer.get_ref(), entry.get_ref()))
        })
    }

    /// The actions that an operation needs in any version and under any setting.
    pub fn actions_of<'a>(&'a self, operation: &'a Operation) -> Vec<&'a str> {
        let entries = self.entries(operation);
        let actions =
            entries.flat_map(|(_, entry)| entry.actions().iter().chain(&entry.tag_action));
        let mut actions: Vec<_> = actions.map(String::as_str).collect();
        actions.sort_unstable();
        actions.dedup();
        actions
    }

    /// The version from which an action is needed, if no earlier one needs it for anything.
    pub fn first_need_of(&self, action: &str) -> Option<Version> {
        let starts = self.operations.iter().flat_map(|operation| {
            let needs = |entry: &CheckEntry| {
                entry.actions().iter().chain(&entry.tag_action).any(|it| it == action)
            };
            self.entries(operation).filter(move |(_, entry)| needs(entry)).map(|(outer, entry)| {
                [&operation.when, &outer.when, &entry.when].map(When::since).into_iter().max()?
            })
        });
        starts.min()?
    }

    /// What releases changed about a condition key, tag key, action or resource type.
    pub fn changes_about(&self, subject: &str) -> impl Iterator<Item = &ReleaseNote> {
        let subject = tag_of(subject).unwrap_or(subject).to_owned();
        self.changes
            .iter()
            .filter(move |change| change.about.iter().any(|it| it.eq_ignore_ascii_case(&subject)))
    }
}

impl Operation {
    pub fn id(&self) -> &str {
        self.id.get_ref()
    }
}

impl CheckEntry {
    pub fn actions(&self) -> &[String] {
        self.action.as_ref().map_or(&[], |actions| actions.get_ref())
    }

    pub fn resources(&self) -> &[String] {
        self.resource.as_ref().map_or(&[], |resources| resources.get_ref())
    }
}

impl Symptom {
    /// The ids of the operations that can cause it.
    pub fn operations(&self) -> impl Iterator<Item = &str> {
        self.operations.iter().map(|id| id.get_ref().as_str())
    }

    /// Whether only some of those operations' actions can cause it.
    pub fn is_of_one_call(&self) -> bool {
        !self.actions.is_empty()
    }

    /// Whether a deny of this check could be what the user sees.
    pub fn could_come_from(&self, check: &super::Check) -> bool {
        self.operations.iter().any(|id| Some(id.get_ref().as_str()) == check.operation())
            && (self.actions.is_empty() || self.actions.contains(&check.request.action))
    }

    /// The settings that must be in use for the symptom to appear, each with a value that says so.
    pub fn implied_settings(&self, workload: &Workload) -> Vec<(String, String)> {
        let settings = self.implies.iter().filter_map(|name| workload.setting(name.get_ref()));
        settings.map(|setting| (setting.name().to_owned(), setting.in_use())).collect()
    }
}
