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
