//! Corrects an ARN that is plainly wrong, or words a new one like its neighbours.

use crate::iam::catalog;
use crate::iam::policy::{Arn, ArnPattern, Clause, Field, Glob, Truth};
use crate::text::hole;

/// `written` put right, if each of its differing `fields` could never match anything as it is.
/// `wanted` is the pattern that a new statement would have.
pub fn corrected(written: &str, fields: &[Field], request: &str, wanted: &str) -> Option<String> {
    let (request, wanted) = (Arn::parse(request)?, Arn::parse(wanted)?);
    let mut arn = Arn::parse(written).filter(|_| !written.contains("${"))?;
    let resource;
    if fields.contains(&Field::Partition) {
        arn.partition = request.partition;
    }
    if fields.contains(&Field::Region) {
        let is_region = hole::any_in(arn.region)
            || catalog::regions()
                .any(|(region, _)| Glob::new(arn.region).matches(region) == Truth::Yes);
        (request.region.is_empty() || !is_region).then_some(())?;
        arn.region = wanted.region;
    }
    if fields.contains(&Field::Account) {
        (request.account.is_empty() || arn.account.is_empty()).then_some(())?;
        arn.account = wanted.account;
    }
    if fields.contains(&Field::Resource) {
        resource = corrected_resource(&arn, &request, &wanted)?;
        arn.resource = &resource;
    }
    Some(arn.fields().join(":"))
}

fn corrected_resource(written: &Arn<'_>, request: &Arn<'_>, wanted: &Arn<'_>) -> Option<String> {
    let (own_type, its_type) = (written.resource_type(), request.resource_type());
    let has_type = its_type != request.resource && request.service != "s3";
    if written.resource.ends_with('/') {
        Some(format!("{}*", written.resource))
    } else if has_type && own_type != its_type && !own_type.contains(['*', '?']) {
        Some(written.resource.replacen(own_type, its_type, 1))
    } else {
        written.resource.eq_ignore_ascii_case(wanted.resource).then(|| wanted.resource.to_owned())
    }
}

/// `wanted`, with the region and account that the list's other ARNs for whole types have.
pub fn like_siblings(wanted: &str, siblings: &Clause<ArnPattern>) -> Option<String> {
    let wanted = Arn::parse(wanted).filter(|arn| arn.resource.ends_with("/*"))?;
    let covers = |own: &str, other: &str| own == other || (own == "*" && !other.is_empty());
    let arns = siblings.items.iter().filter_map(|item| Arn::parse(&item.text));
    let mut models = arns.filter(|arn| {
        (arn.partition, arn.service) == (wanted.partition, wanted.service)
            && arn.resource.ends_with("/*")
            && covers(arn.region, wanted.region)
            && covers(arn.account, wanted.account)
    });
    Some(Arn { resource: wanted.resource, ..models.next_back()? }.fields().join(":"))
}
