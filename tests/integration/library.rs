//! The public library API.

use iamcheck::{Decision, Errors, Explanation, Policies, Policy, Request};

type Outcome = Result<(), Errors>;

const QUEUE: &str = "arn:aws:sqs:us-east-1:111122223333:jobs";
const ROLE: &str = "arn:aws:iam::111122223333:role/app";

fn policy(name: &str, elements: &str) -> Result<Policy, Errors> {
    let statement = format!(r#"{{"Action": "*", "Resource": "*", {elements}}}"#);
    Policy::parse(name, &format!("{{\"Version\": \"2012-10-17\",\n\"Statement\": {statement}}}"))
}

fn send() -> Result<Request, Errors> {
    Ok(Request::new("sqs:SendMessage", QUEUE)?.principal(ROLE)?)
}

#[test]
fn every_layer_that_denies_is_a_cause() -> Outcome {
    let deny = policy("own.json", r#""Sid": "No", "Effect": "Deny""#)?;
    let deny_all = policy("other.json", r#""Sid": "No", "Effect": "Deny", "Principal": "*""#)?;
    let policies = Policies::new().identity(&deny)?.boundary(&deny)?.session(&deny)?;
    let policies = policies.endpoint(&deny_all)?.resource(&deny_all)?;
    let explanation = policies.scp_level(&[deny])?.rcp_level(&[deny_all])?.explain(&send()?);
    assert_eq!(explanation.decision(), Decision::ExplicitDeny);
    for layer in ["identity", "boundary", "session", "endpoint", "resource", "scp", "rcp"] {
        let cause = explanation.causes().iter().find(|cause| cause.layer() == layer);
        assert_eq!(cause.map(|cause| (cause.sid(), cause.line())), Some((Some("No"), Some(2))));
    }
    Ok(())
}

#[test]
fn context_keys_decide_and_are_named() -> Outcome {
    let condition =
        r#""Effect": "Allow", "Condition": {"IpAddress": {"aws:SourceIp": "10.0.0.0/8"}}"#;
    let policies = Policies::new().identity(&policy("office.json", condition)?)?;
    assert_eq!(policies.evaluate(&send()?.context("aws:sourceip", ["10.1.2.3"])), Decision::Allow);
    let explanation = policies.explain(&send()?);
    let cause = &explanation.causes()[0];
    assert_eq!((cause.file(), cause.key()), (Some("office.json"), Some("aws:SourceIp")));
    assert!(cause.to_string().starts_with("office.json:2:"), "{cause}");
    Ok(())
}

#[test]
fn a_layer_that_is_left_out_does_not_exist() -> Outcome {
    let administrator = Policy::aws_managed("AdministratorAccess").unwrap();
    let policies = Policies::new().identity(&administrator)?;
    let elsewhere = send()?.resource_account("444455556666")?;
    assert_eq!(policies.evaluate(&elsewhere), Decision::ImplicitDeny);
    let policies = policies.scp_level(&[])?;
    assert_eq!(policies.evaluate(&send()?), Decision::ImplicitDeny);
    assert_eq!(policies.management_account("111122223333")?.evaluate(&send()?), Decision::Allow);
    Ok(())
}

#[test]
fn bad_input_is_refused_with_its_place() -> Outcome {
    let error = policy("p.json", r#""Effect": "allow""#).unwrap_err();
    assert_eq!(error.to_string(), "p.json:2:57: `allow` is not an effect");
    let public = policy("p.json", r#""Effect": "Allow", "Principal": "*""#)?;
    assert!(Policies::new().identity(&public).is_err());
    assert!(Request::new("sqs:*", QUEUE).is_err() && Request::new("sqs:Send", "jobs").is_err());
    assert!(send()?.principal("app").is_err() && send()?.federated_by(ROLE).is_err());
    Ok(())
}

#[test]
fn one_set_of_policies_serves_many_threads() -> Outcome {
    let (policies, request) = (Policies::new(), send()?);
    let explanation: Explanation =
        std::thread::scope(|scope| scope.spawn(|| policies.explain(&request)).join().unwrap());
    assert_eq!(explanation.decision(), Decision::ImplicitDeny);
    Ok(())
}
