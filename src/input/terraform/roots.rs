//! Which folders are roots, and which modules each of them uses.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::installed::is_local;
use super::reader::Reader;
use crate::input::Options;

/// A folder that no other folder calls as a module.
pub struct Root {
    pub folder: PathBuf,
    /// The canonical folders of the root and of every local module that it calls, however deep.
    pub modules: Vec<PathBuf>,
}

/// Those of `folders` that are roots, in the order given.
pub fn roots(folders: &[PathBuf], options: &Options) -> Vec<Root> {
    let canonical = |folder: &PathBuf| options.files.canonical(&Path::new(".").join(folder));
    let scan = |folder| Some((canonical(folder)?, called_from(folder, options)));
    let mut calls: HashMap<_, _> =
        crate::text::parallel::map(folders, 4, scan).into_iter().flatten().collect();
    let mut all = Vec::new();
    for folder in folders {
        let mut modules = vec![canonical(folder).unwrap_or_else(|| folder.clone())];
        let mut visited = 0;
        while let Some(next) = modules.get(visited).cloned() {
            for called in calls.entry(next).or_insert_with_key(|next| called_from(next, options)) {
                if !modules.contains(called) {
                    modules.push(called.clone());
                }
            }
            visited += 1;
        }
        all.push(Root { folder: folder.clone(), modules });
    }
    // A caller reaches more than what it calls. In a cycle all reach as much, and the first is kept.
    let mut by_reach: Vec<_> = all.into_iter().enumerate().collect();
    by_reach.sort_by_key(|(_, root)| std::cmp::Reverse(root.modules.len()));
    let mut covered = HashSet::new();
    by_reach.retain(|(_, root)| {
        let is_root = root.modules.first().is_some_and(|own| !covered.contains(own));
        covered.extend(root.modules.iter().cloned());
        is_root
    });
    by_reach.sort_by_key(|&(position, _)| position);
    by_reach.into_iter().map(|(_, root)| root).collect()
}

/// The canonical folders of the local modules that `folder` calls. Loading reports any errors.
fn called_from(folder: &Path, options: &Options) -> Vec<PathBuf> {
    let mut reader = Reader::new(folder, options);
    let mut called = Vec::new();
    for path in reader.sources(Path::new(".")).unwrap_or_default() {
        let file = reader.file(&path).ok().filter(|file| may_call(file.text()));
        let Some(body) = file.and_then(|file| options.parsed.get(&file).1.ok()) else { continue };
        let sources = body.blocks_of("module").filter_map(|call| call.body.constant("source"));
        let local = sources.filter(|source| is_local(source));
        called.extend(local.filter_map(|source| reader.permit(Path::new(source)).ok()));
    }
    called
}

/// Saves parsing most files.
fn may_call(text: &str) -> bool {
    text.contains("module") && (text.contains("\"./") || text.contains("\"../"))
}
