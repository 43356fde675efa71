//! The requests that some layers allow, as a formula that is read off the evaluator's own table.

use super::ProofGap;
use super::actions::Class;
use super::formula::Formula;
use super::question::{Question, Strengths};
use super::unknown::Fingerprint;
use crate::iam::eval::{Assessment, Decision, Evaluation, Layer};
use crate::iam::policy::{Effect, Truth};

pub struct Allowed {
    pub allowed: Formula,
    /// The members that can grant access, each with the requests that it applies to. Those of a
    /// resource policy come first.
    pub granting: Vec<(usize, Layer, Formula)>,
}

const GUARDRAILS: usize = 0;
const IDENTITY: usize = 1;
const LIMITS: usize = 2;
const GRANTS: usize = 3;

/// The table's inputs, in the order above. More of any of them never allows less.
fn inputs(assessment: &mut Assessment) -> [&mut Truth; 6] {
    let Assessment { guardrails, identity, limits, grant, .. } = assessment;
    [guardrails, identity, limits, &mut grant.direct, &mut grant.issuer, &mut grant.account]
}

impl Question<'_> {
    /// `check` is any one request of `class`.
    pub fn outcome(&mut self, class: &Class, check: &Evaluation<'_>) -> Allowed {
        let mut assessment = check.assess();
        assessment.denied = Truth::No;
        let mut formulas: [Option<Formula>; 6] = Default::default();
        let (mut denials, mut granting) = (Vec::new(), Vec::new());
        for (layer, _, policies) in check.groups() {
            let mut allows: Vec<(usize, Strengths)> = Vec::new();
            let numbers: Vec<_> =
                policies.iter().flat_map(|policy| self.candidates_in(class, policy)).collect();
            for number in numbers {
                let effect = self.members[number].statement.effect;
                if effect != Some(Effect::Allow) {
                    denials.extend(self.grants(number, class, check, layer, Effect::Deny));
                }
                if effect != Some(Effect::Deny) {
                    allows.push((number, self.grants(number, class, check, layer, Effect::Allow)));
                }
            }
            record(&mut formulas, layer, &allows);
            if matches!(layer, Layer::Identity | Layer::Resource | Layer::Trust | Layer::Key) {
                let allows = allows.into_iter();
                granting.extend(allows.map(|(number, each)| (number, layer, Formula::any(each))));
            }
        }
        if assessment.fixed.is_some() {
            let allowed = Formula::from(assessment.decision() == Decision::Allow);
            return Allowed { allowed, granting: Vec::new() };
        }
        granting.sort_by_key(|(_, layer, _)| *layer == Layer::Identity);
        let surely = table(assessment, &formulas, |decision| decision == Decision::Allow);
        let possibly = table(assessment, &formulas, |decision| !decision.is_deny());
        let allowed =
            if surely == possibly { surely } else { surely | (possibly & self.at_home()) };
        Allowed { allowed: allowed & !Formula::any(denials), granting }
    }

    fn at_home(&mut self) -> Formula {
        self.translator.space.open(Fingerprint::text("same account"), || ProofGap {
            remedy: Some("pass `--account ID`".to_owned()),
            ..ProofGap::new("the caller may or may not be in the resource's account")
        })
    }
}

fn record(formulas: &mut [Option<Formula>; 6], layer: Layer, allows: &[(usize, Strengths)]) {
    let input = match layer {
        Layer::Identity => IDENTITY,
        Layer::Boundary | Layer::Session => LIMITS,
        Layer::Scp | Layer::Endpoint => GUARDRAILS,
        Layer::Rcp => return,
        Layer::Resource | Layer::Trust | Layer::Key => {
            for (strength, formula) in formulas[GRANTS..].iter_mut().enumerate() {
                *formula =
                    Some(Formula::any(allows.iter().map(|(_, each)| each[strength].clone())));
            }
            return;
        }
    };
    let allowed = Formula::any(allows.iter().flat_map(|(_, each)| each.clone()));
    formulas[input] = Some(formulas[input].take().unwrap_or(Formula::TRUE) & allowed);
}

/// Tries each combination of the inputs that vary, and keeps the smallest that `passes`.
fn table(
    mut assessment: Assessment,
    formulas: &[Option<Formula>; 6],
    passes: impl Fn(Decision) -> bool,
) -> Formula {
    let varying: Vec<_> = formulas
        .iter()
        .enumerate()
        .filter_map(|(input, each)| Some((input, each.as_ref()?)))
        .collect();
    let mut enough: Vec<usize> = Vec::new();
    for chosen in 0..1_usize << varying.len() {
        for (bit, (input, _)) in varying.iter().enumerate() {
            *inputs(&mut assessment)[*input] = (chosen >> bit & 1 == 1).into();
        }
        if passes(assessment.decision()) && enough.iter().all(|fewer| fewer & !chosen != 0) {
            enough.push(chosen);
        }
    }
    Formula::any(enough.into_iter().map(|chosen| {
        let parts = varying.iter().enumerate().filter(|(bit, _)| chosen >> bit & 1 == 1);
        Formula::all(parts.map(|(_, (_, formula))| (*formula).clone()))
    }))
}
