//! Finds a string that matches all of some patterns and none of others.
//!
//! A state is one position in each required pattern and every live position in the excluded ones.
//! Where all required patterns are at a wildcard, a letter that no pattern names is the one that
//! the fewest excluded patterns survive, so it is the only one worth trying, but for the colon.

use std::collections::HashSet;

use super::budget::{Budget, Exhausted};
use super::pattern::{self, Pattern, Reach, Reading, Step, Symbol};
use crate::iam::policy::fold_case;

/// A character that IAM allows in no policy.
pub const UNNAMED: char = '\u{e000}';

#[derive(Clone, Copy)]
enum Letter<'a> {
    Char(char),
    Symbol(&'a Symbol),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    required: Vec<usize>,
    /// Which pattern, and where in it.
    excluded: Vec<(usize, usize)>,
}

struct Search<'a> {
    required: &'a [&'a Pattern],
    excluded: &'a [&'a Pattern],
}

/// One of the shortest such strings, with [`UNNAMED`] wherever any character will do.
pub fn find(
    required: &[&Pattern],
    excluded: &[&Pattern],
    budget: &Budget,
) -> Result<Option<String>, Exhausted> {
    budget.spend(1 + excluded.len())?;
    if required.iter().any(|pattern| excluded.contains(pattern)) {
        return Ok(None);
    }
    let search = Search { required, excluded };
    let start = search.state(vec![0; required.len()], (0..excluded.len()).map(|which| (which, 0)));
    let mut seen = HashSet::new();
    // Each state, with the one it came from and the letter that led to it.
    let mut trail: Vec<(State, usize, Option<Letter<'_>>)> =
        start.into_iter().map(|state| (state, 0, None)).collect();
    let mut next = 0;
    while let Some((state, ..)) = trail.get(next) {
        budget.spend(4 + state.excluded.len())?;
        if search.accepts(state) {
            return Ok(Some(spell(&trail, next)));
        }
        for (state, letter) in search.moves(state) {
            // Only a `*` leads back to a state, so the others need not be remembered.
            let can_loop =
                search.required_steps(&state).any(|step| matches!(step, Some(Step::Any(_))));
            if !can_loop || seen.insert(state.clone()) {
                trail.push((state, next, letter));
            }
        }
        next += 1;
    }
    Ok(None)
}

fn spell(trail: &[(State, usize, Option<Letter<'_>>)], end: usize) -> String {
    let path = std::iter::successors(Some(end), |&at| (at > 0).then(|| trail[at].1));
    let letters: Vec<_> = path.filter_map(|at| trail[at].2).collect();
    let mut text = String::new();
    for letter in letters.into_iter().rev() {
        match letter {
            Letter::Char(c) => text.push(c),
            Letter::Symbol(symbol) => text.push_str(&symbol.text),
        }
    }
    pattern::with_whole_arns(text)
}

impl<'a> Search<'a> {
    /// `None` if an excluded pattern now matches whatever follows.
    fn state(
        &self,
        required: Vec<usize>,
        live: impl Iterator<Item = (usize, usize)>,
    ) -> Option<State> {
        let mut excluded = Vec::new();
        for (which, mut at) in live {
            excluded.push((which, at));
            while let rest @ [Step::Any(_), ..] = &self.excluded[which].steps()[at..] {
                if rest == [Step::Any(Reach::Everything)] {
                    return None;
                }
                at += 1;
                excluded.push((which, at));
            }
        }
        excluded.sort_unstable();
        excluded.dedup();
        Some(State { required, excluded })
    }

    fn required_steps(&self, state: &State) -> impl Iterator<Item = Option<&'a Step>> {
        self.required.iter().zip(&state.required).map(|(pattern, &at)| pattern.steps().get(at))
    }

    fn excluded_step(&self, (which, at): (usize, usize)) -> Option<&'a Step> {
        self.excluded[which].steps().get(at)
    }

    fn accepts(&self, state: &State) -> bool {
        self.required_steps(state).all(|step| step.is_none())
            && state.excluded.iter().all(|&place| self.excluded_step(place).is_some())
    }

    fn moves(&self, state: &State) -> Vec<(State, Option<Letter<'a>>)> {
        let mut moves = Vec::new();
        for (which, step) in self.required_steps(state).enumerate() {
            if let Some(Step::Any(_)) = step {
                let mut skipped = state.clone();
                skipped.required[which] += 1;
                moves.push((skipped, None));
            }
        }
        let letters = self.letters(state).into_iter();
        moves.extend(letters.filter_map(|letter| Some((self.read(state, letter)?, Some(letter)))));
        moves
    }

    fn letters(&self, state: &State) -> Vec<Letter<'a>> {
        let mut letters = Vec::new();
        for step in self.required_steps(state).flatten() {
            match step {
                Step::Char(c) => return vec![Letter::Char(*c)],
                Step::Symbol(symbol) => letters.push(Letter::Symbol(symbol)),
                Step::EitherCase(c) => {
                    letters.extend([*c].into_iter().chain(c.to_uppercase()).map(Letter::Char));
                }
                Step::One(_) | Step::Any(_) => {}
            }
        }
        if letters.is_empty() {
            let stops_at_colon = |&place: &(usize, usize)| {
                matches!(
                    self.excluded_step(place),
                    Some(Step::One(Reach::Field) | Step::Any(Reach::Field))
                )
            };
            letters.push(Letter::Char(UNNAMED));
            letters.extend(state.excluded.iter().any(stops_at_colon).then_some(Letter::Char(':')));
        }
        letters
    }

    fn read(&self, state: &State, letter: Letter<'_>) -> Option<State> {
        let steps = self.required_steps(state).zip(&state.required);
        let required = steps.map(|(step, &at)| Some(at + advance(step?, letter)?));
        let live = state.excluded.iter().filter_map(|&(which, at)| {
            Some((which, at + advance(self.excluded_step((which, at))?, letter)?))
        });
        self.state(required.collect::<Option<_>>()?, live)
    }
}

/// How many steps a pattern moves on by reading `letter`, if it can.
fn advance(step: &Step, letter: Letter<'_>) -> Option<usize> {
    let accepted = match (step, letter) {
        (Step::Any(Reach::Field) | Step::One(Reach::Field), Letter::Char(':')) => false,
        (Step::Any(_), _) => return Some(0),
        (Step::One(_), Letter::Char(_)) => true,
        (Step::Char(wanted), Letter::Char(c)) => *wanted == c,
        (Step::EitherCase(wanted), Letter::Char(c)) => {
            *wanted == c || fold_case(c.encode_utf8(&mut [0; 4])).starts_with(*wanted)
        }
        (Step::Symbol(wanted), Letter::Symbol(symbol)) => {
            wanted.text == symbol.text && [wanted.reading, Reading::Exact].contains(&symbol.reading)
        }
        _ => false,
    };
    accepted.then_some(1)
}
