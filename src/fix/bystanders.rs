//! The roles that did not ask for a fix, and share the text that it edits.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::edit::Workspace;
use crate::diff::{self, Touched};
use crate::input::inventory::Identity;
use crate::project::{Environment, Grouping, Inputs, Project, Subject};
use crate::simulate::CheckResult;
use crate::text::{Errors, distinct};

/// How far to look for others who use an edited file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The named paths, and what is around an edited file that lies outside them.
    Inputs,
    Repository,
}

#[derive(Clone, Copy)]
pub struct Bystanders<'a> {
    pub project: &'a Project,
    pub reach: Reach,
}

impl Bystanders<'_> {
    /// Those whose policies change from `before` to `after` and made none of the `asked` checks, as phrases.
    pub fn who_gain(
        self,
        asked: &[&CheckResult],
        before: &Workspace,
        after: &Workspace,
    ) -> Result<Vec<String>, Errors> {
        let roles = asked.iter().filter_map(|x| Some((x.role.as_deref()?, x.scope.as_deref())));
        let askers = self.askers(roles.collect());
        // Where a policy itself is asked about, whoever holds it is meant to gain.
        if askers.is_empty() {
            return Ok(Vec::new());
        }
        self.touched(&askers, before, after)
    }

    /// Those besides `subject` whose policies change. A bare policy may have one holder, which is then the subject.
    pub fn who_else_holds(
        self,
        subject: &Subject<'_>,
        before: &Workspace,
        after: &Workspace,
    ) -> Result<Vec<String>, Errors> {
        let (role, scope) = (subject.role_name(), subject.scope());
        let askers =
            self.askers(role.iter().map(|role| (role.as_str(), scope.as_deref())).collect());
        let touched = self.touched(&askers, before, after)?;
        Ok(if askers.is_empty() && touched.len() == 1 { Vec::new() } else { touched })
    }

    fn touched(
        self,
        askers: &[(&Environment, &Identity)],
        before: &Workspace,
        after: &Workspace,
    ) -> Result<Vec<String>, Errors> {
        let files = &self.project.inputs.options.files;
        let is_asker = |environment: &Environment, identity: &Identity| {
            askers.iter().any(|(home, asker)| {
                (home.name().is_empty() || home.name() == environment.name())
                    && asker.addresses == identity.addresses
                    && (!asker.addresses.is_empty() || asker.name == identity.name)
                    && files.absolute(Path::new(&asker.scope))
                        == files.absolute(Path::new(&identity.scope))
            })
        };
        let inputs = self.inputs(after);
        let read = |workspace: &Workspace| {
            let mut inputs = inputs.clone();
            inputs.options.files = workspace.options.files.clone();
            Project::load(inputs)
        };
        let touched = diff::touched([read(before)?, read(after)?], &is_asker);
        // Another role's trust is what a fix is for, unless the asker's own definition makes it too.
        let counts = |other: &&Touched| {
            !other.is_in_trust || askers.iter().any(|(_, it)| is_one_text(it, &other.identity))
        };
        Ok(distinct(touched.iter().filter(counts).map(|other| self.phrase(&other.identity))))
    }

    /// `roles` holds the label and the scope of each.
    fn askers(&self, roles: HashSet<(&str, Option<&str>)>) -> Vec<(&Environment, &Identity)> {
        let has_asked = |identity: &&Identity| {
            let scope = Some(identity.scope.as_str()).filter(|scope| !scope.is_empty());
            roles.contains(&(identity.label(), scope))
        };
        let environments = self.project.environments.iter();
        environments
            .flat_map(|environment| {
                let identities = environment.inventory.identities.iter().filter(has_asked);
                identities.map(move |identity| (environment, identity))
            })
            .collect()
    }

    /// What to read, so that every user of the edited files is among it.
    fn inputs(&self, after: &Workspace) -> Inputs {
        let own = &self.project.inputs;
        let files = &own.options.files;
        let named: Vec<_> = own.paths.iter().map(|path| files.absolute(path)).collect();
        let edited = after.revisions.iter().filter_map(|revision| revision.original.path());
        let edited: Vec<_> = edited.map(|path| files.absolute(path)).collect();
        let is_named = |file: &PathBuf| named.iter().any(|path| file.starts_with(path));
        let holds_all =
            |folder: &&Path| named.iter().chain(&edited).all(|path| path.starts_with(folder));
        let around = edited.first().and_then(|file| {
            let repository = files.repository_of(file).filter(|_| self.reach == Reach::Repository);
            let is_outside = !named.is_empty() && !edited.iter().all(is_named);
            repository.filter(holds_all).or(file.ancestors().find(holds_all).filter(|_| is_outside))
        });
        let here = files.absolute(Path::new("."));
        match around {
            None => own.clone(),
            Some(folder) => Inputs {
                paths: vec![Path::new(".").join(folder.strip_prefix(here).unwrap_or(folder))],
                grouping: Grouping::ByScopeSkippingUnrelated,
                options: own.options.clone(),
                config: own.config.clone(),
                switch_on: true,
                ..Inputs::default()
            },
        }
    }

    fn phrase(&self, identity: &Identity) -> String {
        let name = format!("{} `{}`", identity.kind.noun(), identity.label());
        let scope = self.project.inputs.config.root.relative(Path::new(&identity.scope));
        match scope.as_os_str().is_empty() || scope == Path::new(".") {
            true => name,
            false => format!("{name} in `{}`", scope.display()),
        }
    }
}

fn is_one_text(one: &Identity, other: &Identity) -> bool {
    one.span.range().start == other.span.range().start && one.span.text() == other.span.text()
}
