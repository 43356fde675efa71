//! Workload files and their settings → requests; one API call → its checks.

mod built_in;
mod call;
mod call_needs;
mod check;
mod constraint;
mod dependent;
mod format;
mod guard;
mod history;
mod infer;
mod install;
mod limit;
mod object;
mod plan;
mod planner;
mod recognise;
mod scope;
mod select;
mod setting;
mod spanned;
mod validate;
mod version;
mod when;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

pub use built_in::{
    addon, built_in, built_in_names, built_ins, built_ins_where, launch_actions, launches_nodes,
    marks, node,
};
pub use call::Call;
pub use check::{Bounds, Check, Effect, Place, Purpose, Tags};
pub use constraint::{Constraint, Syntax};
pub use dependent::{
    Dependent, ServicePhrase, Target, dependents, endpoint_advice, renamed_calls, service_phrases,
};
pub use format::{Actor, Operation, ReleaseNote, RunsAs, Symptom};
use format::{CheckEntry, Hint, Note, Recognition, TagEntry};
use guard::GuardEntry;
pub use guard::{Guard, GuardLevel, Overreach, renamed};
pub use history::TagHistory;
pub use infer::{Inferred, passed_roles};
pub use install::{Addon, CLUSTER, Chart, ChartValue, TAGS};
pub use limit::Limit;
use limit::LimitEntry;
pub use object::{Object, ObjectValue};
pub use plan::Plan;
pub use recognise::plain_name;
pub use scope::Deployment;
pub use select::{Selection, select};
pub use setting::{Setting, SettingKind};
use spanned::Spanned;
use version::Range;
pub use version::{Alike, Version};
use when::{Choice, When};

/// A program that calls AWS, as data.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Workload {
    #[serde(rename = "version")]
    _format_version: IgnoredAny,
    pub name: String,
    /// Its place among the built-in workloads, which only `build.rs` reads.
    #[serde(rename = "order")]
    _order: Option<i64>,
    title: Option<String>,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    releases: Vec<Spanned<Range>>,
    #[serde(default)]
    pub runs_as: RunsAs,
    service_account: Option<Spanned<Choice<String>>>,
    managed_policy: Option<String>,
    /// The action with which it launches the cluster's nodes, which only `build.rs` reads.
    #[serde(rename = "launch-action")]
    _launch_action: Option<String>,
    /// Where its users set their own tags. Follows "add the tag to".
    pub tags_go_to: Option<String>,
    pub chart: Option<Chart>,
    addon: Option<Addon>,
    #[serde(default, rename = "object")]
    pub objects: Vec<Object>,
    /// A sentence that goes with every answer about it.
    pub caveat: Option<String>,
    /// It is often installed for work in which it makes no call to AWS.
    #[serde(default)]
    pub aws_is_optional: bool,
    /// The tags that whoever assumes its role puts on the session.
    #[serde(default)]
    session_tags: BTreeMap<String, Spanned<String>>,
    /// Text that shows a log to be this workload's.
    #[serde(default)]
    pub log_marks: Vec<String>,
    #[serde(default)]
    cluster_hints: Vec<Hint>,
    #[serde(default)]
    owner_tags: BTreeMap<String, Spanned<String>>,
    #[serde(default)]
    recognise: Recognition,
    #[serde(default, rename = "setting")]
    pub settings: Vec<Setting>,
    #[serde(default)]
    conditions: BTreeMap<String, When>,
    #[serde(default)]
    values: BTreeMap<String, Spanned<Choice<String>>>,
    #[serde(default)]
    tags: BTreeMap<String, Vec<Spanned<TagEntry>>>,
    #[serde(default, rename = "group")]
    groups: BTreeMap<String, Vec<Spanned<CheckEntry>>>,
    #[serde(rename = "operation")]
    pub operations: Vec<Operation>,
    #[serde(default, rename = "guard")]
    guards: Vec<GuardEntry>,
    #[serde(default, rename = "limit")]
    limits: Vec<LimitEntry>,
    /// Where a generated policy allows more than the official one.
    #[serde(default)]
    wider: Vec<Note>,
    #[serde(default, rename = "note")]
    notes: Vec<Note>,
    #[serde(default, rename = "change")]
    pub changes: Vec<ReleaseNote>,
    #[serde(default, rename = "symptom")]
    pub symptoms: Vec<Symptom>,
}
