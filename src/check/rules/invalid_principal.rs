use crate::check::parts::entries;
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::eval::{Caller, CallerKind};
use crate::iam::policy::arn::is_account_id;
use crate::iam::policy::{Arn, Item, Kind, PrincipalPattern, Statement};
use crate::text::{Severity, hole};

pub static RULE: Rule = Rule {
    id: "invalid-principal",
    group: Group::Validity,
    severity: Severity::Error,
    summary: "a principal is not one that IAM accepts",
    explanation: "\
        A principal is `*`, an account, or the whole ARN of a user, role, session or provider, \
        or the name of a service. It cannot be a group or hold a partial wildcard, and a \
        provider belongs only in a trust policy.\n\n\
        A unique id (`AROA…`) is a warning: it is what remains of a user or role that was \
        deleted.",
    aws_codes: &[
        "INVALID_PRINCIPAL_FORMAT",
        "FEDERATED_PRINCIPAL_NOT_SUPPORTED",
        "UNSUPPORTED_WILDCARD_IN_PRINCIPAL",
        "INVALID_SERVICE_PRINCIPAL_FORMAT",
        "ROLE_TRUST_POLICY_UNSUPPORTED_WILDCARD_IN_PRINCIPAL",
        "INVALID_FEDERATED_PRINCIPAL_SYNTAX_IN_ROLE_TRUST_POLICY",
        "INVALID_ROLE_REFERENCE",
        "INVALID_USER_REFERENCE",
    ],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "sts:AssumeRole",
 "Principal": {"AWS": "arn:aws:iam::111122223333:role/ci-*"}}"#,
        good: r#"{"Effect": "Allow", "Action": "sts:AssumeRole",
 "Principal": {"AWS": "arn:aws:iam::111122223333:role/ci-deploy"}}"#,
    },
    check: RunsOn::Statement(check),
};

fn check(document: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    for entry in entries(&statement.principals).filter(|entry| !hole::any_in(&entry.text)) {
        if document.kind == Kind::Trust && entry.text == "*" && is_bare(document, statement) {
            findings.add(&entry.span, "a trust policy cannot have a bare `*` as its principal");
        } else if entry.text.is_empty() && entry.span.file().name().ends_with(".tf") {
            // In a module that is read alone, this is a default that callers have to replace.
            findings
                .add(&entry.span, "this principal is empty unless a caller sets it")
                .demote(Severity::Note);
        } else if let PrincipalPattern::UniqueId(id) = &entry.pattern {
            findings
                .add(&entry.span, format!("`{id}` is the id of a user or role that may be gone"))
                .demote(Severity::Warning)
                .help("name the principal by its ARN, or remove it");
        } else if let Some(fault) = fault(entry, document.kind) {
            findings.add(&entry.span, format!("`{}` is not a principal", entry.text)).help(fault);
        }
    }
}

/// The model does not tell `"*"` from `{"AWS": "*"}`, so this asks the document.
fn is_bare(document: &Document<'_>, statement: &Statement) -> bool {
    let mut nodes = document.policy.tree.items_at("Statement").iter();
    nodes.any(|node| node.span == statement.span && node.text_at("Principal") == Some("*"))
}

fn fault(entry: &Item<PrincipalPattern>, kind: Kind) -> Option<&'static str> {
    let caller = Caller::parse(&entry.text).map(|caller| caller.kind);
    let arn = Arn::parse(&entry.text);
    let (valid, advice) = match &entry.pattern {
        PrincipalPattern::Everyone => return None,
        _ if entry.text.contains(['*', '?']) => {
            (false, "wildcards do not work here; narrow an account with `aws:PrincipalArn`")
        }
        PrincipalPattern::Account(id) => (is_account_id(id), "an account id is 12 digits"),
        PrincipalPattern::Arn(_) => (
            matches!(caller, Some(CallerKind::User | CallerKind::Role | CallerKind::FederatedUser))
                && arn.is_some_and(|arn| arn.region.is_empty()),
            "`AWS` takes an account id, or the ARN of a user, role or session",
        ),
        PrincipalPattern::Service(name) => (
            arn.is_none()
                && caller.is_some()
                && (name.contains(".amazon") || name.contains(".aws") || name.contains(".gov")),
            "`Service` takes a name such as `ec2.amazonaws.com`",
        ),
        PrincipalPattern::Federated(_) if !matches!(kind, Kind::Trust | Kind::Resource) => {
            (false, "`Federated` works only in a trust policy")
        }
        PrincipalPattern::Federated(_) => (
            matches!(caller, Some(CallerKind::Provider | CallerKind::Service)),
            "`Federated` takes the ARN of an `oidc-provider/` or a `saml-provider/`",
        ),
        PrincipalPattern::UniqueId(_) | PrincipalPattern::CanonicalUser(_) => return None,
    };
    (!valid).then_some(advice)
}
