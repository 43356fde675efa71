//! Names that were given whole. A secret called `prod/database` owes nothing to a cluster called `prod`.

use std::collections::HashSet;
use std::ops::Range;

use super::scan::split_at_expression;
use crate::iam::policy::{Arn, arn::is_account_id};
use crate::simulate::CheckResult;
use crate::text::hole;

const SEPARATORS: [char; 5] = [':', '/', '-', '_', '.'];

/// How many words a name is looked for on each side of a value.
const MOST_WORDS: usize = 12;

/// The values of the workloads' settings, and the resources of calls that stand alone.
#[derive(Default)]
pub struct GivenNames(HashSet<String>);

impl GivenNames {
    pub fn add(&mut self, result: &CheckResult) {
        let purpose = result.remedy.need.as_ref().and_then(|need| need.check.purpose.as_ref());
        if let Some(bounds) = purpose.map(|purpose| &purpose.bounds) {
            let is_place = |value: &str| value == bounds.cluster || value == bounds.region;
            for value in bounds.given.iter().filter(|x| !is_place(x) && !is_account_id(x)) {
                self.insert(Arn::parse(value).map_or(value, |arn| without_type(&arn)));
            }
        } else if let Some(arn) = Arn::parse(&result.request.resource) {
            // EKS starts the ARN of whatever is in a cluster with that cluster's name.
            if result.workload.is_some() || arn.service == "eks" {
                return;
            }
            let name = without_type(&arn);
            self.insert(name);
            self.insert(if arn.service == "s3" { arn.resource_type() } else { arn.name() });
            // A fix has a wildcard for an id at the end.
            self.insert(name.rsplit_once(['/', '-']).map_or(name, |(start, _)| start));
        }
    }

    fn insert(&mut self, name: &str) {
        if !self.0.contains(name) {
            self.0.insert(name.to_owned());
        }
    }

    /// Whether the `part` of `text` that equals the value of `expression` does so by chance: it is
    /// a piece of a given name, and `source` nowhere builds that name in this way.
    pub fn is_chance(
        &self,
        text: &str,
        part: Range<usize>,
        expression: &str,
        source: &str,
    ) -> bool {
        let value = &text[part.clone()];
        let is_given_itself = self.0.contains(value) && !is_about_the_cluster(expression);
        if is_given_itself || hole::any_in(value) {
            return false;
        }
        let (before, after) = (&text[..part.start], &text[part.end..]);
        let starts = before.rmatch_indices(SEPARATORS).map(|(at, _)| at + 1).chain([0]);
        let ends = || {
            let ends = after.match_indices(SEPARATORS).map(|(at, _)| at).chain([after.len()]);
            ends.take(MOST_WORDS).map(|at| part.end + at)
        };
        let names = starts.take(MOST_WORDS).flat_map(|start| ends().map(move |end| start..end));
        let mut around =
            names.filter(|name| *name != part && self.0.contains(&text[name.clone()])).peekable();
        let is_built = |name: Range<usize>| {
            builds(source, &text[name.start..part.start], expression, &text[part.end..name.end])
        };
        around.peek().is_some() && !around.any(is_built)
    }
}

/// `prod/database`, for `secret:prod/database`.
fn without_type<'a>(arn: &Arn<'a>) -> &'a str {
    match arn.resource.split_once(['/', ':']) {
        Some((_, name)) if arn.service != "s3" => name,
        _ => arn.resource,
    }
}

/// A module may have several expressions for the cluster's name.
fn is_about_the_cluster(expression: &str) -> bool {
    expression.to_ascii_lowercase().contains("cluster")
}

/// Whether `source` has `expression` between `start` and `end`.
fn builds(mut source: &str, start: &str, expression: &str, end: &str) -> bool {
    while let Some((before, found, after)) = split_at_expression(source) {
        if before.ends_with(start)
            && after.starts_with(end)
            && (found == expression
                || (is_about_the_cluster(found) && is_about_the_cluster(expression)))
        {
            return true;
        }
        source = after;
    }
    false
}
