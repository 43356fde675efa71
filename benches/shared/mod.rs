//! The input and the timing loop that both evaluators are measured with.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::{Duration, Instant};

use serde::Deserialize;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The best of many short rounds is the figure that other processes disturb least.
const ROUNDS: usize = 100;
const ROUND: Duration = Duration::from_millis(2);

#[derive(Deserialize)]
pub struct Job {
    pub policy: serde_json::Value,
    pub requests: Vec<Request>,
}

#[derive(Deserialize)]
pub struct Request {
    pub principal: String,
    pub action: String,
    pub resource: String,
    pub context: BTreeMap<String, Vec<String>>,
}

/// The jobs in the files that the arguments name. `benches/compare.py` writes them.
pub fn jobs() -> impl Iterator<Item = Result<Job>> {
    let paths = std::env::args().skip(1).filter(|argument| argument.ends_with(".json"));
    paths.map(|path| Ok(serde_json::from_slice(&std::fs::read(path)?)?))
}

/// Prints the decisions a second, and how many of the requests are allowed.
#[allow(clippy::print_stdout, reason = "the figures are the output")]
pub fn measure<T>(requests: &[T], is_allowed: impl Fn(&T) -> bool) {
    let pass = || black_box(requests).iter().filter(|request| is_allowed(request)).count();
    let round = |_| {
        let (start, mut decisions) = (Instant::now(), 0);
        while start.elapsed() < ROUND {
            black_box(pass());
            decisions += requests.len();
        }
        decisions as f64 / start.elapsed().as_secs_f64()
    };
    println!("{:.0} {}", (0..ROUNDS).map(round).fold(0.0, f64::max), pass());
}
