//! Cures a deny with an argument of the call: a switch, a longer list, or more statements.

use std::collections::BTreeSet;

use serde_json::Value;

use super::attempt::{Attempt, Cure};
use crate::fix::change;
use crate::fix::edit::Edit;
use crate::iam::eval::Layers;
use crate::iam::policy::{Effect, Statement, quota};
use crate::input::inventory::{ModuleCall, ModuleVariable, VariableValue};
use crate::simulate::{CheckResult, Fix};
use crate::text::{distinct, words};

/// How many switches, and how many lists, are tried. Each costs a run over the inputs.
const MOST_TRIED: usize = 6;

pub fn cure(attempt: &Attempt<'_>) -> Option<Cure> {
    by_switch(attempt).or_else(|| by_list(attempt)).or_else(|| by_statements(attempt))
}

fn by_switch(attempt: &Attempt<'_>) -> Option<Cure> {
    let is_switch = |variable: &ModuleVariable| {
        // What the user computes may differ between environments on purpose.
        let given = attempt.call.argument(&variable.name).map(|span| span.text());
        matches!(variable.value, VariableValue::Bool(_))
            && matches!(given, None | Some("true" | "false"))
    };
    let mut best: Option<Cure> = None;
    for variable in near_the_denied(attempt, is_switch) {
        let (name, on) = (&variable.name, variable.value != VariableValue::Bool(true));
        let edits = attempt.writer.as_ref()?.set(name, &on.to_string())?;
        let fix = fix_in(attempt.call, format!("set `{name} = {on}`"), edits);
        let Some(cure) = attempt.try_out(fix) else { continue };
        let is_better = best.as_ref().is_none_or(|best| cure.cured.len() > best.cured.len());
        if is_better && attempt.is_harmless(&cure) && is_meant_for_it(attempt, &cure) {
            if attempt.new.checks.iter().all(|index| cure.cured.contains(index)) {
                return Some(cure);
            }
            best = Some(cure);
        }
    }
    best
}

/// A switch for another workload, or for everything, may allow the checks too.
fn is_meant_for_it(attempt: &Attempt<'_>, cure: &Cure) -> bool {
    let Some((before, after)) = attempt.sample(cure) else { return false };
    let of_role = attempt.before.results.iter().filter(|result| result.role == before.role);
    let needed: BTreeSet<_> = of_role.map(|result| result.request.action.to_lowercase()).collect();
    let gained = &actions(&after.layers) - &actions(&before.layers);
    // A workload's published policy is looser than a new statement, and covers features that are off.
    let is_enough = match before.workload {
        Some(_) => gained.intersection(&needed).count() * 3 >= gained.len(),
        None => gained.is_subset(&needed) && attempt.is_tight(cure),
    };
    let is_wholesale = |action: &String| action == "*" || action.ends_with(":*");
    is_enough && !gained.iter().any(is_wholesale) && !attempt.brings_warnings(cure)
}

fn allowing(layers: &Layers) -> impl Iterator<Item = &Statement> {
    let statements = layers.identity.iter().flat_map(|policy| &policy.statements);
    statements.filter(|statement| statement.effect == Some(Effect::Allow))
}

fn actions(layers: &Layers) -> BTreeSet<String> {
    let mut actions = BTreeSet::new();
    for clause in allowing(layers).flat_map(|statement| &statement.actions) {
        if clause.negated {
            actions.insert("*".to_owned());
        } else {
            actions.extend(clause.items.iter().map(|item| item.text.to_lowercase()));
        }
    }
    actions
}

/// Adds the missing actions or resources to a list of them that the module takes.
fn by_list(attempt: &Attempt<'_>) -> Option<Cure> {
    let is_list = |variable: &ModuleVariable, words: &[&str]| {
        matches!(variable.value, VariableValue::Texts(_) | VariableValue::Empty)
            && ["", "list(string)", "set(string)"].contains(&variable.declared.as_str())
            && variable.name.split('_').any(|word| words.contains(&word))
    };
    let of_actions = attempt.call.variables.iter().filter(|x| is_list(x, &["actions"]));
    let of_resources = near_the_denied(attempt, |x| is_list(x, &["arns", "resources"]));
    let lists = of_actions.map(|variable| (variable, "Action"));
    let lists = lists.chain(of_resources.into_iter().map(|variable| (variable, "Resource")));
    lists.take(MOST_TRIED).find_map(|(variable, element)| {
        let values =
            attempt.new.statements.iter().flat_map(|statement| change::texts(&statement[element]));
        let values = distinct(values.filter(|value| *value != "*"));
        values.first()?;
        let edits = attempt.writer.as_ref()?.add_texts(variable, &values)?;
        let change =
            format!("add {} to `{}`", words::quoted_some(&values, 6, "and"), variable.name);
        let cure = attempt.try_out(fix_in(attempt.call, change, edits))?;
        let is_sound = attempt.is_harmless(&cure) && !attempt.brings_warnings(&cure);
        (is_sound && attempt.is_tight(&cure)).then_some(cure)
    })
}

/// Gives the new statements to a variable that the module adds to its policy.
fn by_statements(attempt: &Attempt<'_>) -> Option<Cure> {
    let statements = &attempt.new.statements;
    statements.first()?;
    let takes_statements = |variable: &&ModuleVariable| {
        variable.name.ends_with("statements") && variable.value != VariableValue::Unused
    };
    attempt.call.variables.iter().filter(takes_statements).take(MOST_TRIED).find_map(|variable| {
        let edits = attempt.writer.as_ref()?.add_statements(variable, statements)?;
        let change =
            format!("add a statement for {} to `{}`", attempt.new.actions(), variable.name);
        let fix = Fix { notes: attempt.new.notes.clone(), ..fix_in(attempt.call, change, edits) };
        let cure = attempt.try_out(fix)?;
        (attempt.is_harmless(&cure) && arrived_whole(attempt, &cure)).then_some(cure)
    })
}

/// A module drops the fields that it does not know, conditions too, and its policy may be full.
fn arrived_whole(attempt: &Attempt<'_>, cure: &Cure) -> bool {
    let Some((_, after)) = attempt.sample(cure) else { return false };
    let policies = after.layers.identity.iter();
    let fitting = policies.filter(|policy| quota::size(&policy.tree) <= quota::MANAGED);
    let held = fitting.flat_map(|policy| &policy.statements).map(change::to_json);
    let held: Vec<_> = held.map(|statement| comparable(&statement)).collect();
    attempt.new.statements.iter().all(|statement| held.contains(&comparable(statement)))
}

/// Without its Sid, and with each list in order, since Terraform has an order of its own.
fn comparable(value: &Value) -> Value {
    match value {
        Value::Object(map) => {
            let kept = map.iter().filter(|(key, _)| *key != "Sid");
            kept.map(|(key, value)| (key.clone(), comparable(value))).collect()
        }
        Value::Array(items) => {
            Vec::from_iter(BTreeSet::from_iter(items.iter().flat_map(Value::as_str))).into()
        }
        one => vec![one.clone()].into(),
    }
}

/// The variables that `fits`, nearest first to where the module spells out a denied action. With no
/// such place, no value of a variable can allow it.
fn near_the_denied<'a>(
    attempt: &Attempt<'a>,
    fits: impl Fn(&ModuleVariable) -> bool,
) -> Vec<&'a ModuleVariable> {
    let words = distinct(attempt.denied().flat_map(spellings));
    let mut mentions = Vec::new();
    for file in &attempt.call.files {
        let text = file.text().to_ascii_lowercase();
        let offsets = words.iter().flat_map(|word| text.match_indices(word)).map(|(at, _)| at);
        let offsets: Vec<_> = offsets.collect();
        if !offsets.is_empty() {
            mentions.push((file.text(), offsets));
        }
    }
    if mentions.is_empty() {
        return Vec::new();
    }
    let distance = |variable: &&ModuleVariable| {
        let (reference, mut nearest) = (format!("var.{}", variable.name), usize::MAX);
        for (text, offsets) in &mentions {
            for (at, _) in text.match_indices(&reference) {
                nearest = offsets.iter().map(|x| x.abs_diff(at)).fold(nearest, usize::min);
            }
        }
        // Turning something on is the likelier cure.
        (variable.value == VariableValue::Bool(true), nearest)
    };
    let mut variables: Vec<_> = attempt.call.variables.iter().filter(|x| fits(x)).collect();
    variables.sort_by_cached_key(distance);
    variables.truncate(MOST_TRIED);
    variables
}

/// The check's action, and the AWS managed policy that allows it, in lower case.
fn spellings(result: &CheckResult) -> Vec<String> {
    let purpose = result.remedy.need.as_ref().and_then(|need| need.check.purpose.as_ref());
    let managed = purpose.and_then(|purpose| purpose.managed_policy.as_ref());
    [&result.request.action].into_iter().chain(managed).map(|word| word.to_lowercase()).collect()
}

fn fix_in(call: &ModuleCall, change: String, edits: Vec<Edit>) -> Fix {
    Fix { statement: Some(format!("module `{}`", call.name)), change, edits, ..Fix::default() }
}
