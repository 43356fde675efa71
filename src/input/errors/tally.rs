//! Counts repeats of a deny, and joins different accounts of one.

use std::collections::HashMap;

use super::Denial;
use crate::iam::eval::Layer;
use crate::iam::policy::Arn;

/// The most distinct denies that are kept.
const MOST: usize = 100;

#[derive(Default)]
pub struct Tally {
    denials: Vec<Denial>,
    by_key: HashMap<Key, usize>,
    left_out: usize,
}

impl Tally {
    pub fn add(&mut self, denial: Denial) {
        let key = key(&denial);
        if let Some(known) = self.by_key.get(&key).and_then(|&index| self.denials.get_mut(index)) {
            known.count += 1;
        } else if self.denials.len() < MOST {
            self.by_key.insert(key, self.denials.len());
            self.denials.push(Denial { count: 1, ..denial });
        } else {
            self.left_out += 1;
        }
    }

    /// The denies, and how many occurrences there was no room for.
    pub fn finish(self) -> (Vec<Denial>, usize) {
        let mut denials = without_summaries(with_details(self.denials));
        denials.sort_by_key(|denial| denial.line);
        (denials, self.left_out)
    }
}

/// Joins each decoded message to the nearest sentence that it can belong to.
fn with_details(all: Vec<Denial>) -> Vec<Denial> {
    let (details, mut denials): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|denial| denial.detailed);
    for detail in details {
        let distance =
            |denial: &&mut Denial| (denial.resource.is_none(), denial.line.abs_diff(detail.line));
        match denials.iter_mut().filter(|denial| agree(denial, &detail)).min_by_key(distance) {
            Some(denial) => denial.absorb(detail),
            None => denials.push(detail),
        }
    }
    denials
}

/// A program's summary says less than AWS's own message about the same call.
fn without_summaries(all: Vec<Denial>) -> Vec<Denial> {
    let is_summary = |denial: &Denial| denial.principal.is_none() && denial.resource.is_none();
    let (mut summaries, mut denials): (Vec<_>, Vec<_>) = all.into_iter().partition(is_summary);
    summaries.retain(|summary| {
        let mut is_repeated = false;
        for full in denials.iter_mut().filter(|full| same_call(summary, full)) {
            full.dry_run |= summary.dry_run;
            is_repeated = true;
        }
        !is_repeated
    });
    denials.extend(summaries);
    denials
}

fn same_call(summary: &Denial, full: &Denial) -> bool {
    fn names(denial: &Denial) -> impl Iterator<Item = &str> {
        let action = denial.action.as_deref().and_then(|action| action.split(':').nth(1));
        action.into_iter().chain(denial.call.as_deref())
    }
    names(summary).next().is_some_and(|name| names(full).any(|other| other == name))
}

/// Whether `detail` can be the decoded form of `denial`.
fn agree(denial: &Denial, detail: &Denial) -> bool {
    let resource =
        |denial: &Denial| Some(generalised(Arn::parse(denial.resource.as_deref()?)?.resource));
    let same_resource = resource(denial).zip(resource(detail)).map(|(left, right)| left == right);
    let same_action = match (&denial.action, &detail.action) {
        (None, _) => true,
        (Some(own), Some(decoded)) => own == decoded,
        // A bare name is the call's, which need not be the action.
        (Some(own), None) => {
            same_resource.is_some() || own == "ec2:CreateTags" || same_call(detail, denial)
        }
    };
    !denial.detailed && same_action && same_resource != Some(false)
}

type Key = (Option<(bool, String)>, [Option<String>; 6], Option<Layer>, Option<bool>, bool);

/// What two occurrences of one deny have in common. Sessions and generated ids vary.
fn key(denial: &Denial) -> Key {
    let caller = denial.caller().map(|caller| (caller.instance_id().is_some(), caller.arn));
    let resource = denial.resource.as_deref().map(generalised);
    // With neither action nor call, only the program's own words tell two denies apart.
    let words = (denial.action.is_none() && denial.call.is_none()).then(|| {
        let words = denial.lead_in.rsplit([' ', '"', ',']);
        words
            .filter(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()))
            .take(16)
            .collect::<String>()
    });
    let subject = denial.context.iter().find(|(key, _)| key.ends_with(":sub"));
    let Denial { action, call, layer, explicit, detailed, policy, .. } = denial;
    let subject = subject.map(|(key, value)| format!("{key}={}", value.values().join(",")));
    let texts = [action.clone(), call.clone(), resource, policy.clone(), words, subject];
    (caller, texts, *layer, *explicit, *detailed)
}

/// `resource` without the runs of hexadecimal digits that AWS and controllers generate.
fn generalised(resource: &str) -> String {
    let is_generated = |part: &str| {
        let part = part.trim_end_matches(['-', '/', '_']);
        part.len() >= 8 && part.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    resource.split_inclusive(['-', '/', '_']).filter(|part| !is_generated(part)).collect()
}
