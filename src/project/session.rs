//! An installation running as one role: the requests that it makes, and the policies that meet them.

use super::binding::ServiceAccountLink;
use super::credentials::{CredentialChain, Credentials};
use super::other_roles::OtherRole;
use super::settings::{Variant, variants};
use super::wiring::{Problem, Wiring};
use super::{Setup, Stack, Subject};
use crate::text::{Error, Errors, Remarks};
use crate::workload::{Actor, Deployment, Plan, Workload};

pub struct Session<'a> {
    pub workload: &'a Workload,
    pub stack: Stack<'a>,
    /// One for each node class and pool.
    pub variants: Vec<Variant>,
    /// Where the variants' settings come from.
    pub remarks: Remarks,
    pub problems: Vec<Problem>,
    /// The role is the node's, which the pod has only because nothing gives it its own.
    pub is_fallback: bool,
    link: ServiceAccountLink,
}

impl<'a> Session<'a> {
    /// Fails if a policy that could bear on the subject is invalid.
    pub(super) fn new(
        workload: &'a Workload,
        subject: &'a Subject<'a>,
        setup: &Setup,
        link: &ServiceAccountLink,
        is_fallback: bool,
    ) -> Result<Self, Errors> {
        let mut remarks = Remarks::default();
        let variants = variants(subject, setup, workload, &mut remarks);
        let open = Deployment::default();
        let deployment = variants.first().map_or(&open, |variant| &variant.deployment);
        let problems =
            Wiring { workload, subject, setup, link, deployment, is_fallback }.problems();
        let stack = Stack::new(subject, &setup.at(deployment), Some(&deployment.place.account))?;
        let (stack, link) = (stack.over_many_resources(), link.clone().only_to(subject));
        Ok(Self { workload, stack, variants, remarks, problems, is_fallback, link })
    }

    /// The calls that are made as another role, in the runs that name it.
    pub(super) fn of_other_role(
        workload: &'a Workload,
        role: &'a OtherRole<'a>,
    ) -> Result<Self, Errors> {
        let OtherRole { actor, given, subject, setup, .. } = role;
        let link = &ServiceAccountLink { stated: None, binding: None };
        let mut session = Self::new(workload, subject, setup, link, false)?;
        let names_it = |variant: &Variant| {
            let mut settings = variant.deployment.settings.iter();
            let named = settings.rfind(|(name, _)| name == actor.setting()).map(|(_, role)| role);
            named.map_or(role.is_from_policy, |named| {
                named == given || subject.identity.as_ref().is_some_and(|role| role.is_at(named))
            })
        };
        session.variants.retain(names_it);
        for Variant { deployment, .. } in &mut session.variants {
            deployment.actor = Some(*actor);
            deployment.settings.push((actor.setting().to_owned(), given.clone()));
        }
        session.problems.clear();
        if let (Actor::NodeRole, Some(variant)) = (actor, session.variants.first()) {
            let deployment = &variant.deployment;
            let wiring = Wiring { workload, subject, setup, link, deployment, is_fallback: false };
            session.problems.extend(wiring.about_joining());
        }
        Ok(session)
    }

    /// The checks of one deployment, with the keys that its credentials add to each.
    pub fn plan(
        &self,
        deployment: &Deployment,
        remarks: &mut Remarks,
    ) -> Result<(Plan, Credentials), Error> {
        Ok(self.sign(self.workload.plan(deployment)?, deployment, remarks))
    }

    /// Finds the credentials for a plan, and adds their keys to its checks.
    pub fn sign(
        &self,
        mut plan: Plan,
        deployment: &Deployment,
        remarks: &mut Remarks,
    ) -> (Plan, Credentials) {
        let chain = CredentialChain {
            stack: &self.stack,
            workload: self.workload,
            deployment,
            binding: self.link.binding.as_ref(),
            stated: deployment.token_of.as_deref().or(self.link.stated.as_deref()),
            usual: plan.service_account.as_deref(),
        };
        let mut credentials = chain.credentials(remarks);
        credentials.tag_session(&plan.session_tags);
        credentials.pass_on_tags(&mut plan.checks);
        plan.checks.iter_mut().for_each(|check| credentials.stamp(&mut check.request));
        (plan, credentials)
    }
}
