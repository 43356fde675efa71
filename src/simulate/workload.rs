//! Every check that an installation causes, for each version and node class.

use super::run::Runner;
use super::{Simulation, Verdict, subject, support};
use crate::project::Installation;
use crate::text::{Errors, Remarks};
use crate::workload::Version;

/// Runs each at the versions that are installed, or else at the newest that it may have.
pub fn run_installations(installations: &[Installation<'_>]) -> Result<Simulation, Errors> {
    let mut all = Simulation::default();
    for installation in installations {
        let mut simulation = run_at(installation, None)?;
        let Installation { workload, versions, subject: who, .. } = installation;
        let (denied, written_for) = (simulation.verdict() == Verdict::Deny, versions.written_for);
        if let (true, Some(version)) = (denied, written_for)
            && let Some((first, last)) = support(installation, version)?.range
        {
            simulation.remarks.note(format!("the inputs leave the version of {} open, and the policies support {first} to {last}", workload.title()));
        }
        if installations.len() > 1 {
            let checks: Vec<_> =
                simulation.results.iter().flat_map(|result| &result.workload).collect();
            let scope = who.scope().map(|scope| format!(" in `{scope}`")).unwrap_or_default();
            let line = format!(
                "{} as `{}`{scope}: {}",
                subject(&checks),
                who.label(),
                simulation.verdict().name()
            );
            all.remarks.note(line);
        }
        all.absorb(simulation);
    }
    Ok(all)
}

/// Runs `assumed` if the version is open, and otherwise as [`run_installations`] does.
pub fn run_at(
    installation: &Installation<'_>,
    assumed: Option<Version>,
) -> Result<Simulation, Errors> {
    let versions = &installation.versions;
    let (each, of_version) = match assumed {
        Some(_) if versions.is_open() => (std::slice::from_ref(&assumed), &Remarks::default()),
        _ => (versions.each.as_slice(), &versions.remarks),
    };
    let mut simulation = Simulation::default();
    for session in installation.sessions()? {
        for remarks in [&session.stack.remarks, of_version, &installation.remarks, &session.remarks]
        {
            simulation.remarks.absorb(remarks.clone());
        }
        let runner = Runner(&session);
        for &version in each {
            simulation.results.extend(runner.problems(installation, version));
            for variant in &session.variants {
                runner.run(version, variant, &mut simulation)?;
            }
        }
    }
    if !installation.judges_trust {
        simulation.results.retain(|result| {
            result.problem.is_some() || !result.request.action.starts_with("sts:")
        });
    }
    Ok(simulation)
}
