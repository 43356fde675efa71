//! The facts that formulas speak of, and which of them can be true together.

use std::collections::HashMap;

use super::ProofGap;
use super::budget::{Budget, Exhausted};
use super::formula::{Formula, Literal};
use super::unknown::Fingerprint;
use super::value::{self, Demand, Origin, Predicate, Shape};

/// A part of a request that holds values: the resource, or one context key.
#[derive(Default)]
pub struct Slot {
    /// The key as it was first spelt.
    pub name: String,
    pub lookup: String,
    pub multivalued: bool,
    /// Services' own keys that AWS fills with the same value.
    pub twins: Vec<String>,
}

pub const RESOURCE: usize = 0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact {
    Present {
        slot: usize,
    },
    /// One of the slot's values passes a test, or fails it.
    Value {
        slot: usize,
        predicate: usize,
        passes: bool,
    },
    /// Something that the inputs do not settle, which may go either way for each request.
    Open {
        doubt: usize,
    },
}

pub struct Space<'a> {
    pub slots: Vec<Slot>,
    pub budget: Budget,
    predicates: Vec<Predicate<'a>>,
    doubts: Vec<ProofGap>,
    facts: Vec<Fact>,
    slot_numbers: HashMap<String, usize>,
    predicate_numbers: HashMap<Shape, usize>,
    doubt_numbers: HashMap<Fingerprint, usize>,
    fact_numbers: HashMap<Fact, usize>,
    verdicts: HashMap<Vec<Literal>, bool>,
}

/// What some literals ask of one slot.
pub struct Needs<'a> {
    pub may_be_absent: bool,
    pub may_be_present: bool,
    /// If it is present, a value has to meet each list.
    pub values: Vec<Vec<Demand<'a>>>,
}

impl<'a> Space<'a> {
    pub fn new(budget: Budget) -> Self {
        Self {
            slots: vec![Slot::default()],
            budget,
            predicates: Vec::new(),
            doubts: Vec::new(),
            facts: Vec::new(),
            slot_numbers: HashMap::new(),
            predicate_numbers: HashMap::new(),
            doubt_numbers: HashMap::new(),
            fact_numbers: HashMap::new(),
            verdicts: HashMap::new(),
        }
    }

    pub fn slot(&mut self, name: &str, is_multivalued: impl FnOnce(&str) -> bool) -> usize {
        *self.slot_numbers.entry(name.to_lowercase()).or_insert_with_key(|lookup| {
            let multivalued = is_multivalued(lookup);
            let (name, lookup) = (name.to_owned(), lookup.clone());
            self.slots.push(Slot { name, lookup, multivalued, twins: Vec::new() });
            self.slots.len() - 1
        })
    }

    pub fn present(&mut self, slot: usize) -> Formula {
        self.fact(Fact::Present { slot })
    }

    /// The slot is present, and one of its values passes the test, or fails it.
    pub fn value(
        &mut self,
        slot: usize,
        shape: Shape,
        origin: Origin<'a>,
        passes: bool,
    ) -> Formula {
        let predicate = *self.predicate_numbers.entry(shape).or_insert_with_key(|shape| {
            self.predicates.push(Predicate { shape: shape.clone(), origin });
            self.predicates.len() - 1
        });
        self.fact(Fact::Value { slot, predicate, passes })
    }

    /// An unknown. Those with the same `identity` go the same way.
    pub fn open(&mut self, identity: Fingerprint, doubt: impl FnOnce() -> ProofGap) -> Formula {
        let doubt = *self.doubt_numbers.entry(identity).or_insert_with(|| {
            self.doubts.push(doubt());
            self.doubts.len() - 1
        });
        self.fact(Fact::Open { doubt })
    }

    fn fact(&mut self, fact: Fact) -> Formula {
        Formula::fact(*self.fact_numbers.entry(fact).or_insert_with(|| {
            self.facts.push(fact);
            self.facts.len() - 1
        }))
    }

    pub fn slot_of(&self, fact: usize) -> Option<usize> {
        match self.facts[fact] {
            Fact::Present { slot } | Fact::Value { slot, .. } => Some(slot),
            Fact::Open { .. } => None,
        }
    }

    pub fn doubt_of(&self, fact: usize) -> Option<&ProofGap> {
        match self.facts[fact] {
            Fact::Open { doubt } => self.doubts.get(doubt),
            _ => None,
        }
    }

    pub fn predicate_of(&self, fact: usize) -> Option<&Predicate<'a>> {
        match self.facts[fact] {
            Fact::Value { predicate, .. } => self.predicates.get(predicate),
            _ => None,
        }
    }

    /// False only if no request makes `literal` true together with `model`, which is possible.
    pub fn admits(&mut self, model: &[Literal], literal: Literal) -> Result<bool, Exhausted> {
        self.budget.spend(1 + model.len() / 8)?;
        if model.contains(&!literal) {
            return Ok(false);
        }
        let Some(slot) = self.slot_of(literal.fact) else { return Ok(true) };
        let related = model.iter().filter(|other| self.slot_of(other.fact) == Some(slot));
        let mut related: Vec<_> = related.copied().chain([literal]).collect();
        related.sort_unstable();
        if let Some(&known) = self.verdicts.get(&related) {
            return Ok(known);
        }
        self.budget.spend(related.len() / 2)?;
        let needs = self.needs(&related, slot);
        let possible = needs.may_be_absent || needs.can_be_present(&self.budget)?;
        self.verdicts.insert(related, possible);
        Ok(possible)
    }

    pub fn needs(&self, model: &[Literal], slot: usize) -> Needs<'_> {
        let (mut may_be_absent, mut may_be_present) = (slot != RESOURCE, true);
        let (mut of_some, mut of_all) = (Vec::new(), Vec::new());
        for literal in model.iter().filter(|literal| self.slot_of(literal.fact) == Some(slot)) {
            may_be_absent &= !literal.holds;
            match (self.facts[literal.fact], literal.holds) {
                (Fact::Value { predicate, passes, .. }, true) => {
                    of_some.push((&self.predicates[predicate], passes));
                }
                (Fact::Value { predicate, passes, .. }, false) => {
                    of_all.push((&self.predicates[predicate], !passes));
                }
                (_, present) => may_be_present &= present,
            }
        }
        let values = if self.slots[slot].multivalued && !of_some.is_empty() {
            of_some.iter().map(|demand| [&[*demand], of_all.as_slice()].concat()).collect()
        } else {
            vec![[of_some, of_all].concat()]
        };
        Needs { may_be_absent, may_be_present, values }
    }
}

impl Needs<'_> {
    fn can_be_present(&self, budget: &Budget) -> Result<bool, Exhausted> {
        for demands in &self.values {
            if !self.may_be_present || !value::is_possible(demands, budget)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
