//! Holds the imports to the table in `docs/architecture.md`.

use std::fs;

use crate::common::root;

#[test]
fn a_module_imports_only_from_those_above_it() {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let names = page.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    let order: Vec<_> = names.filter(|name| *name != "src/").collect();
    let import = regex::Regex::new(r"crate::(\w+|\{[^;]*)").unwrap();
    let mut faults = Vec::new();
    for entry in
        ignore::Walk::new(root().join("src")).flatten().filter(|entry| entry.path().is_file())
    {
        let path = entry.path().strip_prefix(root().join("src")).unwrap();
        let mut parts = path.iter().filter_map(|part| part.to_str());
        let (Some(module), Some(_)) = (parts.next(), parts.next()) else { continue };
        let position = order.iter().position(|name| *name == module);
        let below =
            &order[position.unwrap_or_else(|| panic!("`{module}` is not in the table")) + 1..];
        for found in import.captures_iter(&fs::read_to_string(entry.path()).unwrap()) {
            let used =
                found[1].split([',', '{']).filter_map(|item| item.trim().split([':', '}']).next());
            faults.extend(
                used.filter(|name| below.contains(name))
                    .map(|name| format!("{} uses {name}", path.display())),
            );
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
        (disk, &["input/files", "cli/usage.rs", "cli/console.rs", "fuzzing.rs"]),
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
