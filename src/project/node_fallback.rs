//! What a pod gets when nothing gives it a role of its own: silently, the node's.

use super::binding::{self, Binding, POD_IDENTITY, ServiceAccountLink, gives};

use super::recognise;
use super::{Setup, Subject};
use crate::input::inventory::Identity;
use crate::text::{Remarks, words};
use crate::workload::{RunsAs, Workload};

/// The node roles that the pod silently gets because nothing gives it the subject's role.
pub fn fallback_roles<'a>(
    subject: &'a Subject<'_>,
    setup: &Setup,
    workload: &Workload,
    link: &ServiceAccountLink,
    remarks: &mut Remarks,
) -> Vec<&'a Identity> {
    let Some(identity) = &subject.identity else { return Vec::new() };
    let links = &subject.inventory.cluster.pod_identities;
    let linked: Vec<_> = links
        .iter()
        .filter(|link| gives(&Binding::PodIdentity((*link).clone()), subject))
        .collect();
    let trust = identity.trust.as_ref().map(|trust| &trust.policy);
    let trusts_pods = trust.is_some_and(|trust| binding::trusts_service(trust, POD_IDENTITY));
    let only_pods = trust.is_some_and(|trust| binding::trusted(trust).count() == 1) && trusts_pods;
    let (account, place) = match (&link.binding, &link.stated) {
        (Some(Binding::None(_)), _) if trusts_pods && linked.is_empty() => return Vec::new(),
        (Some(binding @ Binding::None(_)), _) => {
            (binding.service_account(), format!(" ({})", binding.span()))
        }
        (None, Some(stated)) if only_pods && !linked.is_empty() => {
            (stated.to_owned(), String::new())
        }
        (Some(other), _) if !gives(other, subject) => {
            let arn = other.role_arn().unwrap_or_default();
            remarks.note(format!(
                "`{}` is given `{arn}` ({}), not the role that was tried",
                other.service_account(),
                other.span()
            ));
            return Vec::new();
        }
        _ => return Vec::new(),
    };
    let others = linked.iter().map(|link| format!("{}/{}", link.namespace, link.service_account));
    let others = if linked.is_empty() {
        String::new()
    } else {
        format!(" (the role's association is for {})", words::quoted(others, "and"))
    };
    let reach = match workload.runs_as {
        RunsAs::Pod => {
            ", or has no credentials if the nodes' metadata hop limit is 1; give it its own role, and do not widen the node role"
        }
        _ => "",
    };
    let nodes = recognise::node_roles(&subject.inventory);
    if !nodes.iter().any(|node| node.arn == identity.arn) {
        remarks.note(format!(
            "the service account `{account}`{place} has no `eks.amazonaws.com/role-arn` annotation and no Pod Identity association{others}, so \
             it does not get `{}`: it falls back to the node role{reach}",
            identity.label()
        ));
    }
    if setup.role.is_some() { Vec::new() } else { nodes }
}
