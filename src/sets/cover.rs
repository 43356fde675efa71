//! Whether some statements apply wherever another one does.

use super::budget::{Budget, SEARCH_STEPS};
use super::formula::Formula;
use super::question::{Member, Question};
use super::unknown::Unknowns;
use crate::eval::{Check, Layers, Request};
use crate::policy::{Effect, Policy};

/// Every policy that is checked pays for this search, and nothing is lost when it gives up.
const STEPS: usize = SEARCH_STEPS / 100;

/// True only if it is proved that the statements at the positions `others` together apply to every
/// action, resource and context that the one at `position` does. Principals are not compared.
pub fn is_covered(policy: &Policy, position: usize, others: &[usize]) -> bool {
    let member = |&position: &usize| {
        Some(Member { policy, position, statement: policy.statements.get(position)? })
    };
    let members: Vec<_> = [position].iter().chain(others).filter_map(member).collect();
    let count = members.len();
    let mut question = Question::new(members, Unknowns(&|_| false), Budget::new(STEPS));
    let (actions, layers) = (question.actions.clone(), Layers::default());
    let mut applies_somewhere = false;
    for service in actions.services_of(0) {
        let Ok(classes) = actions.classes(service, &question.translator.space.budget) else {
            return false;
        };
        for class in classes {
            let request = Request::new(class.specimen(), "*");
            let check = Check::new(&layers, &request);
            let own = question.applies(0, &class, &check, Effect::Allow);
            if own == Formula::FALSE {
                continue;
            }
            let others =
                (1..count).map(|number| question.applies(number, &class, &check, Effect::Allow));
            let beyond = own.clone() & !Formula::any(others);
            if !matches!(question.is_possible(&beyond), Ok(false)) {
                return false;
            }
            applies_somewhere = applies_somewhere || matches!(question.is_possible(&own), Ok(true));
        }
    }
    applies_somewhere
}
