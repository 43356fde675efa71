//! Hands one input to the reader of its kind.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::source::{Input, Source, Variant};
use super::{Contents, file, overlays};
use crate::input::inventory::{Cluster, Inventory, ScopeOrigin, Unread, Unresolved};
use crate::input::terraform::terragrunt;
use crate::input::{Options, policy_file, terraform, var_file};
use crate::text::{Error, Flag, Gap};

pub struct Request<'a> {
    /// All that the user named.
    pub paths: &'a [PathBuf],
    /// `--var` after the values of `--var-file`, for the readers that do not read those files.
    pub values: &'a [(String, String)],
    /// The canonical paths of the manifests that count only as part of a build.
    pub built_from: &'a HashSet<PathBuf>,
    /// It is an error if the input is of no known format.
    pub must_be_known: bool,
    /// The input is all that the user named.
    pub is_the_subject: bool,
}

impl Request<'_> {
    pub fn read(&self, input: &Input, options: &Options) -> Contents {
        let mut contents = match &input.source {
            Source::Root(folder, variant) => self.root(folder, variant.as_ref(), options).into(),
            Source::Terragrunt(unit) => of_unit(unit, options),
            Source::Template(path, variant) => self.template(path, variant, options),
            Source::File(path) => self.file(path, input.named, Vec::new(), options),
            Source::Build(build) => {
                let options = Options { vars: self.values.to_vec(), ..options.clone() };
                overlays::read(build, &options).into()
            }
        };
        if let Some(Variant { scope, .. }) = input.source.variant() {
            let code = input.source.path().display().to_string();
            let inventory = &mut contents.inventory;
            if !self.paths.iter().any(|path| path == Path::new(scope)) {
                let claim = format!("each variable file of `{code}` is an environment");
                inventory.assumptions.push(Flag::VarFile.overrides(claim));
            }
            inventory.origins.push(ScopeOrigin {
                scope: scope.clone(),
                code,
                is_unit: false,
                source: None,
            });
        }
        contents
    }

    fn root(&self, folder: &Path, variant: Option<&Variant>, options: &Options) -> Inventory {
        let scope = variant.map_or_else(|| folder.display().to_string(), |x| x.scope.clone());
        let file = variant.and_then(|variant| variant.file.as_ref());
        let mut options = options.clone();
        options.var_files.splice(0..0, file.cloned());
        let mut inventory = terraform::load_root(folder, &scope, &options);
        // A file that was only found may not be meant for this root, so it does not stop the run.
        if let Some(file) = file.filter(|file| !self.paths.contains(file)) {
            let is_in_file = |error: &mut Error| {
                error.span.as_ref().is_some_and(|span| span.file().path() == Some(file))
            };
            for error in inventory.errors.extract_if(.., is_in_file) {
                let gap = error.span.map(|span| Gap::new(error.message, &span));
                inventory
                    .unresolved
                    .extend(gap.map(|gap| Unresolved::of(Unread::File, &scope, gap)));
            }
        }
        Inventory { scope, ..inventory }
    }

    fn template(&self, path: &Path, variant: &Variant, options: &Options) -> Contents {
        let read = |path: &PathBuf| {
            let file = options.files.read(path).ok()?;
            Some((var_file::values_in(path, &file).ok()?, file))
        };
        let (values, file) = variant.file.as_ref().and_then(read).unzip();
        let mut contents = self.file(path, false, values.unwrap_or_default(), options);
        let inventory = &mut contents.inventory;
        inventory.files.extend(file);
        // The loose policies of one environment do not combine with another's.
        for named in inventory.policies.iter_mut().filter(|named| named.group == inventory.scope) {
            named.group.clone_from(&variant.scope);
        }
        inventory.scope.clone_from(&variant.scope);
        contents
    }

    fn file(
        &self,
        path: &Path,
        named: bool,
        mut vars: Vec<(String, String)>,
        options: &Options,
    ) -> Contents {
        vars.extend_from_slice(self.values);
        let options = Options { vars, trees: Vec::new(), ..options.clone() };
        let mut contents = file::read(path, &options, named, self.must_be_known);
        overlays::withdraw(path, self.built_from, &options, &mut contents.inventory);
        if !self.is_the_subject {
            policy_file::set_aside_organization_policies(
                path,
                &mut contents.inventory,
                self.must_be_known,
            );
        }
        contents
    }
}

fn of_unit(unit: &terragrunt::Unit, options: &Options) -> Contents {
    let terragrunt::Loaded { mut inventory, used, dependencies, code, source } =
        terragrunt::load_unit(unit, options);
    inventory.origins.push(ScopeOrigin {
        scope: inventory.scope.clone(),
        code,
        is_unit: true,
        source,
    });
    let needs = if runs_workloads(&inventory.cluster) { dependencies } else { Vec::new() };
    Contents { reads: used, needs, ..inventory.into() }
}

pub fn runs_workloads(cluster: &Cluster) -> bool {
    !cluster.workloads.is_empty()
        || !cluster.pod_identities.is_empty()
        || !cluster.service_accounts.is_empty()
}
