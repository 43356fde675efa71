//! One workload under one subject's policies, planned for any version and setting.

use crate::iam::eval;
use crate::project::binding::{self, Binding};
use crate::project::credentials::{Credentials, Inquiry};
use crate::project::node_fallback::gives;
use crate::project::settings::{Variant, variants};
use crate::project::{Setup, Stack, Subject};
use crate::simulate::CheckResult;
use crate::simulate::run::WorkloadRun;
use crate::text::{Error, Errors, Remarks, hole};
use crate::workload::{Check, Deployment, Version, Workload};

/// A setting with a value.
pub type Setting = (String, String);

pub struct Scene<'a> {
    pub stack: Stack<'a>,
    pub workload: &'a Workload,
    /// What any answer from this scene rests on.
    pub disclosures: Remarks,
    variants: Vec<Variant>,
    binding: Option<Binding>,
    stated: Option<&'a str>,
    /// The settings that the user or the inputs give.
    fixed: Vec<&'a str>,
}

/// One of the workload's checks, for one node class.
#[derive(Clone)]
pub struct Candidate {
    pub check: Check,
    pub version: Option<Version>,
    pub variant: Option<String>,
}

impl<'a> Scene<'a> {
    pub fn new(
        subject: &'a Subject<'a>,
        setup: &'a Setup,
        workload: &'a Workload,
    ) -> Result<Self, Errors> {
        let mut assumed = Remarks::default();
        let variants = variants(subject, setup, workload, &mut assumed);
        let account = variants.first().map(|variant| variant.deployment.place.account.as_str());
        let stack = Stack::new(subject, setup, account)?.over_many_resources();
        let mut disclosures = stack.disclosures(setup);
        disclosures.absorb(assumed);
        let stated = binding::stated_service_account(&subject.inventory, setup, workload);
        let mut bindings = binding::bindings(&subject.inventory, stated, workload).into_iter();
        let facts = subject
            .inventory
            .cluster
            .workloads
            .iter()
            .filter(|facts| facts.workload == workload.name);
        let in_inputs = facts.flat_map(|facts| &facts.settings).map(|(name, _)| name.as_str());
        let fixed = setup.settings.iter().map(|(name, _)| name.as_str()).chain(in_inputs).collect();
        let binding = bindings.find(|binding| gives(binding, subject));
        Ok(Self { stack, workload, disclosures, variants, binding, stated, fixed })
    }

    /// Every check of `version`, with `setting` over the others.
    pub fn candidates(
        &self,
        version: Option<Version>,
        setting: Option<&Setting>,
    ) -> Result<Vec<Candidate>, Error> {
        let mut candidates = Vec::new();
        for variant in &self.variants {
            let mut deployment = Deployment { version, ..variant.deployment.clone() };
            deployment.settings.extend(setting.cloned());
            let plan = self.workload.plan(&deployment)?;
            let usual = plan.service_account.as_deref();
            let credentials = self.credentials(&deployment, usual, &mut Remarks::default());
            candidates.extend(plan.checks.into_iter().map(|mut check| {
                credentials.stamp(&mut check.request);
                Candidate { check, version, variant: variant.name.clone() }
            }));
        }
        Ok(candidates)
    }

    /// Each value of each setting that is still open. A name that the policy gave is left alone.
    pub fn open_settings(&self) -> Vec<Setting> {
        let has_value = |name: &str| {
            let mut given = self.variants.iter().flat_map(|variant| &variant.deployment.settings);
            given.any(|(given, _)| given == name)
        };
        let open =
            self.workload.settings.iter().filter(|setting| !self.fixed.contains(&setting.name()));
        let values = open.flat_map(|setting| {
            setting.values_to_try().into_iter().map(|value| (setting.name().to_owned(), value))
        });
        values.filter(|(name, value)| !hole::any_in(value) || !has_value(name)).collect()
    }

    pub fn denies(&self, candidate: &Candidate) -> bool {
        let request = self.stack.complete(candidate.check.request.clone());
        eval::decide(&self.stack.layers_for(&request), &request).is_deny()
    }

    pub fn judge(&self, candidate: Candidate, remarks: &mut Remarks) -> CheckResult {
        let mut result = self.run().judge(candidate.check, candidate.version, remarks);
        if let Some(check) = &mut result.workload {
            check.variant = candidate.variant;
        }
        result
    }

    /// The checks on the role's trust policy, where the inputs have it.
    pub fn assume_role(
        &self,
        version: Option<Version>,
        remarks: &mut Remarks,
    ) -> Result<Vec<CheckResult>, Error> {
        let Some(variant) = self.variants.first() else { return Ok(Vec::new()) };
        let deployment = Deployment { version, ..variant.deployment.clone() };
        let plan = self.workload.plan(&deployment)?;
        let credentials = self.credentials(&deployment, plan.service_account.as_deref(), remarks);
        Ok(self.run().assume_role(&credentials, &plan, version, remarks))
    }

    fn credentials(
        &self,
        deployment: &Deployment,
        usual: Option<&str>,
        remarks: &mut Remarks,
    ) -> Credentials {
        let WorkloadRun { stack, workload, binding, stated } = self.run();
        Inquiry { stack, workload, deployment, binding, stated, usual }.credentials(remarks)
    }

    fn run(&self) -> WorkloadRun<'_> {
        let Self { stack, workload, binding, stated, .. } = self;
        WorkloadRun { stack, workload, binding: binding.as_ref(), stated: *stated }
    }
}

/// The flag that gives `setting`.
pub fn flag((name, value): &Setting) -> String {
    format!("`--set {name}={}`", if hole::any_in(value) { "…" } else { value })
}
