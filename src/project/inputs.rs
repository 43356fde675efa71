//! What the user says about a project: paths, flags and the configuration.

use std::path::PathBuf;

use super::{LayerFiles, Setup};
use crate::iam::policy::Arn;
use crate::iam::policy::arn::is_account_id;
use crate::input;
use crate::input::config::Config;

#[derive(Clone, Default)]
pub struct Inputs {
    pub paths: Vec<PathBuf>,
    pub grouping: Grouping,
    pub options: input::Options,
    pub config: Config,
    /// The only environment of the configuration to read.
    pub environment: Option<String>,
    /// Globs that replace the configuration's `include`.
    pub include: Vec<String>,
    /// The git revision whose findings are not new.
    pub base: Option<String>,
    pub layers: LayerFiles,
    /// The role, caller, context, tags and settings that flags give.
    pub given: Setup,
    pub request_place: RequestPlace,
    /// Also read what is switched off, as if it were on.
    pub switch_on: bool,
}

impl Inputs {
    /// Whether the user has asked for modules to be fetched. Nothing else touches the network.
    pub fn fetches(&self) -> bool {
        self.options.fetch || self.config.fetch
    }
}

/// How the paths are sorted into environments.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Grouping {
    /// As one, with the values of the configured environment that holds them all.
    #[default]
    Together,
    /// As the configured environments that they touch, and else as scopes that link to each other.
    ByScope,
    /// The same for paths that come from a hook, of which most have nothing to do with IAM.
    ByScopeSkippingUnrelated,
}

/// Where the request in question is made. It fills in what the inputs leave open.
#[derive(Clone, Default)]
pub struct RequestPlace {
    pub partition: Option<String>,
    pub region: Option<String>,
    pub account: Option<String>,
    /// It is from a pasted error, whose explanation says what it took from there.
    pub is_from_error: bool,
}

impl RequestPlace {
    /// As the caller and the resource show it.
    pub fn of(given: &Setup, resource: Option<&str>) -> Self {
        let arn = resource.and_then(Arn::parse);
        let caller = given.principal.as_ref().filter(|caller| caller.is_in_an_account());
        let account = match (caller, &given.resource_account) {
            (Some(caller), _) => Some(caller.account.as_str()),
            (None, Some(_)) => None,
            (None, None) => arn.map(|arn| arn.account),
        };
        let region = arn.map(|arn| arn.region).filter(|region| !matches!(*region, "" | "*"));
        Self {
            region: region.map(str::to_owned),
            account: account.filter(|id| is_account_id(id)).map(str::to_owned),
            ..Self::default()
        }
    }
}
