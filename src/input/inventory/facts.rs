//! How the inputs install and configure a workload.

use crate::text::{Located, Span};
use crate::workload::Actor;

pub const AUTO_MODE: &str = "auto-mode";
pub const NODE_ROLE: &str = Actor::NodeRole.setting();

/// A Helm release, Deployment, add-on or command that installs a workload.
#[derive(Clone, Debug)]
pub struct Release {
    /// The cluster's name as the program is told it.
    pub cluster: Option<Located<String>>,
    /// The role that it gives its service account.
    pub role_arn: Option<String>,
    /// Every value was read, so a setting that it leaves out has its default.
    pub has_all_values: bool,
    pub host_network: bool,
}

/// An object that a workload file describes, such as a storage class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClusterObject {
    pub kind: String,
    pub name: String,
    pub namespace: Option<String>,
    /// The ids of the operations that it causes; all of them, if empty.
    pub operations: Vec<String>,
    /// The kind and the name of the object that it is run together with.
    pub refers_to: Option<(String, String)>,
    pub credentials: ObjectCredentials,
    /// It may be another program's.
    pub is_tentative: bool,
}

/// Whose credentials the calls for an object are made with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ObjectCredentials {
    OfPod,
    /// `NAMESPACE/NAME`
    ServiceAccount(String),
    /// The object's role is assumed with the token of this `NAMESPACE/NAME`.
    Token(String),
    /// An access key, or anything else that cannot be followed.
    Own,
}

/// By the names that `--set` takes.
pub type Settings = Vec<(String, Located<String>)>;

/// How the inputs install or configure a workload.
#[derive(Clone, Debug)]
pub struct WorkloadFacts {
    /// A built-in workload's name.
    pub workload: String,
    /// A node class's name. Each variant is simulated on its own, over the facts that have none.
    pub variant: Option<String>,
    pub object: Option<ClusterObject>,
    /// The role of the cluster whose own definition says this.
    pub cluster_role: Option<String>,
    /// Set if this installs the workload, rather than only configuring it.
    pub release: Option<Release>,
    pub version: Option<Located<String>>,
    /// Constraints on the program's version, in Helm's syntax: `>=1.0.0` for a `v1` node class.
    pub bounds: Vec<Located<String>>,
    pub settings: Settings,
    /// Further settings, of which each group is tried in turn: a class's volumes, a pool's instance types.
    pub alternatives: Vec<Settings>,
    /// The user's extra tags on what the workload creates.
    pub tags: Vec<(String, String)>,
    /// Tags that selectors show existing resources to have, by ARN resource type (`subnet`).
    pub selected_tags: Vec<(String, Vec<(String, String)>)>,
    pub span: Span,
}

impl WorkloadFacts {
    pub fn new(workload: &str, span: &Span) -> Self {
        Self {
            workload: workload.to_owned(),
            variant: None,
            object: None,
            cluster_role: None,
            release: None,
            version: None,
            bounds: Vec::new(),
            settings: Vec::new(),
            alternatives: Vec::new(),
            tags: Vec::new(),
            selected_tags: Vec::new(),
            span: span.clone(),
        }
    }

    /// Gives a setting its values, of which each is tried in turn.
    pub fn set_each(&mut self, name: &str, values: Vec<Located<String>>) {
        let Some(first) = values.first() else { return };
        self.settings.retain(|(earlier, _)| earlier != name);
        self.settings.push((name.to_owned(), first.clone()));
        if values.len() < 2 {
            return;
        }
        self.alternatives.resize(self.alternatives.len().max(values.len()), Settings::new());
        for (alternative, value) in self.alternatives.iter_mut().zip(values) {
            alternative.push((name.to_owned(), value));
        }
    }
}
