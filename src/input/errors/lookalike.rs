//! Errors that read like a deny, although no policy was asked.

#[derive(Debug)]
pub struct Lookalike {
    /// All of them must occur.
    pub phrases: &'static [&'static str],
    /// What it is, and where to look.
    pub meaning: &'static str,
}

const NO_ROUTE_TO_STS: &str = "the pod could not reach STS, so no policy was asked; look at DNS, \
    security groups, the proxy, and the route or VPC endpoint to STS";
const NO_CREDENTIALS: &str = "the program found no credentials, so no policy was asked; give its \
    service account a role, by a Pod Identity association or the `eks.amazonaws.com/role-arn` \
    annotation, and replace the pod";

pub const ALL: &[Lookalike] = &[
    Lookalike { phrases: &["WebIdentity", "i/o timeout"], meaning: NO_ROUTE_TO_STS },
    Lookalike { phrases: &["WebIdentity", "no such host"], meaning: NO_ROUTE_TO_STS },
    Lookalike { phrases: &["WebIdentity", "send request failed"], meaning: NO_ROUTE_TO_STS },
    Lookalike {
        phrases: &["Incorrect token audience"],
        meaning: "STS refused the token before it read the trust policy; add the token's audience, \
            usually `sts.amazonaws.com`, to the client ids of the IAM OIDC provider",
    },
    Lookalike {
        phrases: &["No OpenIDConnect provider found"],
        meaning: "the role's account has no IAM OIDC provider for this cluster's issuer; create one",
    },
    Lookalike { phrases: &["NoCredentialProviders"], meaning: NO_CREDENTIALS },
    Lookalike { phrases: &["no EC2 IMDS role found"], meaning: NO_CREDENTIALS },
    Lookalike { phrases: &["Unable to locate credentials"], meaning: NO_CREDENTIALS },
    Lookalike {
        phrases: &["UnrecognizedClientException"],
        meaning: "the endpoint does not know these credentials; they are invalid, or from another \
            partition, as when GovCloud calls the pricing API",
    },
    Lookalike {
        phrases: &["InvalidClientTokenId"],
        meaning: "the access key does not exist, or the region is not enabled for the account",
    },
    Lookalike {
        phrases: &["ExpiredToken"],
        meaning: "the credentials or the token have expired; look at how the program renews them",
    },
    Lookalike {
        phrases: &["PackedPolicyTooLarge"],
        meaning: "the session's tags and policies are over STS's size limit; shorten them, or turn \
            off the association's session tags",
    },
    Lookalike {
        phrases: &["is forbidden: User"],
        meaning: "this is Kubernetes RBAC, not IAM; look at the Role or ClusterRole and its binding",
    },
    Lookalike {
        phrases: &["You must be logged in to the server"],
        meaning: "the cluster does not know this IAM principal; look at its access entries or the \
            `aws-auth` ConfigMap",
    },
    Lookalike {
        phrases: &["MalformedPolicyDocument"],
        meaning: "IAM refused to store a policy, and denied no request; run `iamcheck check` on it",
    },
];
