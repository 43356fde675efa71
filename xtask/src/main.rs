//! `cargo xtask data [WHEELS]` regenerates `data/`. `docs/data.md` describes the files.

mod managed;
mod packages;
mod services;

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use packages::Packages;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let outcome = match arguments.as_slice() {
        [task] if task == "data" => generate(None),
        [task, wheels] if task == "data" => generate(Some(Path::new(wheels))),
        _ => Err("usage: cargo xtask data [FOLDER_OF_WHEELS]".into()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn generate(wheels: Option<&Path>) -> Result<()> {
    let packages = Packages::unpack(wheels)?;
    let managed = managed::read(&packages)?;
    let tables = services::read(&packages, &managed.action_names)?;
    let dates = format!("actions\t{}\nmanaged-policies\t{}\n", tables.date, managed.date);
    // Nothing is written until every package has been read.
    let files = [
        ("services.tsv", table(tables.services)),
        ("actions.tsv", table(tables.actions)),
        ("resource-types.tsv", table(tables.resource_types)),
        ("keys.tsv", table(tables.keys)),
        ("regions.tsv", table(services::regions(&packages)?)),
        ("managed-policies.tsv", table(managed.index)),
        ("managed-policies.bin", managed.documents),
        ("dates.tsv", dates.into_bytes()),
        ("NOTICES.txt", packages.notices()?.into_bytes()),
    ];
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../data");
    for (name, bytes) in files {
        fs::write(data.join(name), &bytes)?;
        println!("data/{name}: {} bytes", bytes.len());
    }
    Ok(())
}

/// Rows in the order that the catalogue's binary search expects.
fn table(mut rows: Vec<String>) -> Vec<u8> {
    rows.sort_by_cached_key(|row| row.to_ascii_lowercase());
    rows.iter().flat_map(|row| [row.trim_end(), "\n"]).collect::<String>().into_bytes()
}
