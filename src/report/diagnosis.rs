//! The results of `explain`: the cause, then what it rests on.

use serde::Serialize;

use super::markdown::{block, text as escaped};
use super::simulation::{json, markdown, summary, text};
use super::{assumptions, findings};
use crate::explain::{Diagnosis, Doubt, bears_on, blame, resource_as_given};
use crate::input::errors::Denial;
use crate::simulate::Verdict;
use crate::text::words;

pub fn text(diagnosis: &Diagnosis, verbose: bool) -> String {
    let simulation = &diagnosis.answer.simulation;
    let paragraph = |lead: &String| words::paragraph(lead).replace('\n', "\n  ") + "\n";
    let mut sections: Vec<_> = diagnosis.answer.leads.iter().map(paragraph).collect();
    sections.extend(diagnosis.findings.iter().map(findings::text::draw));
    sections.extend(text::drawings(&simulation.results));
    sections.push(text::list("notes", &simulation.remarks.notes));
    sections.push(text::list("the error says", &seen(diagnosis)));
    if verbose {
        sections
            .push(simulation.results.iter().map(|result| text::check_line(result, true)).collect());
    }
    sections.push(text::list("assumed", &assumed(diagnosis, verbose)));
    sections.push(text::last_line(diagnosis.verdict(), &conclusion(diagnosis)));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

pub fn markdown(diagnosis: &Diagnosis, verbose: bool) -> String {
    let simulation = &diagnosis.answer.simulation;
    let heading = format!(
        "## iamcheck: {}\n\n{}\n",
        diagnosis.verdict().name(),
        escaped(&conclusion(diagnosis))
    );
    let mut sections = vec![heading, markdown::list("What was found", &diagnosis.answer.leads)];
    sections.extend(diagnosis.findings.iter().map(|finding| {
        block("text", &anstream::adapter::strip_str(&findings::text::draw(finding)).to_string())
    }));
    sections.extend(markdown::sections(&simulation.results));
    sections.push(markdown::list("Notes", &simulation.remarks.notes));
    sections.push(markdown::list("The error says", &seen(diagnosis)));
    if verbose {
        sections.push(markdown::checks(simulation));
    }
    sections.push(markdown::list("Assumed", &assumed(diagnosis, verbose)));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

fn assumed(diagnosis: &Diagnosis, verbose: bool) -> Vec<String> {
    let mut all = diagnosis.answer.simulation.remarks.assumptions.clone();
    all.retain(|assumption| verbose || bears_on(assumption, diagnosis));
    assumptions::lines(&all)
}

fn seen(diagnosis: &Diagnosis) -> Vec<String> {
    diagnosis.denials.iter().map(sentence).chain(diagnosis.symptoms.iter().cloned()).collect()
}

fn sentence(denial: &Denial) -> String {
    if let Some(phrase) = denial.phrase {
        let call = denial.call.as_deref().unwrap_or(&phrase.call);
        return format!(
            "`{}`, which is what a call such as `{call}` gets when something else that it needs is denied (line {})",
            phrase.text, denial.line
        );
    }
    let what = match (&denial.action, &denial.call) {
        (Some(action), _) => format!("`{action}`"),
        (None, Some(call)) => format!("a call of `{call}`"),
        (None, None) => "a call that it does not name".to_owned(),
    };
    let part = |word, value: Option<&str>| {
        value.map(|value| format!("\n{word} `{value}`")).unwrap_or_default()
    };
    let place = match denial.count {
        1 => format!("line {}", denial.line),
        count => format!("{count} times from line {}", denial.line),
    };
    format!(
        "AWS denied {what}, and {} ({place}){}{}",
        blame(denial),
        part("on", resource_as_given(denial)),
        part("to", denial.principal.as_deref())
    )
}

fn conclusion(diagnosis: &Diagnosis) -> String {
    let simulation = &diagnosis.answer.simulation;
    let mut denied =
        simulation.results.iter().filter(|result| result.decision.is_deny()).peekable();
    let is_wiring = denied.peek().is_some() && denied.all(|result| result.problem.is_some());
    let doubt = diagnosis.answer.doubt.filter(|_| simulation.verdict() == Verdict::Allow);
    let fixed = match (diagnosis.verdict(), doubt) {
        _ if !diagnosis.findings.is_empty() => "AWS would not store the policy as it is written",
        _ if is_wiring => {
            "the likely cause is in the installation, not in what the role is allowed"
        }
        (_, Some(Doubt::Call)) => "the error does not say what was denied",
        (_, Some(Doubt::Program)) => "the error does not say which program it comes from",
        (_, Some(Doubt::Caller)) => "the caller's own policies are not among the inputs",
        (_, Some(Doubt::Dependent)) => {
            "the call's own action is allowed, but not all that it may need"
        }
        (_, Some(Doubt::Unread)) => {
            "what was read does not account for the deny, and some was not read"
        }
        (_, Some(Doubt::Refusal)) => "AWS refused a policy, and no rule finds why in the inputs",
        (Verdict::Allow, None) if simulation.results.is_empty() => "no policy is the cause",
        (Verdict::Allow, None) => {
            let unless = if diagnosis.rests_on_conditions() {
                ", unless the real request fails a condition"
            } else {
                ""
            };
            return format!("these policies are not the cause{unless}; {}", summary(simulation));
        }
        (_, None) => return summary(simulation),
    };
    fixed.to_owned()
}

#[derive(Serialize)]
pub struct Document<'a> {
    #[serde(flatten)]
    simulation: json::Document<'a>,
    denials: Vec<DenialRecord<'a>>,
    symptoms: &'a [String],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    findings: Vec<findings::json::Record<'a>>,
}

#[derive(Serialize)]
struct DenialRecord<'a> {
    principal: &'a Option<String>,
    action: &'a Option<String>,
    resource: Option<&'a str>,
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
        let mut simulation = json::Document::new(&diagnosis.answer.simulation);
        simulation.decision = diagnosis.verdict().name();
        simulation.notes = [&diagnosis.answer.leads[..], &simulation.notes].concat().into();
        let denials = diagnosis.denials.iter().map(|denial| DenialRecord {
            principal: &denial.principal,
            action: &denial.action,
            resource: denial.resource.as_ref().and(resource_as_given(denial)),
            call: &denial.call,
            layer: denial.layer.map(|layer| layer.name()),
            explicit: denial.explicit,
            policy: &denial.policy,
            statements: denial.statements.iter().map(|statement| statement.sid.as_str()).collect(),
            line: denial.line,
            count: denial.count,
        });
        let findings = diagnosis.findings.iter().map(findings::json::record).collect();
        Self { simulation, denials: denials.collect(), symptoms: &diagnosis.symptoms, findings }
    }
}
