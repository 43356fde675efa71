//! Holds the imports to the table in `docs/architecture.md`, and lets no files import each other.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::LazyLock;

use regex::Regex;

use crate::common::root;

/// Such as `iam::eval::check`.
type Path = String;

const IAM_ORDER: [&str; 5] = ["policy", "catalog", "eval", "sets", "causes"];

/// The paths in `a::{b, c::{self, d as e}}`.
fn flatten(tree: &str) -> Vec<Vec<&str>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\bas \w+|\w+|[{},]").unwrap());
    let (mut paths, mut path, mut depths, mut is_open) = (vec![], vec![], vec![], false);
    for token in TOKEN.find_iter(tree).map(|found| found.as_str()).chain([","]) {
        match token {
            "{" => depths.push(path.len()),
            "," | "}" => {
                if std::mem::take(&mut is_open) {
                    paths.push(path.clone());
                }
                let depth = if token == "}" { depths.pop() } else { depths.last().copied() };
                path.truncate(depth.unwrap_or(0));
            }
            _ => {
                path.extend((token != "self" && !token.starts_with("as ")).then_some(token));
                is_open = true;
            }
        }
    }
    paths
}

/// For each file, the files that define what it uses.
fn imports() -> BTreeMap<Path, BTreeSet<Path>> {
    let mut sources = BTreeMap::new();
    for entry in ignore::Walk::new(root().join("src")).flatten() {
        let Ok(text) = fs::read_to_string(entry.path()) else { continue };
        let path = entry.path().strip_prefix(root().join("src")).unwrap().with_extension("");
        let parts = path.iter().map(|part| part.to_str().unwrap()).filter(|part| *part != "mod");
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned();
        sources.insert(parts.collect::<Vec<_>>().join("::"), code);
    }
    let pattern = Regex::new(r"(?m)^(pub\S* )?use ([^;]*);|\b((?:crate|super)(?:::\w+)+)").unwrap();
    let (mut used, mut exported) = (Vec::new(), BTreeMap::new());
    for (file, code) in &sources {
        for found in pattern.captures_iter(code) {
            for written in flatten(found.get(2).or(found.get(3)).unwrap().as_str()) {
                let mut path: Vec<_> = file.split("::").collect();
                for part in &written {
                    match *part {
                        "crate" => path.clear(),
                        "super" => _ = path.pop(),
                        part => path.push(part),
                    }
                }
                match found.get(1) {
                    Some(_) => {
                        _ = exported
                            .insert(format!("{file}::{}", path.last().unwrap()), path.join("::"))
                    }
                    None => used.push((file, path.join("::"))),
                }
            }
        }
    }
    let mut imports: BTreeMap<_, _> =
        sources.keys().map(|file| (file.clone(), BTreeSet::new())).collect();
    for (file, mut path) in used {
        while !sources.contains_key(&path) && !path.is_empty() {
            let parent = path.rsplit_once("::").map_or("", |(parent, _)| parent);
            path = exported.get(&path).map_or(parent, String::as_str).to_owned();
        }
        // A file may use what its folder's `mod.rs` defines.
        if !path.is_empty() && !format!("{file}::").starts_with(&format!("{path}::")) {
            imports.get_mut(file).unwrap().insert(path);
        }
    }
    imports
}

#[test]
fn a_module_imports_only_from_those_above_it() {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let names = page.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    let order: Vec<_> = names.collect();
    let rank = |path: &str| {
        let mut parts = path.split("::");
        let (module, inner) = (parts.next().unwrap(), parts.next());
        let position = order.iter().position(|name| *name == module);
        let in_iam = IAM_ORDER.iter().position(|name| module == "iam" && inner == Some(name));
        (position.unwrap_or_else(|| panic!("`{module}` is not in the table")), in_iam)
    };
    let mut faults = Vec::new();
    for (file, used) in imports() {
        if !["lib", "main", "fuzzing"].contains(&file.as_str()) {
            let later = used.iter().filter(|other| rank(other) > rank(&file));
            faults.extend(later.map(|other| format!("{file} uses {other}")));
        }
    }
    assert_eq!(faults, Vec::<String>::new());
}

#[test]
fn only_input_files_touches_the_disk_and_only_the_front_ends_read_the_clock() {
    let disk = concat!(
        r"\b(fs|env|ignore|tempfile)::|\bFile::|process::Command|path::absolute|\bstdin\(|",
        r"(\.|Path::|PathBuf::)(exists|try_exists|is_file|is_dir|is_symlink|canonicalize|",
        r"read_dir|read_link|metadata|symlink_metadata)(\(\)|\))",
    );
    let rules: [(&str, &[&str]); 3] = [
        (disk, &["input/files", "cli/usage.rs", "cli/inputs.rs", "cli/console.rs", "fuzzing.rs"]),
        (r"\b(Timestamp|Zoned|SystemTime|Instant)::now\b", &["cli", "api"]),
        ("set_current_dir", &[]),
    ];
    let (source, mut faults) = (root().join("src"), Vec::new());
    for (pattern, allowed) in rules {
        let pattern = regex::Regex::new(pattern).unwrap();
        for entry in ignore::Walk::new(&source).flatten() {
            let path = entry.path().strip_prefix(&source).unwrap();
            let is_code = path.extension().is_some_and(|ending| ending == "rs");
            if is_code && !allowed.iter().any(|place| path.starts_with(place)) {
                let text = fs::read_to_string(entry.path()).unwrap();
                let uses = pattern.find_iter(&text);
                faults.extend(uses.map(|found| format!("{}: {}", path.display(), found.as_str())));
            }
        }
    }
    assert_eq!(faults, Vec::<String>::new());
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut left = imports();
    assert!(left["input::kubernetes::helm"].contains("workload::install"));
    // What remains when no file at either end of a chain is left lies on a circle.
    loop {
        let is_inside = |file: &Path| {
            left[file].iter().any(|other| left.contains_key(other))
                && left.values().any(|used| used.contains(file))
        };
        let ends: Vec<_> = left.keys().filter(|file| !is_inside(file)).cloned().collect();
        if ends.is_empty() {
            break;
        }
        left.retain(|file, _| !ends.contains(file));
    }
    assert_eq!(left.into_keys().collect::<Vec<_>>(), Vec::<Path>::new());
}
