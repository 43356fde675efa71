//! The flags that say who asks, under which other policies, and in what context.

use std::path::PathBuf;

use super::inputs::{InputArgs, account_id, pair};
use crate::iam::eval::{Caller, Context, KeyValue, Layers};
use crate::input::config::Config;
use crate::project::{Inputs, LayerFiles, RequestPlace, Setup};
use crate::text::{Error, Errors};

#[derive(clap::Args, Clone, Default, PartialEq)]
pub struct SetupArgs {
    /// The role to use: its name, ARN, logical id or Terraform address
    #[arg(long, value_name = "NAME", help_heading = "Policies")]
    pub role: Option<String>,
    /// Attach an AWS managed policy, by name or ARN; repeatable
    #[arg(long, value_name = "NAME", help_heading = "Policies")]
    pub managed: Vec<String>,
    /// The permissions boundary
    #[arg(long, value_name = "FILE", help_heading = "Policies")]
    pub boundary: Vec<PathBuf>,
    /// A session policy; repeatable
    #[arg(long, value_name = "FILE", help_heading = "Policies")]
    pub session_policy: Vec<PathBuf>,
    /// The resource's policy, a role's trust policy or a key policy; repeatable
    #[arg(long, value_name = "FILE", help_heading = "Policies")]
    pub resource_policy: Vec<PathBuf>,
    /// The policy of the VPC endpoint that requests go through
    #[arg(long, value_name = "FILE", help_heading = "Policies")]
    pub endpoint_policy: Vec<PathBuf>,
    /// One level of service control policies; repeat it for each level, root first
    #[arg(long, value_name = "FILE[,FILE]", help_heading = "Policies")]
    pub scp: Vec<String>,
    /// One level of resource control policies; repeat it for each level, root first
    #[arg(long, value_name = "FILE[,FILE]", help_heading = "Policies")]
    pub rcp: Vec<String>,
    /// The organization's management account, which SCPs and RCPs leave alone
    #[arg(long, value_name = "ID", value_parser = account_id, help_heading = "Policies")]
    pub management_account: Option<String>,

    /// The caller: a user, role, session, root or provider ARN, a service name, or `anonymous`
    #[arg(long, value_parser = principal, help_heading = "The request")]
    pub principal: Option<Caller>,
    /// The account that owns the resource
    #[arg(long, value_name = "ID", value_parser = account_id, help_heading = "The request")]
    pub resource_account: Option<String>,
    /// A context key; repeat it for several values, or leave out `=V` to make it absent
    #[arg(long, value_name = "K=V", help_heading = "The request")]
    pub context: Vec<String>,
    /// A request tag; with a workload, an extra tag on what it creates; repeatable
    #[arg(long = "tag", value_name = "K=V", value_parser = pair, help_heading = "The request")]
    pub tags: Vec<(String, String)>,
    /// A tag on the existing resources; repeatable
    #[arg(long = "resource-tag", value_name = "K=V", value_parser = pair, help_heading = "The request")]
    pub resource_tags: Vec<(String, String)>,
    /// A workload setting, as `iamcheck workloads NAME` lists them; repeatable
    #[arg(long = "set", value_name = "K=V", value_parser = pair, help_heading = "The request")]
    pub settings: Vec<(String, String)>,

    #[command(flatten)]
    pub inputs: InputArgs,
    /// Take paths, values, SCPs and workload settings from this environment of iamcheck.toml
    #[arg(long, value_name = "NAME", help_heading = "Configuration")]
    pub environment: Option<String>,
    /// The configuration file [default: the nearest iamcheck.toml]
    #[arg(long, value_name = "FILE", help_heading = "Configuration")]
    pub config: Option<PathBuf>,
}

impl SetupArgs {
    /// Whether every flag that was given is one that `check` takes too.
    pub fn is_only_about_inputs(&self) -> bool {
        let (inputs, environment, config) =
            (self.inputs.clone(), self.environment.clone(), self.config.clone());
        *self == Self { inputs, environment, config, ..Self::default() }
    }

    /// Whether the flags give a caller or a policy, and so make a whole question without any path.
    pub fn describes_a_request(&self) -> bool {
        let files =
            [&self.boundary, &self.session_policy, &self.resource_policy, &self.endpoint_policy];
        self.principal.is_some()
            || files.iter().any(|files| !files.is_empty())
            || [&self.scp, &self.rcp].iter().any(|levels| !levels.is_empty())
    }

    /// The paths as one environment, under these flags.
    pub fn inputs(&self, paths: &[PathBuf]) -> Result<Inputs, Errors> {
        let flags = self.clone();
        let levels = |given: &[String]| {
            Vec::from_iter(given.iter().map(|level| level.split(',').map(PathBuf::from).collect()))
        };
        let layers = LayerFiles {
            scp: levels(&flags.scp),
            rcp: levels(&flags.rcp),
            managed: flags.managed,
            boundary: flags.boundary,
            session: flags.session_policy,
            endpoint: flags.endpoint_policy,
            resource: flags.resource_policy,
        };
        let given = Setup {
            role: flags.role,
            layers: Layers { management_account: flags.management_account, ..Layers::default() },
            principal: flags.principal,
            resource_account: flags.resource_account,
            context: context(&flags.context)?,
            tags: flags.tags,
            resource_tags: flags.resource_tags,
            settings: flags.settings,
            ..Setup::default()
        };
        let options = flags.inputs.options();
        Ok(Inputs {
            paths: paths.to_vec(),
            config: Config::find(flags.config.as_deref(), &options.files)?,
            options,
            environment: flags.environment,
            request_place: RequestPlace::of(&given, None),
            layers,
            given,
            ..Inputs::default()
        })
    }
}

fn principal(text: &str) -> Result<Caller, String> {
    Caller::parse(text).ok_or_else(|| {
        "give the ARN of a user, role, session, federated user, root or identity provider, a service name, or `anonymous`".to_owned()
    })
}

fn context(entries: &[String]) -> Result<Context, Error> {
    let mut context = Context::default();
    for entry in entries {
        let (key, value) =
            entry.split_once('=').map_or((entry.as_str(), None), |(key, value)| (key, Some(value)));
        if !key.contains(':') {
            return Err(Error::usage(format!("`{key}` is not a context key"))
                .with_help("write it as `--context aws:SourceIp=203.0.113.7`"));
        }
        let earlier = context.get(&key.to_lowercase()).map(KeyValue::values).unwrap_or_default();
        let values = value.map(|value| [earlier, &[value.to_owned()]].concat());
        context.set(key, values.map_or(KeyValue::Absent, KeyValue::Present));
    }
    Ok(context)
}
