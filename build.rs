//! Lists and packs the built-in workloads and edges, because parsing their TOML would be a quarter of a run.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, slice};

use toml::Value;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=workloads");
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo did not set OUT_DIR")?);
    println!("cargo::rerun-if-changed=src/reach/edges.toml");
    let edges = Value::Table(fs::read_to_string("src/reach/edges.toml")?.parse()?);
    fs::write(out.join("edges.msgpack"), rmp_serde::to_vec(&edges)?)?;
    let mut entries = Vec::new();
    for file in fs::read_dir("workloads")? {
        let path = file?.path();
        if path.extension().is_some_and(|ending| ending == "toml") {
            let entry = pack(&path, &out).map_err(|error| format!("{}: {error}", path.display()));
            entries.push(entry?);
        }
    }
    entries.sort();
    let entries: Vec<_> = entries.into_iter().map(|(_, entry)| entry).collect();
    Ok(fs::write(out.join("built_in.rs"), format!("&[{}]", entries.join(",\n")))?)
}

/// Packs one file. Returns its place in the list, and its `BuiltIn` as Rust.
fn pack(path: &Path, out: &Path) -> Result<(i64, String), Box<dyn Error>> {
    let file = Value::Table(fs::read_to_string(path)?.parse()?);
    let at = |keys: &str| keys.split('.').try_fold(&file, |value, key| value.get(key));
    let text = |keys| at(keys).and_then(Value::as_str);
    let list = |keys| -> Vec<_> {
        let items = at(keys).and_then(Value::as_array).into_iter().flatten();
        items.filter_map(Value::as_str).collect()
    };
    let name = text("name").filter(|name| path.file_stem() == Some(name.as_ref()));
    let name = name.ok_or("`name` must be the name of the file")?;
    let packed = out.join(format!("{name}.msgpack"));
    fs::write(&packed, rmp_serde::to_vec(&file)?)?;

    let core_actions: Vec<_> =
        list("recognise.core-actions").into_iter().map(str::to_lowercase).collect();
    let objects = || at("object").and_then(Value::as_array).into_iter().flatten();
    let of_objects = |key| {
        let values = objects().filter_map(|object| object.get(key));
        let items =
            values.flat_map(|value| value.as_array().map_or(slice::from_ref(value), |all| all));
        Vec::from_iter(BTreeSet::from_iter(items.filter_map(Value::as_str)))
    };
    let charts: Vec<_> = text("chart.name").into_iter().chain(list("chart.other-names")).collect();
    let entry = format!(
        "BuiltIn {{ name: {name:?}, core_actions: &{core_actions:?}, launch_action: {:?}, \
         charts: &{charts:?}, values_marks: &{:?}, images: &{:?}, kinds: &{:?}, object_marks: &{:?}, \
         addon: {:?}, is_node: {}, is_cluster: {}, needs_name: {}, names: &{:?}, \
         packed: include_bytes!({packed:?}) }}",
        text("launch-action").map(str::to_lowercase),
        list("chart.values-marks"),
        list("chart.images"),
        of_objects("kind"),
        of_objects("mark"),
        text("addon.name"),
        text("runs-as") == Some("node"),
        text("runs-as") == Some("cluster"),
        at("recognise.needs-name").and_then(Value::as_bool) == Some(true),
        list("recognise.names"),
    );
    Ok((at("order").and_then(Value::as_integer).unwrap_or(i64::MAX), entry))
}
