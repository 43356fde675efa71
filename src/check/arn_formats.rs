//! Whether an ARN pattern can name a resource of some type in the catalogue.

use std::cell::OnceCell;

use super::parts::{entries, named_actions};
use crate::iam::catalog::{self, Action, ResourceType};
use crate::iam::policy::{Arn, ArnPattern, Field, Glob, Item, Kind, Statement};
use crate::text::hole;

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

/// The resource types of the actions that a statement names, found on first use.
pub struct ListedTypes<'a> {
    pub statement: &'a Statement,
    types: OnceCell<Vec<&'static ResourceType>>,
}

impl<'a> ListedTypes<'a> {
    pub fn of(statement: &'a Statement) -> Self {
        Self { statement, types: OnceCell::new() }
    }

    fn types(&self) -> &[&'static ResourceType] {
        self.types.get_or_init(|| {
            let entries = named_actions(self.statement).flat_map(|action| action.resources());
            let mut types: Vec<_> = entries.map(|entry| entry.resource_type).collect();
            types.sort_unstable_by_key(|it| std::ptr::from_ref(*it));
            types.dedup_by_key(|it| std::ptr::from_ref(*it));
            types
        })
    }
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
        let head = &item.text[..item.text.len() - arn.resource.len()];
        let shifted = head.contains('$') && head.contains("${");
        (!shifted).then_some(Self { item, arn, service, resource })
    }

    /// The formats of `resource_type` that it may fit, whatever its region and account.
    fn formats_in(&self, known: &'static ResourceType) -> impl Iterator<Item = Arn<'static>> {
        let formats = known.parsed_formats().iter();
        formats.filter(|format| format.may_fit(self.service, self.resource)).map(|it| it.arn)
    }

    pub fn fits(&self, action: &Action) -> bool {
        action.resources().any(|entry| self.formats_in(entry.resource_type).next().is_some())
    }

    /// The types that its own service defines.
    pub fn service_types(&self) -> &'static [ResourceType] {
        catalog::service(self.arn.service).map_or(&[], |service| service.resource_types())
    }

    /// The formats that it may fit, among those of its service and of the statement's actions.
    pub fn formats(&self, listed: &ListedTypes<'_>) -> impl Iterator<Item = Arn<'static>> {
        let listed = std::iter::once_with(|| listed.types()).flatten().copied();
        let foreign = listed.filter(|it| it.service != self.arn.service);
        self.service_types().iter().chain(foreign).flat_map(|it| self.formats_in(it))
    }

    /// IAM refuses an ARN of its own that is not `*` or `root` and does not start with a type and a slash.
    pub fn is_refused_by_iam(&self, kind: Kind) -> bool {
        let Arn { service, resource, .. } = self.arn;
        let is_checked =
            matches!(kind, Kind::Managed | Kind::Inline | Kind::Identity | Kind::Session);
        if !is_checked || service != "iam" || matches!(resource.trim_matches(':'), "*" | "root") {
            return false;
        }
        let start = resource.split('/').next().unwrap_or_default();
        // IAM's refusal lists `report/` too, which the catalogue lacks.
        let is_type =
            start == "report" || self.service_types().iter().any(|known| known.name == start);
        let is_open = hole::any_in(start) || start.contains("${");
        !(is_open || (is_type && resource.contains('/')))
    }

    /// The entry with one of its six fields replaced.
    pub fn with_field(&self, field: Field, text: &str) -> String {
        Field::ALL.map(|each| if each == field { text } else { self.arn.field(each) }).join(":")
    }
}

pub fn arns(statement: &Statement) -> impl Iterator<Item = WrittenArn<'_>> {
    entries(&statement.resources).filter_map(WrittenArn::new)
}
