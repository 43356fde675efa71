//! Lends the old tree the Terraform modules that are installed in the work tree.

use std::collections::BTreeSet;
use std::path::{Component, Path};
use std::{fs, io};

use serde_json::Value;

use crate::input::{Options, terraform};

const FOLDER: &str = ".terraform/modules";
const MANIFEST: &str = ".terraform/modules/modules.json";

/// Only a module whose source and version are the same on both sides is lent. The old side then
/// finds the others not installed.
pub fn lend(new_root: &Path, old_root: &Path) -> io::Result<()> {
    let manifest =
        fs::read(new_root.join(MANIFEST)).ok().filter(|_| !old_root.join(MANIFEST).exists());
    let Some(mut manifest) =
        manifest.and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok())
    else {
        return Ok(());
    };
    let Some(records) = manifest.get_mut("Modules").and_then(Value::as_array_mut) else {
        return Ok(());
    };
    let [old, new] =
        [old_root, new_root].map(|root| terraform::remote_calls(root, &Options::default()));
    records.retain(|record| {
        let key = record["Key"].as_str().unwrap_or_default();
        let mut callers = key.match_indices('.').filter_map(|(end, _)| key.get(..end)).chain([key]);
        callers.any(|caller| old.contains_key(caller) && old.get(caller) == new.get(caller))
    });
    let packages = records.iter().filter_map(|record| {
        match Path::new(record["Dir"].as_str()?).strip_prefix(FOLDER).ok()?.components().next()? {
            Component::Normal(name) => Some(Path::new(FOLDER).join(name)),
            _ => None,
        }
    });
    fs::create_dir_all(old_root.join(FOLDER))?;
    for package in packages.collect::<BTreeSet<_>>() {
        copy(&new_root.join(&package), &old_root.join(&package))?;
    }
    fs::write(old_root.join(MANIFEST), manifest.to_string())
}

/// Copies regular files, and leaves out hidden ones such as the package's own `.git`.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let walk = ignore::WalkBuilder::new(from).standard_filters(false).hidden(true).build();
    for entry in walk.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
    {
        let Ok(inside) = entry.path().strip_prefix(from) else { continue };
        let copy = to.join(inside);
        copy.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::copy(entry.path(), copy)?;
    }
    Ok(())
}
