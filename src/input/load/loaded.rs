//! One thing that is read, and perhaps read again once the other inputs have been.

use std::collections::HashSet;
use std::path::PathBuf;

use super::Contents;
use super::discover;
use super::source::Input;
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

/// A template that another has read as its nested stack is no scope of its own.
pub fn drop_nested_stacks(units: &mut Vec<Unit>, options: &Options) {
    let own = |unit: &Unit| options.files.canonical(unit.input.source.path());
    let is_parent = |unit: &&Unit| unit.contents.crossings.has_local_stacks;
    let parents: Vec<_> =
        units.iter().filter(is_parent).map(|unit| (own(unit), unit.files(options))).collect();
    if parents.is_empty() {
        return;
    }
    units.retain(|unit| {
        let Some(path) = own(unit) else { return true };
        // Of templates that name each other, none is the parent.
        !parents.iter().any(|(parent, files)| {
            files.contains(&path)
                && parent.as_ref().is_some_and(|parent| !unit.files(options).contains(parent))
        })
    });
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
