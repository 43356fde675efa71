//! Resource types and their ARN formats.

use std::sync::OnceLock;

use super::format::Format;
use super::service;
use super::table::{self, Table};
use crate::iam::policy::Arn;

static TABLE: Table = Table(include_str!("../../../data/resource-types.tsv"));

#[derive(Debug)]
pub struct ResourceType {
    /// The service that defines it, which is not always the one in its ARN.
    pub service: &'static str,
    /// `launch-template`
    pub name: &'static str,
    formats: &'static str,
    keys: &'static str,
    parsed: OnceLock<Vec<Format>>,
}

impl ResourceType {
    pub(super) fn of_service(prefix: &str) -> Vec<Self> {
        let rows = TABLE.under(prefix, b'\t').rows();
        let read = |[service, name, formats, keys]: [&'static str; 4]| Self {
            service,
            name,
            formats,
            keys,
            parsed: OnceLock::new(),
        };
        rows.map(read).collect()
    }

    /// As `arn:${Partition}:ec2:${Region}::image/${ImageId}`. Nearly every type has one.
    pub fn formats(&self) -> impl Iterator<Item = &'static str> + use<> {
        table::list(self.formats)
    }

    /// The formats with `*` for each placeholder: `arn:*:ec2:*::image/*`.
    pub fn patterns(&self) -> impl Iterator<Item = String> + use<> {
        self.formats().map(table::with_wildcards)
    }

    /// The keys that come with a resource of this type.
    pub fn keys(&self) -> impl Iterator<Item = &'static str> + use<> {
        table::list(self.keys)
    }

    pub fn parsed_formats(&self) -> &[Format] {
        self.parsed.get_or_init(|| self.formats().filter_map(Format::new).collect())
    }

    fn fit(&self, arn: &Arn<'_>) -> Option<(bool, usize)> {
        self.parsed_formats().iter().filter_map(|format| format.fit(arn)).max()
    }
}

/// The type that `arn` is, among those of the service that it names.
pub fn resource_type_of(arn: &str) -> Option<&'static ResourceType> {
    best_fit(arn, service(Arn::parse(arn)?.service)?.resource_types().iter(), |&known| known)
}

pub(super) fn best_fit<T>(
    arn: &str,
    candidates: impl Iterator<Item = T>,
    type_of: impl Fn(&T) -> &'static ResourceType,
) -> Option<T> {
    let arn = Arn::parse(arn)?;
    let fitting = candidates.filter_map(|each| Some((type_of(&each).fit(&arn)?, each)));
    fitting.min_by_key(|&(fit, _)| std::cmp::Reverse(fit)).map(|(_, each)| each)
}
