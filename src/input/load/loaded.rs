//! One thing that is read, and perhaps read again once the other inputs have been.

use std::collections::HashSet;
use std::path::PathBuf;

use super::Contents;
use super::discover::{self, Input};
use crate::input::Options;
use crate::text::Assumption;

/// A Terraform root or a file, and what it holds.
#[derive(Clone)]
pub struct Unit {
    pub input: Input,
    pub contents: Contents,
    /// What it was read with, if that is more than the user gave.
    pub options: Option<Box<Options>>,
    pub assumptions: Vec<Assumption>,
}

impl Unit {
    /// The canonical paths of all that was read.
    pub fn files(&self, options: &Options) -> HashSet<PathBuf> {
        discover::canonical(
            self.contents.inventory.files.iter().filter_map(|file| file.path()),
            options,
        )
    }

    pub fn new(input: Input, contents: Contents) -> Self {
        Self { input, contents, options: None, assumptions: Vec::new() }
    }
}

/// What the other inputs have shown about a unit, which is then read again.
#[derive(Default)]
pub struct Reread {
    pub unit: usize,
    pub filled: Vec<(String, String)>,
    pub region: Option<String>,
    pub account: Option<String>,
    pub assumptions: Vec<Assumption>,
}

impl Reread {
    pub fn of(unit: usize) -> Self {
        Self { unit, ..Self::default() }
    }
}
