//! One workload in one cluster: its version, its service account and its role.

use std::sync::Arc;

use super::binding::{ServiceAccountLink, gives};
use super::node_fallback::fallback_roles;
use super::other_roles::{self, OtherRole};
use super::place::unify_account;
use super::version::Versions;
use super::{Session, Setup, Subject, choose_all, objects};
use crate::input::inventory::{Identity, Inventory, Release, WorkloadFacts};
use crate::input::is_script;
use crate::text::{Error, Errors, Remarks, Span};
use crate::workload::{Selection, Workload};

pub struct Installation<'a> {
    pub workload: Arc<Workload>,
    /// The role that is meant for it.
    pub subject: Subject<'a>,
    pub setup: Setup,
    pub versions: Versions,
    pub link: ServiceAccountLink,
    /// The node roles that it gets instead, because nothing gives it its own.
    fallbacks: Vec<Subject<'a>>,
    other_roles: Vec<OtherRole<'a>>,
    /// What it takes to get that role.
    pub remarks: Remarks,
    /// The role's trust policy is meant for this workload.
    pub judges_trust: bool,
}

impl<'a> Installation<'a> {
    pub fn new(mut subject: Subject<'a>, setup: Setup, selection: &Selection) -> Self {
        let workload = Arc::clone(&selection.workload);
        leave_out_other_scripts(&mut subject, &workload);
        leave_out_other_releases(&mut subject, &workload);
        let mut remarks = Remarks::default();
        objects::keep_own(&mut subject, &workload, &mut remarks);
        unify_account(&mut subject, &setup, &workload);
        let versions = Versions::of(&subject, selection);
        let link = match objects::token_for(&subject, &workload) {
            Some(account) => ServiceAccountLink { stated: Some(account), binding: None },
            None => ServiceAccountLink::of(&subject, &setup, Some(&workload)),
        };
        let is_assumed = subject.identity.as_ref().is_some_and(|role| {
            other_roles::is_assumed(&subject.inventory, &workload, |arn| role.is_at(arn))
        });
        let fallbacks = if is_assumed {
            Vec::new()
        } else {
            fallback_roles(&subject, &setup, &workload, &link, &mut remarks)
        };
        let fallbacks = fallbacks.into_iter().map(|role| subject.as_role(role)).collect();
        let other_roles = other_roles::all(&subject, &setup, &workload, &mut remarks);
        Self {
            workload,
            subject,
            setup,
            versions,
            link,
            fallbacks,
            other_roles,
            remarks,
            judges_trust: true,
        }
    }

    /// One for each role that the workload has in the inputs.
    pub fn all(
        inventory: &'a Inventory,
        setup: &Setup,
        selection: &Selection,
    ) -> Result<Vec<Self>, Error> {
        let subjects = choose_all(inventory, setup, Some(&selection.workload))?.into_iter();
        let all = subjects.map(|subject| Self::new(subject, setup.clone(), selection));
        let (superseded, used): (Vec<_>, Vec<_>) =
            all.partition(|installation| installation.superseded_by().is_some());
        Ok(if used.is_empty() { superseded } else { used })
    }

    /// Its role, or the file with the policy that is the workload's. A module's loose policies
    /// count together, and the first of them may be another program's.
    pub fn label(&self) -> String {
        if let Some(role) = self.subject.role_name() {
            return role;
        }
        let has_core_action = self.workload.has_core_action();
        let own = self.subject.policies.iter().find(|named| has_core_action(&named.policy));
        match own.filter(|named| !named.aws_managed) {
            Some(named) => named.span.file().name().to_owned(),
            None => self.subject.label(),
        }
    }

    /// The other role of the inputs that its service account is given. A link outweighs a likeness.
    pub fn superseded_by(&self) -> Option<&Identity> {
        let binding =
            self.link.binding.as_ref().filter(|binding| !gives(binding, &self.subject))?;
        self.subject.inventory.roles_at(binding.role_arn()?).pop()
    }

    /// The workload as the role that is meant for it.
    pub fn own_session(&self) -> Result<Session<'_>, Errors> {
        match self.subject_as_other_role() {
            Some(role) => Session::of_other_role(&self.workload, role),
            None => Session::new(&self.workload, &self.subject, &self.setup, &self.link, false),
        }
    }

    /// The user, or an error, may name the role that is assumed rather than the one that assumes it.
    fn subject_as_other_role(&self) -> Option<&OtherRole<'a>> {
        let own = self.subject.identity.as_ref()?;
        if self.link.binding.as_ref().is_some_and(|binding| gives(binding, &self.subject)) {
            return None;
        }
        self.other_roles.iter().find(|role| own.is_at(&role.given))
    }

    /// The workload as each role that it really gets.
    pub fn sessions(&self) -> Result<Vec<Session<'_>>, Errors> {
        if self.subject_as_other_role().is_some() {
            return Ok(vec![self.own_session()?]);
        }
        let others = self.other_roles.iter();
        let others = others.map(|role| Session::of_other_role(&self.workload, role));
        if self.fallbacks.is_empty() {
            return std::iter::once(self.own_session()).chain(others).collect();
        }
        let link = ServiceAccountLink { binding: None, ..self.link.clone() };
        let on_node = |role| Session::new(&self.workload, role, &self.setup, &link, true);
        self.fallbacks.iter().map(on_node).chain(others).collect()
    }
}

/// A script that writes a policy and installs the workload has written it for that release.
fn leave_out_other_scripts(subject: &mut Subject<'_>, workload: &Workload) {
    let (Some(policy), None) = (subject.policies.first(), &subject.identity) else { return };
    let place = policy.span.clone();
    if subject.policies.iter().any(|named| !named.aws_managed && !named.span.same_file(&place)) {
        return;
    }
    let is_own = |facts: &WorkloadFacts| facts.span.same_file(&place);
    let is_others = |facts: &WorkloadFacts| {
        facts.workload == workload.name
            && !is_own(facts)
            && (facts.release.is_some() || is_script(facts.span.file()))
    };
    let has_own = subject.facts(workload).any(|facts| facts.release.is_some() && is_own(facts));
    if has_own && subject.facts(workload).any(is_others) {
        let cluster = &mut subject.inventory.to_mut().cluster;
        let others: Vec<_> = cluster.workloads.extract_if(.., |facts| is_others(facts)).collect();
        let is_theirs = |span: &Span| others.iter().any(|facts| facts.span.same_file(span));
        cluster.service_accounts.retain(|account| !is_theirs(&account.span));
    }
}

/// Where one scope installs a workload in several clusters, a role belongs to the releases that give
/// it to their service account, or else to those in the cluster that its association or policy names.
fn leave_out_other_releases(subject: &mut Subject<'_>, workload: &Workload) {
    let releases: Vec<_> =
        subject.facts(workload).filter_map(|facts| facts.release.as_ref()).collect();
    if releases.len() < 2 {
        return;
    }
    let associations = subject.inventory.cluster.pod_identities.iter();
    let associations = associations.filter(|association| subject.is_at(&association.role_arn));
    let mut clusters: Vec<_> =
        associations.filter_map(|association| association.cluster.clone()).collect();
    if clusters.is_empty() {
        clusters.extend(
            workload.infer(&subject.documents()).clusters.into_iter().map(|name| name.value),
        );
    }
    let is_own = |release: &Release| match (&release.role_arn, &release.cluster) {
        (Some(arn), _) => Some(subject.is_at(arn)),
        (None, Some(told)) => Some(clusters.contains(&told.value)),
        (None, None) => None,
    };
    if !releases.iter().any(|release| is_own(release) == Some(true)) {
        return;
    }
    let mut cluster = subject.inventory.cluster.clone();
    let is_others = |facts: &mut WorkloadFacts| {
        facts.workload == workload.name && facts.release.as_ref().and_then(is_own) == Some(false)
    };
    let others: Vec<_> = cluster
        .workloads
        .extract_if(.., is_others)
        .filter_map(|facts| facts.release?.role_arn)
        .collect();
    cluster
        .service_accounts
        .retain(|account| account.role_arn.as_ref().is_none_or(|arn| !others.contains(&arn.value)));
    subject.inventory.to_mut().cluster = cluster;
}
