//! `explain` on the reconstructed reports in `tests/cases`, from the paste and the files alone.

use std::path::{Path, PathBuf};

use crate::common::{Run, Scratch, root, run_in};
use serde_json::Value;

/// The paste cannot show the real service account, so the output has to ask for it.
const ASKS_INSTEAD: (&str, &str) =
    ("system:serviceaccount:karpenter:demo-karpenter", "--set service-account=NAMESPACE/NAME");

/// After their fix, the same paste still leaves the request or its caller open.
const OPEN_AFTER_THE_FIX: [&str; 3] = ["irsa-", "scp-required-tags", "scp-unencrypted-dry-run"];

struct Case {
    folder: PathBuf,
    facts: Value,
}

impl Case {
    fn named(name: &str) -> Self {
        let folder = root().join("tests/cases/denies").join(name);
        let facts = std::fs::read_to_string(folder.join("case.json")).unwrap();
        Self { folder, facts: serde_json::from_str(&facts).unwrap() }
    }

    fn all() -> impl Iterator<Item = (String, Self)> {
        let folders = std::fs::read_dir(root().join("tests/cases/denies")).unwrap();
        let names = folders.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.map(|name| (name.clone(), Self::named(&name)))
    }

    fn workload(&self) -> Vec<&str> {
        self.facts["workload"].as_str().map_or(Vec::new(), |name| vec!["--workload", name])
    }

    /// Runs on the policies in `policies`, a folder inside the case's.
    fn explain(&self, policies: &str, flags: &[&str]) -> Run {
        let mut arguments = vec!["explain", "--error", "-"];
        for (layer, files) in self.facts["files"].as_object().unwrap() {
            for file in files.as_array().map_or(std::slice::from_ref(files), Vec::as_slice) {
                arguments.extend(match layer.as_str() {
                    "scp" => Some("--scp"),
                    "boundary" => Some("--boundary"),
                    "resource" => Some("--resource-policy"),
                    _ => None,
                });
                arguments.push(file.as_str().unwrap());
            }
        }
        let paste = std::fs::read_to_string(self.folder.join("error.txt")).unwrap();
        run_in(&self.folder.join(policies), &[&arguments, flags].concat(), &paste)
    }
}

#[test]
fn every_deny_is_explained_with_and_without_its_workload() {
    for (name, case) in Case::all() {
        for workload in [case.workload(), Vec::new()] {
            let answer =
                case.explain(".", &[&workload[..], &["--format", "json"]].concat()).exits(1).json();
            let results = answer["results"].as_array().unwrap();
            let first = &results[0];
            assert_eq!(
                (&first["action"], &first["decision"]),
                (&case.facts["action"], &case.facts["expect"]),
                "{name}"
            );
            let said: String = results
                .iter()
                .map(|it| &it["causes"])
                .chain([&answer["notes"]])
                .map(Value::to_string)
                .collect();
            for wanted in
                case.facts["must_mention"].as_array().unwrap().iter().filter_map(Value::as_str)
            {
                let wanted = if wanted == ASKS_INSTEAD.0 { ASKS_INSTEAD.1 } else { wanted };
                assert!(said.contains(wanted), "{name} does not mention `{wanted}`: {said}");
            }
        }
    }
}

#[test]
fn fixed_policies_are_not_blamed() {
    let is_closed = |name: &str| !OPEN_AFTER_THE_FIX.iter().any(|open| name.starts_with(open));
    for (_, case) in Case::all().filter(|(name, _)| is_closed(name)) {
        case.explain("fixed", &case.workload()).exits(0).says("these policies are not the cause");
    }
}

#[test]
fn the_service_account_settles_a_refused_token() {
    let case = Case::named("irsa-service-account-name");
    case.explain(".", &case.workload()).snapshot("explain-likely-cause");
    let real = ["--set", "service-account=karpenter/demo-karpenter"];
    case.explain(".", &real).exits(1).says(ASKS_INSTEAD.0).never_says("likely");
    case.explain("fixed", &real).exits(0).says("the trust policy allows it");
}

#[test]
fn each_format() {
    let case = Case::named("upgrade-two-faults-decoded");
    for format in ["text", "json", "markdown"] {
        let run = case.explain(".", &["--workload", "karpenter@1.0", "--format", format]);
        run.snapshot(&format!("explain-upgrade-{format}"));
    }
}

fn symptom(name: &str, arguments: &[&str]) -> Run {
    let folder = root().join("tests/cases/symptoms").join(name);
    run_in(&folder, &[&["explain", "--error", "error.txt"], arguments].concat(), "")
}

/// The shared role's template, less the lines that hold `text`.
fn roles_without(text: &str) -> (Scratch, String) {
    let template = root().join(Path::new("tests/cases/symptoms/not-ready-shared-role/roles.yaml"));
    let template = std::fs::read_to_string(template).unwrap();
    let kept: Vec<_> = template.lines().filter(|line| !line.contains(text)).collect();
    assert!(kept.len() < template.lines().count());
    let scratch = Scratch::with(&[("roles.yaml", &kept.join("\n"))]);
    let path = scratch.path().join("roles.yaml").display().to_string();
    (scratch, path)
}

#[test]
fn pods_without_an_address() {
    let managed = ["--managed", "AmazonEKS_CNI_Policy"];
    symptom("no-pod-address", &managed).exits(0).snapshot("explain-symptom-not-iam");
    let on_ipv6 = [&managed[..], &["--set", "ip-family=ipv6"]].concat();
    symptom("no-pod-address", &on_ipv6).exits(1).says("ec2:AssignIpv6Addresses");
    symptom("no-pod-address", &[]).exits(3).says("policies were not given");
}

#[test]
fn a_node_that_never_drains() {
    let explain =
        |roles: &str| symptom("node-never-drains", &[roles, "--workload", "karpenter@0.6.3"]);
    explain("../not-ready-shared-role/roles.yaml")
        .exits(0)
        .says("PodDisruptionBudget")
        .says("refuses eviction");
    let (_scratch, roles) = roles_without("ec2:TerminateInstances");
    explain(&roles).exits(1).says("ec2:TerminateInstances");
}

#[test]
fn a_node_that_stays_not_ready() {
    symptom("not-ready-shared-role", &["roles.yaml"]).exits(0).says("the other causes");
    let (_scratch, roles) = roles_without("AmazonEKS_CNI_Policy");
    symptom("not-ready-shared-role", &[&roles])
        .exits(1)
        .says("ec2:DescribeNetworkInterfaces")
        .says("AmazonEKS_CNI_Policy");
}

#[test]
fn a_symptom_follows_the_pod_to_the_node_role() {
    let cluster = "../cni-irsa-only/cluster.yaml";
    symptom("not-ready-shared-role", &[cluster]).exits(0);
    let live =
        symptom("not-ready-shared-role", &[cluster, "../cni-irsa-only/live-service-account.yaml"]);
    live.exits(1).says("eks.amazonaws.com/role-arn").says("ec2:DescribeNetworkInterfaces");
}

#[test]
fn the_same_clusters_under_simulate_and_check() {
    let run = |name: &str, arguments: &[&str]| {
        run_in(&root().join("tests/cases/symptoms").join(name), arguments, "")
    };
    for workload in ["karpenter@0.6.3", "node", "vpc-cni"] {
        run("not-ready-shared-role", &["simulate", "roles.yaml", "--workload", workload]).exits(0);
    }
    run("not-ready-shared-role", &["check", "roles.yaml"])
        .exits(0)
        .says("pass-any-role")
        .says("nodes");
    let declared =
        |workload| run("cni-irsa-only", &["simulate", "cluster.yaml", "--workload", workload]);
    declared("vpc-cni").exits(0).says("would not do");
    declared("ebs-csi").exits(0);
    declared("node").exits(0);
    let live = ["simulate", "cluster.yaml", "live-service-account.yaml", "--workload", "vpc-cni"];
    run("cni-irsa-only", &live)
        .exits(1)
        .says("falls back to the node role")
        .says("ec2:DescribeNetworkInterfaces");
}
