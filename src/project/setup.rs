//! What the user says about a run, beyond the inputs: flags, or an environment in the configuration.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::iam::catalog;
use crate::iam::eval::{Caller, Context, Layers};
use crate::iam::policy::{Effect, Kind, Policy};
use crate::input;
use crate::input::config;
use crate::input::inventory::NamedPolicy;
use crate::input::load;
use crate::text::hole::{self, Hole};
use crate::text::{Assumption, Error, Errors, Flag, SourceFile, json, words};
use crate::workload::Deployment;

const FULL_ACCESS: &str = r#"{
  "Version": "2012-10-17",
  "Statement": {"Sid": "FullAWSAccess", "Effect": "Allow", "Action": "*", "Resource": "*"}
}"#;

#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// A role's name, ARN, logical id or Terraform address.
    pub role: Option<String>,
    pub role_syntax: RoleSyntax,
    /// The identity policies that the configuration names in place of a role.
    pub policies: Vec<NamedPolicy>,
    /// Added to what the inputs give the role. A boundary here replaces the role's own.
    pub layers: Layers,
    pub principal: Option<Caller>,
    pub resource_account: Option<String>,
    pub context: Context,
    pub tags: Vec<(String, String)>,
    pub resource_tags: Vec<(String, String)>,
    /// A workload's settings. A later one wins.
    pub settings: Vec<(String, String)>,
    pub cluster: Option<String>,
    pub region: Option<String>,
    pub account: Option<String>,
    pub partition: Option<String>,
    pub assumptions: Vec<Assumption>,
}

/// The policies that are named for each layer.
#[derive(Clone, Debug, Default)]
pub struct LayerFiles {
    /// AWS managed policies, by name or ARN.
    pub managed: Vec<String>,
    pub boundary: Vec<PathBuf>,
    pub session: Vec<PathBuf>,
    pub endpoint: Vec<PathBuf>,
    pub resource: Vec<PathBuf>,
    /// One list per level, root first.
    pub scp: Vec<Vec<PathBuf>>,
    pub rcp: Vec<Vec<PathBuf>>,
}

/// How the user would name a role.
#[derive(Clone, Copy, Debug, Default)]
pub enum RoleSyntax {
    #[default]
    Flag,
    Config,
}

impl LayerFiles {
    /// With the environment's SCPs and RCPs, where flags name none.
    pub(super) fn over(&self, environment: Option<&config::Environment>) -> Self {
        let mut files = self.clone();
        let Some(environment) = environment else { return files };
        for (given, configured) in
            [(&mut files.scp, &environment.scp), (&mut files.rcp, &environment.rcp)]
        {
            if given.is_empty() {
                given.clone_from(configured);
            }
        }
        files
    }

    /// The files that only limit, and so must not be read as grants too.
    pub(super) fn guardrails(self) -> Vec<PathBuf> {
        let single = [self.boundary, self.session, self.endpoint];
        single.into_iter().chain(self.scp).chain(self.rcp).flatten().collect()
    }
}

impl Setup {
    /// With the layers in `files`, and the cluster, region, account and partition of `options`.
    pub(super) fn under(
        &self,
        files: &LayerFiles,
        options: &input::Options,
    ) -> Result<Self, Errors> {
        let mut reader = Reader { options, errors: Vec::new() };
        let layers = Layers {
            identity: files.managed.iter().filter_map(|name| reader.managed(name)).collect(),
            boundary: reader.read(&files.boundary, Kind::Managed),
            session: reader.read(&files.session, Kind::Session),
            endpoint: reader.read(&files.endpoint, Kind::Endpoint),
            resource: reader.read(&files.resource, Kind::Resource),
            scp: files.scp.iter().map(|level| reader.read(level, Kind::Scp)).collect(),
            rcp: files.rcp.iter().map(|level| reader.read(level, Kind::Rcp)).collect(),
            ..self.layers.clone()
        };
        Errors::check(reader.errors)?;
        let input::Options { cluster, region, account, partition, .. } = options.clone();
        let mut setup = Self { layers, cluster, region, account, partition, ..self.clone() };
        setup.assume_full_access()?;
        setup.refuse_ambiguous_tags()?;
        Ok(setup)
    }

    /// Two such tags answer to one key name, and AWS does not say which wins.
    pub(super) fn refuse_ambiguous_tags(&self) -> Result<(), Error> {
        for tags in [&self.tags, &self.resource_tags] {
            let mut seen = HashMap::new();
            for (key, _) in tags {
                if let Some(other) = seen.insert(key.to_lowercase(), key) {
                    let message = format!("the tags `{other}` and `{key}` are one key to IAM");
                    return Err(Error::usage(message).with_help("give only one of them"));
                }
            }
        }
        Ok(())
    }

    /// With the layers' placeholders for the cluster, region and account as `deployment` has them.
    pub fn at(&self, deployment: &Deployment) -> Self {
        let mut setup = self.clone();
        let Layers { boundary, session, endpoint, resource, scp, rcp, .. } = &mut setup.layers;
        let layers = [boundary, session, endpoint, resource].into_iter().chain(scp).chain(rcp);
        for policy in layers.flatten() {
            let mut filled = Vec::new();
            let mut tree = policy.tree.clone();
            tree.edit_strings(&mut |text| {
                let value = |open: Hole<'_>| {
                    let (flag, value) = value_of(open, deployment)?;
                    let (open, file) = (open.text, policy.span().file().name());
                    (open != value).then(|| {
                        filled.push(flag.overrides(format!("`{open}` in `{file}` is `{value}`")));
                        value.to_owned()
                    })
                };
                *text = hole::fill(text, value).into_owned();
            });
            if !filled.is_empty() {
                *policy = Arc::new(Policy::parse(tree));
                setup.assumptions.append(&mut filled);
            }
        }
        setup
    }

    /// Nobody keeps `FullAWSAccess` in a file, so a level of only Denies has it beside them.
    fn assume_full_access(&mut self) -> Result<(), Error> {
        for (index, level) in self.layers.scp.iter_mut().enumerate() {
            let mut statements = level.iter().flat_map(|policy| &policy.statements);
            if !statements.any(|statement| statement.effect == Some(Effect::Allow)) {
                let file = SourceFile::aws_managed("FullAWSAccess", FULL_ACCESS);
                level.push(Arc::new(Policy::parse(json::parse(&file)?)));
                self.assumptions.push(Flag::Scp.overrides(format!("SCP level {} has no Allow, so `FullAWSAccess` is taken to be attached beside it",
                    index + 1
                )));
            }
        }
        Ok(())
    }
}

/// The flag that sets a hole, and the deployment's value for it.
fn value_of<'a>(open: Hole<'_>, deployment: &'a Deployment) -> Option<(Flag, &'a str)> {
    if open.text == hole::region() {
        Some((Flag::Region, &deployment.place.region))
    } else if open.text == hole::account() {
        Some((Flag::Account, &deployment.place.account))
    } else {
        input::naming::is_cluster_name(&open.name()).then_some((Flag::Cluster, &deployment.cluster))
    }
}

struct Reader<'a> {
    options: &'a input::Options,
    errors: Vec<Error>,
}

impl Reader<'_> {
    fn managed(&mut self, name: &str) -> Option<Arc<Policy>> {
        let found = catalog::managed_policy(name).map(|managed| Arc::clone(&managed.policy));
        if found.is_none() {
            let help = catalog::suggest_managed_policy(name).map_or_else(
                || "for a policy of your own, pass its file".to_owned(),
                |name| format!("did you mean {}?", words::quoted([name], "or")),
            );
            let message = format!("there is no AWS managed policy `{name}`");
            self.errors.push(Error::new("unknown-managed-policy", message).with_help(help));
        }
        found
    }

    fn read(&mut self, paths: &[PathBuf], kind: Kind) -> Vec<Arc<Policy>> {
        let mut policies = Vec::new();
        for path in paths {
            // A boundary or session policy is often one of AWS's own.
            let by_name = path
                .to_str()
                .filter(|_| !kind.has_principals() && !self.options.files.exists(path));
            if let Some(managed) = by_name.and_then(catalog::managed_policy) {
                policies.push(Arc::clone(&managed.policy));
                continue;
            }
            match load::policy_file(path, kind, self.options) {
                Ok(found) => policies.extend(found.into_iter().map(|named| named.policy)),
                Err(errors) => self.errors.extend(errors.0),
            }
        }
        for policy in &policies {
            let is_key = kind == Kind::Resource && policy.apparent_kind() == Kind::Key;
            self.errors.extend(policy.problems_as(if is_key { Kind::Key } else { kind }));
        }
        policies
    }
}
