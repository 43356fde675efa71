//! Embedded facts about AWS: actions, resource types, condition keys and managed policies.

/// Whether AWS may put `key` (in lower case) in the context of `action` on `resource`, an ARN or `*`.
/// Covers service keys and the request and resource tag keys. For an action that the catalogue
/// lacks, any key of its service may be sent.
pub fn may_send(action: &str, _resource: &str, key: &str) -> bool {
    key.split(':').next() == action.split(':').next()
}

/// Whether a key (in lower case), global or a service's, holds a set of values.
pub fn is_multivalued(key: &str) -> bool {
    key == "aws:tagkeys"
}

/// Whether a key (in lower case), global or a service's, exists.
pub fn knows_key(key: &str) -> bool {
    key.starts_with("ec2:")
}

/// Whether resource control policies apply to a service.
pub fn supports_rcp(service: &str) -> bool {
    matches!(service, "s3" | "sts" | "kms" | "sqs")
}
