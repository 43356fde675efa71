//! Seeded properties of the evaluator, on generated policies in every layer.

mod model;
mod naive;
mod strategies;

use super::Decision;
use model::{Case, Filling, Statement};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use strategies::{Holes, case, filling, statement};

/// `case` with one more statement, in a layer that it already has.
fn with_statement(case: &Case, layer: Index, statement: Statement) -> Case {
    let mut changed = case.clone();
    let mut layers = changed.layers_mut();
    let chosen = layer.index(layers.len());
    layers[chosen].push(statement);
    changed
}

fn reverse_everything(case: &mut Case) {
    case.scp.reverse();
    case.context.reverse();
    for layer in case.layers_mut() {
        layer.reverse();
        for statement in layer {
            statement.actions.entries.reverse();
            statement.resources.entries.reverse();
            statement.principals.entries.reverse();
            statement.conditions.reverse();
            statement.conditions.iter_mut().for_each(|condition| condition.values.reverse());
        }
    }
}

/// Under an unknown Deny, an implicit deny may turn out to be explicit.
fn is_allow_or_deny(decision: Decision) -> Option<bool> {
    (decision != Decision::Unknown).then_some(decision == Decision::Allow)
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::with_cases(Config::default().cases * 4)
    })]

    #[test]
    fn agrees_with_the_naive_evaluator(case in case(Holes::None)) {
        prop_assert_eq!(case.decide(), naive::decide(&case));
    }

    #[test]
    fn order_never_matters(case in case(Holes::Some)) {
        let mut reversed = case.clone();
        reverse_everything(&mut reversed);
        prop_assert_eq!(case.decide(), reversed.decide());
    }

    #[test]
    fn a_deny_never_adds_access(
        case in case(Holes::Some), layer: Index, added in statement(Holes::Some),
    ) {
        let before = case.decide();
        let after = with_statement(&case, layer, Statement { allow: false, ..added }).decide();
        prop_assert!(after != Decision::Allow || before == Decision::Allow);
        prop_assert!(after.is_deny() || !before.is_deny());
    }

    #[test]
    fn an_allow_never_removes_access(
        case in case(Holes::Some), layer: Index, added in statement(Holes::Some),
    ) {
        let before = case.decide();
        let after = with_statement(&case, layer, Statement { allow: true, ..added }).decide();
        prop_assert!(after == Decision::Allow || before != Decision::Allow);
        prop_assert!(before.is_deny() || !after.is_deny());
    }

    #[test]
    fn a_definite_answer_survives_every_filling(
        case in case(Holes::Some), fillings in prop::collection::vec(filling(), 8),
    ) {
        let answer = is_allow_or_deny(case.decide());
        for filling in fillings.iter().filter(|_| answer.is_some()) {
            let filled = Filling::apply(filling, &case);
            prop_assert_eq!(is_allow_or_deny(naive::decide(&filled)), answer, "{:?}", filling);
        }
    }
}

/// The properties would hold trivially if nearly every case had the same answer.
#[test]
fn the_generated_cases_reach_every_decision() {
    use Decision::{Allow, ExplicitDeny, ImplicitDeny, Unknown};
    use proptest::strategy::ValueTree;
    let (mut runner, cases) =
        (proptest::test_runner::TestRunner::deterministic(), case(Holes::Some));
    let decisions: Vec<_> =
        (0..400).map(|_| cases.new_tree(&mut runner).unwrap().current().decide()).collect();
    for wanted in [Allow, ImplicitDeny, ExplicitDeny, Unknown] {
        let count = decisions.iter().filter(|&&decision| decision == wanted).count();
        assert!(count >= 20, "only {count} cases are {wanted:?}");
    }
}
