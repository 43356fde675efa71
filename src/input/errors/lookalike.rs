//! Errors that read like a deny, although no policy was asked.

#[derive(Debug)]
pub struct Lookalike {
    /// Any of them shows it.
    pub phrases: &'static [&'static str],
    /// Beside any of these, it is something else.
    pub unless: &'static [&'static str],
    pub trouble: Trouble,
    /// What it is, and where to look.
    pub meaning: &'static str,
}

/// What the inputs can say about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// The program has no credentials.
    Credentials,
    /// STS does not know the token's issuer.
    Provider,
    /// AWS would not store a policy. These rules find why; none stands for every rule of validity.
    Refusal(&'static [&'static str]),
    Other,
}

const fn of(
    trouble: Trouble,
    phrases: &'static [&'static str],
    meaning: &'static str,
) -> Lookalike {
    Lookalike { phrases, unless: &[], trouble, meaning }
}

const fn refusal(
    phrases: &'static [&'static str],
    rules: &'static [&'static str],
    meaning: &'static str,
) -> Lookalike {
    of(Trouble::Refusal(rules), phrases, meaning)
}

/// Of the refusals, only the first that fits counts.
pub const ALL: &[Lookalike] = &[
    of(
        Trouble::Credentials,
        &[
            "NoCredentialProviders",
            "no EC2 IMDS role found",
            "Unable to locate credentials",
            "NoCredentialsError",
            "Unable to load credentials from any",
            "Unable to load AWS credentials from any",
            "Could not load credentials from any",
            "No valid credential sources found",
            "No signing credentials available",
            "EC2RoleRequestError",
        ],
        "the program found no credentials; its service account needs a Pod Identity association \
         or the `eks.amazonaws.com/role-arn` annotation, and a pod that started before that must \
         be replaced. A pod that relies on the node's role needs a metadata hop limit of 2",
    ),
    of(
        Trouble::Credentials,
        &["only loopback hosts are allowed", "Unsupported host '169.254.170.23'"],
        "the program's AWS SDK is too old for Pod Identity; upgrade the program, or use IRSA",
    ),
    of(
        Trouble::Other,
        &["Incorrect token audience"],
        "STS refused the token before it read the trust policy; add the token's audience, usually \
         `sts.amazonaws.com`, to the client ids of the IAM OIDC provider",
    ),
    of(
        Trouble::Provider,
        &["No OpenIDConnect provider found"],
        "the role's account has no IAM OIDC provider for the token's issuer; create one, or \
         correct the account in the role's ARN",
    ),
    of(
        Trouble::Other,
        &["HTTPS certificate doesn't match configured thumbprint"],
        "the IAM OIDC provider's thumbprint is not that of the issuer's certificate; update it",
    ),
    of(
        Trouble::Credentials,
        &["Request ARN is invalid"],
        "what the program was given as its role is no role's ARN; look at the \
         `eks.amazonaws.com/role-arn` annotation, or wherever else the role is set",
    ),
    of(
        Trouble::Other,
        &["UnrecognizedClientException"],
        "the endpoint does not know these credentials; they are invalid, or from another \
         partition, as when GovCloud calls the pricing API",
    ),
    of(
        Trouble::Other,
        &["InvalidClientTokenId", "InvalidAccessKeyId"],
        "the access key does not exist, is from another partition, or the region is not enabled \
         for the account",
    ),
    of(
        Trouble::Other,
        &["SignatureDoesNotMatch", "InvalidSignatureException", "RequestTimeTooSkewed"],
        "the request's signature is wrong; look at the secret key, the clock, the region and any \
         proxy that changes requests",
    ),
    of(
        Trouble::Other,
        &["not able to validate the provided access credentials"],
        "EC2 does not accept the credentials; look at the clock, and whether the region is enabled \
         and in the credentials' partition",
    ),
    of(
        Trouble::Other,
        &["ExpiredToken"],
        "the credentials or the token have expired; look at how the program renews them",
    ),
    of(
        Trouble::Other,
        &["PackedPolicyTooLarge"],
        "the session's tags and policies are over STS's size limit; shorten them, or turn off the \
         association's session tags",
    ),
    Lookalike {
        unless: &["Unable to register node"],
        ..of(
            Trouble::Other,
            &["is forbidden: User"],
            "this is Kubernetes RBAC, not IAM; look at the Role or ClusterRole and its binding",
        )
    },
    of(
        Trouble::Other,
        &["You must be logged in to the server", "has asked for the client to provide credentials"],
        "the cluster does not know this IAM principal; look at its access entries or the \
         `aws-auth` ConfigMap",
    ),
    refusal(
        &["quota for PolicySize", "Maximum policy size of", "quota for ACLSizePerRole"],
        &["policy-too-large"],
        "the policy is over its size quota; split it, or shorten its names",
    ),
    refusal(
        &["is not valid for resource"],
        &["wrong-partition", "invalid-arn"],
        "an ARN is in another partition than the account; use the account's own, such as `aws-cn` \
         or `aws-us-gov`",
    ),
    refusal(
        &["Invalid principal in policy", "one or more invalid principals"],
        &["invalid-principal", "wrong-partition"],
        "a principal is malformed, or is a role or user that does not exist yet",
    ),
    refusal(
        &["Statement IDs (SID)"],
        &["invalid-sid"],
        "a Sid is used twice, or has characters other than letters and digits",
    ),
    refusal(
        &["must be in ARN format", "Policy has invalid resource", "failed legacy parsing"],
        &["invalid-arn", "foreign-to-resource", "resource-mismatch", "invalid-variable"],
        "a resource is no ARN that this policy may name",
    ),
    refusal(
        &["Policy has invalid action", "Action does not apply to any resource"],
        &["unknown-action", "foreign-to-resource", "resource-mismatch"],
        "an action does not exist, or is not one for the statement's resources",
    ),
    refusal(
        &["will not allow you to update the key policy in the future"],
        &[],
        "the key policy would lock its author out; allow `kms:PutKeyPolicy` to the account or to \
         the caller",
    ),
    refusal(
        &[
            "MalformedPolicy",
            "Has prohibited field",
            "Syntax errors in policy",
            "should not specify a principal",
        ],
        &[],
        "the policy breaks IAM's grammar, or has an element that its kind of policy may not have",
    ),
];
