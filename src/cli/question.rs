//! The flags that say what to simulate, which `simulate` and `fix` share.

use std::path::PathBuf;

use super::setup::SetupArgs;
use crate::project::{Inputs, Project, RequestPlace};
use crate::simulate::Question;
use crate::text::Errors;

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

    /// The project that the question is asked of.
    pub fn project(&self, setup: &SetupArgs, paths: &[PathBuf]) -> Result<Project, Errors> {
        let mut inputs = setup.inputs(paths)?;
        inputs.options.each_environment = self.workload.is_some();
        Project::load(Inputs {
            request_place: RequestPlace::of(&inputs.given, self.resource.as_deref()),
            ..inputs
        })
    }
}
