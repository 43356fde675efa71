//! Why a workload may not get the role that it is tried as.

use super::assume_role::{issuer_region, providers};
use super::binding::{self, Binding, gives};

use super::{Setup, Subject};
use crate::iam::policy::{Arn, Truth, same_text};
use crate::text::{Gap, hole, words};
use crate::workload::Deployment;

/// `binding` is the service account's best, whether or not it leads to the subject. A role that
/// the user names is tried whatever the service account says.
pub fn about_role(
    subject: &Subject<'_>,
    setup: &Setup,
    binding: Option<&Binding>,
    deployment: &Deployment,
) -> Option<Gap> {
    let of_account = binding.filter(|_| setup.role.is_none());
    let of_account = of_account.and_then(|binding| about_service_account(subject, binding));
    of_account.or_else(|| match binding {
        Some(link @ Binding::PodIdentity(_)) => about_cluster(subject, link, &deployment.cluster),
        _ => about_issuer(subject, &deployment.place.region),
    })
}

fn about_service_account(subject: &Subject<'_>, binding: &Binding) -> Option<Gap> {
    let (identity, inventory) = (subject.identity.as_ref()?, &*subject.inventory);
    let (account, role) = (binding.service_account(), identity.label());
    let annotate = format!("annotate it with `eks.amazonaws.com/role-arn: {}`", identity.arn);
    let gap =
        |reason: String, remedy: &str| Some(Gap::new(reason, binding.span()).with_remedy(remedy));
    let trusts =
        |service| identity.trust.iter().any(|it| binding::trusts_service(&it.policy, service));
    match (binding, binding.role_arn()) {
        (_, None) if !trusts(binding::POD_IDENTITY) && !trusts("ec2.") => gap(
            format!(
                "nothing gives `{role}` to `{account}`, and the node role that it gets instead is not in the inputs"
            ),
            &annotate,
        ),
        (Binding::Irsa(_), Some(arn)) if Arn::parse(arn).is_none() && !hole::any_in(arn) => {
            gap(format!("`{account}` is annotated with `{arn}`, which is not an ARN"), &annotate)
        }
        (_, Some(arn))
            if !gives(binding, subject) && binding::roles_at(inventory, arn).is_empty() =>
        {
            gap(
                format!(
                    "`{account}` is given `{arn}`, which is not in the inputs, and not `{role}`"
                ),
                "correct the ARN, pass the files that define that role, or choose one with `--role`",
            )
        }
        _ => None,
    }
}

/// A role may have an association in each of several clusters.
fn about_cluster(subject: &Subject<'_>, binding: &Binding, cluster: &str) -> Option<Gap> {
    let links = subject.inventory.cluster.pod_identities.iter();
    let own = links.filter(|link| gives(&Binding::PodIdentity((*link).clone()), subject));
    let others =
        own.map(|link| link.cluster.as_ref().filter(|it| same_text(it, cluster) == Truth::No));
    let others = others.collect::<Option<Vec<_>>>().filter(|others| !others.is_empty())?;
    let reason = format!(
        "the role's Pod Identity association is in the cluster {}, not in `{cluster}`",
        words::quoted(others, "and")
    );
    Some(
        Gap::new(reason, binding.span())
            .with_remedy("correct the association, or pass `--cluster`"),
    )
}

fn about_issuer(subject: &Subject<'_>, region: &str) -> Option<Gap> {
    let trust = subject.identity.as_ref()?.trust.as_ref()?;
    let policies = std::slice::from_ref(&trust.policy);
    let regions = providers(policies)
        .map(|arn| issuer_region(arn).filter(|it| same_text(it, region) == Truth::No));
    let regions = regions.collect::<Option<Vec<_>>>()?;
    let has_other_way = binding::trusted(&trust.policy).count() > regions.len();
    let first = regions.first().filter(|_| !has_other_way)?;
    let reason =
        format!("the role trusts a cluster in `{first}`, and the workload runs in `{region}`");
    Some(Gap::new(reason, &trust.span).with_remedy("correct the OIDC provider, or pass `--region`"))
}
