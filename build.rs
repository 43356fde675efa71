//! Packs the built-in workloads, because parsing their TOML would be a quarter of a run.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=workloads");
    let packed = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo did not set OUT_DIR")?);
    for entry in fs::read_dir("workloads")? {
        let path = entry?.path();
        let is_workload = path.extension().is_some_and(|ending| ending == "toml");
        if let Some(name) = path.file_stem().filter(|_| is_workload) {
            let table = fs::read_to_string(&path)?.parse::<toml::Table>();
            let table = table.map_err(|error| format!("{}: {error}", path.display()))?;
            fs::write(packed.join(name).with_extension("msgpack"), rmp_serde::to_vec(&table)?)?;
        }
    }
    Ok(())
}
