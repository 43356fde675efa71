//! What a fix is for, which is asked again of the project with each edit.

use std::sync::Arc;

use super::verify::Observed;
use crate::check::rules::unmet_expectation;
use crate::check::{self, Finding};
use crate::iam::eval::{self, Layers};
use crate::iam::policy::Policy;
use crate::input::Options;
use crate::project::{Environment, Grouping, Inputs, Project};
use crate::simulate::{CheckResult, Question};
use crate::text::Errors;

#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// Every denied check of a simulation.
    Denies(&'a Question),
    /// These very checks, since explaining an error anew would look for other ones.
    Checks { results: &'a [CheckResult], of: &'a Environment },
    /// The findings of `check`, its workloads' denies among them.
    Findings { use_baseline: bool },
}

impl<'a> Goal<'a> {
    pub(super) fn observe(self, project: &Project) -> Result<Observed, Errors> {
        let results = match self {
            Self::Denies(question) => question.ask(project)?.results,
            Self::Checks { results, of } => {
                again(results, &policies(of)?, &policies(project.environment()?)?)
            }
            Self::Findings { use_baseline } => {
                return Ok(Observed::take_from(project, &mut check::run(project, use_baseline)?));
            }
        };
        Ok(Observed::new(project, results, unmet_expectations(project)?))
    }

    pub(super) fn replay(
        self,
        project: &'a Project,
    ) -> impl Fn(&Options) -> Result<Observed, Errors> {
        move |edited| self.observe(&project.with_files(&edited.files)?)
    }

    /// The values that the files to edit were read with.
    pub(super) fn options(self, project: &Project) -> Result<&Options, Errors> {
        match self {
            Self::Findings { .. } => Ok(&project.inputs.options),
            Self::Denies(_) | Self::Checks { .. } => Ok(&project.environment()?.options),
        }
    }
}

/// Those of the configured environment that the paths belong to, which no fix may add to.
pub fn unmet_expectations(project: &Project) -> Result<Vec<Finding>, Errors> {
    let configured = project.environment()?.configured.as_ref();
    let Some(configured) = configured.filter(|configured| !configured.expectations.is_empty())
    else {
        return Ok(Vec::new());
    };
    let whole = Project::load(Inputs {
        grouping: Grouping::ByScope,
        options: project.inputs.options.clone(),
        config: project.inputs.config.clone(),
        environment: Some(configured.name.value.clone()),
        ..Inputs::default()
    })?;
    let findings = check::run(&whole, false)?.findings.into_iter();
    Ok(findings.filter(|finding| finding.rule.id == unmet_expectation::RULE.id).collect())
}

/// Every policy that was read, in an order that is the same each time.
fn policies(environment: &Environment) -> Result<Vec<&Arc<Policy>>, Errors> {
    let loaded = environment.inventory.all_policies().map(|named| &named.policy);
    Ok(loaded.chain(environment.setup()?.layers.policies()).collect())
}

/// The same requests, with each policy of `old` replaced by the one at its place in `new`.
fn again(results: &[CheckResult], old: &[&Arc<Policy>], new: &[&Arc<Policy>]) -> Vec<CheckResult> {
    let decide_again = |result: &CheckResult| {
        let mut layers = Layers::clone(&result.layers);
        let Layers { identity, resource, boundary, .. } = &mut layers;
        for policy in [identity, resource, boundary].into_iter().flatten() {
            let same = old.iter().position(|other| Arc::ptr_eq(other, policy));
            let same = same.or_else(|| old.iter().position(|other| other.span() == policy.span()));
            if let (Some(position), true) = (same, old.len() == new.len()) {
                *policy = Arc::clone(new[position]);
            }
        }
        let decision = eval::decide(&layers, &result.request);
        CheckResult { decision, layers: Arc::new(layers), ..result.clone() }
    };
    results.iter().map(decide_again).collect()
}
