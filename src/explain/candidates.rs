//! The checks that an installation could have made, in any version and with any setting left open.

use crate::project::{Installation, Session};
use crate::simulate::CheckResult;
use crate::simulate::run::Runner;
use crate::text::{Error, Remarks, hole};
use crate::workload::{Check, Deployment, Symptom, Version};

/// A setting's name and a value.
pub type Assignment = (String, String);

pub struct Candidates<'a> {
    pub installation: &'a Installation<'a>,
    pub session: Session<'a>,
}

/// One of the workload's checks, for one node class.
#[derive(Clone)]
pub struct Candidate {
    pub check: Check,
    pub version: Option<Version>,
    pub variant: Option<String>,
}

impl Candidates<'_> {
    /// What any answer rests on.
    pub fn disclose(&self, remarks: &mut Remarks) {
        remarks.absorb(self.session.stack.remarks.clone());
        remarks.absorb(self.session.remarks.clone());
    }

    /// Every check of `version`, with `setting` over the others.
    pub fn all(
        &self,
        version: Option<Version>,
        setting: Option<&Assignment>,
    ) -> Result<Vec<Candidate>, Error> {
        let mut candidates = Vec::new();
        for variant in &self.session.variants {
            let mut deployment = Deployment { version, ..variant.deployment.clone() };
            deployment.settings.extend(setting.cloned());
            let (plan, _) = self.session.plan(&deployment, &mut Remarks::default())?;
            let candidate = |check| Candidate { check, version, variant: variant.name.clone() };
            candidates.extend(plan.checks.into_iter().map(candidate));
        }
        Ok(candidates)
    }

    /// Each value of each setting that is still open. A name that the policy gave is left alone.
    pub fn open_settings(&self) -> Vec<Assignment> {
        let Installation { workload, setup, subject, .. } = self.installation;
        let in_inputs = subject
            .facts(workload)
            .flat_map(|facts| &facts.settings)
            .map(|(name, _)| name.as_str());
        let fixed: Vec<_> =
            setup.settings.iter().map(|(name, _)| name.as_str()).chain(in_inputs).collect();
        let has_value = |name: &str| {
            let mut given =
                self.session.variants.iter().flat_map(|variant| &variant.deployment.settings);
            given.any(|(given, _)| given == name)
        };
        let open = workload.settings.iter().filter(|setting| !fixed.contains(&setting.name()));
        let values = open.flat_map(|setting| {
            setting.values_to_try().into_iter().map(|value| (setting.name().to_owned(), value))
        });
        values.filter(|(name, value)| !hole::any_in(value) || !has_value(name)).collect()
    }

    pub fn denies(&self, candidate: &Candidate) -> bool {
        self.session.stack.denies(candidate.check.request.clone())
    }

    pub fn judge(&self, candidate: Candidate, remarks: &mut Remarks) -> CheckResult {
        let mut result = Runner(&self.session).judge(candidate.check, candidate.version, remarks);
        if let Some(check) = &mut result.workload {
            check.variant = candidate.variant;
        }
        result
    }

    /// Whether the workload gets its role, as far as the inputs show.
    pub fn credentials(
        &self,
        version: Option<Version>,
        remarks: &mut Remarks,
    ) -> Result<Vec<CheckResult>, Error> {
        let Some(variant) = self.session.variants.first() else { return Ok(Vec::new()) };
        let deployment = Deployment { version, ..variant.deployment.clone() };
        let (plan, credentials) = self.session.plan(&deployment, remarks)?;
        let runner = Runner(&self.session);
        let trust = runner.assume_role(&credentials, &plan, version, remarks);
        Ok(runner.problems(self.installation, version).into_iter().chain(trust).collect())
    }
}

/// The flag that gives a setting its value.
pub fn flag((name, value): &Assignment) -> String {
    format!("`--set {name}={}`", if hole::any_in(value) { "…" } else { value })
}

/// A check that AWS may not make counts only if the symptom has no other.
pub fn possible(symptom: &Symptom, mut all: Vec<Candidate>) -> Vec<Candidate> {
    all.retain(|candidate| symptom.could_come_from(&candidate.check));
    if all.iter().any(|candidate| candidate.check.uncertain.is_none()) {
        all.retain(|candidate| candidate.check.uncertain.is_none());
    }
    all
}
