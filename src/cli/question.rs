//! The flags that say what to simulate, which `simulate` and `fix` share.

use std::path::PathBuf;

use super::Console;
use super::setup::SetupArgs;
use crate::project::{Inputs, Project, RequestPlace};
use crate::simulate::Question;
use crate::text::{Errors, words};

#[derive(clap::Args, Clone)]
pub struct QuestionArgs {
    /// Every check that a workload causes: `karpenter`, `karpenter@1.8`, `karpenter@0.37..1.14` or FILE.toml
    #[arg(long, value_name = "NAME[@VERSION]", help_heading = "What to simulate")]
    pub workload: Option<String>,
    /// Every check behind one API call
    #[arg(long, conflicts_with = "workload", help_heading = "What to simulate")]
    pub action: Option<String>,
    /// With --action, exactly one check, on this resource
    #[arg(
        long,
        value_name = "ARN",
        requires = "action",
        conflicts_with = "workload",
        help_heading = "What to simulate"
    )]
    pub resource: Option<String>,
}

impl QuestionArgs {
    pub fn question(&self) -> Option<Question> {
        let call = |action| Question::Call { action, resource: self.resource.clone() };
        self.workload.clone().map(Question::Workload).or_else(|| self.action.clone().map(call))
    }

    /// The project that the question is asked of: the working directory's, if nothing else is named.
    pub fn project(
        &self,
        setup: &SetupArgs,
        paths: &[PathBuf],
        console: &Console,
    ) -> Result<Project, Errors> {
        let mut inputs = setup.inputs(paths)?;
        inputs.options.each_environment = self.workload.is_some();
        inputs.request_place = RequestPlace::of(&inputs.given, self.resource.as_deref());
        let is_named =
            !paths.is_empty() || setup.environment.is_some() || !setup.managed.is_empty();
        // The lines of a batch can hold their own policies.
        let Some(question) = self.question().filter(|_| !is_named) else {
            return Project::load(inputs);
        };
        if self.workload.is_some() || setup.role.is_some() {
            return Project::load(here(inputs));
        }
        if setup.describes_a_request() {
            return Project::load(inputs);
        }
        // A call can be asked with no policy at all, to list its checks.
        let own = Project::load(here(inputs.clone()));
        own.and_then(|own| question.ask(&own).map(|_| own)).or_else(|errors| {
            let bare = Project::load(inputs)?;
            question.ask(&bare)?;
            for error in errors.0.iter().take(1) {
                let help = error.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
                let note = format!("no policy here is used, because {}{help}", error.message);
                console.tell(&format!("warning: {}\n", words::one_line(&note)));
            }
            Ok(bare)
        })
    }
}

/// As `check` reads it: the configuration's environment if there is just one, and else `.`.
fn here(inputs: Inputs) -> Inputs {
    match inputs.config.environments.as_slice() {
        [only] => Inputs { environment: Some(only.name.value.clone()), ..inputs },
        _ => Inputs { paths: vec![".".into()], ..inputs },
    }
}
