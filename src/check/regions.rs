//! Region names.

use crate::iam::catalog;
use crate::text::words;

pub fn is_region(name: &str) -> bool {
    // Global services use these in the place of a region.
    matches!(name, "global" | "aws-global") || catalog::regions().any(|(known, _)| known == name)
}

/// The region that `name` is a slip for. A new number in a known area is more likely a new region.
pub fn similar_region(name: &str) -> Option<&'static str> {
    let area = |region: &str| region.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
    let closest = words::closest(name, catalog::regions().map(|(known, _)| known));
    closest.filter(|known| area(known) != area(name))
}
