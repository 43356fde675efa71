//! Scopes that are read apart, for a question about one resource.

use super::{Inputs, Project};
use crate::text::{Errors, Flag, hole};

impl Project {
    /// As [`Project::load`]. Where no scope states its region or its account, that of the request is taken.
    pub fn load_for_request(mut inputs: Inputs) -> Result<Self, Errors> {
        inputs.options.layer_files = inputs.layers.clone().guardrails();
        let project = Self::load(inputs.clone())?;
        let inventories = || project.environments.iter().map(|environment| &environment.inventory);
        let has_region = inventories().any(|inventory| inventory.cluster.region.is_some());
        let has_account = project.environments.iter().any(|environment| {
            environment.inventory.cluster.account.is_some() || environment.options.account.is_some()
        });
        let (place, options) = (&project.inputs.request_place, &mut inputs.options);
        let fields = [
            (Flag::Region, hole::region(), has_region, &place.region, &mut options.region),
            (Flag::Account, hole::account(), has_account, &place.account, &mut options.account),
        ];
        let mut assumptions = Vec::new();
        for (flag, open, is_stated, shown, option) in fields {
            let (Some(value), None, false) = (shown, &option, is_stated) else { continue };
            if inventories().any(|inventory| inventory.holes().iter().any(|hole| hole.text == open))
            {
                *option = Some(value.clone());
                let claim = format!(
                    "the inputs are deployed to the {} of the request, `{value}`",
                    flag.name()
                );
                assumptions.push(flag.overrides(claim));
            }
        }
        if assumptions.is_empty() {
            return Ok(project);
        }
        inputs.given.assumptions.extend(assumptions);
        Self::load(inputs)
    }
}
