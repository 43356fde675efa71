//! `explain`: a paste's denies and symptoms, held against the policies.

mod assumptions;
mod caller;
mod candidates;
mod checked;
mod clues;
mod cluster_trust;
mod damage;
mod deny;
mod dependents;
mod evidence;
mod from_error;
mod guardrails;
mod implied;
mod layers;
mod matching;
mod other_causes;
mod refusal;
mod search;
mod symptom;
mod token;
mod trouble;
mod trust;
mod wiring;
mod workload;

use std::path::Path;
use std::sync::Arc;

use crate::check::Finding;
use crate::input::errors::ticket::Ticket;
use crate::input::errors::{self, Denial, Incident};
use crate::input::inventory::Inventory;
use crate::project::{Environment, Inputs, Project, Setup};
use crate::simulate::{Simulation, Verdict};
use crate::text::{Error, Errors, Flag, hole, push_once};
use crate::workload::{self as workloads, Selection, Workload};

pub use assumptions::bears_on;
pub use clues::resource_as_given;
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

/// What was found for some part of a paste.
#[derive(Default)]
pub struct Answer {
    pub simulation: Simulation,
    /// What says more about the cause than the checks do, and so is read before them.
    pub leads: Vec<String>,
    /// Why checks that pass do not clear the policies: the failing request may not be among them.
    pub doubt: Option<Doubt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The paste does not say which call failed.
    Call,
    /// It does not say which program wrote it.
    Program,
    /// The caller's own policies were not among the inputs.
    Caller,
    /// The call needs more than its own action.
    Dependent,
    /// Some of the paste, or of the policies in it, was not read.
    Unread,
    /// AWS refused a policy for a reason that no rule finds.
    Refusal,
}

pub struct Diagnosis {
    pub denials: Vec<Denial>,
    /// The trouble that was looked into although it shows no deny.
    pub symptoms: Vec<String>,
    /// Why AWS would not store a policy.
    pub findings: Vec<Finding>,
    pub answer: Answer,
}

/// Reads the paste at `path`, and the project with what the paste shows of the values that it leaves open.
pub fn explain(
    mut inputs: Inputs,
    path: &Path,
    named: Option<&str>,
) -> Result<(Project, Diagnosis), Errors> {
    let files = inputs.options.files.clone();
    let mut workloads = workloads::built_ins();
    if let Some(name) = named {
        let own = workloads::select(name, &|path| files.read_argument(path))?.workload;
        workloads.retain(|other| other.name != own.name);
        workloads.insert(0, own);
    }
    let mut incident = errors::read(path, &phrases(&workloads))?;
    clues::complete(&mut incident);
    let name = if path == Path::new("-") { "<stdin>".into() } else { path.to_string_lossy() };
    let ticket = use_ticket(&mut inputs, &incident, &name);
    let (project, cluster) = load(inputs, &incident.denials)?;
    let environment = project.environment()?;
    let programs = &programs(environment, &workloads, named)?;
    let paste = Paste {
        incident: &incident,
        inventory: &environment.inventory,
        setup: environment.setup()?,
        programs,
    };
    let mut diagnosis = paste.diagnose()?.ok_or_else(|| paste.nothing_found(&name))?;
    refusal::explain(&project, &incident, &mut diagnosis)?;
    if let Some(ticket) = ticket {
        damage::disclose(&ticket, &mut diagnosis.answer);
    }
    if let Some(cluster) = cluster {
        let claim = format!("the cluster is `{cluster}`, as in the error");
        diagnosis.answer.simulation.remarks.assume(Flag::Cluster.overrides(claim));
    }
    Ok((project, diagnosis))
}

/// With no other input, the documents in the paste are the inputs.
fn use_ticket(inputs: &mut Inputs, incident: &Incident, name: &str) -> Option<Arc<Ticket>> {
    if !inputs.paths.is_empty() || inputs.environment.is_some() {
        return None;
    }
    let ticket = Arc::new(Ticket::read(hole::scrub(name), incident.text.clone()?));
    if !ticket.documents.is_empty() {
        inputs.paths.push("-".into());
        inputs.options.ticket = Some(Arc::clone(&ticket));
    }
    Some(ticket)
}

/// The project, and the cluster's name if only the denies gave it.
fn load(mut inputs: Inputs, denials: &[Denial]) -> Result<(Project, Option<String>), Errors> {
    inputs.request_place = from_error::request_place(denials);
    let mut project = Project::load(inputs)?;
    let Environment { inventory, options, .. } = project.environment()?;
    if options.cluster.is_some() {
        return Ok((project, None));
    }
    let Some(cluster) = from_error::open_cluster(inventory, denials) else {
        return Ok((project, None));
    };
    project.inputs.options.cluster = Some(cluster.clone());
    Ok((Project::load(project.inputs)?, Some(cluster)))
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
    let of_services = workloads::service_phrases().iter().map(|phrase| &phrase.text);
    let signs = workloads::dependents().iter().flat_map(|dependent| &dependent.signs);
    let known = of_each.chain(of_services).chain(signs).map(String::as_str);
    known.chain(workload::OTHER_DRIVERS).chain([clues::REGISTRY]).collect()
}

impl Paste<'_> {
    /// `None` if the paste holds nothing that is known.
    pub fn diagnose(&self) -> Result<Option<Diagnosis>, Errors> {
        let mut denials = self.incident.denials.clone();
        let mut answer = Answer::default();
        for denial in &denials {
            answer.merge(deny::explain(self, denial)?);
        }
        let mut symptoms = Vec::new();
        for (summary, found) in symptom::explain_all(self, &answer.simulation)? {
            push_once(&mut symptoms, summary);
            answer.merge(found);
        }
        for denial in clues::unexplained_phrases(self.incident, &answer.simulation) {
            // A service's phrase needs no program to be explained.
            if answer.doubt == Some(Doubt::Program) {
                (answer, symptoms) = Default::default();
            }
            answer.merge(deny::explain(self, &denial)?);
            denials.push(denial);
        }
        let Incident { left_out, lookalikes, unreachable, .. } = self.incident;
        if denials.is_empty()
            && symptoms.is_empty()
            && lookalikes.is_empty()
            && unreachable.is_empty()
        {
            return Ok(None);
        }
        trouble::explain(self, &mut answer);
        if *left_out > 0 {
            answer.doubt = Some(Doubt::Unread);
            answer.simulation.remarks.note(format!(
                "only the first {} distinct denies were looked into; the log has {left_out} more",
                denials.len()
            ));
        }
        Ok(Some(Diagnosis { denials, symptoms, findings: Vec::new(), answer }))
    }

    /// Says what was looked for in `name`, in vain.
    pub fn nothing_found(&self, name: &str) -> Error {
        Error::new("nothing-recognised", format!("`{name}` holds no deny and no known symptom")).with_help(
            "these were looked for:\n\
             - `is not authorized to perform`, `AccessDenied`, `UnauthorizedOperation` and the like\n\
             - CloudTrail records, decoded authorization messages and Access Troubleshooter output\n\
             - missing credentials, timeouts on the way to AWS, and policies that AWS refused to store\n\
             - the workloads' symptoms, which `iamcheck workloads NAME` lists\n\
             to try all that a workload does, run `iamcheck simulate --workload NAME`",
        )
    }
}

impl Answer {
    fn lead(&mut self, text: impl Into<String>) {
        push_once(&mut self.leads, text.into());
    }

    /// Two messages often lead to one check.
    fn merge(&mut self, mut other: Self) {
        other.simulation.results.retain(|result| {
            !self.simulation.results.iter().any(|known| {
                (&known.name, &known.role, known.decision)
                    == (&result.name, &result.role, result.decision)
                    && known.request.resource == result.request.resource
                    && known.request.caller == result.request.caller
                    && known.request.context == result.request.context
            })
        });
        self.simulation.absorb(other.simulation);
        other.leads.into_iter().for_each(|lead| self.lead(lead));
        self.doubt = self.doubt.or(other.doubt);
    }
}

impl Diagnosis {
    pub fn verdict(&self) -> Verdict {
        let least = match self.answer.doubt {
            _ if !self.findings.is_empty() => Verdict::Deny,
            Some(_) => Verdict::Unknown,
            None => Verdict::Allow,
        };
        self.answer.simulation.verdict().max(least)
    }

    /// Whether an Allow that let the request through has conditions, which the real one may fail.
    pub fn rests_on_conditions(&self) -> bool {
        self.denials.iter().any(|denial| denial.explicit != Some(true))
            && other_causes::conditions_relied_on(&self.answer.simulation.results).is_some()
    }
}
