//! iam-rs's decisions a second on one thread, with the policy parsed once.

#[path = "../../shared/mod.rs"]
mod shared;

use iam_rs::{
    Arn, Context, ContextValue, Decision, IAMPolicy, IAMRequest, PolicyEvaluator, Principal,
    PrincipalId,
};

fn main() -> shared::Result<()> {
    for job in shared::jobs() {
        let job = job?;
        let policy = IAMPolicy::from_json(&job.policy.to_string())?;
        let evaluator = PolicyEvaluator::with_policies(vec![policy]);
        let requests: Vec<_> = job.requests.iter().map(request).collect::<Result<_, _>>()?;
        // A request that it refuses would be timed as a very quick decision.
        requests.iter().try_for_each(|request| evaluator.evaluate(request).map(drop))?;
        shared::measure(&requests, |request| {
            evaluator.evaluate(request).is_ok_and(|result| result.decision == Decision::Allow)
        });
    }
    Ok(())
}

fn request(given: &shared::Request) -> shared::Result<IAMRequest> {
    let mut context = Context::new();
    for (key, values) in &given.context {
        let value = match values.as_slice() {
            [one] => ContextValue::String(one.clone()),
            _ => ContextValue::StringList(values.clone()),
        };
        context.insert(key.clone(), value);
    }
    let principal = Principal::Aws(PrincipalId::String(given.principal.clone()));
    Ok(IAMRequest::new_with_context(
        principal,
        &given.action,
        Arn::parse(&given.resource)?,
        context,
    ))
}
