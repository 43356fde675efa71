//! AWS managed policies, each inflated and parsed on first use.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::table::Table;
use crate::iam::policy::{Arn, Policy};
use crate::text::{SourceFile, json, words};

static INDEX: Table = Table(include_str!("../../../data/managed-policies.tsv"));
static DOCUMENTS: &[u8] = include_bytes!("../../../data/managed-policies.bin");
static PARSED: Mutex<BTreeMap<(&str, String), Arc<Policy>>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Debug)]
pub struct ManagedPolicy {
    pub name: &'static str,
    /// With the policy's real path, in the partition that was asked for.
    pub arn: String,
    pub policy: Arc<Policy>,
}

/// Finds a policy by its name or its ARN in any partition, with or without its path.
pub fn managed_policy(name_or_arn: &str) -> Option<ManagedPolicy> {
    let partition = match Arn::parse(name_or_arn) {
        None => "aws",
        Some(arn)
            if (arn.service, arn.account, arn.resource_type()) == ("iam", "aws", "policy") =>
        {
            arn.partition
        }
        Some(_) => return None,
    };
    let [name, path, start, end] = INDEX.find(bare_name(name_or_arn))?;
    let cache = || PARSED.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (name, partition.to_owned());
    let cached = cache().get(&key).cloned();
    let policy = match cached {
        Some(policy) => policy,
        None => {
            let deflated = DOCUMENTS.get(start.parse().ok()?..end.parse().ok()?)?;
            let parsed = Arc::new(parse(name, partition, deflated)?);
            Arc::clone(cache().entry(key).or_insert(parsed))
        }
    };
    Some(ManagedPolicy {
        name,
        arn: format!("arn:{partition}:iam::aws:policy{path}{name}"),
        policy,
    })
}

pub fn managed_policy_names() -> impl Iterator<Item = &'static str> {
    INDEX.rows().map(|[name, _]| name)
}

/// The name that a name or ARN is most likely a mistake for.
pub fn suggest_managed_policy(name_or_arn: &str) -> Option<&'static str> {
    let name = bare_name(name_or_arn);
    words::closest(name, managed_policy_names()).or_else(|| {
        let part = name.to_lowercase();
        let longer = managed_policy_names().filter(|known| known.to_lowercase().contains(&part));
        longer.filter(|known| known.len() <= 2 * name.len()).min_by_key(|known| known.len())
    })
}

fn bare_name(name_or_arn: &str) -> &str {
    name_or_arn.rsplit('/').next().unwrap_or_default()
}

fn parse(name: &str, partition: &str, deflated: &[u8]) -> Option<Policy> {
    let mut text =
        String::from_utf8(miniz_oxide::inflate::decompress_to_vec(deflated).ok()?).ok()?;
    // Only the `aws` partition's documents are published. The others name their own resources.
    if partition != "aws" && super::dns_suffix(partition).is_some() {
        text = text.replace("\"arn:aws:", &format!("\"arn:{partition}:"));
    }
    let file = SourceFile::aws_managed(name, text);
    Some(Policy::parse(json::parse(&file).ok()?))
}
