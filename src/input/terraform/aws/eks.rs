//! A cluster's OIDC issuer, which roles for service accounts are written against.

use super::Resource;
use crate::iam::catalog;
use crate::input::Options;
use crate::input::terraform::value::Value;
use crate::text::hole;

/// The outputs of the community's EKS module that [`module_output`] knows.
pub const MODULE_OUTPUTS: [&str; 5] = [
    "cluster_name",
    "cluster_arn",
    "cluster_oidc_issuer_url",
    "oidc_provider",
    "oidc_provider_arn",
];

const ISSUER_ID: &str = "OIDC id of ";

/// The cluster whose issuer [`issuer`] put into `text`, if its name is known.
pub fn cluster_of_issuer(text: &str) -> Option<String> {
    let cluster = hole::all_in(text)
        .find_map(|hole| Some(hole.name().strip_prefix(ISSUER_ID)?.to_owned()))?;
    let is_name =
        cluster.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    is_name.then_some(cluster)
}

/// Without `https://`. The id is named after the cluster, so that all ways to it agree.
fn issuer(cluster: &str, region: &str, options: &Options) -> String {
    let suffix = catalog::dns_suffix(options.partition(region)).unwrap_or("amazonaws.com");
    let id = options.hole(hole::Kind::Name, &format!("{ISSUER_ID}{cluster}"));
    format!("oidc.eks.{region}.{suffix}/id/{id}")
}

/// The attribute that holds `[0].oidc[0].issuer`.
pub fn identity(cluster: &mut dyn Resource) -> Value {
    let (header, region) = (cluster.header(), cluster.region());
    let name = cluster.setting("name").unwrap_or_else(|| header.address.clone());
    let url = format!("https://{}", issuer(&name, &region, cluster.options()));
    let block = |name, value| {
        Value::tuple(vec![Value::record([(name, value)], &header.span)], &header.span)
    };
    block("oidc", block("issuer", Value::text(&url, &header.span)))
}

pub fn module_output(
    output: &str,
    cluster: &str,
    region: &str,
    account: &str,
    options: &Options,
) -> String {
    let (partition, issuer) = (options.partition(region), issuer(cluster, region, options));
    match output {
        "cluster_arn" => format!("arn:{partition}:eks:{region}:{account}:cluster/{cluster}"),
        "cluster_oidc_issuer_url" => format!("https://{issuer}"),
        "oidc_provider" => issuer,
        "oidc_provider_arn" => format!("arn:{partition}:iam::{account}:oidc-provider/{issuer}"),
        _ => cluster.to_owned(),
    }
}
