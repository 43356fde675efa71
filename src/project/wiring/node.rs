//! Can this node join its cluster?

use super::{JOIN_THE_CLUSTER, Problem, Wiring};
use crate::iam::policy::{Arn, Truth, same_text};
use crate::input::inventory::{AccessKind, AccessMapping, Cluster, Identity};
use crate::project::cluster_role::is_for_auto_mode_nodes;
use crate::text::{Gap, Located, hole};

const NODE_ENTRY_TYPES: [&str; 4] = ["EC2_LINUX", "EC2_WINDOWS", "EC2", "HYBRID_LINUX"];

const AUTO_MODE_POLICY: &str = "AmazonEKSAutoNodePolicy";
const AUTO_MODE_ENTRY: &str = "of type `EC2` with the access policy `AmazonEKSAutoNodePolicy`";

impl Wiring<'_> {
    pub fn about_joining(&self) -> Option<Problem> {
        let (role, cluster) = (self.subject.identity.as_ref()?, &self.subject.inventory.cluster);
        let mode = cluster.eks.iter().find_map(|cluster| cluster.authentication_mode.as_ref());
        let own = cluster.access.iter().filter(|mapping| names(&mapping.role_arn.value, role));
        let is_auto_mode = is_for_auto_mode_nodes(&self.subject.inventory, role);
        let own_fault = |mapping| {
            let of_auto_mode = || auto_mode_fault(mapping, role, cluster).filter(|_| is_auto_mode);
            of_auto_mode().or_else(|| fault(mapping, mode))
        };
        let faults: Option<Vec<_>> = own.map(own_fault).collect();
        if let Some(problem) = faults?.into_iter().next() {
            return Some(problem);
        }
        let mut written =
            cluster.access.iter().filter(|mapping| !matches!(mapping.kind, AccessKind::Automatic));
        // A mapping of a role that is left open may be this one's.
        if written.clone().any(|mapping| {
            hole::whole(&mapping.role_arn.value).is_some() && fault(mapping, mode).is_none()
        }) {
            return None;
        }
        let place =
            written.next().map(|mapping| &mapping.role_arn.span).or(self.created_cluster())?;
        let reason = format!(
            "no access entry or `aws-auth` mapping in the inputs lets `{}` into the cluster",
            role.label()
        );
        let entry = if is_auto_mode { AUTO_MODE_ENTRY } else { "of type `EC2_LINUX`" };
        let remedy = format!(
            "add an access entry {entry}, or pass the files that do; `aws eks list-access-entries` shows those that exist"
        );
        let other = Some((place.clone(), "it is not given access here".to_owned()));
        Some(Problem {
            other,
            ..Problem::missing(JOIN_THE_CLUSTER, Gap::new(reason, &role.span).with_remedy(remedy))
        })
    }
}

/// `aws-auth` takes the ARN without its path.
fn names(text: &str, role: &Identity) -> bool {
    match Arn::parse(text).zip(Arn::parse(&role.arn)) {
        Some((named, own)) => {
            named.name() == own.name() && same_text(named.account, own.account) != Truth::No
        }
        None => text == role.name || text == role.arn,
    }
}

/// Why a mapping lets no node of Auto Mode in.
fn auto_mode_fault(mapping: &AccessMapping, role: &Identity, cluster: &Cluster) -> Option<Problem> {
    let gap = |reason: String, span| {
        Gap::new(reason, span).with_remedy(format!("give it an access entry {AUTO_MODE_ENTRY}"))
    };
    let kind = match &mapping.kind {
        AccessKind::Automatic => return None,
        AccessKind::Entry(kind) => kind,
        AccessKind::AwsAuth { .. } => {
            let reason = "Auto Mode's nodes do not join through `aws-auth`".to_owned();
            return Some(Problem::wrong(JOIN_THE_CLUSTER, gap(reason, &mapping.role_arn.span)));
        }
    };
    if same_text(&kind.value, "EC2") == Truth::No {
        let reason =
            format!("the access entry of Auto Mode's node role is of type `{}`", kind.value);
        return Some(Problem::wrong(JOIN_THE_CLUSTER, gap(reason, &kind.span)));
    }
    let may_have_it = cluster.access_policies.iter().any(|(principal, policy)| {
        (names(principal, role) || hole::whole(principal).is_some())
            && (policy.ends_with(AUTO_MODE_POLICY) || hole::whole(policy).is_some())
    });
    if may_have_it {
        return None;
    }
    let reason =
        format!("the inputs do not give the node role's access entry `{AUTO_MODE_POLICY}`");
    Some(Problem::missing(JOIN_THE_CLUSTER, gap(reason, &mapping.role_arn.span)))
}

/// Why a mapping lets no node in.
fn fault(mapping: &AccessMapping, mode: Option<&Located<String>>) -> Option<Problem> {
    let AccessMapping { role_arn, kind } = mapping;
    let wrong = |reason: String, span, remedy: &str| {
        Some(Problem::wrong(JOIN_THE_CLUSTER, Gap::new(reason, span).with_remedy(remedy)))
    };
    let ignored = |what: &str, mode: &Located<String>| {
        let reason = format!(
            "the cluster's authentication mode is `{}`, so {what} has no effect",
            mode.value
        );
        let gap = Gap::new(reason, &role_arn.span)
            .with_remedy("use `API_AND_CONFIG_MAP`, or map the role the other way");
        Some(Problem::disagreement(JOIN_THE_CLUSTER, gap, &mode.span, "the mode is set here"))
    };
    let has_path =
        Arn::parse(&role_arn.value).is_some_and(|arn| arn.resource.matches('/').count() > 1);
    match (kind, mode) {
        (AccessKind::Entry(_), Some(mode)) if mode.value == "CONFIG_MAP" => {
            ignored("an access entry", mode)
        }
        (AccessKind::AwsAuth { .. }, Some(mode)) if mode.value == "API" => {
            ignored("`aws-auth`", mode)
        }
        (AccessKind::Entry(Located { value, span }), _)
            if !NODE_ENTRY_TYPES.contains(&value.as_str()) && !hole::any_in(value) =>
        {
            wrong(
                format!("the node role's access entry is of type `{value}`"),
                span,
                "make it `EC2_LINUX`, or `EC2_WINDOWS` for Windows nodes",
            )
        }
        (AccessKind::AwsAuth { is_node: false }, _) => wrong(
            "`aws-auth` does not put the node role in `system:nodes`".to_owned(),
            &role_arn.span,
            "give it the groups `system:bootstrappers` and `system:nodes`",
        ),
        (AccessKind::AwsAuth { .. }, _) if has_path => wrong(
            "`aws-auth` does not match a role's ARN that has a path".to_owned(),
            &role_arn.span,
            "leave the path out",
        ),
        _ => None,
    }
}
