//! Inputs that are deployed together, and the workloads installed among them.

use std::path::Path;

use super::large_account::LargeAccount;
use super::setup::RoleSyntax;
use super::{Grouping, Inputs, Installation, Setup, Subject, choose, detect};
use crate::input::config::{self, WorkloadRun};
use crate::input::inventory::{Inventory, NamedPolicy};
use crate::input::{self, load};
use crate::text::{Assumption, Error, Errors};
use crate::workload::{self, Selection, Workload};

/// An `[[environment]]` of the configuration, or scopes that link to each other.
#[derive(Clone)]
pub struct Environment {
    pub configured: Option<config::Environment>,
    pub options: input::Options,
    pub inventory: Inventory,
    /// It shows what would be deployed if all that is switched off were on.
    pub is_switched_off: bool,
    setup: Result<Setup, Errors>,
}

impl Environment {
    pub(super) fn new(
        inputs: &Inputs,
        configured: Option<&config::Environment>,
        options: input::Options,
        inventory: Inventory,
        assumptions: Vec<Assumption>,
    ) -> Self {
        let setup = inputs.given.under(&inputs.layers.over(configured), &options);
        let setup = setup.map(|mut setup| {
            setup.assumptions.extend(assumptions);
            if inputs.grouping != Grouping::Together {
                setup.role_syntax = RoleSyntax::Config;
            }
            setup
        });
        Self { configured: configured.cloned(), options, inventory, is_switched_off: false, setup }
    }

    /// For an inventory that was read with its switches on. What the configuration asks for is
    /// asked only of what is deployed.
    pub(super) fn switched_off(
        inputs: &Inputs,
        configured: Option<&config::Environment>,
        options: input::Options,
        inventory: Inventory,
    ) -> Self {
        let mut environment = Self::new(inputs, configured, options, inventory, Vec::new());
        if let Some(configured) = &mut environment.configured {
            configured.workloads.clear();
            configured.expectations.clear();
        }
        Self { is_switched_off: true, ..environment }
    }

    /// Empty outside the configuration.
    pub fn name(&self) -> &str {
        self.configured.as_ref().map_or("", |configured| &configured.name.value)
    }

    /// Fails if a policy that was given for a layer cannot be used.
    pub fn setup(&self) -> Result<&Setup, Errors> {
        self.setup.as_ref().map_err(Errors::clone)
    }

    /// With the role or policies that the configuration names, unless a flag names a role.
    pub fn setup_as(&self, wanted: &config::RoleSelector) -> Result<Setup, Errors> {
        let mut setup = self.setup()?.clone();
        if setup.role.is_none() {
            setup.role = wanted.role.as_ref().map(|role| role.value.clone());
            for path in &wanted.policies {
                setup.policies.extend(self.policies_in(path)?);
            }
        }
        Ok(setup)
    }

    /// The workload that `NAME[@VERSION]` names, and what the configuration and flags say of it.
    pub fn workload(&self, name: &str) -> Result<(Selection, Setup), Errors> {
        let bare = |name: &str| name.split('@').next().map(str::to_owned);
        let configured = self.runs().iter().find(|run| bare(&run.name.value) == bare(name));
        match configured {
            Some(run) if name.contains('@') => self.as_configured(name, run),
            Some(run) => self.as_configured(&run.name.value, run),
            None => Ok((self.select(name)?, self.setup()?.clone())),
        }
    }

    /// Each installation of the workload that the user names.
    pub fn installations(&self, name: &str) -> Result<Vec<Installation<'_>>, Errors> {
        let (selection, setup) = self.workload(name)?;
        let all = Installation::all(&self.inventory, &setup, &selection)?;
        if setup.layers.identity.is_empty()
            && all.iter().all(|installation| installation.subject.is_nobody())
        {
            let error = Error::new(
                "no-policy",
                format!(
                    "the inputs hold no role or identity policy to run {} with",
                    selection.workload.title()
                ),
            );
            return Err(error.with_help("give the files or the folder that define its role, or `--managed NAME`; `iamcheck show` lists what was read").into());
        }
        Ok(all)
    }

    /// The workloads that the configuration names.
    pub fn runs(&self) -> &[WorkloadRun] {
        self.configured.as_ref().map_or(&[], |configured| &configured.workloads)
    }

    pub fn configured_installation(&self, run: &WorkloadRun) -> Result<Installation<'_>, Errors> {
        let (selection, setup) = self.as_configured(&run.name.value, run)?;
        let subject = self.subject(&setup, Some(&selection.workload))?;
        Ok(Installation::new(subject, setup, &selection))
    }

    /// The installations that the inputs show, other than those that are `known` already.
    pub fn detected_installations(&self, known: &[&Installation<'_>]) -> Vec<Installation<'_>> {
        let Ok(setup) = &self.setup else { return Vec::new() };
        let account = LargeAccount::new(&self.inventory);
        let mut found = Vec::new();
        for workload in detect::likely(&self.inventory) {
            for mut subject in detect::subjects(&self.inventory, &workload, known) {
                if self.is_switched_off && subject.switched_off(&self.inventory).is_none() {
                    continue;
                }
                account.thin_out(&mut subject);
                found.push(detect::installation(subject, setup, &workload));
            }
        }
        found
    }

    /// As [`choose`], but somebody has to be there: "cannot" would hold for nobody at all.
    pub fn subject(
        &self,
        setup: &Setup,
        workload: Option<&Workload>,
    ) -> Result<Subject<'_>, Error> {
        let subject = choose(&self.inventory, setup, workload)?;
        if subject.is_nobody() {
            return Err(Error::usage("the environment's paths hold no role or identity policy"));
        }
        Ok(subject)
    }

    pub fn select(&self, name: &str) -> Result<Selection, Error> {
        workload::select(name, &|path| self.options.files.read_argument(path))
    }

    fn as_configured(&self, name: &str, run: &WorkloadRun) -> Result<(Selection, Setup), Errors> {
        let selection = self.select(name)?;
        let refused = run.settings.iter().filter_map(|(name, value)| {
            Some(selection.workload.accept_setting(name, &value.value).err()?.at(&value.span))
        });
        Errors::check(refused.collect())?;
        let mut setup = self.setup_as(&run.subject)?;
        let settings = run.settings.iter().map(|(name, value)| (name.clone(), value.value.clone()));
        setup.settings.splice(..0, settings);
        let mut tags = run.tags.clone();
        tags.retain(|(key, _)| setup.tags.iter().all(|(given, _)| given != key));
        setup.tags.splice(..0, tags);
        setup.refuse_ambiguous_tags()?;
        Ok((selection, setup))
    }

    /// The identity policies in a file, which the paths that were read may leave out.
    fn policies_in(&self, path: &Path) -> Result<Vec<NamedPolicy>, Errors> {
        let files = &self.options.files;
        let of_file = |inventory: &Inventory| {
            let is_there = |named: &&NamedPolicy| {
                let file = named.policy.span().file().path();
                !named.kind.has_principals()
                    && file.is_some_and(|file| files.absolute(file) == files.absolute(path))
            };
            Vec::from_iter(inventory.policies.iter().filter(is_there).cloned())
        };
        let mut policies = of_file(&self.inventory);
        if policies.is_empty() {
            policies = of_file(&load::joined(&[path.to_owned()], &self.options));
        }
        if policies.is_empty() {
            return Err(
                Error::usage(format!("`{}` gives no identity policy", path.display())).into()
            );
        }
        Ok(policies)
    }
}
