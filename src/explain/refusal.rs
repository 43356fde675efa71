//! AWS would not store a policy. The rules of `check` say why.

use super::{Diagnosis, Doubt};
use crate::check::{self, Finding, Group, rules};
use crate::iam::policy::{Kind, Truth, same_text};
use crate::input::errors::{Incident, Sighting, Trouble, mentions};
use crate::input::inventory::Inventory;
use crate::project::Project;
use crate::text::{Error, Errors, Severity, hole};

/// The kind of policy that each call stores.
const TAKERS: [(&str, Kind); 9] = [
    ("CreateRole", Kind::Trust),
    ("UpdateAssumeRolePolicy", Kind::Trust),
    ("CreatePolicy", Kind::Managed),
    ("PutRolePolicy", Kind::Inline),
    ("PutUserPolicy", Kind::Inline),
    ("PutGroupPolicy", Kind::Inline),
    ("PutBucketPolicy", Kind::Resource),
    ("PutKeyPolicy", Kind::Key),
    ("CreateKey", Kind::Key),
];

pub fn explain(
    project: &Project,
    incident: &Incident,
    diagnosis: &mut Diagnosis,
) -> Result<(), Errors> {
    for (lookalike, seen) in &incident.lookalikes {
        let Trouble::Refusal(ids) = lookalike.trouble else { continue };
        let all = check::run(project, false)?.findings;
        let is_invalid = |finding: &&Finding| {
            finding.rule.group == Group::Validity && finding.severity == Severity::Error
        };
        // IAM stores a policy whose actions or keys do not exist.
        let is_stored = |finding: &&Finding| finding.rule.id.starts_with("unknown-");
        let mut found: Vec<_> = match ids {
            [] => all
                .iter()
                .filter(is_invalid)
                .filter(|finding| !is_stored(finding))
                .cloned()
                .collect(),
            _ => all.into_iter().filter(|finding| ids.contains(&finding.rule.id)).collect(),
        };
        let inventory = &project.environment()?.inventory;
        if found.is_empty() {
            found = quoted_in(inventory, seen, ids);
        }
        if found.is_empty() && ids.is_empty() {
            found = of_another_kind(inventory, seen);
        }
        if found.is_empty() {
            diagnosis.answer.doubt = diagnosis.answer.doubt.or(Some(Doubt::Refusal));
        }
        found.iter_mut().for_each(|finding| finding.severity = Severity::Error);
        diagnosis.findings.extend(found);
    }
    Ok(())
}

/// A loose policy may be sound as what it looks like, and not as what the call takes.
fn of_another_kind(inventory: &Inventory, seen: &Sighting) -> Vec<Finding> {
    let Some((call, kind)) = TAKERS.into_iter().find(|(call, _)| mentions(&seen.excerpt, call))
    else {
        return Vec::new();
    };
    let loose: Vec<_> = inventory.unattached().collect();
    if loose.iter().any(|named| named.policy.problems_as(kind).is_empty()) {
        return Vec::new();
    }
    let errors = loose.iter().filter_map(|named| named.policy.problems_as(kind).into_iter().next());
    let finding = |error: Error| {
        let mut finding = Finding::from_error(rules::for_code(error.code), &error);
        finding.note(format!(
            "`{call}` takes {}, and this is another kind of policy",
            kind.describe()
        ));
        finding
    };
    errors.map(finding).collect()
}

/// The places where the policies have the very ARN that AWS objects to.
fn quoted_in(inventory: &Inventory, seen: &Sighting, ids: &[&str]) -> Vec<Finding> {
    let Some(rule) = ids.first().and_then(|id| rules::find(id).ok()) else { return Vec::new() };
    let objection = seen.excerpt.split_once(&seen.phrase).map_or("", |(_, rest)| rest);
    let words = objection.split([' ', '"', '\'', ',']).map(|word| word.trim_end_matches('.'));
    let quoted: Vec<_> = words.filter(|word| word.starts_with("arn:")).collect();
    let mut found = Vec::new();
    for named in inventory.all_policies().filter(|named| !named.aws_managed) {
        named.policy.tree.each_string(&mut |text, span| {
            let is_it = |arn: &&str| same_text(text, arn) != Truth::No;
            if text.starts_with("arn:") && hole::whole(text).is_none() && quoted.iter().any(is_it) {
                let mut finding = Finding::new(rule, format!("AWS refused `{text}`"));
                finding.label(span, "");
                found.push(finding);
            }
        });
    }
    found
}
