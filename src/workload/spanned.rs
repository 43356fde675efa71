//! A value of a workload file, with its place if the file is a user's TOML.

use std::ops::Range;

use serde::{Deserialize, Deserializer};

#[derive(Clone, Debug)]
pub struct Spanned<T> {
    value: T,
    span: Range<usize>,
}

impl<T> Spanned<T> {
    pub fn get_ref(&self) -> &T {
        &self.value
    }

    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Spanned<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // The built-in workloads are packed by `build.rs`, and have no places.
        if !deserializer.is_human_readable() {
            return Ok(Self { value: T::deserialize(deserializer)?, span: 0..0 });
        }
        let spanned = toml::Spanned::<T>::deserialize(deserializer)?;
        Ok(Self { span: spanned.span(), value: spanned.into_inner() })
    }
}
