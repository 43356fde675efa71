//! The value of a context key: stated, derived from the request, or neither.

use std::borrow::Cow;
use std::sync::OnceLock;

use jiff::Timestamp;

use super::{CallerKind, Evaluation, KeyValue, Unstated};
use crate::iam::catalog;
use crate::iam::policy::{Truth, operand, same_text};
use crate::text::hole::{self, Kind};

/// One instant for the whole run, unless a request states its own.
static TIME: OnceLock<Timestamp> = OnceLock::new();

/// Says when requests are made. Until then, the time of a request that states none is unknown.
pub fn set_time_once(clock: fn() -> Timestamp) {
    TIME.get_or_init(clock);
}

const REQUEST_TAG: &str = "aws:requesttag/";

/// Keys that describe the caller or the connection, which any service may receive.
const AMBIENT: [&str; 27] = [
    "aws:sourceip",
    "aws:sourcevpc",
    "aws:sourcevpcarn",
    "aws:sourcevpce",
    "aws:vpcsourceip",
    "aws:vpceaccount",
    "aws:vpceorgid",
    "aws:vpceorgpaths",
    "aws:principalorgid",
    "aws:principalorgpaths",
    "aws:resourceorgid",
    "aws:resourceorgpaths",
    "aws:multifactorauthpresent",
    "aws:multifactorauthage",
    "aws:assumedroot",
    "aws:federatedprovider",
    "aws:sourceidentity",
    "aws:signinsessionarn",
    "aws:chatbotsourcearn",
    "aws:ec2instancesourcevpc",
    "aws:ec2instancesourceprivateipv4",
    "aws:viacustomerdomain",
    "aws:calledviaawsmcp",
    "aws:viaawsmcpservice",
    "aws:ismcpserviceaction",
    "aws:referer",
    "aws:tokenissuetime",
];

/// Keys that a role's credentials carry to any service, despite their prefix.
const CARRIED_BY_ROLES: [&str; 9] = [
    "ec2:roledelivery",
    "ec2:sourceinstancearn",
    "ssm:sourceinstancearn",
    "lambda:sourcefunctionarn",
    "glue:roleassumedby",
    "glue:credentialissuingservice",
    "codebuild:buildarn",
    "codebuild:projectarn",
    "identitystore:userid",
];

impl<'a> Evaluation<'a> {
    /// The value of `lookup`, a key in lower case.
    pub fn key(&self, lookup: &str) -> Cow<'a, KeyValue> {
        let context = &self.request.context;
        match context.get(lookup).or_else(|| context.get(&self.twin(lookup)?)) {
            Some(value) if value.values() == [""] && catalog::is_multivalued(lookup) => {
                Cow::Owned(KeyValue::Absent)
            }
            Some(value) => Cow::Borrowed(value),
            None => Cow::Owned(self.derived(lookup).unwrap_or_else(|| self.unstated(lookup))),
        }
    }

    /// The value of a policy variable: a hole if it is unknown, `None` if it is absent.
    pub fn variable(&self, lookup: &str) -> Option<String> {
        match &*self.key(lookup) {
            _ if catalog::is_multivalued(lookup) => None,
            KeyValue::Unknown => Some(hole::new(Kind::Text, &format!("${{{lookup}}}"))),
            KeyValue::Present(values) if values.len() == 1 => values.first().cloned(),
            _ => None,
        }
    }

    /// `aws:ResourceTag/k` for `ec2:ResourceTag/k` and the reverse: AWS fills both from one tag.
    fn twin(&self, lookup: &str) -> Option<String> {
        let (prefix, tag) = lookup.split_once(":resourcetag/")?;
        // A role's tags are `iam:ResourceTag` under an `sts:` action too.
        let service = self.arn.map_or(self.service(), |arn| arn.service);
        let own = format!("{service}:resourcetag/{tag}");
        let twin = if prefix == "aws" { own.clone() } else { format!("aws:resourcetag/{tag}") };
        let paired = prefix == "aws" || prefix == service;
        (paired && self.request.context.get(&twin).is_some() && catalog::knows_key(&own))
            .then_some(twin)
    }

    fn derived(&self, lookup: &str) -> Option<KeyValue> {
        let stated = |key| self.request.context.get(key).and_then(|value| value.values().first());
        let now = || {
            let stated = stated("aws:currenttime").or(stated("aws:epochtime"));
            let stated =
                stated.and_then(|text| Timestamp::from_nanosecond(operand::instant(text)?).ok());
            stated.or_else(|| Timestamp::from_second(TIME.get()?.as_second()).ok())
        };
        Some(match lookup {
            "aws:currenttime" | "aws:epochtime" if now().is_none() => KeyValue::Unknown,
            "aws:currenttime" => KeyValue::one(now()?.to_string()),
            "aws:epochtime" => KeyValue::one(now()?.as_second().to_string()),
            "aws:securetransport" => KeyValue::one("true"),
            "aws:viaawsservice" => KeyValue::one(stated("aws:calledvia").is_some().to_string()),
            "aws:calledviafirst" => KeyValue::one(stated("aws:calledvia")?),
            "aws:calledvialast" => {
                KeyValue::one(self.request.context.get("aws:calledvia")?.values().last()?)
            }
            "aws:requestedregion" => KeyValue::one(self.region()?),
            "ec2:region" if self.service() == "ec2" => {
                KeyValue::one(stated("aws:requestedregion").map(String::as_str).or(self.region())?)
            }
            "aws:resourceaccount" if self.service() == "ebs" => KeyValue::Absent,
            "aws:resourceaccount" => KeyValue::one(self.resource_account()?),
            "aws:tagkeys" => {
                let tags = self.request.context.stated.iter();
                let tags = tags.filter(|tag| {
                    tag.lookup.starts_with(REQUEST_TAG) && !tag.value.values().is_empty()
                });
                let keys: Vec<_> =
                    tags.filter_map(|tag| Some(tag.key.split_once('/')?.1.to_owned())).collect();
                (!keys.is_empty()).then_some(KeyValue::Present(keys))?
            }
            _ => self.of_caller(lookup)?,
        })
    }

    fn region(&self) -> Option<&str> {
        let caller_partition = self.request.caller.as_ref().map(|caller| caller.partition());
        match (self.service(), self.arn.map(|arn| arn.partition).or(caller_partition)) {
            ("iam", Some("aws") | None) => Some("us-east-1"),
            ("iam", Some("aws-cn")) => Some("cn-north-1"),
            ("iam", Some("aws-us-gov")) => Some("us-gov-west-1"),
            _ => {
                self.arn.map(|arn| arn.region).filter(|region| !region.is_empty() && *region != "*")
            }
        }
    }

    fn resource_account(&self) -> Option<&str> {
        // An image or public parameter has an owner that its ARN does not show.
        let hidden =
            self.arn.is_some_and(|arn| arn.service != "s3" && matches!(arn.account, "" | "aws"));
        let guessed = hidden && self.request.resource_account.is_none();
        self.owner().filter(|_| !guessed || self.request.context.unstated == Unstated::Absent)
    }

    fn of_caller(&self, lookup: &str) -> Option<KeyValue> {
        use CallerKind::{Anonymous, FederatedUser, Provider, Role, Root, Service, User};
        let caller = self.request.caller.as_ref()?;
        Some(match (lookup, caller.kind) {
            ("aws:principalarn", User | Role | FederatedUser | Root) => KeyValue::one(&caller.arn),
            ("aws:principalaccount", User | Role | FederatedUser | Root) | ("aws:userid", Root) => {
                KeyValue::one(&caller.account)
            }
            ("aws:principalaccount" | "aws:userid", Anonymous) => KeyValue::one("anonymous"),
            ("aws:principaltype", User) => KeyValue::one("User"),
            ("aws:principaltype", Role) => KeyValue::one("AssumedRole"),
            ("aws:principaltype", FederatedUser) => KeyValue::one("FederatedUser"),
            ("aws:principaltype", Root) => KeyValue::one("Account"),
            ("aws:principaltype", Anonymous) => KeyValue::one("Anonymous"),
            ("aws:username", User)
            | ("aws:principalservicename" | "aws:principalservicenameslist", Service) => {
                KeyValue::one(&caller.name)
            }
            ("aws:userid", FederatedUser) => {
                KeyValue::one(format!("{}:{}", caller.account, caller.name))
            }
            ("aws:principalisawsservice", Anonymous | Provider) => KeyValue::Absent,
            ("aws:principalisawsservice", kind) => KeyValue::one((kind == Service).to_string()),
            ("aws:principalarn" | "aws:username", _) => KeyValue::Absent,
            _ => return None,
        })
    }

    fn unstated(&self, lookup: &str) -> KeyValue {
        let context = &self.request.context;
        // A key with a hole in it may be one that is stated under another spelling.
        let could_be = |stated: &str| same_text(stated, lookup) != Truth::No;
        let twin =
            lookup.strip_prefix(self.service()).filter(|rest| rest.starts_with(":resourcetag/"));
        let twin_could_be = |stated: &str| {
            twin.zip(stated.strip_prefix("aws")).is_some_and(|(a, b)| same_text(a, b) != Truth::No)
        };
        let mut present = context.stated.iter().filter(|stated| stated.value != KeyValue::Absent);
        if present.any(|stated| could_be(&stated.lookup) || twin_could_be(&stated.lookup)) {
            return KeyValue::Unknown;
        }
        let Unstated::UnknownIfSent {
            request_tags_complete,
            resource_tags_complete,
            principal_tags_complete,
        } = context.unstated
        else {
            let could_be_derived = matches!(hole::pieces(lookup).next(), Some(hole::Piece::Hole(hole)) if hole.kind == Kind::Text);
            return if could_be_derived { KeyValue::Unknown } else { KeyValue::Absent };
        };
        let caller = self.request.caller.as_ref();
        let kind = caller.map_or(CallerKind::Role, |caller| caller.kind);
        let present = |hole_kind, name| KeyValue::one(hole::new(hole_kind, name));
        let may_be_sent = match lookup {
            "aws:requestedregion" => return KeyValue::one(hole::region()),
            "ec2:region" if self.service() == "ec2" => return KeyValue::one(hole::region()),
            "aws:useragent" => return present(Kind::Text, "${aws:UserAgent}"),
            "aws:userid" if kind == CallerKind::Role => {
                let session = caller.map_or_else(
                    || hole::new(Kind::Name, "session"),
                    |caller| caller.session_name(),
                );
                return KeyValue::one(format!(
                    "AROA{}:{session}",
                    hole::new(Kind::Name, "role id")
                ));
            }
            "aws:principalisawsservice" => return KeyValue::one("false"),
            "aws:principalarn"
            | "aws:principalaccount"
            | "aws:principaltype"
            | "aws:userid"
            | "aws:username"
            | "aws:resourceaccount" => true,
            "aws:sourcearn" | "aws:sourceaccount" | "aws:sourceorgid" | "aws:sourceorgpaths" => {
                kind == CallerKind::Service
            }
            "aws:calledvia" | "aws:calledviafirst" | "aws:calledvialast" => {
                self.key("aws:viaawsservice").values() == ["true"]
            }
            _ if lookup.starts_with("aws:principaltag/") => {
                !principal_tags_complete && caller.is_none_or(|caller| caller.is_in_an_account())
            }
            _ if request_tags_complete
                && (lookup == "aws:tagkeys" || lookup.starts_with(REQUEST_TAG)) =>
            {
                false
            }
            _ if resource_tags_complete && lookup.contains(":resourcetag/") => false,
            _ if AMBIENT.contains(&lookup) => true,
            _ if CARRIED_BY_ROLES.contains(&lookup) => kind == CallerKind::Role,
            _ => {
                self.may_be_claim(lookup)
                    || catalog::may_send(&self.action, &self.request.resource, lookup)
            }
        };
        if may_be_sent { KeyValue::Unknown } else { KeyValue::Absent }
    }

    /// Whether the key could be a claim of the caller's identity provider.
    fn may_be_claim(&self, lookup: &str) -> bool {
        let Some((issuer, _)) = lookup.split_once(':') else { return hole::any_in(lookup) };
        match &self.request.caller {
            Some(caller)
                if caller.kind == CallerKind::Provider
                    && caller.arn.contains(":saml-provider/") =>
            {
                issuer == "saml"
            }
            Some(caller) if caller.kind == CallerKind::Provider => {
                same_text(issuer, &caller.name.to_lowercase()) != Truth::No
            }
            Some(caller) if caller.kind != CallerKind::Role => false,
            _ => issuer == "saml" || issuer.contains('.') || hole::any_in(issuer),
        }
    }
}
