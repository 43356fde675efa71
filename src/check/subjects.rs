//! Whose permissions a workload or an expectation is about, and under which organization policies.

use super::rules::{not_analysed, workload_unknown};
use super::{Finding, Unit, gaps};
use crate::input::config::{self, Root};
use crate::project;
use crate::project::{LayerFiles, Setup, Subject};
use crate::text::{Error, Errors, Severity, Span};
use crate::workload::Workload;

/// What all the runs of one unit share.
pub struct Setting<'a> {
    pub unit: &'a Unit<'a>,
    pub setup: Setup,
}

impl<'a> Setting<'a> {
    pub fn new(unit: &'a Unit<'a>) -> Result<Self, Vec<Finding>> {
        let files = unit.environment.map_or_else(LayerFiles::default, |environment| LayerFiles {
            scp: environment.scp.clone(),
            rcp: environment.rcp.clone(),
            ..LayerFiles::default()
        });
        // What is wrong with these files has its own findings, since they are checked too.
        let setup = Setup::new(&files, &unit.options).map_err(|_| {
            let reason = "an organization policy of this environment is not valid";
            Vec::from_iter(
                unit.environment.map(|environment| not_run(reason, &environment.name.span)),
            )
        })?;
        Ok(Self { unit, setup })
    }

    pub fn setup_for(&self, wanted: &config::Subject) -> Setup {
        Setup { role: wanted.role.as_ref().map(|role| role.value.clone()), ..self.setup.clone() }
    }

    pub fn subject(
        &self,
        wanted: &config::Subject,
        setup: &Setup,
        workload: Option<&Workload>,
    ) -> Result<Subject<'a>, Error> {
        let inventory = &self.unit.inventory;
        if wanted.policies.is_empty() {
            let subject = project::choose(inventory, setup, workload)?;
            // "Cannot" would hold for nobody at all.
            if subject.identity.is_none() && subject.policies.is_empty() {
                return Err(Error::usage(
                    "the environment's paths hold no role or identity policy",
                ));
            }
            return Ok(subject);
        }
        let (root, mut policies) = (Root::default(), Vec::new());
        for path in &wanted.policies {
            let before = policies.len();
            let in_file = inventory.policies.iter().filter(|named| {
                let file = named.policy.span().file().path();
                !named.kind.has_principals()
                    && file.is_some_and(|it| root.absolute(it) == root.absolute(path))
            });
            policies.extend(in_file.cloned());
            if policies.len() == before {
                return Err(Error::usage(format!("`{}` gives no identity policy", path.display())));
            }
        }
        Ok(Subject::of_policies(inventory, policies))
    }

    /// Why the table at `span` of the configuration could not be run.
    pub fn failures(&self, errors: &Errors, span: &Span, wanted: &config::Subject) -> Vec<Finding> {
        let inventory = &self.unit.inventory;
        let role = wanted.role.as_ref();
        let failure = |error: &Error| {
            let is_about_role = error.code.ends_with("-role");
            let mut missing = inventory.unresolved.iter().filter(|_| error.code == "unknown-role");
            let module = missing.find(|it| {
                it.module
                    .as_ref()
                    .zip(role)
                    .is_some_and(|(module, role)| role.value.starts_with(module))
            });
            let place = role.filter(|_| is_about_role).map_or(span, |role| &role.span);
            let is_in_a_policy =
                |span| inventory.all_policies().any(|it| it.policy.span().contains(span));
            match (module, &error.span) {
                (Some(module), _) => {
                    let mut finding = Finding::from_gap(&not_analysed::RULE, &module.gap);
                    finding.label(place, "this role is in it");
                    finding
                }
                (None, Some(span)) if is_in_a_policy(span) => not_run(&error.message, place),
                (None, Some(_)) => gaps::unreadable(error),
                (None, None) => gaps::unreadable(&in_config_terms(error.clone().at(place))),
            }
        };
        errors.0.iter().map(failure).collect()
    }
}

fn in_config_terms(error: Error) -> Error {
    let help = error
        .help
        .as_ref()
        .map(|help| help.replace("--role '", "role = '").replace("--role", "role"));
    error.suggest(help)
}

fn not_run(reason: &str, span: &Span) -> Finding {
    let mut finding =
        Finding::new(&workload_unknown::RULE, format!("this was not run, because {reason}"));
    finding.label(span, "").demote(Severity::Warning).undecided = true;
    finding
}

/// Where the subject is defined.
pub fn place<'a>(subject: &'a Subject<'_>) -> Option<&'a Span> {
    let role = subject.identity.as_ref().map(|identity| &identity.span);
    role.or(subject.policies.first().map(|named| &named.span))
}
