//! Counts repeats of a deny, and joins different accounts of one.

use std::collections::HashMap;

use super::Denial;
use crate::policy::Arn;

/// The most distinct denies that are kept.
const MOST: usize = 100;

#[derive(Default)]
pub struct Tally {
    denials: Vec<Denial>,
    by_key: HashMap<String, usize>,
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
        let (mut details, mut denials): (Vec<_>, Vec<_>) =
            self.denials.into_iter().partition(|denial| denial.detailed);
        for detail in details.drain(..) {
            let candidates = denials.iter_mut().filter(|denial| agree(denial, &detail));
            match candidates
                .min_by_key(|denial| (denial.resource.is_none(), denial.line.abs_diff(detail.line)))
            {
                Some(denial) => denial.absorb(detail),
                None => denials.push(detail),
            }
        }
        // A program's summary says less than AWS's own message about the same call.
        let full: Vec<_> = denials
            .iter()
            .filter(|denial| denial.resource.is_some() || denial.principal.is_some())
            .cloned()
            .collect();
        let mut dry_runs = Vec::new();
        denials.retain(|denial| {
            let repeated = is_summary(denial) && full.iter().any(|other| same_call(denial, other));
            if repeated && denial.dry_run {
                dry_runs.push(denial.clone());
            }
            !repeated
        });
        for denial in &mut denials {
            denial.dry_run |= dry_runs.iter().any(|summary| same_call(summary, denial));
        }
        denials.sort_by_key(|denial| denial.line);
        (denials, self.left_out)
    }
}

fn is_summary(denial: &Denial) -> bool {
    denial.principal.is_none() && denial.resource.is_none()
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
    let same = |left: Option<String>, right: Option<String>| {
        left.zip(right).is_none_or(|(left, right)| left == right)
    };
    let resource = |denial: &Denial| {
        let arn = Arn::parse(denial.resource.as_deref()?)?;
        Some(generalised(arn.resource))
    };
    let is_encodable = denial.action.is_some() || denial.call.is_some() || denial.encoded.is_some();
    !denial.detailed
        && (is_encodable || detail.action.is_some() || detail.call.is_some())
        && same(resource(denial), resource(detail))
        && same(denial.action.clone(), detail.action.clone())
        && (detail.call.is_none()
            || denial.action.as_ref().is_none_or(|action| !action.starts_with("sts:")))
}

/// What two occurrences of one deny have in common. Sessions and generated ids vary.
fn key(denial: &Denial) -> String {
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
    format!(
        "{:?}",
        (caller, action, call, resource, layer, explicit, policy, detailed, words, subject)
    )
}

/// `resource` without the runs of hexadecimal digits that AWS and controllers generate.
fn generalised(resource: &str) -> String {
    let is_generated = |part: &str| {
        let part = part.trim_end_matches(['-', '/', '_']);
        part.len() >= 8 && part.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    resource.split_inclusive(['-', '/', '_']).filter(|part| !is_generated(part)).collect()
}
