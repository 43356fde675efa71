//! The results of `explain`: what the paste says, then what `simulate` would print of its checks.

use serde::Serialize;

use super::markdown::text as escaped;
use super::simulation::{json, markdown, summary, text};
use crate::explain::{Diagnosis, blame};
use crate::input::errors::Denial;
use crate::simulate::Verdict;

const HEADING: &str = "the error says";

pub fn text(diagnosis: &Diagnosis, verbose: bool) -> String {
    let mut sections = vec![text::list(HEADING, &seen(diagnosis))];
    sections.extend(text::findings(&diagnosis.simulation, verbose));
    sections.push(text::last_line(diagnosis.verdict, &conclusion(diagnosis)));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

pub fn markdown(diagnosis: &Diagnosis, verbose: bool) -> String {
    let heading = format!(
        "## iamcheck: {}\n\n{}\n",
        diagnosis.verdict.name(),
        escaped(&conclusion(diagnosis))
    );
    let mut sections = vec![heading, markdown::list("The error says", &seen(diagnosis))];
    sections.extend(markdown::findings(&diagnosis.simulation, verbose));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

fn seen(diagnosis: &Diagnosis) -> Vec<String> {
    diagnosis.denials.iter().map(sentence).chain(diagnosis.symptoms.iter().cloned()).collect()
}

fn sentence(denial: &Denial) -> String {
    let what = match (&denial.action, &denial.call) {
        (Some(action), _) => format!("`{action}`"),
        (None, Some(call)) => format!("a call of `{call}`"),
        (None, None) => "a call that it does not name".to_owned(),
    };
    let part = |word, value: &Option<String>| {
        value.as_ref().map(|value| format!("\n{word} `{value}`")).unwrap_or_default()
    };
    let place = match denial.count {
        1 => format!("line {}", denial.line),
        count => format!("{count} times from line {}", denial.line),
    };
    format!(
        "AWS denied {what}, and {} ({place}){}{}",
        blame(denial),
        part("on", &denial.resource),
        part("to", &denial.principal)
    )
}

fn conclusion(diagnosis: &Diagnosis) -> String {
    let simulation = &diagnosis.simulation;
    match (diagnosis.verdict, simulation.results.is_empty()) {
        (Verdict::Allow, true) => "no policy is the cause".to_owned(),
        (Verdict::Allow, false) => {
            format!("these policies are not the cause; {}", summary(simulation))
        }
        (_, true) => "the error does not say what was denied".to_owned(),
        (_, false) => summary(simulation),
    }
}

#[derive(Serialize)]
pub struct Document<'a> {
    #[serde(flatten)]
    simulation: json::Document<'a>,
    denials: Vec<DenialRecord<'a>>,
    symptoms: &'a [String],
}

#[derive(Serialize)]
struct DenialRecord<'a> {
    principal: &'a Option<String>,
    action: &'a Option<String>,
    resource: &'a Option<String>,
    call: &'a Option<String>,
    layer: Option<&'static str>,
    explicit: Option<bool>,
    policy: &'a Option<String>,
    statements: Vec<&'a str>,
    line: usize,
    count: usize,
}

impl<'a> Document<'a> {
    pub fn new(diagnosis: &'a Diagnosis) -> Self {
        let mut simulation = json::Document::new(&diagnosis.simulation);
        simulation.decision = diagnosis.verdict.name();
        let denials = diagnosis.denials.iter().map(|denial| DenialRecord {
            principal: &denial.principal,
            action: &denial.action,
            resource: &denial.resource,
            call: &denial.call,
            layer: denial.layer.map(|layer| layer.name()),
            explicit: denial.explicit,
            policy: &denial.policy,
            statements: denial.statements.iter().map(|statement| statement.sid.as_str()).collect(),
            line: denial.line,
            count: denial.count,
        });
        Self { simulation, denials: denials.collect(), symptoms: &diagnosis.symptoms }
    }
}
