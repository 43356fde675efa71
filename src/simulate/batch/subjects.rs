//! Whose policies apply to each line: those that `--principal` would choose for its principal.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::iam::eval::{Caller, CallerKind};
use crate::input::inventory::{IdentityKind, Inventory};
use crate::project::{Setup, Subject, choose};
use crate::text::Error;

/// The positions that come before the roles' and users' own.
const ANYONE_ELSE: usize = 0;
const WITHOUT_POLICIES: usize = 1;
const FIRST_NAMED: usize = 2;

/// Each choice is made when a line first needs it, so an ambiguous one fails only if it matters.
pub struct Subjects<'a> {
    pub(super) inventory: &'a Inventory,
    pub(super) setup: &'a Setup,
    /// By whether it is a role, and its name.
    positions: HashMap<(bool, &'a str), usize>,
    chosen: Vec<OnceLock<Result<Subject<'a>, Error>>>,
}

impl<'a> Subjects<'a> {
    /// Fails if `--role` names no role.
    pub fn new(inventory: &'a Inventory, setup: &'a Setup) -> Result<Self, Error> {
        let identities = inventory.identities.iter().filter(|it| it.kind != IdentityKind::Group);
        let names = identities.map(|it| (it.kind == IdentityKind::Role, it.name.as_str()));
        let positions = names.zip(FIRST_NAMED..).collect();
        let chosen = (0..FIRST_NAMED + inventory.identities.len()).map(|_| OnceLock::new());
        let subjects = Self { inventory, setup, positions, chosen: chosen.collect() };
        if setup.role.is_some() {
            subjects.of(None)?;
        }
        Ok(subjects)
    }

    pub(super) fn count(&self) -> usize {
        self.chosen.len()
    }

    /// The caller's subject, with its position among them.
    pub(super) fn of(&self, caller: Option<&Caller>) -> Result<(usize, &Subject<'a>), Error> {
        let position = caller.map_or(ANYONE_ELSE, |caller| self.position(caller));
        let chosen = self.chosen[position].get_or_init(|| {
            let principal = caller.filter(|_| position != ANYONE_ELSE).cloned();
            choose(self.inventory, &Setup { principal, ..self.setup.clone() }, None)
        });
        Ok((position, chosen.as_ref().map_err(Error::clone)?))
    }

    fn position(&self, caller: &Caller) -> usize {
        match caller.kind {
            _ if self.setup.role.is_some() => ANYONE_ELSE,
            CallerKind::Role | CallerKind::User => {
                let name = (caller.kind == CallerKind::Role, caller.name.as_str());
                self.positions.get(&name).copied().unwrap_or(ANYONE_ELSE)
            }
            CallerKind::FederatedUser => ANYONE_ELSE,
            _ => WITHOUT_POLICIES,
        }
    }
}
