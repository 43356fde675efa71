//! That narrowed policies still allow every need and allow nothing new, or why they are not written.

use std::fmt;
use std::sync::Arc;

use crate::iam::eval::{self, Decision, Layers};
use crate::iam::policy::{Kind, quota};
use crate::iam::sets::{self, Direction, Requests};
use crate::input::inventory::NamedPolicy;
use crate::simulate::CheckResult;
use crate::text::{Errors, Origin, words};

/// Why a policy is left as it is.
pub enum Refusal {
    NothingLeft,
    ReadOnly(Origin),
    Unwritable,
    /// With these others.
    Shared(Vec<String>),
    /// A need of this action would fare worse.
    Loses(String),
    MayGain,
    TooLarge,
    Harms,
}

impl From<Errors> for Refusal {
    fn from(_: Errors) -> Self {
        Self::Unwritable
    }
}

/// Completes "because …".
impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NothingLeft => write!(out, "nothing would be left of it; detach it instead"),
            Self::ReadOnly(origin) => write!(out, "it is {origin}"),
            Self::Unwritable => {
                write!(out, "its statements are computed, or cannot be edited safely")
            }
            Self::Shared(others) => {
                let others = words::at_most(others.clone(), 3, "others");
                write!(out, "it is shared with {}", words::join(others, "and"))
            }
            Self::Loses(action) => write!(out, "`{action}` would no longer be sure to be allowed"),
            Self::MayGain => {
                write!(out, "it could not be proved that the narrower statements allow nothing new")
            }
            Self::TooLarge => write!(out, "the narrower statements would not fit its size quota"),
            Self::Harms => write!(out, "an expectation or another check would fail"),
        }
    }
}

pub fn is_narrower_and_enough(
    needs: &[CheckResult],
    old: &[NamedPolicy],
    new: &[NamedPolicy],
) -> Result<(), Refusal> {
    if let Some(need) = needs.iter().find(|need| fares_worse(need, old.len(), new)) {
        return Err(Refusal::Loses(need.request.action.clone()));
    }
    if passes_quota(old, new) {
        return Err(Refusal::TooLarge);
    }
    let sides = [documents(old), documents(new)];
    // Only statements that are wholly known are edited, so each gap is what it was.
    let differences = sets::differences(sides.each_ref(), &Requests::default(), &|_| true);
    if differences.iter().any(|difference| difference.direction == Direction::Gained) {
        return Err(Refusal::MayGain);
    }
    Ok(())
}

fn documents(policies: &[NamedPolicy]) -> Layers {
    let identity = policies.iter().map(|named| Arc::clone(&named.policy)).collect();
    Layers { identity, ..Layers::default() }
}

/// With `new` for the role's own `count` policies, which come before any that flags add.
fn fares_worse(need: &CheckResult, count: usize, new: &[NamedPolicy]) -> bool {
    let mut layers = Layers::clone(&need.layers);
    layers.identity.splice(..count.min(layers.identity.len()), documents(new).identity);
    let now = eval::decide(&layers, &need.request);
    now.is_deny() || (need.decision == Decision::Allow && now != Decision::Allow)
}

fn passes_quota(old: &[NamedPolicy], new: &[NamedPolicy]) -> bool {
    let size = |named: &NamedPolicy| quota::size(&named.policy.tree);
    let inline = |all: &[NamedPolicy]| {
        all.iter().filter(|x| x.kind == Kind::Inline).map(size).sum::<usize>()
    };
    let mut managed = old.iter().zip(new).filter(|(named, _)| named.kind != Kind::Inline);
    inline(new) > inline(old).max(quota::ROLE_INLINE)
        || managed.any(|(old, new)| size(new) > size(old).max(quota::MANAGED))
}
