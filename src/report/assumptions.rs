//! Assumptions in words, each with the flag that overrides it.

use crate::simulate::{self, Simulation};
use crate::text::{Assumption, Flag, words};

/// How many unread and unchanged things `diff` lists before it only counts them.
const MOST_UNCHANGED: usize = 3;

pub fn lines(assumptions: &[Assumption]) -> Vec<String> {
    assumptions.iter().map(line).collect()
}

/// Without `verbose`, only those that bear on the answer.
pub fn of_simulation(simulation: &Simulation, verbose: bool) -> Vec<String> {
    let all = &simulation.remarks.assumptions;
    if verbose {
        return lines(all);
    }
    let bearing = |assumption| simulate::assumptions::bearing(assumption, &simulation.results);
    let shown = all.iter().filter_map(bearing).map(|assumption| match assumption {
        Assumption::DefaultSettings(_) => {
            "settings that no input gives have their defaults (--set; --verbose lists them)".into()
        }
        other => line(&other),
    });
    shown.collect()
}

/// Without `verbose`, a long list of what is unchanged is only counted.
pub fn of_comparison(all: &[Assumption], verbose: bool) -> Vec<String> {
    let (unchanged, others): (Vec<_>, Vec<_>) =
        all.iter().partition(|assumption| matches!(assumption, Assumption::Unchanged(_)));
    if verbose || unchanged.len() <= MOST_UNCHANGED {
        return lines(all);
    }
    let count = unchanged.len();
    let rest = format!(
        "{count} modules, files and values that were not read have not changed (--verbose lists them)"
    );
    others.into_iter().map(line).chain([rest]).collect()
}

fn line(assumption: &Assumption) -> String {
    match assumption {
        Assumption::Claim(claim, None) | Assumption::Unchanged(claim) => claim.clone(),
        Assumption::Claim(claim, Some(flag)) => format!("{claim} ({})", usage(flag)),
        Assumption::FromPolicy(values) => {
            let values = values
                .iter()
                .map(|(flag, value)| format!("{} `{value}` ({})", flag.name(), usage(flag)));
            format!(
                "taken from the policy itself, so a mistake in them cannot be found there: {}",
                words::join(values, "and")
            )
        }
        Assumption::DefaultSettings(defaults) => {
            let defaults: Vec<_> =
                defaults.iter().map(|(name, value)| format!("{name}={value}")).collect();
            format!("default settings: {}, and other switches off (--set)", defaults.join(" "))
        }
    }
}

fn usage(flag: &Flag) -> String {
    match flag {
        Flag::Version(workload) => format!("--workload {workload}@VERSION"),
        Flag::Setting(name) if name == "service-account" => format!("--set {name}=NAMESPACE/NAME"),
        Flag::Setting(name) => format!("--set {name}=…"),
        Flag::ContextKey(entry) => format!("--context {entry}"),
        _ => format!("--{}", flag.name()),
    }
}
