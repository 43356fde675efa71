//! What `simulate` and `fix` can be asked.

use super::batch::{self, Requests};
use super::{Simulation, call, run_installations};
use crate::project::{Environment, Project};
use crate::text::{Error, Errors};

pub enum Question {
    /// `NAME[@VERSION]`
    Workload(String),
    /// Every check of an API call, or only the one on `resource`.
    Call {
        action: String,
        resource: Option<String>,
    },
    Requests(Requests),
}

impl Question {
    pub fn ask(&self, project: &Project) -> Result<Simulation, Errors> {
        let environment = project.environment()?;
        match self {
            Self::Workload(name) => run_workload(project, environment, name),
            Self::Call { action, resource } => {
                call::run_call(environment, action, resource.as_deref())
            }
            Self::Requests(requests) => batch::answer_all(requests, environment),
        }
    }
}

/// Only what is on is judged. If the workload's own role is off, the answer says so.
fn run_workload(
    project: &Project,
    environment: &Environment,
    name: &str,
) -> Result<Simulation, Errors> {
    let outcome = environment.installations(name).and_then(|all| run_installations(&all));
    let Some(off) = project.switched_off_role(environment, name) else { return outcome };
    let message = format!(
        "`{}`, which is for this workload, is switched off, because {}",
        off.what,
        off.explanation()
    );
    match outcome {
        Ok(mut simulation) => {
            simulation.remarks.note(message);
            Ok(simulation)
        }
        Err(_) => {
            let help = "turn it on with `--var` or `--var-file`; `iamcheck check` judges it as if it were on";
            Err(Error::new("no-policy", message).at(&off.span).with_help(help).into())
        }
    }
}
