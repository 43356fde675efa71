//! Whether an ARN pattern can name a resource of some type in the catalogue.

use super::parts::named_actions;
use crate::catalog::{self, Action, ResourceType};
use crate::policy::{Arn, ArnPattern, Glob, Item, Statement, Token, Truth};
use crate::source::hole::{self, Kind};

/// Services whose resources and keys the catalogue lists without the gaps that others show when
/// AWS's own policies are held against it.
const WELL_DESCRIBED: [&str; 16] = [
    "autoscaling",
    "dynamodb",
    "ec2",
    "ecr",
    "eks",
    "iam",
    "kinesis",
    "kms",
    "lambda",
    "route53",
    "s3",
    "secretsmanager",
    "sns",
    "sqs",
    "ssm",
    "sts",
];

pub fn is_well_described(service: &str) -> bool {
    WELL_DESCRIBED.contains(&service)
}

/// A `Resource` entry whose six fields are all written out.
pub struct WrittenArn<'a> {
    pub item: &'a Item<ArnPattern>,
    pub arn: Arn<'a>,
    service: &'a Glob,
    resource: &'a Glob,
}

impl<'a> WrittenArn<'a> {
    pub fn new(item: &'a Item<ArnPattern>) -> Option<Self> {
        let [_, _, service, _, _, resource] = item.pattern.fields()? else { return None };
        let arn = Arn::parse(&item.text)?;
        // The colon in `${aws:PrincipalAccount}` would shift the fields.
        let shifted = arn.fields().iter().take(5).any(|field| field.contains("${"));
        (!shifted).then_some(Self { item, arn, service, resource })
    }

    /// The formats of `resource_type` that it may fit, whatever its region and account.
    pub fn formats_in(&self, resource_type: &ResourceType) -> impl Iterator<Item = Arn<'static>> {
        resource_type.formats().filter_map(Arn::parse).filter(|format| {
            may_match(self.service, format.service) && may_match(self.resource, format.resource)
        })
    }

    pub fn fits(&self, action: &Action) -> bool {
        action.resources().any(|entry| self.formats_in(entry.resource_type).next().is_some())
    }

    /// The types that its own service defines.
    pub fn service_types(&self) -> &'static [ResourceType] {
        catalog::service(self.arn.service).map_or(&[], |service| service.resource_types())
    }

    /// The formats that it may fit, among those of its service and of the statement's actions.
    pub fn formats(&self, statement: &Statement) -> impl Iterator<Item = Arn<'static>> {
        let listed = named_actions(statement).flat_map(|action| action.resources());
        let foreign =
            listed.map(|entry| entry.resource_type).filter(|it| it.service != self.arn.service);
        self.service_types().iter().chain(foreign).flat_map(|it| self.formats_in(it))
    }

    /// The entry with one of its six fields replaced.
    pub fn with_field(&self, index: usize, text: &str) -> String {
        let fields = self.arn.fields().into_iter().enumerate();
        fields
            .map(|(at, field)| if at == index { text } else { field })
            .collect::<Vec<_>>()
            .join(":")
    }
}

/// Each placeholder of the format becomes a hole, so that the ordinary matcher can answer.
fn may_match(pattern: &Glob, format: &str) -> bool {
    if pattern.is_any() {
        return true;
    }
    if !format.contains(['$', '*']) && pattern.variables().next().is_none() {
        return pattern.matches(format) != Truth::No;
    }
    let fixed = format.split(['$', '*']).next().unwrap_or_default();
    if let Some(Token::Text(start)) = pattern.tokens().first() {
        let mut pairs = start.bytes().take_while(u8::is_ascii).zip(fixed.bytes());
        if !pairs.all(|(ours, theirs)| ours == theirs) {
            return false;
        }
        // The usual case: `type/` and then one placeholder, which takes anything.
        let rest =
            format.strip_prefix(fixed).filter(|_| !fixed.is_empty() && start.starts_with(fixed));
        if rest.is_some_and(|rest| rest.ends_with('}') && rest.matches('$').count() == 1) {
            return true;
        }
    }
    let anything = || hole::new(Kind::Text, "");
    let mut parts = format.split("${");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for (name, after) in parts.map(|part| part.split_once('}').unwrap_or((part, ""))) {
        // A slash is all that tells an object from a bucket.
        text += &if name == "BucketName" { hole::new(Kind::Name, "") } else { anything() };
        text += after;
    }
    let resolved = pattern.resolve(&|key| Some(hole::new(Kind::Text, key)));
    resolved.is_none_or(|pattern| pattern.matches(&text.replace('*', &anything())) != Truth::No)
}
