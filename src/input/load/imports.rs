//! Gives each `Fn::ImportValue` the value that another of the inputs exports.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::loaded::{Reread, Unit};
use crate::iam::policy::{Truth, same_text};
use crate::input::inventory::nearest;
use crate::text::Flag;
use crate::text::hole::{self, Piece};

pub fn changes(units: &[Unit]) -> Vec<Reread> {
    let mut by_name: HashMap<&str, Vec<_>> = HashMap::new();
    let mut open = Vec::new();
    let mut exporters: Vec<_> = units.iter().collect();
    exporters.sort_by_key(|unit| Path::new(&unit.contents.inventory.scope));
    for unit in exporters {
        for (name, value) in &unit.contents.crossings.exports {
            let export = (unit.contents.inventory.scope.as_str(), name.as_str(), value.as_str());
            by_name.entry(name).or_default().push(export);
            open.extend(hole::any_in(name).then_some(export));
        }
    }
    let change = |(position, unit): (usize, &Unit)| {
        let (scope, mut change) = (&unit.contents.inventory.scope, Reread::of(position));
        for import in BTreeSet::from_iter(&unit.contents.crossings.imports)
            .into_iter()
            .filter(|name| has_literal(name))
        {
            let exports = by_name.get(import.as_str()).unwrap_or(&open);
            let offers = |&(from, name, _): &(&str, &str, &str)| {
                from != scope && (name == import || fits(import, name))
            };
            if let [(from, name, value)] =
                nearest(scope, exports, |(from, ..)| *from, offers).as_slice()
            {
                change.filled.push((hole::show(import).into_owned(), (*value).to_owned()));
                let guess = Flag::Var
                    .overrides(format!("the import `{import}` is the export `{name}` of `{from}`"));
                change.assumptions.extend((name != import).then_some(guess));
            }
        }
        change
    };
    units.iter().enumerate().map(change).filter(|change| !change.filled.is_empty()).collect()
}

fn has_literal(name: &str) -> bool {
    hole::pieces(name)
        .any(|piece| matches!(piece, Piece::Literal(text) if text.contains(char::is_alphabetic)))
}

/// Exports are usually named `${AWS::StackName}-Thing`, and imported under the stack's real name.
fn fits(import: &str, export: &str) -> bool {
    let Some(Piece::Literal(ending)) = hole::pieces(export).last() else { return false };
    has_literal(ending) && import.ends_with(ending) && same_text(import, export) != Truth::No
}
