//! A call whose own action is allowed may have been refused for something else that it needs.

use super::search::Search;
use super::{Answer, Doubt, matching};
use crate::input::errors::Incident;
use crate::project::Stack;
use crate::simulate::call::keys_in;
use crate::text::{Errors, Flag, Remarks, words};
use crate::workload::{Call, Check, Dependent, Target};

impl Search<'_> {
    /// The checks that the service's phrase is about.
    pub fn checks_of_phrase(&self, remarks: &mut Remarks) -> Option<Vec<Check>> {
        let mut call = matching::call_of(self.denial, self.setup, self.place)?;
        let dependent = self.denial.phrase?.dependent_of(&call.action)?;
        self.choose_key(&mut call, dependent, remarks);
        Some(call.checks_of(dependent, "*"))
    }

    /// Where the inputs create one key, that is likely to be the one.
    fn choose_key(&self, call: &mut Call, dependent: &Dependent, remarks: &mut Remarks) {
        let keys: Vec<_> = keys_in(self.subject).collect();
        if let ([only], None, Target::Key) = (keys.as_slice(), &call.key, dependent.on) {
            let claim = format!("the key is the only one in the inputs, at {}", only.span);
            remarks.assume(Flag::Setting(Call::KEY_SETTING.to_owned()).overrides(claim));
            call.key = Some(only.value.clone());
        }
    }

    /// Adds what the call may also need and is denied. `is_cleared` is set if nothing else accounts for the message.
    pub fn weigh_dependents(
        &self,
        incident: &Incident,
        is_cleared: bool,
        answer: &mut Answer,
    ) -> Result<(), Errors> {
        let Some(call) = matching::call_of(self.denial, self.setup, self.place) else {
            return Ok(());
        };
        let own =
            answer.simulation.results.iter().find(|result| result.request.action == call.action);
        let Some(resource) = own.map(|result| result.request.resource.clone()) else {
            return Ok(());
        };
        let stack =
            Stack::new(self.subject, self.setup, Some(&self.place.account))?.over_many_resources();
        let mut possible = Vec::new();
        for dependent in call.dependents().filter(|dependent| !dependent.fails_later) {
            let has_key = dependent.on == Target::Key && keys_in(self.subject).next().is_some();
            let is_shown = call.surely_needs(dependent) || incident.mentions(&dependent.signs);
            if dependent.is_occasional && !is_shown {
                continue;
            }
            let (mut call, mut remarks) = (call.clone(), Remarks::default());
            self.choose_key(&mut call, dependent, &mut remarks);
            let checks = call.checks_of(dependent, &resource).into_iter();
            let mut denied: Vec<_> =
                checks.map(|check| self.judge(&stack, check, &mut remarks)).collect();
            denied.retain(|result| result.decision.is_deny());
            if denied.is_empty() {
                continue;
            }
            let actions = words::quoted(denied.iter().map(|result| &result.request.action), "and");
            if is_cleared && (is_shown || has_key) {
                answer.lead(format!(
                    "likely cause: `{}` itself is allowed, but the call also needs {actions} if {}",
                    call.action, dependent.when
                ));
                answer.simulation.results.extend(denied);
                answer.simulation.remarks.absorb(remarks);
            } else {
                possible.push(format!("{actions}, if {}", dependent.when));
            }
        }
        if possible.is_empty() {
            return Ok(());
        }
        let list = format!(
            "the call also needs what these policies do not allow:\n- {}",
            possible.join("\n- ")
        );
        if is_cleared && !answer.simulation.results.iter().any(|result| result.decision.is_deny()) {
            answer.lead(format!("`{}` itself is allowed, but {list}", call.action));
            answer.doubt = Some(Doubt::Dependent);
        } else {
            answer.simulation.remarks.note(list);
        }
        Ok(())
    }
}
