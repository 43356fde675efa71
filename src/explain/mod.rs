//! `explain`: a paste's denies and symptoms, held against the policies.

mod caller;
mod candidates;
mod deny;
mod evidence;
mod from_error;
mod layers;
mod matching;
mod other_causes;
mod symptom;
mod trust;
mod workload;

use std::path::Path;
use std::sync::Arc;

use crate::input::errors::{self, Denial, Incident};
use crate::input::inventory::Inventory;
use crate::project::{Environment, Inputs, Project, Setup};
use crate::simulate::{Simulation, Verdict};
use crate::text::{Error, Errors, Flag, push_once, words};
use crate::workload::{Selection, Workload};

pub use layers::blame;

/// A paste, and all that the user gave with it.
struct Paste<'a> {
    pub incident: &'a Incident,
    pub inventory: &'a Inventory,
    /// For what is no workload's.
    pub setup: &'a Setup,
    pub programs: &'a [Program],
}

/// A workload that the paste may be about.
struct Program {
    pub selection: Selection,
    pub setup: Setup,
    /// The user named it.
    pub named: bool,
}

pub struct Diagnosis {
    pub denials: Vec<Denial>,
    /// The trouble that was looked into although it shows no deny.
    pub symptoms: Vec<String>,
    pub simulation: Simulation,
    pub verdict: Verdict,
}

/// Reads the paste at `path`, and the project with what the paste shows of the values that it leaves open.
pub fn explain(
    mut inputs: Inputs,
    path: &Path,
    named: Option<&str>,
) -> Result<(Project, Diagnosis), Errors> {
    let files = inputs.options.files.clone();
    let mut workloads = crate::workload::built_ins();
    if let Some(name) = named {
        let own = crate::workload::select(name, &|path| files.read_argument(path))?.workload;
        workloads.retain(|other| other.name != own.name);
        workloads.insert(0, own);
    }
    let incident = errors::read(path, &phrases(&workloads))?;
    inputs.request_place = from_error::request_place(&incident.denials);
    let mut project = Project::load(inputs)?;
    let Environment { inventory, options, .. } = project.environment()?;
    let cluster = options
        .cluster
        .is_none()
        .then(|| from_error::open_cluster(inventory, &incident.denials))
        .flatten();
    if cluster.is_some() {
        project.inputs.options.cluster.clone_from(&cluster);
        project = Project::load(project.inputs)?;
    }
    let environment = project.environment()?;
    let programs = &programs(environment, &workloads, named)?;
    let paste = Paste {
        incident: &incident,
        inventory: &environment.inventory,
        setup: environment.setup()?,
        programs,
    };
    let name = if path == Path::new("-") { Path::new("<stdin>") } else { path };
    let mut diagnosis =
        paste.diagnose()?.ok_or_else(|| paste.nothing_found(&name.to_string_lossy()))?;
    if let Some(cluster) = cluster {
        let claim = format!("the cluster is `{cluster}`, as in the error");
        diagnosis.simulation.remarks.assume(Flag::Cluster.overrides(claim));
    }
    Ok((project, diagnosis))
}

/// Each workload with the settings that are meant for it. Every setting must be some workload's.
fn programs(
    environment: &Environment,
    workloads: &[Arc<Workload>],
    mut named: Option<&str>,
) -> Result<Vec<Program>, Errors> {
    for (name, value) in &environment.setup()?.settings {
        let mut takers = workloads.iter().take(if named.is_some() { 1 } else { workloads.len() });
        let taker = takers.find(|workload| workload.setting(name).is_some()).or(workloads.first());
        taker.map(|workload| workload.accept_setting(name, value)).transpose()?;
    }
    let mut programs = Vec::new();
    for workload in workloads {
        let (selection, mut setup) = environment.workload(named.unwrap_or(&workload.name))?;
        setup.settings.retain(|(name, value)| workload.accept_setting(name, value).is_ok());
        programs.push(Program { selection, setup, named: named.take().is_some() });
    }
    Ok(programs)
}

/// What to look for in a paste, besides denies.
fn phrases(workloads: &[Arc<Workload>]) -> Vec<&str> {
    let of_each = workloads.iter().flat_map(|workload| {
        let symptoms = workload.symptoms.iter().flat_map(|symptom| &symptom.phrases);
        symptoms.chain(&workload.log_marks)
    });
    of_each.map(String::as_str).collect()
}

impl Paste<'_> {
    /// `None` if the paste holds nothing that is known.
    pub fn diagnose(&self) -> Result<Option<Diagnosis>, Errors> {
        let Incident { denials, left_out, lookalikes, .. } = self.incident;
        let mut simulation = Simulation::default();
        let mut unplaced = false;
        for denial in denials {
            let found = deny::explain(self, denial)?;
            unplaced |= found.results.is_empty();
            merge(&mut simulation, found);
        }
        let mut symptoms = Vec::new();
        for (summary, found) in symptom::explain_all(self, &simulation)? {
            push_once(&mut symptoms, summary);
            merge(&mut simulation, found);
        }
        for lookalike in lookalikes {
            let phrases = words::quoted(lookalike.phrases, "with");
            simulation
                .remarks
                .note(format!("{phrases} is not a policy's deny: {}", lookalike.meaning));
        }
        if *left_out > 0 {
            simulation.remarks.note(format!(
                "only the first {} distinct denies were looked into; the log has {left_out} more",
                denials.len()
            ));
        }
        if denials.is_empty() && symptoms.is_empty() && lookalikes.is_empty() {
            return Ok(None);
        }
        let least = if unplaced || *left_out > 0 { Verdict::Unknown } else { Verdict::Allow };
        let verdict = simulation.verdict().max(least);
        Ok(Some(Diagnosis { denials: denials.clone(), symptoms, simulation, verdict }))
    }

    /// Says what was looked for in `name`, in vain.
    pub fn nothing_found(&self, name: &str) -> Error {
        let names = self.programs.iter().map(|program| &program.selection.workload.name);
        Error::new("nothing-recognised", format!("`{name}` holds no deny and no known symptom")).with_help(format!(
            "these were looked for:\n\
             - `is not authorized to perform`, `AccessDenied`, `UnauthorizedOperation` and the like\n\
             - CloudTrail records, decoded authorization messages and Access Troubleshooter output\n\
             - the symptoms of {}, which `iamcheck workloads NAME` lists\n\
             to try all that a workload does, run `iamcheck simulate --workload NAME`",
            words::quoted(names, "and")
        ))
    }

    fn mentions(&self, phrases: &[String]) -> bool {
        phrases.iter().any(|phrase| self.incident.phrases.contains(phrase))
    }
}

/// Two messages often lead to one check.
fn merge(simulation: &mut Simulation, mut found: Simulation) {
    found.results.retain(|result| {
        !simulation.results.iter().any(|other| {
            (&other.name, &other.role, other.decision)
                == (&result.name, &result.role, result.decision)
                && other.request.resource == result.request.resource
                && other.request.caller == result.request.caller
                && other.request.context == result.request.context
        })
    });
    simulation.absorb(found);
}
