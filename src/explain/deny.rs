//! One deny message → the checks that account for it.

use super::evidence::{self, Fit};
use super::search::{Attempt, Search};
use super::{
    Answer, Doubt, Paste, Program, caller, checked, cluster_trust, from_error, guardrails,
    matching, other_causes, trust, wiring, workload,
};
use crate::iam::eval::{CallerKind, Layer};
use crate::iam::policy::Arn;
use crate::iam::policy::arn::is_account_id;
use crate::input::errors::{Denial, redaction};
use crate::project::{Setup, Subject};
use crate::simulate::{CheckResult, Verdict};
use crate::text::Errors;

pub fn explain(paste: &Paste<'_>, denial: &Denial) -> Result<Answer, Errors> {
    if let Some(answer) = cluster_trust::explain(paste, denial)? {
        return Ok(answer);
    }
    let program = workload::of(paste, denial);
    let setup = program.map_or(paste.setup, |program| &program.setup);
    let mut all = Answer::default();
    if let Some(mechanism) = matching::mechanism(denial) {
        for subject in trust::subjects(paste, program, setup, denial)? {
            all.merge(trust::explain(paste, subject, program, denial, mechanism)?);
        }
        return Ok(all);
    }
    let mut attempts = Vec::new();
    for subject in caller::subjects(paste, setup, program, denial, &mut all)? {
        attempts.push(with_guardrails(paste, subject, setup, program, denial)?);
    }
    // Of several installations, those that would give this error are the ones that it is about.
    if attempts.iter().any(|(fit, _)| *fit <= Fit::Likely) {
        attempts.retain(|(fit, _)| *fit <= Fit::Likely);
    }
    attempts.into_iter().for_each(|(_, answer)| all.merge(answer));
    Ok(with_own_role(paste, program, denial, all))
}

/// A pod that called as its node was denied for that reason, if its own role is there for the call.
fn with_own_role(
    paste: &Paste<'_>,
    program: Option<&Program>,
    denial: &Denial,
    found: Answer,
) -> Answer {
    let Some(caller) = denial.caller().filter(|caller| caller.instance_id().is_some()) else {
        return found;
    };
    let mut unused = wiring::on_the_node(paste, program, &caller);
    if program.is_none() {
        let meant = caller::naming_the_service(paste, denial);
        unused
            .simulation
            .results
            .retain(|result| meant.iter().any(|role| Some(role.label()) == result.role.as_deref()));
    }
    if unused.simulation.verdict() == Verdict::Deny { unused } else { found }
}

/// An SCP or a boundary among the inputs is tried if AWS blames its kind, or if nothing else accounts for the deny.
fn with_guardrails(
    paste: &Paste<'_>,
    subject: Subject<'_>,
    setup: &Setup,
    program: Option<&Program>,
    denial: &Denial,
) -> Result<(Fit, Answer), Errors> {
    let Some((limited, under)) = guardrails::applied(&subject, setup, denial) else {
        return explain_as(paste, subject, setup, program, denial);
    };
    let with = explain_as(paste, limited, &under, program, denial)?;
    if denial.layer.is_some() {
        return Ok(with);
    }
    let without = explain_as(paste, subject, setup, program, denial)?;
    Ok(if with.0 < without.0 { with } else { without })
}

fn explain_as(
    paste: &Paste<'_>,
    subject: Subject<'_>,
    setup: &Setup,
    program: Option<&Program>,
    denial: &Denial,
) -> Result<(Fit, Answer), Errors> {
    let workload = program.map(|program| &*program.selection.workload);
    let mut answer = Answer::default();
    let simulation = &mut answer.simulation;
    let admitted = caller::admitted_by_resource(&subject, setup, denial)
        .or_else(|| caller::with_wanted_role(&subject, setup, denial));
    let setup = admitted.as_ref().unwrap_or(setup);
    let (mut setup, place) = from_error::settle(setup, &subject, workload, denial, simulation);
    setup.principal = setup.principal.or_else(|| caller::principal(denial, &subject, &place));
    if subject.policies.is_empty() {
        guardrails::assume_identity(&mut setup, denial);
    }
    let restated =
        checked::restated(denial, &subject, &setup, &place, workload, &mut simulation.remarks);
    let denial = restated.as_ref().unwrap_or(denial);
    let search = Search { denial, subject: &subject, setup: &setup, place: &place };
    let attempt = match (search.checks_of_phrase(&mut simulation.remarks), program) {
        (Some(checks), _) => Some(search.as_call(checks)?),
        (None, Some(program)) => search.as_workload(program, simulation)?,
        (None, None) => None,
    };
    let Attempt { fit, simulation: mut found } = match attempt {
        Some(attempt) => attempt,
        None => search.as_call(matching::of_call(denial, &setup, &place))?,
    };
    let is_named = |result: &CheckResult| {
        denial.call.as_deref() == Some(matching::bare_name(&result.request.action))
    };
    found.results.sort_by_key(|result| (evidence::fit(result, denial), !is_named(result)));
    // Where something is sure, what may be is no longer needed to account for the deny.
    let weighed = |result: &&mut CheckResult| fit != Fit::Sure || result.decision.is_deny();
    found.results.iter_mut().filter(weighed).for_each(|result| evidence::apply(result, denial));
    answer.simulation.absorb(found);

    let has_policies =
        answer.simulation.results.iter().any(|result| evidence::is_given(Layer::Identity, result));
    if denial.action.is_none() && denial.phrase.is_none() && fit != Fit::Sure && has_policies {
        search.weigh_dependents(paste.incident, fit > Fit::Likely, &mut answer)?;
    }
    // Nothing more is left to account for it once a dependent action does.
    let fit = if fit == Fit::None && answer.simulation.verdict() == Verdict::Deny {
        Fit::Likely
    } else {
        fit
    };
    if answer.simulation.results.is_empty() {
        answer.doubt = Some(Doubt::Call);
        answer.lead("the message does not say which action was denied; name the program with `--workload`, or paste the call's CloudTrail record");
    } else if denial.action.is_none() && denial.call.is_none() && fit > Fit::Likely {
        answer.doubt = Some(Doubt::Call);
    } else if let Some(workload) =
        workload.filter(|workload| !matching::is_placed(workload, denial))
    {
        answer.lead(format!(
            "the message does not say which call failed; the cause is likely among those that {} is denied",
            workload.title()
        ));
    }
    if assumes_itself(denial) {
        answer.lead(
            "the caller already has this role, and asks to assume it once more. Take the role out of the program's own \
             settings (an issuer's or a store's `role`, `--aws-assume-role`, a provider's `assume_role`), so that it uses the \
             credentials that it has",
        );
        // Letting the role trust itself would work, but is seldom what is wanted.
        answer.simulation.results.iter_mut().for_each(|result| result.remedy.is_settled = true);
    }
    other_causes::describe(&mut answer, &subject, denial, fit);
    Ok((fit, answer))
}

fn assumes_itself(denial: &Denial) -> bool {
    let role = denial.resource.as_deref().and_then(Arn::parse);
    let Some((role, caller)) = role.zip(denial.caller()) else { return false };
    let is_elsewhere = is_account_id(role.account)
        && is_account_id(&caller.account)
        && role.account != caller.account;
    denial.action.as_deref() == Some("sts:AssumeRole")
        && caller.kind == CallerKind::Role
        && role.name() == caller.name
        && !redaction::any_in(role.name())
        && !is_elsewhere
}
