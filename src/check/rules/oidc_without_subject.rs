use crate::check::parts::{is_allow, listed};
use crate::check::probe::any_name;
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::eval::{Caller, CallerKind, Context};
use crate::iam::policy::{Kind, PrincipalPattern, Statement, Truth};
use crate::text::{Severity, hole};

pub static RULE: Rule = Rule {
    id: "oidc-without-subject",
    group: Group::Risk,
    severity: Severity::Error,
    summary: "an OIDC provider is trusted for every subject",
    explanation: "\
        Without a condition on `sub`, or with one that any subject meets, every token of the \
        provider can assume the role. For an EKS cluster that is every pod, and a warning. For a \
        provider that the whole world shares, such as GitHub Actions, it is an error.",
    aws_codes: &["MISSING_CONDITION_KEY_FOR_OIDC_PRINCIPAL", "MISSING_GITHUB_REPO_CONDITION_KEY"],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity",
 "Principal": {"Federated": "arn:aws:iam::111122223333:oidc-provider/token.actions.githubusercontent.com"},
 "Condition": {"StringEquals": {"token.actions.githubusercontent.com:aud": "sts.amazonaws.com"}}}"#,
        good: r#"{"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity",
 "Principal": {"Federated": "arn:aws:iam::111122223333:oidc-provider/token.actions.githubusercontent.com"},
 "Condition": {"StringLike": {"token.actions.githubusercontent.com:sub": "repo:acme/site:*"}}}"#,
    },
    check: RunsOn::Statement(check),
};

/// Issuers that give tokens to anyone who signs up.
const SHARED_ISSUERS: [&str; 4] = [
    "token.actions.githubusercontent.com",
    "gitlab.com",
    "app.terraform.io",
    "agent.buildkite.com",
];

fn check(document: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    if document.kind != Kind::Trust
        || !is_allow(statement)
        || statement.matches_action("sts:assumerolewithwebidentity") != Truth::Yes
    {
        return;
    }
    for entry in listed(&statement.principals) {
        let PrincipalPattern::Federated(provider) = &entry.pattern else { continue };
        let is_oidc = provider.contains(":oidc-provider/") || hole::whole(provider).is_some();
        if !is_oidc || !admits_anyone(document, statement, provider) {
            continue;
        }
        let subject = statement.conditions.iter().find(|it| it.lookup.ends_with(":sub"));
        let finding =
            findings.add(&entry.span, "every subject of this OIDC provider can assume the role");
        if let Some(subject) = subject {
            finding.label(&subject.values_span, "any subject meets this");
        }
        finding.help("require the provider's `:sub` key to be the service account or repository that needs the role");
        if !SHARED_ISSUERS.iter().any(|issuer| provider.ends_with(issuer)) {
            finding.demote(Severity::Warning);
        }
    }
}

fn admits_anyone(document: &Document<'_>, statement: &Statement, provider: &str) -> bool {
    let Some(anonymous) = Caller::parse("anonymous") else { return false };
    let caller = Caller { kind: CallerKind::Provider, arn: provider.to_owned(), ..anonymous };
    let name = any_name();
    let subjects = [
        format!("system:serviceaccount:{name}:{name}"),
        format!("repo:{name}/{name}:ref:refs/heads/main"),
    ];
    subjects.iter().any(|subject| {
        let mut context = Context::default();
        let conditions = document.policy.statements.iter().flat_map(|it| &it.conditions);
        for condition in conditions.filter(|it| it.lookup.ends_with(":sub")) {
            context.set_one(&condition.key, subject);
        }
        document.admits(statement, &caller, |key| key.ends_with(":aud"), &context)
    })
}
