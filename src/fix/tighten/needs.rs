//! Every check that an installation may make and that its role does not deny, which all must stay so.

use std::collections::HashMap;
use std::sync::Arc;

use crate::fix::plan::would_open;
use crate::iam::eval::{self, Context};
use crate::project::settings::Variant;
use crate::project::{Installation, Session};
use crate::simulate::{self, CheckResult, Need, NextSteps};
use crate::text::{Errors, Remarks, distinct, push_once};
use crate::workload::{Deployment, Setting, SettingKind, Version};

#[derive(Default)]
pub struct Needs {
    pub checks: Vec<CheckResult>,
    /// The settings that the inputs leave open, each with an action that only it needs.
    pub optional: Vec<(String, String)>,
    /// The open settings whose needs are not kept, because they would hold a guard open.
    pub given_up: Vec<String>,
    /// How many of the checks, from the first, are made whatever those settings are.
    sure: usize,
    /// Set if the version is open: those whose needs are kept.
    pub range: Option<(Version, Version)>,
    seen: HashMap<(String, String), Vec<Context>>,
}

impl Needs {
    pub fn of(installation: &Installation<'_>) -> Result<Self, Errors> {
        let (mut needs, session) = (Self::default(), installation.own_session()?);
        let mut versions = installation.versions.each.clone();
        if let Some(written_for) = installation.versions.written_for {
            let supported = simulate::support(installation, written_for)?.range;
            let (first, last) = supported.unwrap_or((written_for, written_for));
            // A wide policy happens to support releases from long before the one that it is for.
            let is_kept = |x: &Version| (first..=last).contains(x) && x.major >= written_for.major;
            let admissible = installation.versions.admissible.iter().copied();
            versions = admissible.filter(is_kept).chain([written_for]).map(Some).collect();
            needs.range = versions
                .iter()
                .flatten()
                .min()
                .copied()
                .zip(versions.iter().flatten().max().copied());
        }
        let at = |variant: &Variant, version| Deployment { version, ..variant.deployment.clone() };
        for variant in &session.variants {
            for &version in &versions {
                needs.add(&session, &at(variant, version), None)?;
            }
        }
        needs.sure = needs.checks.len();
        let ends = distinct([versions.iter().min(), versions.iter().max()]);
        for variant in &session.variants {
            let settings = installation.workload.settings.iter();
            for setting in settings.filter(|setting| is_open(setting, installation, variant)) {
                for value in setting.values_to_try() {
                    for &version in ends.iter().flatten() {
                        let mut deployment = at(variant, *version);
                        deployment.settings.push((setting.name().to_owned(), value.clone()));
                        needs.add(&session, &deployment, Some(setting.name()))?;
                    }
                }
            }
        }
        Ok(needs)
    }

    fn add(
        &mut self,
        session: &Session<'_>,
        deployment: &Deployment,
        setting: Option<&str>,
    ) -> Result<(), Errors> {
        let (plan, _) = session.plan(deployment, &mut Remarks::default())?;
        for mut check in plan.checks {
            check.request = session.stack.complete(check.request);
            let request = check.request.clone();
            let seen = self.seen.entry((request.action.clone(), request.resource.clone()));
            let seen = seen.or_default();
            if seen.contains(&request.context) {
                continue;
            }
            seen.push(request.context.clone());
            let layers = session.stack.layers_for(&request);
            let decision = eval::decide(&layers, &request);
            if decision.is_deny() {
                continue;
            }
            let (name, workload) = (check.name.clone(), session.workload);
            let need = Need { check, runs_as: workload.runs_as, tags: workload.tag_history() };
            let remedy = NextSteps { need: Some(Arc::new(need)), ..NextSteps::default() };
            let need = CheckResult { name, remedy, ..CheckResult::bare(request, layers, decision) };
            if let Some(setting) = setting.map(str::to_owned) {
                let action = &need.request.action;
                if would_open(&need, &self.checks[..self.sure]) {
                    push_once(&mut self.given_up, setting);
                    continue;
                }
                if self.checks.iter().all(|other| other.request.action != *action) {
                    self.optional.push((setting, action.clone()));
                }
            }
            self.checks.push(need);
        }
        Ok(())
    }
}

/// Whether the setting could bring further checks, and nothing says that it does not.
fn is_open(setting: &Setting, installation: &Installation<'_>, variant: &Variant) -> bool {
    let (name, workload) = (setting.name(), &installation.workload);
    let is_given = variant.deployment.settings.iter().any(|(given, _)| given == name);
    let only_names = matches!(setting.kind, SettingKind::Text | SettingKind::Number);
    if is_given || (only_names && setting.has_default()) {
        return false;
    }
    let mut values = workload.chart.iter().flat_map(|chart| chart.values(None));
    if !values.any(|value| value.setting.get_ref() == name) {
        return true;
    }
    let mut releases =
        installation.subject.facts(workload).flat_map(|facts| &facts.release).peekable();
    releases.peek().is_none() || !releases.all(|release| release.has_all_values)
}
