//! Assumptions in words, each with the flag that overrides it.

use crate::text::{Assumption, Flag, words};

pub fn lines(assumptions: &[Assumption]) -> Vec<String> {
    assumptions.iter().map(line).collect()
}

fn line(assumption: &Assumption) -> String {
    match assumption {
        Assumption::Claim(claim, None) => claim.clone(),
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
