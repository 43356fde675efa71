//! The workloads under the policies that their makers publish.

use std::collections::BTreeSet;

use crate::common::{Run, Scratch, corpus, iamcheck};

const TEMPLATES: [&str; 11] =
    ["0.6", "0.29", "0.31", "0.32", "0.35", "0.37", "1.0", "1.3", "1.6", "1.8", "1.14"];

fn simulate(path: &str, flags: &str) -> Run {
    let start = ["simulate", path, "--format", "json", "--workload"];
    iamcheck(&start.into_iter().chain(flags.split_whitespace()).collect::<Vec<_>>())
}

fn template(version: &str) -> String {
    corpus(&format!("karpenter/{version}/cloudformation.yaml"))
}

/// `EFFECT ACTION` of each check that is not allowed.
fn troubles(run: &Run) -> BTreeSet<String> {
    let results = run.results();
    let failed = results.iter().filter(|result| result["decision"] != "allow");
    failed.map(|it| format!("{} {}", it["effect"], it["action"]).replace('"', "")).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn each_official_template_serves_its_own_version_and_its_nodes() {
    for version in TEMPLATES {
        for workload in [format!("karpenter@{version}"), "node".to_owned(), "vpc-cni".to_owned()] {
            for flags in
                ["", "--cluster demo", "--cluster demo --region cn-north-1 --account 111122223333"]
            {
                // Templates before 1.1 let a role be passed only to the service's name outside China.
                let scoped = matches!(version, "0.29" | "0.31" | "0.32" | "0.35" | "0.37" | "1.0");
                let china_is_missing = scoped && flags.contains("cn-");
                let code = i32::from(china_is_missing && workload.starts_with("karpenter"));
                simulate(&template(version), &format!("{workload} {flags}")).exits(code);
            }
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_newest_template_serves_every_switch() {
    let switches = [
        "capacity-reservations",
        "placement-group",
        "zonal-shift",
        "eks-control-plane",
        "pre-v1-nodes",
    ];
    let flags = switches.map(|name| format!("--set {name}=true")).join(" ");
    simulate(&template("1.14"), &format!("karpenter@1.0.. {flags}")).exits(0);
    for by_design in ["kms-key=1234", "node-role=Other", "ami-parameter=/my/ami"] {
        simulate(&template("1.14"), &format!("karpenter --set {by_design}")).exits(1);
    }
    simulate(&template("1.3"), "karpenter@1.3.2").exits(0).says("1.3.5");
}

#[test]
#[ignore = "needs the corpus"]
fn exactly_these_are_denied_under_another_versions_policy() {
    let prices = ["degraded pricing:GetProducts", "degraded ec2:DescribeSpotPriceHistory"];
    let profiles = ["degraded iam:ListInstanceProfiles", "stuck iam:ListInstanceProfiles"];
    let rows: [(&str, &str, &[&[&str]]); 13] = [
        ("0.6", "0.12", &[]),
        ("0.6", "0.13", &[&prices]),
        ("0.6", "0.25", &[&prices, &["crash eks:DescribeCluster"]]),
        (
            "0.6",
            "0.28 --set cluster-endpoint=https://x",
            &[&prices, &["blocks ec2:DescribeImages"]],
        ),
        ("0.32", "0.33", &[&["blocks ec2:CreateTags"]]),
        ("0.32", "0.33 --set capacity-types=on-demand", &[]),
        ("0.37", "1.0", &[]),
        ("0.37", "1.0 --set pre-v1-nodes=true", &[&["degraded ec2:CreateTags"]]),
        ("1.0", "1.3", &[]),
        (
            "1.0",
            "1.3 --set capacity-reservations=true",
            &[&["blocks ec2:DescribeCapacityReservations", "blocks ec2:RunInstances"]],
        ),
        ("1.6", "1.7", &[&profiles]),
        ("1.8", "1.11", &[]),
        ("1.8", "1.12", &[&["degraded ec2:DescribeInstanceStatus"]]),
    ];
    for (policy, controller, denied) in rows {
        let run = simulate(&template(policy), &format!("karpenter@{controller}"));
        let denied: BTreeSet<_> = denied.concat().into_iter().map(str::to_owned).collect();
        assert_eq!(troubles(&run), denied, "{controller} under {policy}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn these_are_among_the_denies_under_a_distant_policy() {
    let (launch, terminate) = ("blocks ec2:CreateLaunchTemplate", "stuck ec2:TerminateInstances");
    let rows: [(&str, &str, &[&str]); 7] = [
        ("0.6", "0.32", &["blocks iam:GetInstanceProfile"]),
        (
            "0.29",
            "0.32",
            &[launch, terminate, "blocks ec2:CreateFleet", "blocks iam:CreateInstanceProfile"],
        ),
        ("0.31", "1.0", &[launch, terminate, "degraded ec2:CreateTags"]),
        ("0.32", "0.31", &[launch, terminate]),
        ("0.32", "0.32 --set api=provisioner", &[launch, terminate]),
        ("1.0", "0.37", &[launch, "blocks iam:CreateInstanceProfile"]),
        ("1.8", "1.11 --set placement-group=true", &["blocks ec2:DescribePlacementGroups"]),
    ];
    for (policy, controller, denied) in rows {
        let found = troubles(&simulate(&template(policy), &format!("karpenter@{controller}")));
        assert!(
            denied.iter().all(|it| found.contains(*it)),
            "{controller} under {policy}: {found:?}"
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn upstream_policies_serve_their_add_ons() {
    for name in ["example-iam-policy", "AmazonEBSCSIDriverPolicyV2"] {
        let flags =
            "ebs-csi@1.0.. --set clones=true --set snapshot-lock=true --set fast-restore=true";
        simulate(&corpus(&format!("addons/aws-ebs-csi-driver/{name}.json")), flags).exits(0);
    }
    for name in ["iam_policy", "iam_policy_cn", "iam_policy_us-gov"] {
        let flags = "load-balancer-controller@2.4.. --set waf=true --set shield=true";
        simulate(&corpus(&format!("addons/aws-load-balancer-controller/{name}.json")), flags)
            .exits(0);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_cluster_scoped_ebs_policy_needs_tags_on_the_caller_and_the_instance() {
    let policy = corpus("addons/aws-ebs-csi-driver/AmazonEBSCSIDriverEKSClusterScopedPolicy.json");
    let run = |flags| {
        simulate(
            &policy,
            &format!("ebs-csi --cluster demo --context aws:PrincipalTag/eks-cluster-name{flags}"),
        )
    };
    run("=demo --resource-tag eks:cluster-name=demo").exits(0);
    let attach = ["blocks ec2:AttachVolume", "blocks ec2:DetachVolume"].map(str::to_owned);
    assert_eq!(troubles(run("=demo").exits(3)), attach.into());
    assert!(troubles(run("").exits(1)).contains("blocks ec2:CreateVolume"));
}

#[test]
#[ignore = "needs the corpus"]
fn an_older_load_balancer_policy_fails_from_the_release_that_needs_more() {
    let policy =
        std::fs::read_to_string(corpus("addons/aws-load-balancer-controller/iam_policy.json"))
            .unwrap();
    let additions = [
        ("DescribeTrustStores", 7),
        ("DescribeListenerAttributes", 9),
        ("GetSecurityGroupsForVpc", 10),
        ("DescribeCapacityReservation", 11),
        ("SetRulePriorities", 12),
        ("DescribeIpamPools", 12),
        ("DescribeRouteTables", 13),
    ];
    for (action, minor) in additions {
        let scratch = Scratch::with(&[("policy.json", &policy.replace(action, "DescribeTags"))]);
        let run = |minor| {
            scratch.run(&[
                "simulate",
                "policy.json",
                "--workload",
                &format!("load-balancer-controller@2.{minor}"),
            ])
        };
        run(minor - 1).exits(0);
        run(minor).exits(1).says(action);
    }
}

/// The range is found by trying only the operations that differ between versions.
#[test]
#[ignore = "needs the corpus"]
fn the_supported_range_ends_where_whole_runs_start_to_deny() {
    let minors = |major, range: std::ops::RangeInclusive<u8>| {
        range.map(move |minor| format!("{major}.{minor}"))
    };
    let releases: Vec<_> = minors(0, 6..=37).chain(minors(1, 0..=14)).collect();
    for path in ["0.29", "0.32", "0.37", "1.0", "1.8"].map(template) {
        let report = iamcheck(&["check", &path, "--format", "json"]).json();
        let (first, last) =
            report["runs"][0]["supports"].as_str().unwrap().split_once("..").unwrap();
        let [first, last] =
            [first, last].map(|end| releases.iter().position(|it| it == end).unwrap());
        for (position, release) in releases.iter().enumerate().take(last + 2).skip(first - 1) {
            let denies = troubles(&simulate(&path, &format!("karpenter@{release}")));
            let is_supported = (first..=last).contains(&position);
            assert_eq!(denies.is_empty(), is_supported, "{path}, {release}");
        }
    }
}
