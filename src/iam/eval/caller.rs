//! Who is asking.

use crate::iam::policy::Arn;
use crate::text::hole;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallerKind {
    User,
    /// A session of a role.
    Role,
    FederatedUser,
    Root,
    Service,
    /// Someone with a token from an OIDC or SAML provider.
    Provider,
    Anonymous,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Caller {
    pub kind: CallerKind,
    /// As it was given.
    pub text: String,
    /// What `aws:PrincipalArn` holds: for a session, its role's ARN.
    pub arn: String,
    /// Empty for services, built-in providers and anonymous callers.
    pub account: String,
    /// The user, role, service or provider, without any path.
    pub name: String,
    /// A role session's name, where it is known.
    pub session: Option<String>,
    /// The ARN of the user who created a federated user, where it is known.
    pub creator: Option<String>,
}

const BUILT_IN_PROVIDERS: [&str; 4] = [
    "cognito-identity.amazonaws.com",
    "accounts.google.com",
    "www.amazon.com",
    "graph.facebook.com",
];

impl Caller {
    /// Reads a user, role, session, federated-user, root or provider ARN, a service name, or `anonymous`.
    pub fn parse(text: &str) -> Option<Self> {
        let caller = |kind, account: &str, name: &str| Self {
            kind,
            text: text.to_owned(),
            arn: text.to_owned(),
            account: account.to_owned(),
            name: name.to_owned(),
            session: None,
            creator: None,
        };
        let Some(arn) = Arn::parse(text) else {
            let is_host = text.contains('.') && !text.contains([':', '/', ' ']);
            return match text {
                "anonymous" => Some(caller(CallerKind::Anonymous, "", text)),
                _ if BUILT_IN_PROVIDERS.contains(&text) => {
                    Some(caller(CallerKind::Provider, "", text))
                }
                _ => is_host.then(|| caller(CallerKind::Service, "", text)),
            };
        };
        let (resource_type, rest) = arn.resource.split_once('/').unwrap_or((arn.resource, ""));
        if arn.account.is_empty()
            || (arn.name().is_empty() || rest.is_empty()) && arn.resource != "root"
        {
            return None;
        }
        Some(match (arn.service, resource_type) {
            ("iam", "root") => caller(CallerKind::Root, arn.account, "root"),
            ("iam", "user") => caller(CallerKind::User, arn.account, arn.name()),
            ("iam", "role") => caller(CallerKind::Role, arn.account, arn.name()),
            ("iam", "oidc-provider" | "saml-provider") => {
                caller(CallerKind::Provider, arn.account, rest)
            }
            ("sts", "federated-user") => caller(CallerKind::FederatedUser, arn.account, rest),
            ("sts", "assumed-role") => {
                let (role, session) = rest.split_once('/')?;
                Self {
                    arn: format!("arn:{}:iam::{}:role/{role}", arn.partition, arn.account),
                    session: Some(session.to_owned()),
                    ..caller(CallerKind::Role, arn.account, role)
                }
            }
            _ => return None,
        })
    }

    pub fn partition(&self) -> &str {
        Arn::parse(&self.arn).map_or("aws", |arn| arn.partition)
    }

    /// Whether identity policies, boundaries and SCPs have any say over this caller.
    pub fn is_in_an_account(&self) -> bool {
        !matches!(self.kind, CallerKind::Service | CallerKind::Provider | CallerKind::Anonymous)
    }

    /// The session's name, or a hole for it.
    pub fn session_name(&self) -> String {
        self.session.clone().unwrap_or_else(|| hole::new(hole::Kind::Name, "session"))
    }

    /// Whether the role's path had to be taken as `/`, because a session ARN leaves it out.
    pub fn path_is_assumed(&self) -> bool {
        self.session.is_some() && self.arn.ends_with(&format!(":role/{}", self.name))
    }

    /// The instance whose profile gave these credentials: EC2 names the session after it.
    pub fn instance_id(&self) -> Option<&str> {
        let is_id =
            |id: &str| !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '*');
        self.session.as_deref().filter(|session| session.strip_prefix("i-").is_some_and(is_id))
    }
}
