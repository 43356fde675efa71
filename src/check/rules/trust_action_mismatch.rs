use crate::check::parts::{entries, is_allow, listed};
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn};
use crate::iam::policy::{Effect, Item, Kind, PrincipalPattern, Statement, Truth};
use crate::text::{Severity, hole, words};

pub static RULE: Rule = Rule {
    id: "trust-action-mismatch",
    group: Group::Ineffective,
    severity: Severity::Error,
    summary: "a trust policy does not allow the action that its principal uses",
    explanation: "\
        An OIDC provider assumes a role with `sts:AssumeRoleWithWebIdentity`, a SAML provider \
        with `sts:AssumeRoleWithSAML`, and everyone else with `sts:AssumeRole`. EKS Pod Identity \
        also needs `sts:TagSession`, and Roles Anywhere needs that and `sts:SetSourceIdentity`; \
        a missing one of those is a warning.",
    aws_codes: &[
        "MISMATCHED_ACTION_FOR_PRINCIPAL",
        "MISSING_ACTION_FOR_ROLES_ANYWHERE_TRUST_POLICY",
    ],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "sts:AssumeRole",
 "Principal": {"Service": "pods.eks.amazonaws.com"}}"#,
        good: r#"{"Effect": "Allow", "Action": ["sts:AssumeRole", "sts:TagSession"],
 "Principal": {"Service": "pods.eks.amazonaws.com"}}"#,
    },
    check: RunsOn::Statement(check),
};

fn check(document: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    if document.kind != Kind::Trust || !is_allow(statement) {
        return;
    }
    for principal in listed(&statement.principals) {
        let missing: Vec<_> = needs(principal)
            .iter()
            .filter(|it| statement.matches_action(&it.to_ascii_lowercase()) == Truth::No)
            .filter(|it| !may_allow(document, principal, it))
            .collect();
        let Some(first) = missing.first() else { continue };
        let message = format!(
            "`{}` needs {}, which the trust policy does not allow",
            principal.text,
            words::quoted(&missing, "and")
        );
        let place = statement.actions.as_ref().map_or(&principal.span, |actions| &actions.key_span);
        let finding = findings.add(place, message).label(&principal.span, "");
        if !first.starts_with("sts:AssumeRole") {
            finding.demote(Severity::Warning);
        }
    }
}

fn needs(principal: &Item<PrincipalPattern>) -> &'static [&'static str] {
    match &principal.pattern {
        PrincipalPattern::Federated(it) if it.contains(":saml-provider/") => {
            &["sts:AssumeRoleWithSAML"]
        }
        PrincipalPattern::Federated(it) if it.contains(":oidc-provider/") || !hole::any_in(it) => {
            &["sts:AssumeRoleWithWebIdentity"]
        }
        PrincipalPattern::Service(it) if it == "pods.eks.amazonaws.com" => {
            &["sts:AssumeRole", "sts:TagSession"]
        }
        PrincipalPattern::Service(it) if it == "rolesanywhere.amazonaws.com" => {
            &["sts:AssumeRole", "sts:TagSession", "sts:SetSourceIdentity"]
        }
        _ if principal.gap.is_some() => &[],
        PrincipalPattern::Service(_) | PrincipalPattern::Account(_) | PrincipalPattern::Arn(_) => {
            &["sts:AssumeRole"]
        }
        _ => &[],
    }
}

/// Another statement may give the principal the action, under conditions of its own.
fn may_allow(document: &Document<'_>, principal: &Item<PrincipalPattern>, action: &str) -> bool {
    let may_name = |other: &Item<PrincipalPattern>| {
        crate::iam::policy::same_text(&other.text, &principal.text) != Truth::No
            || other.pattern == PrincipalPattern::Everyone
            || matches!(
                (&other.pattern, &principal.pattern),
                (PrincipalPattern::Account(_), PrincipalPattern::Arn(_))
            )
    };
    document.policy.statements_for(&action.to_ascii_lowercase()).any(|(_, statement, _)| {
        statement.effect != Some(Effect::Deny)
            && (statement.principals.is_none() || entries(&statement.principals).any(may_name))
    })
}
