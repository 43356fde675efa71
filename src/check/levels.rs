//! Which rules are on, and at what level.

use std::collections::HashMap;

use super::{Finding, Rule, rules};
use crate::input::config::Config;
use crate::text::{Errors, Severity};

/// The configured levels, by rule id. `None` is off.
pub struct Levels(HashMap<&'static str, Option<Severity>>);

impl Levels {
    /// Fails if the configuration names a rule that does not exist, here or in an `[[ignore]]`.
    pub fn new(config: &Config) -> Result<Self, Errors> {
        let ignored = config.ignores.iter().map(|ignore| &ignore.rule);
        let named = config.rules.iter().map(|(id, _)| id).chain(ignored);
        let unknown = named.filter_map(|id| Some(rules::find(&id.value).err()?.at(&id.span)));
        Errors::check(unknown.collect())?;
        let levels = config
            .rules
            .iter()
            .filter_map(|(id, level)| Some((rules::find(&id.value).ok()?.id, *level)));
        Ok(Self(levels.collect()))
    }

    pub fn is_on(&self, rule: &Rule) -> bool {
        self.0.get(rule.id).copied().unwrap_or(rule.default_level()).is_some()
    }

    /// Drops the findings of rules that are off, and gives the rest any level that is configured.
    pub fn adjust(&self, findings: &mut Vec<Finding>) {
        findings.retain(|finding| self.is_on(finding.rule));
        for finding in findings {
            finding.severity =
                self.0.get(finding.rule.id).copied().flatten().unwrap_or(finding.severity);
            if finding.is_switched_off {
                finding.demote(Severity::Warning);
            }
        }
    }
}
