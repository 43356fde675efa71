//! Partitions and regions.

use super::table::Table;

static TABLE: Table = Table(include_str!("../../../data/regions.tsv"));

/// Each region, with its partition.
pub fn regions() -> impl Iterator<Item = (&'static str, &'static str)> {
    TABLE.rows().map(|[region, partition, _]| (region, partition))
}

/// `aws`, `aws-cn` and the others.
pub fn partitions() -> Vec<&'static str> {
    let mut partitions: Vec<_> = regions().map(|(_, partition)| partition).collect();
    partitions.sort_unstable();
    partitions.dedup();
    partitions
}

/// The domain of a partition's endpoints: `amazonaws.com`.
pub fn dns_suffix(partition: &str) -> Option<&'static str> {
    TABLE.rows().find_map(|[_, known, suffix]| (known == partition).then_some(suffix))
}
