//! The files around those that a hook names, among which their users are looked for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::environments::folders_above;
use crate::input::Options;
use crate::input::files::walk;
use crate::input::terraform::terragrunt;

/// The wanted files under the working directory, if that is in a repository and holds one of
/// `paths`; else those in the folders just above them.
pub fn files(paths: &[&Path], options: &Options, keep: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
    let files = &options.files;
    let here = files.canonical(Path::new(".")).unwrap_or_default();
    let is_here = |path: &&Path| files.canonical(path).is_some_and(|real| real.starts_with(&here));
    // The units that include a file lie below it, or beside its folder.
    let is_included = paths.iter().any(|path| terragrunt::is_config(path));
    if (is_included || files.repository_of(&here).is_some()) && paths.iter().any(is_here) {
        return walk::list(Path::new("."), options, keep).files;
    }
    let mut found = Vec::new();
    for folder in BTreeSet::from_iter(paths.iter().flat_map(|path| folders_above(path))) {
        let names = files.names(folder).unwrap_or_default().into_iter();
        found.extend(names.map(|name| walk::tidy(&folder.join(name))).filter(|path| keep(path)));
    }
    found
}
