//! What no real token would match in a trust policy, however like one it looks.

use std::sync::Arc;

use crate::iam::policy::Policy;
use crate::project::assume_role::{is_eks_provider, providers};
use crate::text::hole;

const GITHUB_SUBJECT: &str = "token.actions.githubusercontent.com:sub";

pub fn slips(trust: &[Arc<Policy>]) -> Vec<String> {
    misspelt_issuer(trust).into_iter().chain(bare_repository(trust)).collect()
}

fn misspelt_issuer(trust: &[Arc<Policy>]) -> Option<String> {
    if providers(trust).any(|arn| is_eks_provider(arn) || hole::whole(arn).is_some()) {
        return None;
    }
    let issuers = providers(trust).filter_map(|arn| Some(arn.split_once(":oidc-provider/")?.1));
    let mut known = issuers.filter(|issuer| !hole::any_in(issuer));
    let issuer = known.find(|issuer| issuer.contains(".eks.") && issuer.contains("/id/"))?;
    Some(format!(
        "the cause is in `Principal`: it trusts `{issuer}`, and an EKS cluster's issuer is `oidc.eks.REGION.amazonaws.com/id/ID`"
    ))
}

/// A repository can choose other claims for its subjects, so this is only likely.
fn bare_repository(trust: &[Arc<Policy>]) -> Option<String> {
    let statements = trust.iter().flat_map(|policy| &policy.statements);
    let conditions = statements.flat_map(|statement| &statement.conditions);
    let on_subject =
        conditions.filter(|condition| condition.key.eq_ignore_ascii_case(GITHUB_SUBJECT));
    let values: Vec<_> = on_subject.flat_map(|condition| &condition.values).collect();
    let first = &values.first()?.text;
    let is_bare = |text: &str| {
        text.strip_prefix("repo:")
            .is_some_and(|rest| !rest.contains([':', '*']) && !hole::any_in(rest))
    };
    values.iter().all(|value| is_bare(&value.text)).then(|| {
        format!(
            "likely cause: `{first}` stops at the repository, and a job's subject goes on, as in `{first}:ref:refs/heads/main` or `{first}:pull_request`"
        )
    })
}
