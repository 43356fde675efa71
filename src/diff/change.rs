//! One change in access.

use super::lines::Grant;
use super::subject::Name;
use crate::iam::catalog;
use crate::iam::causes::Cause;
use crate::iam::eval::Request;
use crate::iam::sets::{self, Direction};
use crate::reach::edges;
use crate::text::push_once;

/// Actions of one service that one statement allows on only one side.
#[derive(Clone, Debug)]
pub struct Change {
    pub subject: Name,
    pub direction: Direction,
    /// Empty for all the services that no policy names.
    pub service: String,
    /// Those that matter most first.
    pub actions: Vec<String>,
    /// For a resource or trust policy, some of the callers that it holds for.
    pub principals: Vec<String>,
    /// Replayed on both sides.
    pub witness: Request,
    /// The witness's caller also needs an identity policy of its own.
    pub needs_own_access: bool,
    /// On the side that allows. `None` where the subject only ever limits access.
    pub grant: Option<Grant>,
    /// On the other side.
    pub refusal: Vec<Cause>,
}

impl Change {
    /// Whether the catalogue knows of no such request, so that the change may have no effect.
    pub fn is_unlikely(&self) -> bool {
        !sets::is_plausible(&self.witness)
    }

    /// The lower, the sooner a reviewer should see it.
    pub fn rank(&self) -> impl Ord + use<> {
        let worst = self.actions.first().map(|action| sets::weight(action));
        (self.is_unlikely(), self.sensitive().next().is_none(), worst)
    }

    /// The actions that let their holder change who may do what, or act as somebody else.
    pub fn sensitive(&self) -> impl Iterator<Item = &String> {
        self.actions.iter().filter(|name| {
            ["iam:PassRole", "sts:AssumeRole"].contains(&name.as_str())
                || edges::can_escalate(name)
                || catalog::action(name).is_some_and(|action| action.access().permissions)
        })
    }

    /// Takes over what `other` found, if that is about the same statement and service.
    pub(super) fn absorb(&mut self, other: Self) -> Option<Self> {
        let source = |change: &Self| change.grant.as_ref().map(|grant| grant.source.clone());
        if (self.direction, &self.service, &self.subject)
            != (other.direction, &other.service, &other.subject)
            || source(self) != source(&other)
        {
            return Some(other);
        }
        let merit = |change: &Self| (change.is_unlikely(), sets::weight(&change.witness.action));
        // Another caller's example would not fit the first one's name.
        let is_better = self.principals.first() == other.principals.first()
            && self.needs_own_access == other.needs_own_access
            && merit(&other) < merit(self);
        if is_better {
            (self.witness, self.grant, self.refusal) = (other.witness, other.grant, other.refusal);
        }
        self.actions.extend(other.actions);
        other
            .principals
            .into_iter()
            .for_each(|principal| push_once(&mut self.principals, principal));
        None
    }
}
