//! One module's files, merged into one configuration.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::hcl::{Attribute, Block, Body};
use crate::text::{Error, Span};

/// The code of a name that two files define, as they do in a folder of alternatives.
pub const DEFINED_TWICE: &str = "terraform-defined-twice";

#[derive(Default)]
pub struct Config {
    /// Canonical.
    pub folder: PathBuf,
    /// By how they are referred to: `var.x`, `module.x`, `aws_iam_role.x`, `data.aws_region.x`, and
    /// also `output.x` and `provider.aws.alias`.
    blocks: IndexMap<String, Arc<Block>>,
    locals: IndexMap<String, Arc<Attribute>>,
    /// The two places of whatever is defined twice.
    repeats: IndexMap<String, [Span; 2]>,
    /// `from` and `to` of each `moved` block.
    pub moves: Vec<(String, String)>,
    pub has_backend: bool,
    /// Set if a file could not be read, so that anything may be missing.
    pub incomplete: bool,
}

impl Config {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, ..Self::default() }
    }

    /// Adds a file. Override files must come last.
    pub fn add(&mut self, file: &Body, overrides: bool) {
        for block in &file.blocks {
            self.has_backend |= block.kind == "terraform"
                && block.body.blocks.iter().any(|x| matches!(x.kind.as_str(), "backend" | "cloud"));
            for local in block.body.attributes.iter().filter(|_| block.kind == "locals") {
                let first = self.locals.insert(local.name.clone(), Arc::clone(local));
                if let Some(first) = first.filter(|_| !overrides) {
                    let places = [first.name_span.clone(), local.name_span.clone()];
                    self.repeats.insert(format!("local.{}", local.name), places);
                }
            }
            if block.kind == "moved" {
                let address = |name| Some(block.body.expr(name)?.span.text().trim().to_owned());
                self.moves.extend(address("from").zip(address("to")));
            }
            let Some(key) = key(block) else { continue };
            match self.blocks.get_mut(&key) {
                Some(first) if overrides => apply_override(Arc::make_mut(first), block),
                Some(first) => {
                    let first = Arc::clone(first);
                    self.keep_alternatives(&key, [&first, block]);
                    self.repeats.insert(key, [first.header.clone(), block.header.clone()]);
                }
                None => _ = self.blocks.insert(key, Arc::clone(block)),
            }
        }
    }

    /// A reference cannot choose between them, but each can be read under a name of its own.
    fn keep_alternatives(&mut self, key: &str, blocks: [&Arc<Block>; 2]) {
        for block in blocks.into_iter().filter(|block| matches!(&*block.kind, "resource" | "data"))
        {
            let file = block.header.file().path().and_then(Path::file_stem).unwrap_or_default();
            let name = format!("{key} ({})", file.to_string_lossy().replace('.', "_"));
            self.blocks.insert(name, Arc::clone(block));
        }
    }

    /// Fails if `key` is defined twice. That matters only once something asks for it.
    pub fn check_unique(&self, key: &str) -> Result<(), Error> {
        let Some([first, second]) = self.repeats.get(key) else { return Ok(()) };
        let error = Error::new(
            if first.same_file(second) { "terraform-duplicate-block" } else { DEFINED_TWICE },
            format!("`{key}` is defined twice in one module"),
        );
        Err(error.at(second).with_help(format!("the other is at {first}")))
    }

    pub fn block(&self, key: &str) -> Option<&Arc<Block>> {
        self.blocks.get(key)
    }

    pub fn local(&self, name: &str) -> Option<&Arc<Attribute>> {
        self.locals.get(name)
    }

    /// The blocks of one kind, with their keys, in the order of their files.
    pub fn blocks<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = (&'a str, &'a Arc<Block>)> {
        let of_kind = self.blocks.iter().filter(move |(_, block)| block.kind == kind);
        of_kind.map(|(key, block)| (key.as_str(), block))
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Whether it is written to be called, and not to be applied by itself.
    pub fn is_reusable(&self) -> bool {
        !self.has_backend && self.blocks("provider").next().is_none()
    }
}

fn key(block: &Block) -> Option<String> {
    Some(match (block.kind.as_str(), block.labels.as_slice()) {
        ("resource", [kind, name]) => format!("{kind}.{name}"),
        ("data" | "ephemeral", [kind, name]) => format!("{}.{kind}.{name}", block.kind),
        ("variable", [name]) => format!("var.{name}"),
        ("module" | "output", [name]) => format!("{}.{name}", block.kind),
        ("provider", [name]) => match block.body.constant("alias") {
            Some(alias) => format!("provider.{name}.{alias}"),
            None => format!("provider.{name}"),
        },
        _ => return None,
    })
}

/// An override replaces attributes one by one, and nested blocks a whole kind at a time.
fn apply_override(original: &mut Block, patch: &Block) {
    let body = &mut original.body;
    body.attributes.retain(|attribute| patch.body.attribute(&attribute.name).is_none());
    body.attributes.extend(patch.body.attributes.iter().cloned());
    body.blocks.retain(|block| patch.body.blocks_of(block.produces()).next().is_none());
    body.blocks.extend(patch.body.blocks.iter().cloned());
}
