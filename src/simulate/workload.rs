//! Every check that an installation causes, for each version and node class.

use super::run::Runner;
use super::{Simulation, Verdict};
use crate::project::Installation;
use crate::project::version::{Evidence, Versions};
use crate::text::Errors;
use crate::workload::Version;

/// Runs the versions that are installed, or else the newest.
pub fn run_installation(installation: &Installation<'_>) -> Result<Simulation, Errors> {
    run(installation, &installation.versions)
}

/// Runs the versions that are installed, or else `assumed`.
pub fn run_assuming(
    installation: &Installation<'_>,
    assumed: Option<Version>,
) -> Result<Simulation, Errors> {
    match assumed {
        Some(version) if installation.versions.evidence == Evidence::Open => {
            run(installation, &Versions::only(version))
        }
        _ => run_installation(installation),
    }
}

/// The last of the versions from `first` on before one that is denied something.
pub fn newest_supported(installation: &Installation<'_>, first: Version) -> Version {
    let later = installation.workload.minors().into_iter().filter(|minor| *minor > first);
    let supported = later.take_while(|&minor| {
        run(installation, &Versions::only(minor)).is_ok_and(|run| run.verdict() != Verdict::Deny)
    });
    supported.last().unwrap_or(first)
}

fn run(installation: &Installation<'_>, versions: &Versions) -> Result<Simulation, Errors> {
    let mut simulation = Simulation::default();
    for session in installation.sessions()? {
        for remarks in
            [&session.stack.remarks, &versions.remarks, &installation.remarks, &session.remarks]
        {
            simulation.remarks.absorb(remarks.clone());
        }
        let runner = Runner(&session);
        for &version in &versions.each {
            simulation.results.extend(runner.role_gap(version));
            for variant in &session.variants {
                runner.run(version, variant, &mut simulation)?;
            }
        }
    }
    if !installation.judges_trust {
        simulation.results.retain(|result| !result.request.action.starts_with("sts:"));
    }
    Ok(simulation)
}
