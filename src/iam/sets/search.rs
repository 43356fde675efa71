//! Finds the ways to make a formula true, by splitting on one fact at a time.

use std::collections::HashMap;

use super::budget::Exhausted;
use super::formula::{Formula, Literal};
use super::space::Space;

/// The branches that are still to be tried: what is left of the formula, and the facts so far.
pub struct Models(Vec<(Formula, Vec<Literal>)>);

impl Models {
    pub fn of(formula: Formula) -> Self {
        Self(vec![(formula, Vec::new())])
    }

    /// More facts that together make the formula true. After the last, every request that the
    /// formula holds for has been covered.
    pub fn next(&mut self, space: &mut Space<'_>) -> Result<Option<Vec<Literal>>, Exhausted> {
        while let Some((formula, mut model)) = self.0.pop() {
            let formula = settle(formula, &mut model, space)?;
            if formula == Formula::TRUE {
                return Ok(Some(model));
            }
            if let Some(literal) = split_on(&formula, space) {
                self.0.push((formula.clone() & Formula::Is(!literal), model.clone()));
                self.0.push((formula & Formula::Is(literal), model));
            }
        }
        Ok(None)
    }

    /// Whether `literal` is part of every model that is still to come.
    pub fn all_hold(&self, literal: Literal) -> bool {
        self.0.iter().all(|(_, model)| model.contains(&literal))
    }
}

/// Adds to `model` what the formula insists on, and takes from the formula what `model` decides.
fn settle(
    mut formula: Formula,
    model: &mut Vec<Literal>,
    space: &mut Space<'_>,
) -> Result<Formula, Exhausted> {
    loop {
        let mut decided = HashMap::new();
        for part in formula.conjuncts() {
            let Formula::Is(literal) = *part else { continue };
            if !space.admits(model, literal)? {
                return Ok(Formula::FALSE);
            }
            model.push(literal);
            decided.insert(literal.fact, literal.holds);
        }
        let literals = formula.literals();
        space.budget.spend(literals.len())?;
        // Asking what follows is the costly part, so it waits until nothing else is left.
        if decided.is_empty() {
            for literal in literals {
                if !space.admits(model, literal)? {
                    decided.insert(literal.fact, !literal.holds);
                } else if !space.admits(model, !literal)? {
                    decided.insert(literal.fact, literal.holds);
                }
            }
        }
        if decided.is_empty() {
            return Ok(formula);
        }
        formula = formula.given(&|fact| decided.get(&fact).copied());
    }
}

/// A literal of the part with the fewest ways out, and one that an example can show if there is any.
fn split_on(formula: &Formula, space: &Space<'_>) -> Option<Literal> {
    let tightest = formula.conjuncts().iter().map(Formula::literals).min_by_key(Vec::len)?;
    tightest.into_iter().min_by_key(|literal| space.slot_of(literal.fact).is_none())
}
