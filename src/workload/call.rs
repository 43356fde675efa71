//! One API call → the checks that AWS makes for it.

use super::check::{add_context, bare_name, service_of};
use super::{Check, Place, Tags};
use crate::iam::catalog::{self, Action, ActionResource};
use crate::iam::eval::Context;
use crate::iam::policy::Arn;
use crate::text::hole::{self, Kind};

const RUN_INSTANCES: &str = "ec2:RunInstances";
const CREATE_FLEET: &str = "ec2:CreateFleet";
const CREATING_VERBS: [&str; 7] =
    ["Create", "Allocate", "Copy", "Import", "Register", "Request", "Run"];
/// An action with more kinds of optional resource than this has no usual one.
const FEW_TYPES: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Call {
    pub action: String,
    pub place: Place,
    /// Sent with the request, for whatever it creates.
    pub tags: Tags,
    /// On the existing resources that it uses.
    pub resource_tags: Tags,
    /// The user's context keys.
    pub context: Context,
    /// The role that the call hands over, by name or ARN, if it surely hands one over.
    pub role: Option<String>,
    /// The customer managed key that encrypts its resource, by id or ARN, if one surely does.
    pub key: Option<String>,
}

impl Call {
    /// The names under which `--set` gives the role.
    pub const ROLE_SETTINGS: [&str; 2] = ["role", "node-role"];

    /// Exactly one check, with all the tags and keys that were given.
    pub fn on(&self, resource: &str) -> Check {
        let mut check = self.check(self.name(), resource.to_owned());
        let context = &mut check.request.context;
        if let Some(arn) = Arn::parse(resource).filter(|arn| !matches!(arn.region, "" | "*")) {
            context.set_one("aws:RequestedRegion", arn.region);
        }
        context.set_request_tags(&self.tags);
        context.set_resource_tags(&self.resource_tags);
        context.overlay(&self.context);
        check
    }

    /// Every check, each with the keys that AWS sends for it, and notes on what was assumed.
    pub fn checks(&self) -> (Vec<Check>, Vec<String>) {
        let mut checks = match self.name() {
            RUN_INSTANCES => self.run_instances(self.given("ec2:launchtemplate").is_some()),
            CREATE_FLEET => [self.create_fleet(), self.run_instances(true)].concat(),
            _ => self.listed_checks(),
        };
        let mut notes = add_context(&mut checks, &self.context);
        if !self.tags.is_empty() && !catalog::may_send(self.name(), "*", "aws:tagkeys") {
            notes.push(format!(
                "AWS lists no request tags for `{}`; they were sent anyway",
                self.name()
            ));
        }
        (checks, notes)
    }

    /// The action as AWS spells it.
    fn name(&self) -> &str {
        let known = catalog::action(&self.action).filter(|action| action.is_described());
        known.map_or(&self.action, |action| action.name)
    }

    pub(super) fn given(&self, lookup: &str) -> Option<&str> {
        self.context.get(lookup)?.values().first().map(String::as_str)
    }

    /// The request's tags, whether they were given as tags or as context keys.
    fn request_tags(&self) -> Tags {
        let from_context = self.context.iter().filter_map(|(key, value)| {
            let (prefix, tag) = key.split_once('/')?;
            let value =
                value.values().first().filter(|_| prefix.eq_ignore_ascii_case("aws:RequestTag"))?;
            self.tags.iter().all(|(known, _)| known != tag).then(|| (tag.to_owned(), value.clone()))
        });
        self.tags.iter().cloned().chain(from_context).collect()
    }

    fn check(&self, action: &str, resource: String) -> Check {
        Check::new(self.place.request(action, resource, true), self.name())
    }

    /// The check on an EC2 resource that does not exist yet, and the one on its tags.
    fn created(&self, action: &str, kind: &str) -> Vec<Check> {
        let check = self.check(action, self.place.arn(&format!("ec2:{kind}/*")));
        self.tagged(check, Some("ec2:CreateTags"))
    }

    fn tagged(&self, mut check: Check, tag_action: Option<&str>) -> Vec<Check> {
        let tags = self.request_tags();
        let mut sent = Context::default();
        sent.set_request_tags(&tags);
        check.request.context.overlay(&sent);
        let tag_action = tag_action.filter(|_| !tags.is_empty());
        let tagging = tag_action.map(|action| check.tagging(&self.place, action, &sent));
        [check].into_iter().chain(tagging).collect()
    }

    /// The check on an existing EC2 resource, which a context key may name.
    fn existing(&self, action: &str, kind: &str) -> Check {
        let (prefix, key) = match kind {
            "image" => ("ami", "ec2:imageid"),
            "launch-template" => ("lt", "ec2:launchtemplate"),
            "security-group" => ("sg", "ec2:securitygroupid"),
            _ => (kind, "ec2:subnetid"),
        };
        let resource = match self.given(key) {
            Some(arn) if arn.starts_with("arn:") => arn.to_owned(),
            Some(id) => format!("ec2:{kind}/{id}"),
            None => format!("ec2:{kind}/{prefix}-{}", hole::new(Kind::Name, &format!("{kind} id"))),
        };
        let mut check = self.check(action, self.place.arn(&resource));
        check.request.context.set_resource_tags(&self.resource_tags);
        check
    }

    fn create_fleet(&self) -> Vec<Check> {
        let created = ["fleet", "instance", "volume"].map(|kind| self.created(CREATE_FLEET, kind));
        let used =
            ["launch-template", "subnet", "image"].map(|kind| self.existing(CREATE_FLEET, kind));
        created.into_iter().flatten().chain(used).collect()
    }

    fn run_instances(&self, from_template: bool) -> Vec<Check> {
        // A spot request is checked only if it is tagged.
        let spot =
            self.given("ec2:instancemarkettype") == Some("spot") && !self.request_tags().is_empty();
        let created = ["instance", "volume", "network-interface"].into_iter();
        let created = created.chain(spot.then_some("spot-instances-request"));
        let used = ["image", "subnet", "security-group"].into_iter();
        let used = used.chain(from_template.then_some("launch-template"));
        let mut checks: Vec<_> =
            created.flat_map(|kind| self.created(RUN_INSTANCES, kind)).collect();
        checks.extend(used.map(|kind| self.existing(RUN_INSTANCES, kind)));
        checks.push(self.pass_role());
        checks
    }

    fn pass_role(&self) -> Check {
        let role =
            self.role.clone().unwrap_or_else(|| hole::new(Kind::Path, Self::ROLE_SETTINGS[0]));
        let is_arn = role.starts_with("arn:")
            || hole::whole(&role).is_some_and(|found| found.kind == Kind::Arn);
        let role = if is_arn { role } else { self.place.arn(&format!("iam:role/{role}")) };
        let mut check = self.check("iam:PassRole", role);
        let service = service_of(self.name());
        let in_china = service == "ec2" && self.place.partition == "aws-cn";
        let suffix = if in_china { "amazonaws.com.cn" } else { "amazonaws.com" };
        // Only these two are sure to be passed roles under their own prefix.
        if matches!(service, "ec2" | "lambda") {
            check.request.context.set_one("iam:PassedToService", format!("{service}.{suffix}"));
        }
        let hint = self.given("ec2:instanceprofile").or(self.given("iam:passedtoservice"));
        if self.role.is_none() && hint.is_none() {
            check.uncertain = Some(
                "it is checked only if the call hands over a role (`--set role=NAME`)".to_owned(),
            );
        }
        check
    }

    /// One check for each type of resource that the catalogue says is required.
    fn listed_checks(&self) -> Vec<Check> {
        let Some(action) = catalog::action(&self.action).filter(|action| action.is_described())
        else {
            return vec![self.on(&hole::new(Kind::Arn, "resource"))];
        };
        let entries = usual_resources(action);
        let tag_action = tag_action_of(action);
        let created = created_among(action, &entries);
        let mut checks = Vec::new();
        for (index, entry) in entries.iter().enumerate() {
            let is_new = tag_action.is_some() && index == created;
            let mut check = self.check(action.name, self.example_arn(entry, is_new));
            if !is_new {
                check.request.context.set_resource_tags(&self.resource_tags);
            }
            checks.extend(if index == created {
                self.tagged(check, tag_action)
            } else {
                vec![check]
            });
        }
        if checks.is_empty() {
            let Place { partition, region, account } = &self.place;
            let (service, name) = (action.service(), hole::new(Kind::Path, "resource"));
            let any = format!("arn:{partition}:{service}:{region}:{account}:{name}");
            let resource = if action.resources().next().is_some() { any } else { "*".to_owned() };
            let mut check = self.check(action.name, resource);
            check.request.context.set_resource_tags(&self.resource_tags);
            checks = self.tagged(check, tag_action);
        }
        let passes_role = action.dependent_actions().any(|other| other == "iam:PassRole");
        checks.extend(passes_role.then(|| self.pass_role()));
        checks
    }

    /// The type's ARN, with holes for names. EC2 checks what it has yet to create under `*`.
    fn example_arn(&self, entry: &ActionResource, is_new: bool) -> String {
        let format = entry.resource_type.formats().next().unwrap_or("*");
        let mut pieces = format.split("${");
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |arn, piece| {
            let (name, rest) = piece.split_once('}').unwrap_or((piece, ""));
            let value = match name {
                "Partition" => self.place.partition.clone(),
                "Region" => self.place.region.clone(),
                "Account" | "AccountId" => self.place.account.clone(),
                _ if is_new && entry.resource_type.service == "ec2" => "*".to_owned(),
                _ if name == "BucketName" || name.ends_with("Id") => hole::new(Kind::Name, name),
                _ => hole::new(Kind::Path, name),
            };
            arn + &value + rest
        })
    }
}

/// The required types; where none is marked, the plainest of a few (`object`, not `accesspointobject`).
fn usual_resources(action: &Action) -> Vec<ActionResource> {
    let all: Vec<_> = action.resources().collect();
    let required: Vec<_> = all.iter().copied().filter(|entry| entry.required).collect();
    if !required.is_empty() || all.len() > FEW_TYPES {
        return required;
    }
    all.into_iter().min_by_key(|entry| entry.resource_type.name.len()).into_iter().collect()
}

/// The position of the resource that the request's tags are meant for.
fn created_among(action: &Action, entries: &[ActionResource]) -> usize {
    let takes_tags = |entry: &ActionResource| entry.keys().any(|key| key == "aws:TagKeys");
    let name = action.name.to_lowercase();
    let is_named = |entry: &ActionResource| {
        name.ends_with(&entry.resource_type.name.to_lowercase().replace('-', ""))
    };
    let named = || entries.iter().position(is_named);
    let tagged = entries.iter().position(takes_tags).filter(|_| action.service() == "ec2");
    tagged.or_else(named).unwrap_or(0)
}

/// The action that is also checked when `action` creates something with tags.
fn tag_action_of(action: &Action) -> Option<&'static str> {
    let name = bare_name(action.name);
    let noun = CREATING_VERBS.iter().find_map(|verb| name.strip_prefix(verb))?;
    if action.access().tagging || !action.keys_on("*").contains(&"aws:TagKeys") {
        return None;
    }
    let by_noun = format!("Tag{noun}");
    let usual = ["TagResource", "CreateTags", "AddTags", "AddTagsToResource", by_noun.as_str()];
    let mut usual = usual.into_iter().map(|name| format!("{}:{name}", action.service()));
    usual.find_map(|name| Some(catalog::action(&name).filter(|action| action.is_described())?.name))
}
