//! A workload whose role is there, but is switched off.

use super::{Environment, Project, join, recognised};
use crate::input::load;
use crate::input::switches::SwitchedOff;

impl Project {
    /// What has to be turned on for the workload to have a role, if no role of its own is on.
    pub fn switched_off_role(&self, environment: &Environment, name: &str) -> Option<SwitchedOff> {
        let (selection, setup) = environment.workload(name).ok()?;
        if environment.inventory.switched_off.is_empty()
            || !setup.policies.is_empty()
            || setup.role.is_some()
            || !recognised(&environment.inventory, &selection.workload).is_empty()
        {
            return None;
        }
        let paths = match &environment.configured {
            Some(configured) if self.inputs.paths.is_empty() => &configured.paths,
            _ => &self.inputs.paths,
        };
        let files =
            load::Selection { link: join::by_workload, switch_on: true, ..load::Selection::ALL };
        let inventory = load::environment_twice(paths, &environment.options, &files).1?;
        let subjects = recognised(&inventory, &selection.workload);
        subjects.iter().find_map(|subject| subject.switched_off(&inventory)).cloned()
    }
}
