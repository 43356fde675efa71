//! What the name of a parameter, variable or placeholder says about its value.

use crate::text::hole::Kind;

/// Lower-case letters and digits only, so that `ClusterName` and `CLUSTER_NAME` are alike.
pub fn plain(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// Whether `name`, or the last part of a dotted address, is a usual one for the cluster's name.
pub fn is_cluster_name(name: &str) -> bool {
    let name = plain(name.rsplit('.').next().unwrap_or(name));
    let name = ["your", "my", "eks", "k8s"]
        .iter()
        .fold(&*name, |name, prefix| name.trim_start_matches(prefix));
    matches!(name, "cluster" | "clustername")
}

/// The narrowest kind of hole that a value of this name surely fits.
pub fn hole_kind(name: &str) -> Kind {
    let plain = plain(name);
    let ends = |endings: &[&str]| endings.iter().any(|ending| plain.ends_with(ending));
    if ends(&["arn"]) {
        Kind::Arn
    } else if ends(&["account", "accountid", "accountnumber"]) && !plain.contains("serviceaccount")
    {
        Kind::Account
    } else if ends(&["region"]) {
        Kind::Region
    } else if plain.contains("oidc") && !ends(&["id"]) {
        Kind::Path
    } else if ends(&[
        "name",
        "id",
        "cluster",
        "namespace",
        "account",
        "env",
        "environment",
        "stage",
    ]) {
        Kind::Name
    } else {
        Kind::Text
    }
}

/// Whether a default only shows where the real ARN, account or region goes. Such a value could
/// not be deployed.
pub fn is_stand_in(name: &str, default: &str) -> bool {
    let is_marked = default.split_once('<').is_some_and(|(_, rest)| rest.contains('>'));
    let is_word = !default.contains('*') && !default.contains(':');
    let has_blank = plain(default).contains("xxxx");
    match hole_kind(name) {
        Kind::Arn => is_marked || has_blank || (is_word && is_prompt(default)),
        Kind::Account => is_marked || has_blank || is_prompt(default),
        _ => is_marked && default.starts_with('<') && default.ends_with('>'),
    }
}

fn is_prompt(text: &str) -> bool {
    let text = plain(text);
    ["your", "replace", "change", "placeholder", "todo", "enter", "insert", "fill"]
        .iter()
        .any(|word| text.contains(word))
}
