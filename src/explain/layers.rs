//! The layers of policy, in the words of AWS's messages.

use crate::iam::eval::Layer;
use crate::input::errors::Denial;

/// The layer in a message's own terms, and the flag that takes it.
pub fn layer_words(layer: Layer) -> (&'static str, &'static str) {
    match layer {
        Layer::Identity => ("identity policy", "FILE"),
        Layer::Boundary => ("permissions boundary", "--boundary FILE"),
        Layer::Session => ("session policy", "--session-policy FILE"),
        Layer::Scp => ("service control policy (SCP)", "--scp FILE"),
        Layer::Rcp => ("resource control policy (RCP)", "--rcp FILE"),
        Layer::Endpoint => ("VPC endpoint policy", "--endpoint-policy FILE"),
        Layer::Resource => ("resource policy", "--resource-policy FILE"),
        Layer::Trust => ("trust policy", "--resource-policy FILE"),
        Layer::Key => ("key policy", "--resource-policy FILE"),
    }
}

pub fn how_to_pass(layer: Layer) -> String {
    let (name, flag) = layer_words(layer);
    format!("pass the {name} as `{flag}`")
}

/// What the message says of the cause: "says that no permissions boundary allows it".
pub fn blame(denial: &Denial) -> String {
    let layer = denial.layer.map(|layer| layer_words(layer).0);
    let policy = denial.policy.as_ref().map(|arn| format!(" `{arn}`")).unwrap_or_default();
    match (layer, denial.explicit) {
        (Some(layer), Some(true)) => format!("blames a Deny in the {layer}{policy}"),
        (Some(layer), _) => format!("says that no {layer} allows it"),
        (None, Some(true)) => "blames a Deny".to_owned(),
        (None, Some(false)) => "says that nothing allows it".to_owned(),
        (None, None) => "does not say which policy did".to_owned(),
    }
}
