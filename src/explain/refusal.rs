//! AWS would not store a policy. The rules of `check` say why.

use super::{Diagnosis, Doubt};
use crate::check::{self, Finding, Group, rules};
use crate::iam::policy::{Truth, same_text};
use crate::input::errors::{Incident, Sighting, Trouble};
use crate::input::inventory::Inventory;
use crate::project::Project;
use crate::text::{Errors, Severity, hole};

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
        if found.is_empty() {
            found = quoted_in(&project.environment()?.inventory, seen, ids, lookalike.meaning);
        }
        if found.is_empty() {
            diagnosis.answer.doubt = diagnosis.answer.doubt.or(Some(Doubt::Refusal));
        }
        found.iter_mut().for_each(|finding| finding.severity = Severity::Error);
        diagnosis.findings.extend(found);
    }
    Ok(())
}

/// The places where the policies have the very ARN that AWS objects to.
fn quoted_in(inventory: &Inventory, seen: &Sighting, ids: &[&str], meaning: &str) -> Vec<Finding> {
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
                finding.label(span, "").help(meaning);
                found.push(finding);
            }
        });
    }
    found
}
