//! Binary search over tab-separated text.

use std::cmp::Ordering;

use crate::text::split_at_byte;

/// Rows sorted by their text in lower case. Empty fields at the end of a row are left out.
#[derive(Clone, Copy)]
pub struct Table(pub &'static str);

impl Table {
    /// Each row, split by [`fields`].
    pub fn rows<const N: usize>(self) -> impl Iterator<Item = [&'static str; N]> {
        self.0.lines().map(fields)
    }

    /// The rows that start with `name` and then `separator`, in any case.
    pub fn under(self, name: &str, separator: u8) -> Self {
        let order = |row: &[u8]| {
            let start = row.iter().take(name.len() + 1).map(u8::to_ascii_lowercase);
            start.cmp(name.bytes().map(|byte| byte.to_ascii_lowercase()).chain([separator]))
        };
        let start = self.partition_point(|row| order(row) == Ordering::Less);
        let end = self.partition_point(|row| order(row) != Ordering::Greater);
        Self(self.0.get(start..end).unwrap_or_default())
    }

    /// The row whose first field is `name`, in any case.
    pub fn find<const N: usize>(self, name: &str) -> Option<[&'static str; N]> {
        self.under(name, b'\t').rows().next()
    }

    /// The offset of the first row that is not `before` the one sought.
    fn partition_point(self, before: impl Fn(&[u8]) -> bool) -> usize {
        let bytes = self.0.as_bytes();
        let (mut low, mut high) = (0, bytes.len());
        while low < high {
            let middle = low.midpoint(high);
            let start = memchr::memrchr(b'\n', &bytes[..middle]).map_or(0, |offset| offset + 1);
            if before(&bytes[start..]) {
                low = memchr::memchr(b'\n', &bytes[middle..]).map_or(high, |end| middle + end + 1);
            } else {
                high = start;
            }
        }
        low
    }
}

/// The first `N - 1` fields of a row, and the rest of it.
pub fn fields<const N: usize>(mut row: &'static str) -> [&'static str; N] {
    std::array::from_fn(|position| {
        let split = (position + 1 < N).then(|| split_at_byte(row, b'\t')).flatten();
        let (field, rest) = split.unwrap_or((row, ""));
        row = rest;
        field
    })
}

/// The entries of a field that holds a list.
pub fn list(field: &'static str) -> impl Iterator<Item = &'static str> {
    field.split_terminator(',')
}

/// The order of the tables.
pub fn compare(a: &str, b: &str) -> Ordering {
    match a.bytes().zip(b.bytes()).find(|(a, b)| a != b && !a.eq_ignore_ascii_case(b)) {
        Some((a, b)) => a.to_ascii_lowercase().cmp(&b.to_ascii_lowercase()),
        None => a.len().cmp(&b.len()),
    }
}

/// A key name or ARN format with `*` for each `${Placeholder}`.
pub fn with_wildcards(format: &str) -> String {
    let mut parts = format.split("${");
    let first = parts.next().unwrap_or_default();
    let rest = parts.flat_map(|part| ["*", part.split_once('}').map_or("", |(_, after)| after)]);
    std::iter::once(first).chain(rest).collect()
}
