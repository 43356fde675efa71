//! "After this change Karpenter 1.8 cannot launch spot nodes."

use super::Block;
use super::rules;
use crate::diff::Impact;
use crate::report::simulation::failure;
use crate::report::snippet::Drawing;
use crate::simulate::{self, Failure};
use crate::text::{distinct, words};

pub fn blocks(impact: &Impact) -> Vec<Block> {
    let mut blocks: Vec<_> = simulate::failures(&impact.broken).iter().map(broken).collect();
    let mended: Vec<_> =
        impact.mended.iter().filter_map(|result| result.workload.as_ref()).collect();
    for name in distinct(mended.iter().map(|check| &check.name)) {
        let checks: Vec<_> = mended.iter().copied().filter(|check| check.name == *name).collect();
        let phrases = words::join(distinct(checks.iter().map(|check| &check.phrase)), "and");
        let title = format!("after this change {} can {phrases}", simulate::subject(&checks));
        blocks.push(Block::new(&rules::MENDED, title));
    }
    blocks
}

fn broken(failure: &Failure<'_>) -> Block {
    let Drawing { severity, title, details, labels, mut notes, helps, .. } =
        failure::drawing(failure);
    let roles = distinct(failure.results.iter().filter_map(|result| result.role.as_ref()));
    notes.extend(
        (!roles.is_empty()).then(|| format!("it runs as {}", words::quoted_some(roles, 3, "and"))),
    );
    let policy = failure.results.iter().find_map(|result| result.layers.identity.first());
    let home =
        policy.map(|policy| policy.span().clone()).filter(|span| span.file().path().is_some());
    let block = Block::new(&rules::BROKEN, format!("after this change {title}"));
    Block { severity, details, new: labels, notes, helps, home, ..block }
}
