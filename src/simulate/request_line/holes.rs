//! Reads `{{name}}` back into the hole that it was written for.

use std::collections::HashMap;

use crate::iam::eval::Layers;
use crate::text::hole::{self, Hole};

/// The holes that a request may name. The default has none, so all text is literal.
#[derive(Default)]
pub struct Holes(HashMap<String, String>);

impl Holes {
    /// The account, the region, and the holes in `layers` and in the inputs.
    pub fn new<'a>(layers: &Layers, inputs: impl IntoIterator<Item = Hole<'a>>) -> Self {
        let mut holes = Self::default();
        holes.add(&(hole::account() + &hole::region()));
        inputs.into_iter().for_each(|hole| holes.add(hole.text));
        for policy in layers.policies() {
            policy.tree.each_string(&mut |text, _| holes.add(text));
        }
        holes
    }

    fn add(&mut self, text: &str) {
        for hole in hole::all_in(text) {
            self.0.entry(hole.name()).or_insert_with(|| hole.text.to_owned());
        }
    }

    /// `text` with each `{{name}}` of a known hole replaced by that hole.
    pub(super) fn restore(&self, text: &str) -> String {
        if !text.contains('{') {
            return text.to_owned();
        }
        let mut parts = text.split("{{");
        let mut restored = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            // A hole's name may itself end in a brace.
            let mut ends = part.match_indices('}').map(|(end, _)| part.split_at(end));
            let known = ends.find_map(|(name, rest)| {
                Some([self.0.get(name)?.as_str(), rest.strip_prefix("}}")?])
            });
            restored.extend(known.unwrap_or(["{{", part]));
        }
        restored
    }
}
