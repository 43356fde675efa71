//! iamcheck's decisions a second on one thread, with the policy parsed once.

mod shared;

use iamcheck::{Decision, Policies, Policy, Request};

fn main() -> shared::Result<()> {
    for job in shared::jobs() {
        let job = job?;
        let policies = Policies::new().identity(&Policy::parse("job", &job.policy.to_string())?)?;
        let requests: Vec<_> = job.requests.iter().map(request).collect::<Result<_, _>>()?;
        shared::measure(&requests, |request| policies.evaluate(request) == Decision::Allow);
    }
    Ok(())
}

fn request(given: &shared::Request) -> Result<Request, iamcheck::Error> {
    let request = Request::new(&given.action, &given.resource)?.principal(&given.principal)?;
    Ok(given.context.iter().fold(request, |request, (key, values)| request.context(key, values)))
}
