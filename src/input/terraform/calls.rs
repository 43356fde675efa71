//! The modules that a root takes from elsewhere, as its source names them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::installed::is_local;
use super::reader::Reader;
use crate::input::Options;

/// Ends the walk through local modules that call each other.
const MOST_MODULES: usize = 1000;

/// The `source` and `version` of each call to a module that is not local, by the key that
/// `terraform init` installs it under. An override file adds a further entry to a key's list.
pub fn remote_calls(root: &Path, options: &Options) -> BTreeMap<String, Vec<[Option<String>; 2]>> {
    let mut reader = Reader::new(root, options);
    let mut calls: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let mut pending = vec![(String::new(), PathBuf::from("."))];
    for _ in 0..MOST_MODULES {
        let Some((prefix, folder)) = pending.pop() else { break };
        for path in reader.sources(&folder).unwrap_or_default() {
            let file = reader.file(&path).ok().filter(|file| file.text().contains("module"));
            let Some(body) = file.and_then(|file| options.parsed.get(&file).1.ok()) else {
                continue;
            };
            for call in body.blocks_of("module") {
                let key = format!("{prefix}{}", call.labels.first().map_or("", |label| label));
                match ["source", "version"].map(|name| call.body.constant(name)) {
                    [Some(source), _] if is_local(source) => {
                        pending.push((key + ".", folder.join(source)))
                    }
                    named => calls
                        .entry(key)
                        .or_default()
                        .push(named.map(|text| text.map(str::to_owned))),
                }
            }
        }
    }
    calls
}
