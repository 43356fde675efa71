//! Mends the faults of the statement that was meant to allow a check. No condition is ever dropped.

use super::case::{self, Case, tag_of};
use super::entries::{self, is_slip};
use super::scope::Naming;
use super::{arn, reach};
use crate::fix::names::Names;
use crate::iam::catalog;
use crate::iam::causes::Fault;
use crate::iam::eval::{Evaluation, KeyValue, Layer};
use crate::iam::policy::{Arn, Condition, Field, PrincipalPattern, Statement, Test, Truth};
use crate::simulate::CheckResult;
use crate::text::{hole, words};

pub struct Mender<'a> {
    pub case: &'a Case<'a>,
    pub check: &'a Evaluation<'a>,
    /// Every check of the run, which is all that the statement may come to allow.
    pub run: &'a [CheckResult],
    pub names: &'a Names,
    pub layer: Layer,
    pub naming: Naming<'a>,
    pub statement: Statement,
    pub notes: Vec<String>,
}

impl Mender<'_> {
    /// `None` if the fault is not one to mend in this statement.
    pub fn mend(&mut self, fault: &Fault) -> Option<()> {
        let action = &self.case.request().action;
        match *fault {
            Fault::ActionMisspelt { item } => {
                entries::put_action(&mut self.statement, Some(item), action)
            }
            Fault::ActionNotListed if self.is_for_this_caller() => {
                entries::put_action(&mut self.statement, None, action)
            }
            Fault::ResourceDiffers { item, ref fields } => {
                self.correct_resource(item, fields).or_else(|| self.add_other_resource(item))
            }
            Fault::ResourceMissing => self.add_resource(),
            Fault::PrincipalDiffers => self.correct_principal(),
            Fault::KeyAbsent { condition, ref similar } => {
                self.rename(condition, similar.as_deref())
            }
            Fault::WildcardIsLiteral { condition } => {
                self.statement.conditions.get_mut(condition).map(entries::read_wildcards)
            }
            Fault::OutsideList { condition, ref values } => self.add_values(condition, values),
            Fault::ValueDiffers { condition } => self.mend_value(condition),
            _ => None,
        }
    }

    /// A statement that also names others would give them the action too.
    fn is_for_this_caller(&self) -> bool {
        let Some(principals) = &self.statement.principals else { return false };
        let is_addition = self.layer == Layer::Trust
            && ["sts:tagsession", "sts:setsourceidentity"].contains(&self.check.action.as_str());
        let is_wide = |it: &PrincipalPattern| {
            matches!(it, PrincipalPattern::Everyone | PrincipalPattern::Account(_))
        };
        is_addition || matches!(principals.items.as_slice(), [only] if !is_wide(&only.pattern))
    }

    fn correct_resource(&mut self, item: usize, fields: &[Field]) -> Option<()> {
        let written = &self.statement.resources.as_ref()?.items.get(item)?.text;
        let right = arn::corrected(
            written,
            fields,
            &self.case.request().resource,
            &self.naming.resource(self.case)?,
        )?;
        entries::put_resource(&mut self.statement, Some(item), &right)
    }

    fn add_other_resource(&mut self, item: usize) -> Option<()> {
        let old = self.statement.resources.as_ref()?.items.get(item)?.text.clone();
        if self.is_wrong_resource(item) {
            let wanted = self.naming.resource(self.case).filter(|resource| resource != "*")?;
            reach::resource_is_needed_by_all(&self.statement, self.case, self.run).then_some(())?;
            self.notes.push(replaced(&old));
            return entries::put_resource(&mut self.statement, Some(item), &wanted);
        }
        self.add_resource()?;
        if !old.contains('*') {
            self.notes.push(format!(
                "if `{old}` is what was meant, change the request instead; if nothing uses it, remove it"
            ));
        }
        Some(())
    }

    /// Whether the entry was meant for this check's resource, and no check has a use for it as it is.
    fn is_wrong_resource(&self, item: usize) -> bool {
        let Some(entry) = self.statement.resources.as_ref().and_then(|all| all.items.get(item))
        else {
            return false;
        };
        let is_used =
            |other: &CheckResult| other.check().pattern_matches(&entry.pattern) != Truth::No;
        let mut named = self.run.iter().filter(|other| other.request.resource != "*");
        self.is_meant_for(&entry.text, &self.case.request().resource) && !named.any(is_used)
    }

    /// Only a workload says all that a role needs. One request leaves room for others.
    fn is_meant_for(&self, written: &str, wanted: &str) -> bool {
        self.case.bounds().is_some()
            && !written.contains(['*', '?'])
            && Arn::parse(written).is_some_and(|arn| !hole::any_in(arn.resource))
            && self.names.is_wrong(written, wanted)
    }

    fn add_resource(&mut self) -> Option<()> {
        let wanted = self.naming.resource(self.case).filter(|resource| resource != "*")?;
        reach::resource_is_needed_by_all(&self.statement, self.case, self.run).then_some(())?;
        let like_siblings = arn::like_siblings(&wanted, self.statement.resources.as_ref()?);
        entries::put_resource(&mut self.statement, None, &like_siblings.unwrap_or(wanted))
    }

    /// Only a service's name is corrected: a role or provider with a similar name may be real.
    fn correct_principal(&mut self) -> Option<()> {
        let caller = &self.case.request().caller.as_ref()?.text;
        let principals = self.statement.principals.as_mut().filter(|it| !it.negated)?;
        let name = |service: &str| service.split('.').next().map(str::to_lowercase);
        let item = principals.items.iter_mut().find(|item| {
            let is_service = matches!(item.pattern, PrincipalPattern::Service(_));
            let is_same_service =
                is_service && name(&item.text) == name(caller) && is_slip(&item.text, caller);
            is_same_service || item.text.eq_ignore_ascii_case(caller)
        })?;
        item.pattern = match item.pattern {
            PrincipalPattern::Service(_) => PrincipalPattern::new("Service", caller),
            PrincipalPattern::Federated(_) => PrincipalPattern::new("Federated", caller),
            _ => PrincipalPattern::new("AWS", caller),
        };
        item.text.clone_from(caller);
        Some(())
    }

    fn rename(&mut self, position: usize, similar: Option<&str>) -> Option<()> {
        let old = self.statement.conditions.get(position)?;
        let key = match tag_of(&old.key) {
            Some((family, tag)) => self.meant_tag(old, family, tag, similar)?,
            None => self.meant_key(old, similar)?,
        };
        let is_twin =
            |it: &Condition| it.operator == old.operator && it.key.eq_ignore_ascii_case(&key);
        (!self.statement.conditions.iter().any(is_twin)).then_some(())?;
        if let Some((_, tag)) = tag_of(&old.key).filter(|(_, tag)| !key.ends_with(tag)) {
            self.notes.extend(self.loss(&old.key, tag));
        }
        entries::set_key(self.statement.conditions.get_mut(position)?, &key);
        Some(())
    }

    fn loss(&self, key: &str, tag: &str) -> Option<String> {
        let is_retired = self.case.need.tags.replacement(tag).is_some();
        Some(match (case::is_on_resource(tag_of(key)?.0), is_retired) {
            (true, true) => format!(
                "this takes access away from what carries only `{tag}`: replace older nodes first, or keep a copy of the statement until they are gone"
            ),
            (false, true) => format!(
                "this takes access away from a release that still sends `{tag}`; to keep both, name a range of versions"
            ),
            (_, false) => {
                format!("this takes access away from whatever really has the tag `{tag}`")
            }
        })
    }

    fn meant_tag(
        &self,
        old: &Condition,
        family: &str,
        tag: &str,
        similar: Option<&str>,
    ) -> Option<String> {
        let history = &self.case.need.tags;
        let is_sent = |key: &String| !self.check.key(&key.to_lowercase()).values().is_empty();
        if let Some(replacement) = history.replacement(tag) {
            return Some(format!("{family}/{replacement}")).filter(is_sent);
        }
        let (other_family, other) = tag_of(similar?)?;
        if other == tag {
            return self.is_never_sent(old).then(|| format!("{other_family}/{other}"));
        }
        // Nobody but the workload sets tags under its own prefixes.
        let is_under_prefix = history.is_own(other) && other.contains('/');
        let is_wrong =
            !history.knows(tag) && (is_under_prefix || (tag.len() > 5 && is_slip(tag, other)));
        Some(format!("{family}/{other}")).filter(|key| is_wrong && is_sent(key))
    }

    /// Whether nothing that the statement covers could have the key.
    fn is_never_sent(&self, condition: &Condition) -> bool {
        let mut resources = self.statement.resources.iter().flat_map(|clause| &clause.items);
        let mut actions = self.statement.actions.iter().flat_map(|clause| &clause.items);
        let only_this =
            resources.all(|it| case::resource_type(&it.text) == self.case.resource_type());
        actions.all(|action| {
            let is_this = action.text.eq_ignore_ascii_case(&self.check.action);
            (is_this && only_this && !self.case.is_limited_by(self.check, condition))
                || !catalog::may_send(&action.text.to_lowercase(), "*", &condition.lookup)
        })
    }

    fn meant_key(&self, old: &Condition, similar: Option<&str>) -> Option<String> {
        let is_claim = old.key.contains('.') && similar.is_some_and(|key| !key.starts_with("aws:"));
        if is_claim {
            // Another issuer's claim is no slip, but this issuer's with something before it is.
            return similar
                .filter(|key| old.key.ends_with(key) || is_slip(&old.key, key))
                .map(str::to_owned);
        }
        (!catalog::knows_key(&old.lookup)).then_some(())?;
        similar.map(str::to_owned).or_else(|| catalog::suggest_key(&old.key))
    }

    fn add_values(&mut self, position: usize, values: &[String]) -> Option<()> {
        let condition = self.statement.conditions.get_mut(position)?;
        for value in values {
            let is_needed =
                |text: &str| self.case.need.tags.knows(text) || values.iter().any(|it| it == text);
            let misspelt = condition.values.iter().position(|item| {
                self.case.need.tags.knows(value)
                    && !is_needed(&item.text)
                    && is_slip(&item.text, value)
            });
            (self.naming.can_write(value) && !value.contains(['*', '?'])).then_some(())?;
            entries::put_value(condition, misspelt, value);
        }
        Some(())
    }

    fn mend_value(&mut self, position: usize) -> Option<()> {
        let condition = self.statement.conditions.get(position)?.clone();
        let is_text =
            matches!(condition.operator.test, Test::StringEquals | Test::StringLike | Test::Arn);
        let held = self.check.key(&condition.lookup);
        let [value] = held.values() else { return None };
        (is_text && !condition.operator.negated).then_some(())?;
        let texts = || condition.values.iter().map(|item| item.text.as_str());
        if condition.operator.test == Test::StringLike && texts().eq([""]) {
            entries::put_value(self.statement.conditions.get_mut(position)?, Some(0), "*");
            return Some(());
        }
        (self.naming.can_write(value) && !value.contains(['*', '?'])).then_some(())?;
        let is_claim = self.layer == Layer::Trust && !condition.lookup.starts_with("aws:");
        let is_own = tag_of(&condition.key).is_some_and(|(_, tag)| self.case.need.tags.is_own(tag));
        let is_fixed_word = case::is_purpose_key(&condition.lookup)
            || condition.lookup.ends_with(":aud")
            || (is_own
                && !hole::any_in(value)
                && self.case.grant().conditions.values().any(|it| it.contains(value)));
        let misspelt = texts().position(|text| is_fixed_word && is_slip(text, value));
        if let Some(other) = self.key_that_holds(&condition).filter(|_| is_claim) {
            let mut moved = condition.clone();
            entries::set_key(&mut moved, &other);
            self.statement.conditions.push(moved);
            entries::put_value(self.statement.conditions.get_mut(position)?, Some(0), value);
            return Some(());
        }
        let is_only_and_wrong = matches!(condition.values.as_slice(), [only]
            if !only.text.contains(['*', '?']) && !hole::any_in(&only.text) && self.names.is_wrong(&only.text, value));
        if is_claim && is_only_and_wrong && self.case.result.workload.is_some() {
            self.notes.extend(texts().map(replaced));
            entries::put_value(self.statement.conditions.get_mut(position)?, Some(0), value);
            return Some(());
        }
        if is_claim && misspelt.is_none() {
            condition.lookup.ends_with(":sub").then_some(())?;
            self.notes.push(format!(
                "if {} is what was meant, rename the service account instead; if nothing uses it, remove it",
                words::quoted(texts(), "or")
            ));
        } else if misspelt.is_none() {
            let is_region =
                condition.lookup == "aws:requestedregion" && self.case.bounds().is_some();
            let may_grow =
                is_own || is_fixed_word || (is_region && self.case.is_in_own_region(self.check));
            may_grow.then_some(())?;
            (is_own
                || is_region
                || reach::value_is_needed_by_all(&self.statement, &condition, self.case, self.run))
            .then_some(())?;
        }
        entries::put_value(self.statement.conditions.get_mut(position)?, misspelt, value);
        Some(())
    }

    /// The `sub` key, for a service account that was put under another claim.
    fn key_that_holds(&self, condition: &Condition) -> Option<String> {
        let [only] = condition.values.as_slice() else { return None };
        let is_tested =
            |key: &str| self.statement.conditions.iter().any(|it| it.key.eq_ignore_ascii_case(key));
        let holds = |value: &KeyValue| {
            value
                .values()
                .iter()
                .any(|it| only.pattern.glob().is_some_and(|glob| glob.matches(it) != Truth::No))
        };
        let mut context = self.case.request().context.iter();
        context
            .find(|(key, value)| key.ends_with(":sub") && holds(value) && !is_tested(key))
            .map(|(key, _)| key.to_owned())
    }
}

fn replaced(old: &str) -> String {
    format!(
        "nothing in the inputs defines or uses `{old}`; if something else does, keep it beside the new entry"
    )
}
