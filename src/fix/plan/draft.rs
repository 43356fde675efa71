//! The policies with the changes that have been planned so far.

use std::sync::Arc;

use crate::fix::change;
use crate::iam::eval::{Layer, Layers};
use crate::iam::policy::{Kind, Policy, Statement, quota};
use crate::simulate::CheckResult;

pub struct Draft {
    pub original: Arc<Policy>,
    /// The original's statements, mended, and then any new ones.
    pub current: Arc<Policy>,
    /// By the position of the statement that they are about.
    pub notes: Vec<(usize, String)>,
    /// How many characters it has gained.
    growth: usize,
}

#[derive(Default)]
pub struct Drafts(pub Vec<Draft>);

impl Drafts {
    fn find(&self, original: &Arc<Policy>) -> Option<&Draft> {
        self.0.iter().find(|draft| Arc::ptr_eq(&draft.original, original))
    }

    pub fn current<'a>(&'a self, original: &'a Arc<Policy>) -> &'a Arc<Policy> {
        self.find(original).map_or(original, |draft| &draft.current)
    }

    pub fn original<'a>(&'a self, current: &'a Arc<Policy>) -> &'a Arc<Policy> {
        let draft = self.0.iter().find(|draft| Arc::ptr_eq(&draft.current, current));
        draft.map_or(current, |draft| &draft.original)
    }

    pub fn over(&self, layers: &Layers) -> Layers {
        let current = |policies: &[Arc<Policy>]| {
            policies.iter().map(|it| Arc::clone(self.current(it))).collect()
        };
        Layers {
            identity: current(&layers.identity),
            resource: current(&layers.resource),
            ..layers.clone()
        }
    }

    /// `original` as it would be with `statement` at `position`, which may be past its end.
    pub fn with(&self, original: &Arc<Policy>, position: usize, statement: Statement) -> Draft {
        let mut statements = self.current(original).statements.clone();
        let (gained, lost) = (change::size(&statement) + ",".len(), statements.get(position));
        let lost = lost.map_or(0, |old| change::size(old) + ",".len());
        match statements.get_mut(position) {
            Some(old) => *old = statement,
            None => statements.push(statement),
        }
        let earlier = self.find(original);
        Draft {
            original: Arc::clone(original),
            current: Arc::new(original.with_statements(statements)),
            notes: earlier.map(|draft| draft.notes.clone()).unwrap_or_default(),
            growth: (earlier.map_or(0, |draft| draft.growth) + gained).saturating_sub(lost),
        }
    }

    /// Returns the draft that it replaces.
    pub fn put(&mut self, draft: Draft) -> Option<Draft> {
        match self.0.iter_mut().find(|it| Arc::ptr_eq(&it.original, &draft.original)) {
            Some(old) => Some(std::mem::replace(old, draft)),
            None => {
                self.0.push(draft);
                None
            }
        }
    }

    /// The quota that `draft`, one of the policies of `result`, would pass.
    pub fn quota_passed(&self, draft: &Draft, result: &CheckResult, layer: Layer) -> Option<usize> {
        let before = self.find(&draft.original).map_or(0, |earlier| earlier.growth);
        (draft.growth > before).then_some(())?;
        let held = &result.remedy.policies;
        let own = quota::size(&draft.original.tree);
        let kind =
            held.iter().find(|it| Arc::ptr_eq(&it.policy, &draft.original)).map(|it| it.kind);
        let (size, quota) = match (layer, kind) {
            (Layer::Identity, Some(Kind::Inline)) => {
                let inline = held.iter().filter(|it| it.kind == Kind::Inline);
                let grown = |it| self.find(it).map_or(0, |draft| draft.growth);
                let sizes = inline.map(|it| quota::size(&it.policy.tree) + grown(&it.policy));
                (sizes.sum::<usize>() - before, quota::ROLE_INLINE)
            }
            // A loose file that is too large for a managed policy must be meant as an inline one.
            (Layer::Identity, Some(Kind::Identity)) if own > quota::MANAGED => {
                (own, quota::ROLE_INLINE)
            }
            (Layer::Identity, _) => (own, quota::MANAGED),
            (Layer::Trust, _) if own <= quota::TRUST => (own, quota::TRUST),
            _ => return None,
        };
        (size + draft.growth > quota).then_some(quota)
    }
}
