//! `simulate`, `check`, `explain` and `diff` give one verdict on one input.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::Value;

use crate::common::{Scratch, iamcheck, list, text, words};

const ROLE: &str = "arn:aws:iam::111122223333:role/karpenter";
const CLUSTER: &str = r#"
provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}
resource "aws_iam_role" "karpenter" {
  name = "karpenter"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{
    Effect    = "Allow"
    Action    = "sts:AssumeRoleWithWebIdentity"
    Principal = { Federated = "arn:aws:iam::111122223333:oidc-provider/oidc.eks.eu-west-1.amazonaws.com/id/A" }
  }] })
}
resource "aws_iam_role_policy" "karpenter" {
  role   = aws_iam_role.karpenter.name
  policy = file("policy.json")
}
resource "helm_release" "karpenter" {
  name      = "karpenter"
  chart     = "karpenter"
  namespace = "kube-system"
  version   = "VERSION"
  values = [yamlencode({
    settings       = { clusterName = "prod", interruptionQueue = "prod" }
    serviceAccount = { annotations = { "eks.amazonaws.com/role-arn" = "ANNOTATION" } }
  })]
}
"#;

#[derive(Clone, Debug)]
enum Fault {
    None,
    MissingAction(Index, Index),
    Version(&'static str),
    WrongAnnotation,
}

fn write(scratch: &Scratch, folder: &str, healthy: &Value, fault: &Fault) {
    let (mut policy, mut version, mut annotation) = (healthy.clone(), "1.6.0", ROLE.to_owned());
    match fault {
        Fault::None => {}
        Fault::MissingAction(statement, action) => {
            let statement = statement.get_mut(policy["Statement"].as_array_mut().unwrap());
            match &mut statement["Action"] {
                Value::Array(all) => *action.get_mut(all) = "ec2:DescribeVpcs".into(),
                only => *only = "ec2:DescribeVpcs".into(),
            }
        }
        Fault::Version(other) => version = other,
        Fault::WrongAnnotation => annotation.push('s'),
    }
    let cluster = CLUSTER.replace("VERSION", version).replace("ANNOTATION", &annotation);
    scratch.write(&format!("{folder}/main.tf"), cluster);
    scratch.write(&format!("{folder}/policy.json"), policy.to_string());
}

fn worst<'a>(decisions: impl Iterator<Item = &'a Value>) -> &'static str {
    let decisions: Vec<_> = decisions.map(text).collect();
    let found = |word: &&str| decisions.iter().any(|decision| decision.contains(word));
    ["deny", "unknown"].into_iter().find(found).unwrap_or("allow")
}

/// What a user would paste: AWS's message for a denied check, or else a symptom that names none.
fn paste(results: &[Value]) -> String {
    let denied = results.iter().find(|result| text(&result["decision"]).contains("deny"));
    let Some(request) = denied else {
        return "node NotReady,SchedulingDisabled controller.termination Cordoned node".to_owned();
    };
    let (action, resource) = (text(&request["action"]), text(&request["resource"]));
    // A hole's name serves as its value.
    let resource = resource.replace(['{', '}', ' '], "");
    format!(
        "User: arn:aws:sts::111122223333:assumed-role/karpenter/1 is not authorized to perform: \
         {action} on resource: {resource} because no identity-based policy allows the {action} action"
    )
}

#[test]
fn every_command_gives_the_same_verdict() {
    let place = "--cluster prod --region eu-west-1 --account 111122223333";
    let generate = format!("generate --workload karpenter@1.6 {place} --set node-role=nodes");
    let healthy = iamcheck(&words(&generate)).exits(0).json();
    let faults = prop_oneof![
        3 => any::<(Index, Index)>().prop_map(|(statement, action)| Fault::MissingAction(statement, action)),
        1 => select(vec!["1.5.2", "1.6.3", "1.7.0", "1.12.1"]).prop_map(Fault::Version),
    ];
    let mut runner = TestRunner::deterministic();
    let cases = std::env::var("PROPTEST_CASES").map_or(8, |cases| cases.parse().unwrap());
    let drawn = (0..cases).map(|_| faults.new_tree(&mut runner).unwrap().current());
    let mut seen = Vec::new();
    for fault in [Fault::None, Fault::WrongAnnotation].into_iter().chain(drawn) {
        let scratch = Scratch::with(&[]);
        write(&scratch, "old", &healthy, &Fault::None);
        write(&scratch, "new", &healthy, &fault);
        let json = |line: &str| scratch.run(&words(&format!("{line} --format json")));
        let results = json("simulate new --workload karpenter").results();
        let simulated = worst(results.iter().map(|result| &result["decision"]));

        let report = json("check new").json();
        let has = |rule: &str| list(&report["findings"]).iter().any(|found| found["rule"] == rule);
        let checked = match (has("workload-denied"), has("workload-unknown")) {
            (true, _) => "deny",
            (false, true) => "unknown",
            (false, false) => "allow",
        };
        let comparison = json("diff old new").json();
        let compared = worst(
            list(&comparison["workloads"]["broken"]).iter().map(|result| &result["decision"]),
        );
        scratch.write("error.txt", paste(&results));
        let explained = json("explain new --workload karpenter --error error.txt").results();
        let explained = worst(explained.iter().map(|result| &result["decision"]));
        assert_eq!([checked, compared, explained], [simulated; 3], "{fault:?}");
        seen.push(simulated);
    }
    assert!(["allow", "deny", "unknown"].iter().all(|verdict| seen.contains(verdict)), "{seen:?}");
}
