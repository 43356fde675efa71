//! The scopes of a project, and which of them are deployed side by side.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};

use crate::iam::policy::{Arn, arn};
use crate::input::inventory::{IdentityKind, Inventory};
use crate::project::{Environment, Setup};
use crate::text::hole;

/// One scope of one environment.
pub struct Place<'a> {
    pub environment: usize,
    pub inventory: &'a Inventory,
    pub setup: &'a Setup,
    pub partition: String,
    pub region: String,
    pub account: String,
    defined: OnceCell<HashSet<(Option<IdentityKind>, String)>>,
}

#[derive(Default)]
pub struct Places<'a> {
    pub list: Vec<Place<'a>>,
    rivals: RefCell<HashMap<(usize, usize), bool>>,
}

impl<'a> Place<'a> {
    fn new(environment: usize, inventory: &'a Inventory, setup: &'a Setup) -> Self {
        let own = inventory.identities.first().and_then(|identity| Arn::parse(&identity.arn));
        let stated = inventory.cluster.account.as_ref().map(|account| account.value.as_str());
        let account = stated.or(own.map(|arn| arn.account)).or(setup.account.as_deref());
        let stated = inventory.cluster.region.as_ref().map(|region| region.value.clone());
        let region = setup.region.clone().or(stated).unwrap_or_else(hole::region);
        let partition = own.map(|arn| arn.partition).or(setup.partition.as_deref());
        Self {
            environment,
            inventory,
            setup,
            partition: partition.unwrap_or(arn::partition_of(&region)).to_owned(),
            account: account.map_or_else(hole::account, str::to_owned),
            region,
            defined: OnceCell::new(),
        }
    }

    pub fn scope(&self) -> &'a str {
        &self.inventory.scope
    }

    pub fn arn(&self, service: &str, account: &str, resource: &str) -> String {
        let region = if service == "iam" { "" } else { &self.region };
        format!("arn:{}:{service}:{region}:{account}:{resource}", self.partition)
    }

    fn defined(&self) -> &HashSet<(Option<IdentityKind>, String)> {
        self.defined.get_or_init(|| {
            let all = self.inventory.definitions().map(|(_, defined)| defined);
            all.filter(|defined| defined.crosses_scopes()).map(|defined| defined.key()).collect()
        })
    }
}

impl<'a> Places<'a> {
    /// Returns the place of each of the environment's scopes.
    pub fn add(
        &mut self,
        number: usize,
        environment: &'a Environment,
        setup: &'a Setup,
    ) -> HashMap<&'a str, usize> {
        let whole = &environment.inventory;
        let mut scopes: Vec<_> = whole.parts.iter().map(|part| &*part.inventory).collect();
        if scopes.is_empty() {
            scopes.push(whole);
        }
        let add = |inventory: &'a Inventory| {
            self.list.push(Place::new(number, inventory, setup));
            (inventory.scope.as_str(), self.list.len() - 1)
        };
        scopes.into_iter().map(add).collect()
    }

    /// Whether two scopes cannot be in one account: they define the same names, or are
    /// environments of the same code.
    pub fn are_rivals(&self, one: usize, other: usize) -> bool {
        if one == other {
            return false;
        }
        let test = || {
            let (one, other) = (&self.list[one], &self.list[other]);
            let code = |place: &Place<'a>| {
                let origin = place.inventory.origins.first();
                origin.filter(|origin| !origin.is_unit).map(|origin| origin.code.as_str())
            };
            code(one).is_some_and(|own| code(other) == Some(own))
                || !one.defined().is_disjoint(other.defined())
        };
        *self.rivals.borrow_mut().entry((one.min(other), one.max(other))).or_insert_with(test)
    }
}

impl<'a> std::ops::Index<usize> for Places<'a> {
    type Output = Place<'a>;

    fn index(&self, place: usize) -> &Place<'a> {
        &self.list[place]
    }
}
