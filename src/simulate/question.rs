//! What `simulate` and `fix` can be asked.

use super::batch::{self, Requests};
use super::{Simulation, call, run_installations};
use crate::project::Project;
use crate::text::Errors;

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
            Self::Workload(name) => run_installations(&environment.installations(name)?),
            Self::Call { action, resource } => {
                call::run_call(environment, action, resource.as_deref())
            }
            Self::Requests(requests) => batch::answer_all(requests, environment),
        }
    }
}
