//! `explain`: a paste's denies and symptoms, held against the policies.

mod caller;
mod candidates;
mod deny;
mod evidence;
mod from_error;
mod matching;
mod other_causes;
mod symptom;
mod trust;
mod workload;

use std::sync::Arc;

use crate::input::errors::{Denial, Incident};
use crate::input::inventory::Inventory;
use crate::project::Setup;
use crate::simulate::{Simulation, Verdict};
use crate::text::{Error, Errors, push_once, words};
use crate::workload::{Selection, Workload};
pub use from_error::open_cluster;
pub use other_causes::blame;

/// A paste, and all that the user gave with it.
pub struct Case<'a> {
    pub incident: &'a Incident,
    pub inventory: &'a Inventory,
    /// For what is no workload's.
    pub setup: &'a Setup,
    pub suspects: &'a [Suspect],
}

/// A workload that the paste may be about.
pub struct Suspect {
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

/// The workload that the user named, then the built-in ones that it does not replace.
pub fn workloads(named: Option<&Selection>) -> Vec<Arc<Workload>> {
    let named = named.map(|selection| Arc::clone(&selection.workload));
    let mut others = crate::workload::built_ins();
    others.retain(|other| named.as_ref().is_none_or(|named| named.name != other.name));
    named.into_iter().chain(others).collect()
}

/// What to look for in a paste, besides denies.
pub fn phrases(workloads: &[Arc<Workload>]) -> Vec<&str> {
    let of_each = workloads.iter().flat_map(|workload| {
        let symptoms = workload.symptoms.iter().flat_map(|symptom| &symptom.phrases);
        symptoms.chain(&workload.log_marks)
    });
    of_each.map(String::as_str).collect()
}

impl Case<'_> {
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
        let names = self.suspects.iter().map(|suspect| &suspect.selection.workload.name);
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
