//! `iamcheck generate`: its policies let the workload run, and allow little else.

use crate::common::{Scratch, corpus, iamcheck, list, texts, words};
use serde_json::json;

const DEMO: &str = "--cluster demo --region eu-west-1 --account 111122223333";
const FORMS: [(&str, &str); 3] =
    [("json", "policy.json"), ("terraform", "main.tf"), ("cloudformation", "template.yaml")];

fn generated(flags: &str, (form, file): (&str, &str)) -> Scratch {
    let run = iamcheck(&words(&format!("generate --as {form} --workload {flags}")));
    Scratch::with(&[(file, &run.exits(0).stdout)])
}

#[test]
fn each_form_is_as_shown() {
    iamcheck(&words(&format!("generate --workload karpenter@1.14 {DEMO}")))
        .snapshot("generate_karpenter");
    for (form, _) in FORMS {
        let run = iamcheck(&["generate", "--workload", "cluster-autoscaler", "--as", form]);
        run.snapshot(&format!("generate_{form}"));
    }
}

#[test]
fn generated_policies_pass_their_workload_and_check() {
    let workloads = [
        "karpenter",
        "karpenter@0.37..1.14",
        "karpenter@0.31",
        "karpenter --set kms-key=1234 --set zonal-shift=true --set capacity-reservations=true --tag team=a",
        "node --set session-manager=true",
        "vpc-cni",
        "vpc-cni --set ip-family=ipv6",
        "ebs-csi",
        "load-balancer-controller",
        "cluster-autoscaler",
    ];
    for workload in workloads {
        for (form, place) in FORMS.into_iter().flat_map(|form| [(form, ""), (form, DEMO)]) {
            let scratch = generated(&format!("{workload} {place}"), form);
            scratch
                .run(&words(&format!("simulate {} --workload {workload} {place}", form.1)))
                .exits(0);
            scratch.run(&["check", "--fail-on", "warning"]).exits(0);
        }
    }
}

#[test]
fn other_clusters_and_roles_stay_out_of_reach() {
    let instance = "arn:aws:ec2:eu-west-1:111122223333:instance/i-0123";
    let new_instance = "arn:aws:ec2:eu-west-1:111122223333:instance/*";
    let tags = |kind: &str, cluster: &str| json!({format!("aws:{kind}/kubernetes.io/cluster/{cluster}"): "owned", format!("aws:{kind}/karpenter.sh/nodepool"): "a", format!("aws:{kind}/eks:eks-cluster-name"): cluster});
    let mut claim = tags("RequestTag", "demo");
    claim["aws:ResourceTag/kubernetes.io/cluster/other"] = json!("owned");
    let to_ec2 = json!({"iam:PassedToService": "ec2.amazonaws.com"});
    let requests = [
        ("ec2:TerminateInstances", instance, tags("ResourceTag", "demo"), "allow"),
        ("ec2:TerminateInstances", instance, tags("ResourceTag", "other"), "deny"),
        (
            "ec2:TerminateInstances",
            instance,
            json!({"aws:ResourceTag/kubernetes.io/cluster/demo": "owned"}),
            "deny",
        ),
        ("ec2:CreateTags", instance, claim, "deny"),
        ("ec2:RunInstances", new_instance, tags("RequestTag", "demo"), "allow"),
        ("ec2:RunInstances", new_instance, tags("RequestTag", "other"), "deny"),
        ("ec2:RunInstances", new_instance, json!({}), "deny"),
        (
            "ec2:RunInstances",
            "arn:aws:ec2:us-east-1:111122223333:instance/*",
            tags("RequestTag", "demo"),
            "deny",
        ),
        (
            "iam:PassRole",
            "arn:aws:iam::111122223333:role/KarpenterNodeRole-demo",
            to_ec2.clone(),
            "allow",
        ),
        ("iam:PassRole", "arn:aws:iam::111122223333:role/Admin", to_ec2, "deny"),
    ];
    let lines = requests.map(|(action, resource, context, expect)| {
        json!({"action": action, "resource": resource, "context": context, "expect": expect})
            .to_string()
    });
    for versions in ["1.14", "0.37..1.14"] {
        let scratch = generated(&format!("karpenter@{versions} {DEMO}"), FORMS[0]);
        scratch.write("requests.jsonl", lines.join("\n"));
        scratch.run(&words("simulate policy.json --requests requests.jsonl")).exits(0);
    }
}

#[test]
fn a_range_carries_old_nodes_through_the_upgrade() {
    let simulate =
        words("simulate policy.json --workload karpenter@1.0..1.14 --set pre-v1-nodes=true");
    generated("karpenter@0.37..1.14", FORMS[0]).run(&simulate).exits(0);
    generated("karpenter@1.0..1.14", FORMS[0]).run(&simulate).exits(1);
}

#[test]
fn a_policy_is_split_only_when_it_passes_the_quota() {
    for workload in ["karpenter", "karpenter@0.32..1.14"] {
        assert!(iamcheck(&["generate", "--workload", workload]).json().is_object(), "{workload}");
    }
    let flags = format!("karpenter@0.6..1.14 {DEMO}");
    let run = iamcheck(&words(&format!("generate --workload {flags}")));
    let documents = run.says("attach all").json();
    assert!(
        documents.as_array().unwrap().iter().all(|document| document.to_string().len() <= 6144)
    );
    for form in FORMS {
        generated(&flags, form)
            .run(&words(&format!("simulate {} --workload {flags}", form.1)))
            .exits(0);
    }
}

#[test]
fn values_stay_text() {
    iamcheck(&words("generate --workload karpenter --cluster *")).exits(2);
    let flags = "generate --workload karpenter --set node-role=a%{b}\"c --as terraform";
    iamcheck(&words(flags)).exits(0).says(r#"role/a%%{b}\"c""#);
}

#[test]
#[ignore = "needs the corpus"]
fn it_is_no_wider_than_the_official_policy_or_says_where() {
    let versions =
        ["0.6", "0.29", "0.31", "0.32", "0.35", "0.37", "1.0", "1.3", "1.6", "1.8", "1.14"];
    let karpenter =
        versions.map(|x| (format!("karpenter@{x}"), format!("karpenter/{x}/cloudformation.yaml")));
    let addons = [
        ("ebs-csi", "addons/aws-ebs-csi-driver/example-iam-policy.json"),
        ("load-balancer-controller", "addons/aws-load-balancer-controller/iam_policy.json"),
    ];
    for (workload, official) in
        karpenter.into_iter().chain(addons.map(|(a, b)| (a.into(), b.into())))
    {
        let run = iamcheck(&words(&format!("generate --workload {workload} {DEMO}")));
        let scratch = Scratch::with(&[("policy.json", &run.stdout)]);
        let diff = format!("diff {} policy.json --format json {DEMO}", corpus(&official));
        let report = scratch.run(&words(&diff)).json();
        assert_eq!(report["undecided"], json!([]), "{workload}");
        for change in list(&report["changes"]).iter().filter(|x| x["direction"] == "gained") {
            for action in texts(&change["actions"]) {
                assert!(run.stderr.contains(action), "{workload} gains {action}");
            }
        }
    }
}
