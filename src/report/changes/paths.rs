//! "`shop/adverts` can now become `exporter`."

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Block, rules};
use crate::diff::Comparison;
use crate::reach::NewPath;
use crate::report::markdown;
use crate::report::paths::diagram::Diagram;
use crate::report::paths::{self, json::Record};
use crate::text::words;

/// The paths to one target that each get a block. The last names the other principals.
const MOST_BLOCKS: usize = 3;

/// What a picture may take of a comment.
const PICTURE_BYTES: usize = 6_000;

pub fn blocks(comparison: &Comparison) -> Vec<Block> {
    let mut blocks = Vec::new();
    for (told, others) in gathered(comparison) {
        blocks.extend(told.into_iter().map(block));
        if let Some(last) = blocks.last_mut().filter(|_| !others.is_empty()) {
            last.notes.push(format!(
                "there is also a new path from {}",
                words::quoted_some(others, 8, "and")
            ));
        }
    }
    blocks
}

/// For each target, the paths that are told in full, and the names of the principals that are on none of them.
fn gathered(comparison: &Comparison) -> Vec<(Vec<&NewPath>, Vec<&str>)> {
    fn gather(group: &[NewPath]) -> (Vec<&NewPath>, Vec<&str>) {
        let hops = group.iter().flat_map(|path| &path.principal.path);
        let on_the_way: HashSet<_> =
            hops.filter(|hop| hop.from != hop.to).map(|hop| &hop.to).collect();
        let mut told: Vec<_> = group.iter().collect();
        told.sort_by_key(|path| {
            (!path.principal.is_sure, on_the_way.contains(&path.principal.party))
        });
        let mut named = HashSet::new();
        let mut count = 0;
        told.retain(|path| {
            let is_told = count < MOST_BLOCKS && !named.contains(&path.principal.party);
            if is_told {
                count += 1;
                named.extend(path.principal.path.iter().map(|hop| &hop.from));
            }
            is_told
        });
        let others =
            group.iter().map(|path| &path.principal.party).filter(|party| !named.contains(party));
        (told, others.map(|party| party.name.as_str()).collect())
    }
    comparison.paths.chunk_by(|one, other| one.target == other.target).map(gather).collect()
}

fn block(NewPath { target, principal }: &NewPath) -> Block {
    let verb = if principal.is_sure { "can" } else { "may" };
    let target =
        target.as_ref().map_or("an administrator".to_owned(), |party| format!("`{}`", party.name));
    let title = format!("`{}` {verb} now become {target}", principal.party.name);
    let home = principal
        .path
        .last()
        .map(|hop| hop.span.clone())
        .filter(|span| span.file().path().is_some());
    Block { details: paths::lines(principal), home, ..Block::new(&rules::NEW_PATH, title) }
}

/// A fenced Mermaid block, or nothing.
pub fn picture(comparison: &Comparison) -> String {
    if comparison.paths.is_empty() {
        return String::new();
    }
    let mut diagram = Diagram::default();
    for path in gathered(comparison).into_iter().flat_map(|(told, _)| told) {
        diagram.add(&path.principal, path.target.is_none().then_some("full access"));
    }
    markdown::block("mermaid", &diagram.mermaid_within(PICTURE_BYTES)) + "\n"
}

pub fn records(comparison: &Comparison) -> Value {
    let record = |path: &NewPath| {
        let mut record = json!(Record::new(&path.principal));
        record["target"] = json!(path.target.as_ref().map(|party| &party.name));
        record
    };
    comparison.paths.iter().map(record).collect()
}
