//! The flags that say who asks, under which other policies, and in what context.

use std::path::{Path, PathBuf};

use super::inputs::{InputArgs, account_id, pair};
use crate::check::rules::unmet_expectation;
use crate::check::{Finding, Job};
use crate::iam::eval::{Caller, Context, KeyValue};
use crate::input;
use crate::input::config::{Config, Environment};
use crate::project::{LayerFiles, Setup};
use crate::text::{Error, Errors, Flag, words};
use crate::workload::{self, Selection};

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

/// The flags laid over the configuration: all that is needed to load the inputs and run.
#[derive(Clone)]
pub struct Invocation {
    pub paths: Vec<PathBuf>,
    pub options: input::Options,
    pub environment: Option<Environment>,
    flags: SetupArgs,
    /// The environments that share files with `paths`, if none applies.
    passed_over: Vec<String>,
}

impl SetupArgs {
    /// Whether every flag that was given is one that `check` takes too.
    pub fn is_only_about_inputs(&self) -> bool {
        let (inputs, environment, config) =
            (self.inputs.clone(), self.environment.clone(), self.config.clone());
        *self == Self { inputs, environment, config, ..Self::default() }
    }

    /// The environment is the one named, else the only one whose paths cover all of `paths`.
    pub fn invocation(&self, paths: &[PathBuf]) -> Result<Invocation, Errors> {
        let options = self.inputs.options();
        let config = Config::find(self.config.as_deref(), &options.files)?;
        let environment = match &self.environment {
            Some(name) => Some(config.environment(name)?),
            None => match config
                .environments
                .iter()
                .filter(|it| covers(it, paths))
                .collect::<Vec<_>>()
                .as_slice()
            {
                [only] => Some(*only),
                _ => None,
            },
        };
        let is_touched = |it: &&Environment| paths.iter().any(|path| overlaps(it, path));
        let touched =
            config.environments.iter().filter(|_| environment.is_none()).filter(is_touched);
        let passed_over = touched.map(|it| it.name.value.clone()).collect();
        let paths = environment.filter(|_| paths.is_empty()).map_or(paths, |it| &it.paths).to_vec();
        let mut options = environment.map_or_else(|| options.clone(), |it| it.options(&options));
        let levels = self.scp.iter().chain(&self.rcp).flat_map(|level| level.split(','));
        let configured = environment.into_iter().flat_map(|it| it.scp.iter().chain(&it.rcp));
        let layers = [&self.boundary, &self.session_policy, &self.endpoint_policy];
        options.layer_files = layers.into_iter().chain(configured).flatten().cloned().collect();
        options.layer_files.extend(levels.map(PathBuf::from));
        Ok(Invocation {
            paths,
            options,
            environment: environment.cloned(),
            passed_over,
            flags: self.clone(),
        })
    }
}

impl Invocation {
    /// The same, over the files that `options` give.
    pub fn reading(&self, options: &input::Options) -> Self {
        Self { options: options.clone(), ..self.clone() }
    }

    /// The environment's expectations that do not hold.
    pub fn unmet_expectations(&self) -> Result<Vec<Finding>, Errors> {
        let Some(environment) = self.environment.as_ref().filter(|it| !it.expectations.is_empty())
        else {
            return Ok(Vec::new());
        };
        let config = Config::find(self.flags.config.as_deref(), &self.options.files)?;
        let job = Job {
            environment: Some(&environment.name.value),
            use_baseline: false,
            ..Job::new(&[], &self.options, &config)
        };
        let findings = job.run()?.findings.into_iter();
        Ok(findings.filter(|finding| finding.rule.id == unmet_expectation::RULE.id).collect())
    }

    /// Reads the layers' files. `workload` is the name of the one being run, whose configured role
    /// and settings then apply.
    pub fn setup(&self, workload: Option<&str>) -> Result<Setup, Errors> {
        let flags = self.flags.clone();
        let levels = |given: &[String], configured: Option<&Vec<Vec<PathBuf>>>| match configured {
            Some(configured) if given.is_empty() => configured.clone(),
            _ => given.iter().map(|level| level.split(',').map(PathBuf::from).collect()).collect(),
        };
        let files = LayerFiles {
            scp: levels(&flags.scp, self.environment.as_ref().map(|it| &it.scp)),
            rcp: levels(&flags.rcp, self.environment.as_ref().map(|it| &it.rcp)),
            managed: flags.managed,
            boundary: flags.boundary,
            session: flags.session_policy,
            endpoint: flags.endpoint_policy,
            resource: flags.resource_policy,
        };
        let mut setup = Setup::new(&files, &self.options)?;
        if let Some(environment) = &self.environment {
            setup.assumptions.push(Flag::Environment.overrides(format!(
                "values are from the environment `{}` of the configuration",
                environment.name.value
            )));
        }
        if !self.passed_over.is_empty() {
            setup.assumptions.push(Flag::Environment.overrides(format!("the configuration's SCPs and settings for {} do not apply, since the paths are not those of one environment",
                words::quoted_some(&self.passed_over, 3, "and")
            )));
        }
        if let Some(run) = workload.and_then(|name| self.configured_run(name)) {
            setup.role = run.subject.role.as_ref().map(|role| role.value.clone());
            setup.settings.extend(
                run.settings.iter().map(|(name, value)| (name.clone(), value.value.clone())),
            );
            setup.tags.extend(
                run.tags
                    .iter()
                    .filter(|(key, _)| flags.tags.iter().all(|(other, _)| other != key))
                    .cloned(),
            );
        }
        setup.role = flags.role.or(setup.role);
        setup.settings.extend(flags.settings);
        setup.tags.extend(flags.tags);
        setup.resource_tags = flags.resource_tags;
        setup.principal = flags.principal;
        setup.resource_account = flags.resource_account;
        setup.layers.management_account = flags.management_account;
        setup.context = context(&flags.context)?;
        refuse_ambiguous_tags(&setup.tags)?;
        refuse_ambiguous_tags(&setup.resource_tags)?;
        Ok(setup)
    }

    /// The workload that `name` names, in the configured version unless it names its own.
    pub fn select(&self, name: &str) -> Result<Selection, Error> {
        let configured = self.configured_run(name).filter(|_| !name.contains('@'));
        workload::select(configured.map_or(name, |run| &run.name.value), &|path| {
            self.options.files.read_argument(path)
        })
    }

    /// The environment's entry for a workload, whatever version either side names.
    pub fn configured_run(&self, workload: &str) -> Option<&crate::input::config::WorkloadRun> {
        let name = |spec: &str| spec.split('@').next().map(str::to_owned);
        self.environment
            .as_ref()?
            .workloads
            .iter()
            .find(|run| name(&run.name.value) == name(workload))
    }
}

fn covers(environment: &Environment, paths: &[PathBuf]) -> bool {
    let canonical = |path: &Path| std::fs::canonicalize(path).ok();
    let roots: Vec<_> = environment.paths.iter().filter_map(|path| canonical(path)).collect();
    let inside = |path: &PathBuf| {
        canonical(path).is_some_and(|path| roots.iter().any(|root| path.starts_with(root)))
    };
    !paths.is_empty() && paths.iter().all(inside)
}

fn overlaps(environment: &Environment, path: &Path) -> bool {
    let mut roots = environment.paths.iter().flat_map(|root| root.canonicalize());
    path.canonicalize()
        .is_ok_and(|path| roots.any(|root| root.starts_with(&path) || path.starts_with(root)))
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

/// Two such tags answer to one key name, and AWS does not say which wins.
fn refuse_ambiguous_tags(tags: &[(String, String)]) -> Result<(), Error> {
    for (index, (key, _)) in tags.iter().enumerate() {
        if let Some((other, _)) =
            tags[..index].iter().find(|(other, _)| other.to_lowercase() == key.to_lowercase())
        {
            let message = format!("the tags `{other}` and `{key}` are one key to IAM");
            return Err(Error::usage(message).with_help("give only one of them"));
        }
    }
    Ok(())
}
