//! What pasting did to a ticket's documents, and which causes hold in spite of it.

use super::{Answer, Doubt};
use crate::iam::causes::Fault;
use crate::iam::eval::{Decision, Layer};
use crate::input::errors::ticket::{Damage, Ticket};
use crate::simulate::Verdict;

pub fn disclose(ticket: &Ticket, answer: &mut Answer) {
    for (damage, place) in &ticket.damage {
        let what = match damage {
            Damage::CutShort => "is cut short, so only its whole statements were read",
            Damage::Excerpt => "is a statement without the rest of its policy",
            Damage::LostAsterisks => {
                "has lost its asterisks, as happens in Markdown outside a code fence; they were put back where that can be told"
            }
            Damage::Unreadable => "is too damaged to be read",
            Damage::Terraform => {
                "is Terraform, which is not read from a paste; save it as a `.tf` file, and pass that"
            }
        };
        answer.simulation.remarks.note(format!("the document at {place} {what}"));
    }
    if !ticket.is_partial() || ticket.documents.is_empty() {
        return;
    }
    if answer.simulation.verdict() == Verdict::Allow && !answer.simulation.results.is_empty() {
        answer.doubt = answer.doubt.or(Some(Doubt::Unread));
    }
    // A clause that fails does so whatever else the policy holds. That an action is missing does not.
    for result in &mut answer.simulation.results {
        let is_missing = |fault: &Fault| *fault == Fault::ActionMissing;
        if result.decision != Decision::ImplicitDeny
            || !result
                .main_causes()
                .all(|cause| is_missing(&cause.fault) && cause.layer == Layer::Identity)
        {
            continue;
        }
        result.decision = Decision::Unknown;
        for cause in &mut result.causes {
            cause.fault = Fault::Unknown;
            cause.message =
                format!("nothing in the part that was pasted allows `{}`", result.request.action);
            cause.summary.clone_from(&cause.message);
            cause.labels.iter_mut().for_each(|(_, label)| label.clone_from(&cause.message));
            cause.help = Some(
                "if the rest does not either, add it; paste the whole policy to be sure".to_owned(),
            );
        }
    }
}
