//! AWS did deny. This weighs what the policies say against that.

use super::layers;
use crate::iam::causes::{Cause, Fault};
use crate::iam::eval::{Decision, Evaluation, Layer};
use crate::iam::policy::Effect;
use crate::input::errors::Denial;
use crate::simulate::CheckResult;

/// How well a result accounts for a message, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// It is denied as the message says.
    Sure,
    /// A clause that cannot be decided would deny it as the message says.
    Likely,
    /// It is denied, but by another layer or in another way.
    Otherwise,
    None,
}

pub fn fit(result: &CheckResult, denial: &Denial) -> Fit {
    let accounts = result.causes.iter().any(|cause| accounts_for(cause, result, denial));
    match (result.decision, accounts) {
        (Decision::Unknown, true) => Fit::Likely,
        (Decision::Allow | Decision::Unknown, _) => Fit::None,
        (_, true) => Fit::Sure,
        (_, false) => Fit::Otherwise,
    }
}

fn accounts_for(cause: &Cause, result: &CheckResult, denial: &Denial) -> bool {
    let statement = cause.statement.as_ref().map(|found| found.statement());
    // A part that could not be read is no clause to point at.
    if cause.fault == Fault::Unknown && statement.is_none_or(|statement| statement.gap.is_some()) {
        return false;
    }
    let listed = |sid| denial.statements.iter().any(|listed| listed.sid == sid);
    let named = denial.statements.iter().all(|listed| listed.sid.is_empty())
        || cause.sid().is_some_and(listed);
    // Messages say "no identity-based policy allows" when a key's policy does not defer to them.
    let in_layer = denial.layer.is_none_or(|layer| {
        is_same(layer, cause.layer) || (layer, cause.layer) == (Layer::Identity, Layer::Key)
    });
    is_given(cause.layer, result)
        && in_layer
        && named
        && denial.explicit.is_none_or(|explicit| explicit == is_explicit(cause))
}

fn is_explicit(cause: &Cause) -> bool {
    let effect = cause.statement.as_ref().and_then(|found| found.statement().effect);
    cause.fault == Fault::ExplicitDeny
        || (cause.fault == Fault::Unknown && effect == Some(Effect::Deny))
}

/// Messages call a key policy, and at times a trust policy, "resource-based".
fn is_same(named: Layer, found: Layer) -> bool {
    named == found || (named == Layer::Resource && matches!(found, Layer::Trust | Layer::Key))
}

/// Whether the user gave any policy of this layer that bears on the request.
pub fn is_given(layer: Layer, result: &CheckResult) -> bool {
    has_layer(&result.check(), layer)
}

fn has_layer(check: &Evaluation<'_>, layer: Layer) -> bool {
    check.groups().any(|(found, _, policies)| is_same(layer, found) && !policies.is_empty())
}

/// Puts first what accounts for the message, and takes an undecided clause that does for the cause.
pub fn apply(result: &mut CheckResult, denial: &Denial) {
    let fit = fit(result, denial);
    let (mut accounting, others): (Vec<_>, Vec<_>) =
        result.causes.iter().cloned().partition(|cause| accounts_for(cause, result, denial));
    if fit == Fit::Likely {
        let explicit = accounting.iter().all(is_explicit);
        result.decision = if explicit { Decision::ExplicitDeny } else { Decision::ImplicitDeny };
        accounting.iter_mut().for_each(Cause::make_likely);
        result.causes = accounting;
    } else {
        result.causes = [accounting, others].concat();
    }
    if !is_given(Layer::Identity, result) && fit != Fit::Likely {
        without_identity(result, denial);
    }
}

/// That nothing allows the request says little when the caller's policies were not given.
fn without_identity(result: &mut CheckResult, denial: &Denial) {
    let before = result.causes.len();
    result.causes.retain(|cause| cause.layer != Layer::Identity);
    if result.causes.is_empty() && before > 0 {
        let layer = denial.layer.unwrap_or(Layer::Identity);
        let message = format!("AWS denied it, and {}", layers::blame(denial));
        let summary = format!("AWS {}", layers::blame(denial));
        let cause = Cause { summary, ..Cause::new(layer, Fault::Unknown, message) };
        let own =
            "pass the files or the folder that define the caller's policies, or `--managed NAME`";
        let help = match layer {
            Layer::Identity => own.to_owned(),
            _ => format!("{}; and {own}", layers::how_to_pass(layer)),
        };
        result.causes.push(Cause { help: Some(help), ..cause });
        result.decision = if denial.explicit == Some(true) {
            Decision::ExplicitDeny
        } else {
            Decision::ImplicitDeny
        };
    }
}
