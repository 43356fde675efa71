//! Entry points for the targets in `fuzz/`. Each feeds bytes to a reader and uses what comes out.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use crate::check;
use crate::iam::causes::NoBackground;
use crate::iam::eval::{Layers, Request};
use crate::input;
use crate::input::config::{Baseline, Config};
use crate::input::files::Files;
use crate::input::{errors, load, modules};
use crate::project::{Grouping, Inputs, Project};
use crate::report::findings;
use crate::report::simulation::text;
use crate::report::snippet::Drawing;
use crate::simulate::request_line::{Holes, RequestLine};
use crate::simulate::{CheckResult, Simulation};
use crate::text::{Error, SourceFile, hole};
use crate::workload;

static FOLDER: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::temp_dir().join(format!("iamcheck-fuzz-{}", std::process::id())));

fn save(name: &str, bytes: &[u8]) -> Option<PathBuf> {
    let path = FOLDER.join(name);
    std::fs::create_dir_all(&*FOLDER).and_then(|()| std::fs::write(&path, bytes)).ok()?;
    Some(path)
}

fn draw<'a>(errors: impl IntoIterator<Item = &'a Error>) {
    errors.into_iter().take(4).for_each(|error| drop(Drawing::from(error).draw()));
}

/// Loads `bytes` as a file called `name`, explains a request against each policy in it, and lints it.
pub fn input(name: &str, bytes: &[u8]) {
    let (path, options) = (save(name, bytes), input::Options::default());
    let inventory = load::joined(path.as_slice(), &options);
    draw(&inventory.errors);
    let mut simulation = Simulation::default();
    for named in inventory.all_policies().filter(|named| !named.aws_managed).take(4) {
        draw(&named.policy.problems_as(named.kind));
        let layers =
            Arc::new(Layers { identity: vec![Arc::clone(&named.policy)], ..Layers::default() });
        let request =
            Request::new("ec2:CreateTags", "arn:aws:ec2:us-east-1:111122223333:instance/*");
        let result = CheckResult::new(request, &layers, &NoBackground, &mut simulation.remarks);
        simulation.results.push(result);
    }
    text::render(&simulation, true);
    // Recognising and running workloads would leave little time for the readers.
    if inventory.cluster.roles().next().is_none() && inventory.all_policies().next().is_some() {
        let inputs = Inputs {
            paths: Vec::from_iter(path),
            grouping: Grouping::ByScope,
            ..Inputs::default()
        };
        let report = Project::load(inputs).and_then(|project| check::run(&project, true));
        drop(report.map(|report| findings::text::render(&report, true)));
    }
}

/// Reads `bytes` as a pasted error.
pub fn error_log(bytes: &[u8]) {
    if let Some(path) = save("error.txt", bytes) {
        draw(&errors::read(&path, &["cni plugin not initialized"]).err());
    }
}

/// Reads `bytes` as a ticket, and loads the documents in it.
pub fn ticket(bytes: &[u8]) {
    let text = hole::scrub(String::from_utf8_lossy(bytes));
    let ticket = Some(Arc::new(errors::ticket::Ticket::read("ticket".to_owned(), text)));
    let options = input::Options { ticket, ..input::Options::default() };
    draw(&load::joined(&[PathBuf::from("-")], &options).errors);
}

/// Reads the first line as a module's source, and any second as its version.
pub fn module_source(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let (source, version) = text.split_once('\n').map_or((&*text, None), |(a, b)| (a, Some(b)));
    drop((modules::Source::parse(source, version), modules::without_credentials(source)));
}

/// Reads `bytes` as each of the formats that users store.
pub fn stored(bytes: &[u8]) {
    let file = SourceFile::in_memory("stored", String::from_utf8_lossy(bytes));
    drop((Config::parse(&file), Baseline::parse(&file)));
    let holes = Holes::new(&Layers::default(), []);
    drop(RequestLine::read(&file, &Request::new("", "*"), &holes));
    let selection = save("workload.toml", bytes).map(|path| {
        workload::select(&path.to_string_lossy(), &|path| Files::default().read_argument(path))
    });
    if let Some(Ok(selection)) = selection {
        drop(selection.workload.plan(&workload::Deployment::default()));
    }
}
