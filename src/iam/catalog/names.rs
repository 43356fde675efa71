//! Hashing of the catalogue's names, in any case.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

/// Only the catalogue's own names are put in, so a fast hash is a safe one.
pub type ByName<T> = HashMap<Name<'static>, T, rustc_hash::FxBuildHasher>;

#[derive(Clone, Copy, Debug)]
pub struct Name<'a>(pub &'a str);

pub fn get<T: Copy>(map: &ByName<T>, name: &str) -> Option<T> {
    let map: &HashMap<Name<'_>, T, _> = map;
    map.get(&Name(name)).copied()
}

impl PartialEq for Name<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.0.eq_ignore_ascii_case(other.0)
    }
}

impl Eq for Name<'_> {}

impl Hash for Name<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // The bit that tells a letter's two cases apart.
        const CASE: u64 = u64::from_ne_bytes([0x20; 8]);
        let (words, rest) = self.0.as_bytes().as_chunks();
        words.iter().for_each(|&word| state.write_u64(u64::from_ne_bytes(word) | CASE));
        state.write_u64(rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)) | CASE);
    }
}
