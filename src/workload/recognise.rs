//! Tells whose policies these are, and which version they were written for.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::Arc;

use super::check::tag_of;
use super::infer::{allows, listed};
use super::{Version, Workload};
use crate::iam::policy::{Arn, Policy, Truth};

/// With a telling name or mark, this many of the usual actions are enough.
const FEW_ACTIONS: usize = 3;
const NAME_SCORE: usize = 5;
const MARK_SCORE: usize = 10;

impl Workload {
    /// A score if a role or policy called `name` is recognisably this workload's: higher is surer.
    /// Only actions that are spelt out count, so an administrator's policy is nobody's.
    pub fn recognises(&self, name: &str, policies: &[Arc<Policy>]) -> Option<usize> {
        let signs = &self.recognise;
        // Most roles are nobody's, and this finds that out without reading all their actions.
        let has_core_action = self.has_core_action();
        policies.iter().find(|policy| has_core_action(policy))?;
        let is_named = |action: &&String| is_spelt_out(action, policies);
        let usual = signs.actions.iter().filter(is_named).count();

        let has_name = self.is_named_in(name);
        let conditions = || allows(policies).flat_map(|statement| &statement.conditions);
        let in_a_key = |mark: &String| conditions().any(|condition| condition.key.contains(mark));
        let has_mark = signs.marks.iter().any(|mark| is_named(&mark) || in_a_key(mark));
        let is_enough = signs.needs_name || usual >= FEW_ACTIONS.min(signs.actions.len());
        let told = (has_name || has_mark) && is_enough;
        let alike = || {
            !signs.needs_name
                && !signs.foreign_marks.iter().any(in_a_key)
                && self.has_a_policy_of_its_own(policies)
        };
        let score = usual + usize::from(has_name) * NAME_SCORE + usize::from(has_mark) * MARK_SCORE;
        (told || alike()).then_some(score)
    }

    pub fn needs_name(&self) -> bool {
        self.recognise.needs_name
    }

    pub fn is_named_in(&self, name: &str) -> bool {
        let name = plain_name(name);
        self.recognise.names.iter().any(|part| name.contains(part))
    }

    /// Whether an Allow covers one of its core actions by a pattern such as `ec2:*`.
    pub fn has_core_action_by_wildcard(&self, policies: &[Arc<Policy>]) -> bool {
        let mut patterns = allows(policies)
            .flat_map(|statement| listed(&statement.actions))
            .filter(|action| action.pattern.has_wildcards());
        patterns.any(|action| {
            self.recognise
                .core_actions
                .iter()
                .any(|core| action.pattern.matches(&core.to_lowercase()) == Truth::Yes)
        })
    }

    /// A test that one of the policies of whatever is recognised passes.
    pub fn has_core_action(&self) -> impl Fn(&Policy) -> bool + use<> {
        let core: Vec<_> = self.recognise.core_actions.iter().map(|it| it.to_lowercase()).collect();
        move |policy| core.iter().any(|action| policy.spells_out(action))
    }

    /// Whether one policy names most of the usual actions, and little that the workload never calls.
    fn has_a_policy_of_its_own(&self, policies: &[Arc<Policy>]) -> bool {
        let usual = &self.recognise.actions;
        let is_most = |part: usize, whole: usize| part * 3 >= whole * 2;
        let called = LazyCell::new(|| {
            let called = self.operations.iter().flat_map(|operation| self.actions_of(operation));
            let called = called.chain(usual.iter().map(String::as_str));
            called.map(str::to_lowercase).collect::<HashSet<_>>()
        });
        policies.chunks(1).any(|policy| {
            let count =
                |all: &[String]| all.iter().filter(|action| is_spelt_out(action, policy)).count();
            if count(&self.recognise.core_actions) == 0 || !is_most(count(usual), usual.len()) {
                return false;
            }
            let named = named_actions(policy);
            is_most(named.intersection(&called).count(), named.len())
        })
    }

    /// The version that introduced the newest feature that the policies show.
    pub fn newest_feature(&self, policies: &[Arc<Policy>]) -> Option<Version> {
        let mut shown = named_actions(policies);
        for statement in allows(policies) {
            let arns = listed(&statement.resources).iter().filter_map(|it| Arn::parse(&it.text));
            let types: Vec<_> = arns.map(|arn| arn.resource_type().to_owned()).collect();
            shown.extend(types.iter().cloned());
            shown.extend(statement.sid().map(str::to_lowercase));
            let actions = listed(&statement.actions).iter().map(|it| it.text.to_lowercase());
            let subjects: Vec<_> = actions.chain(types).collect();
            for condition in &statement.conditions {
                let key = &*condition.lookup;
                for stem in key.match_indices('/').map(|(end, _)| &key[..end]).chain([key]) {
                    shown.extend(subjects.iter().map(|subject| format!("{subject} with {stem}")));
                }
                shown.extend(tag_of(&condition.lookup).map(str::to_owned));
                if condition.lookup == "aws:tagkeys" {
                    shown.extend(condition.values.iter().map(|key| key.text.to_lowercase()));
                }
            }
        }
        let mut features = self.recognise.features.iter().rev();
        let newest =
            features.find(|(_, all)| all.iter().any(|it| shown.contains(&it.to_lowercase())));
        newest.map(|(version, _)| *version)
    }
}

/// In lower case and without punctuation, as a workload's `names` are.
pub fn plain_name(name: &str) -> String {
    name.to_lowercase().matches(char::is_alphanumeric).collect()
}

fn is_spelt_out(action: &str, policies: &[Arc<Policy>]) -> bool {
    let action = action.to_ascii_lowercase();
    policies.iter().any(|policy| policy.spells_out(&action))
}

fn named_actions(policies: &[Arc<Policy>]) -> HashSet<String> {
    let actions = allows(policies).flat_map(|statement| listed(&statement.actions));
    actions.map(|action| action.text.to_lowercase()).collect()
}
