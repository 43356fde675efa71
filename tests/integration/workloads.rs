//! Workload files, the `workloads` command, and the checks that workloads and calls cause.

use std::collections::BTreeSet;

use crate::common::{Run, Scratch, allow, iamcheck, policy, text, when, words};
use serde_json::{Value, json};

const DEMO: [&str; 6] = ["--cluster", "demo", "--region", "eu-west-1", "--account", "111122223333"];

/// Simulates an administrator, under an SCP with one Deny if there is one.
fn under_scp(deny: Option<Value>, flags: &str) -> Run {
    let statements: Vec<_> = [allow("*", "*")].into_iter().chain(deny).collect();
    let scp = policy(statements);
    let start = words("simulate --managed AdministratorAccess --scp scp.json --format json");
    Scratch::with(&[("scp.json", &scp)]).run(&[&start[..], &DEMO, &words(flags)].concat())
}

fn checks(flags: &str) -> Vec<Value> {
    under_scp(None, flags).exits(0).results()
}

fn deny(action: &str, resource: &str, condition: Value) -> Option<Value> {
    Some(when(crate::common::deny(action, resource), condition))
}

/// `ACTION TYPE` of each check with this decision.
fn with_decision(run: &Run, decision: &str) -> BTreeSet<String> {
    let kind = |result: &Value| {
        let resource = text(&result["resource"]);
        let name = resource.splitn(6, ':').last().and_then(|name| name.split('/').next());
        format!("{} {}", text(&result["action"]), name.unwrap())
    };
    run.results().iter().filter(|result| result["decision"] == decision).map(kind).collect()
}

fn set(items: &[&str]) -> BTreeSet<String> {
    items.iter().map(|item| (*item).to_owned()).collect()
}

fn effects_of(action: &str, flags: &str) -> BTreeSet<String> {
    let all = checks(flags);
    all.iter()
        .filter(|it| it["action"] == action)
        .map(|it| text(&it["effect"]).to_owned())
        .collect()
}

fn built_in_names() -> Vec<String> {
    let listed = iamcheck(&["workloads", "--format", "json"]).json();
    let workloads = listed["workloads"].as_array().unwrap().iter();
    workloads.map(|workload| text(&workload["name"]).to_owned()).collect()
}

#[test]
fn lists_and_describes_workloads() {
    iamcheck(&["workloads"]).snapshot("workloads_list");
    iamcheck(&["workloads", "karpenter@0.32"]).snapshot("workloads_karpenter");
    let described = iamcheck(&["workloads", "vpc-cni", "--format", "json"]).json();
    assert_eq!(described["settings"][0]["values"], json!(["ipv4", "ipv6"]));
}

#[test]
fn built_in_files_are_valid_as_a_users_own() {
    for name in &built_in_names() {
        let from_file = iamcheck(&["workloads", &format!("workloads/{name}.toml")]);
        assert_eq!(from_file.exits(0).stdout, iamcheck(&["workloads", name]).stdout);
    }
}

#[test]
fn built_in_actions_are_in_the_catalogue() {
    let mut actions = BTreeSet::new();
    for name in &built_in_names() {
        let described = iamcheck(&["workloads", name, "--format", "json"]).json();
        for operation in described["operations"].as_array().unwrap() {
            let lists =
                ["actions", "optional_actions"].map(|list| operation[list].as_array().unwrap());
            actions
                .extend(lists.into_iter().flatten().map(|it| it.as_str().unwrap().to_lowercase()));
        }
    }
    let table = std::fs::read_to_string(crate::common::root().join("data/actions.tsv"))
        .unwrap()
        .to_lowercase();
    let known: BTreeSet<_> = table.lines().filter_map(|row| row.split('\t').next()).collect();
    actions.retain(|action| !known.contains(action.as_str()));
    assert_eq!(actions, BTreeSet::new());
}

#[test]
fn versions_and_constraints_choose_a_release() {
    let cases = [
        ("v1.3.2", "1.3.2"),
        ("~> 1.3", "1.14"),
        ("~> 1.3.0", "1.3"),
        ("~> 0.32", "0.37"),
        (">= 1.0, < 1.5", "1.4"),
        ("<1.3.3", "1.3.2"),
        ("^0.33.1", "0.33"),
        ("1.2.x", "1.2"),
        ("0.33.x || 1.1.x", "1.1"),
        ("1.0 - 1.2", "1.2"),
        ("<=1.3.3, != 1.3.3", "1.3.2"),
        ("1.99", "1.14"),
    ];
    for (given, run) in cases {
        let described = iamcheck(&["workloads", &format!("karpenter@{given}"), "--format", "json"]);
        assert_eq!(described.json()["version"], run, "{given}");
    }
    iamcheck(&["workloads", "karpenter@1.99"]).says("newer than this iamcheck knows");
    let grid = checks("--workload karpenter@0.36..1.1.2");
    let versions: BTreeSet<_> = grid.iter().map(|result| text(&result["version"])).collect();
    assert_eq!(versions, BTreeSet::from(["0.36", "0.37", "1.0", "1.1.2"]));
}

#[test]
fn wrong_names_versions_and_settings_are_refused() {
    let flags = [
        "--workload karpentr",
        "--workload karpenter@0.5",
        "--workload karpenter@0.38",
        "--workload karpenter@1.4..1.1",
        "--workload node@1.0",
        "--workload karpenter --set node-rol=x",
        "--workload karpenter --set capacity-types=spot,ondemand",
        "--workload karpenter --set dry-run=yes",
        "--workload karpenter --set service-account=karpenter",
    ];
    let screens =
        flags.map(|flags| format!("$ {flags}\n{}", under_scp(None, flags).exits(2).stderr));
    Run { code: 2, stdout: screens.concat(), stderr: String::new() }.snapshot("workloads_refusals");
}

fn documented_workload() -> String {
    let page = std::fs::read_to_string(crate::common::root().join("docs/workloads.md")).unwrap();
    let mut blocks = page.split("```").filter_map(|block| block.strip_prefix("toml\n"));
    blocks.find(|block| block.starts_with("version = 1")).unwrap().to_owned()
}

#[test]
fn a_users_own_workload_runs() {
    let policy = json!({"Version": "2012-10-17", "Statement": {
        "Effect": "Allow", "Action": "s3:PutObject", "Resource": "arn:aws:s3:::demo-reports/daily/*"}});
    let scratch = Scratch::with(&[
        ("uploader.toml", &documented_workload()),
        ("policy.json", &policy.to_string()),
    ]);
    let run = |workload| {
        scratch.run(&[&["simulate", "policy.json", "--workload", workload], &DEMO[..]].concat())
    };
    run("uploader.toml@2.1").exits(0);
    run("uploader.toml").exits(1).says("cannot upload reports").says("` since 2.2");
}

#[test]
fn mistakes_in_a_workload_file_are_shown_in_place() {
    let mistakes = [
        ("version = 1", "version = 2"),
        ("symptom =", "symtom ="),
        ("\"blocks\"", "\"block\""),
        ("{bucket}", "{buckt}"),
        ("{bucket}", "{bucket"),
        ("\"2.2..\"", "\">=2.2\""),
        ("\"2.2..\"", "\"2.2.. bukcet\""),
        ("s3:PutObject", "s3:Put*"),
        ("action = \"s3:PutObject\",", "action = \"s3:PutObject\", request-tags = \"users\","),
        ("[[setting]]", "tags = { loop = [{ from = \"loop\" }] }\n[[setting]]"),
        ("name = \"bucket\"", "name = \"cluster\""),
    ];
    let screens = mistakes.map(|(right, wrong)| {
        let scratch =
            Scratch::with(&[("own.toml", &documented_workload().replacen(right, wrong, 1))]);
        scratch.run(&["workloads", "own.toml"]).exits(2).stderr.clone()
    });
    Run { code: 2, stdout: screens.concat(), stderr: String::new() }
        .snapshot("workloads_file_mistakes");
}

#[test]
fn launch_tags_follow_the_version() {
    let (cluster, managed_by) = ("kubernetes.io/cluster/demo", "karpenter.sh/managed-by");
    let (pool, class) = ("karpenter.sh/nodepool", "karpenter.k8s.aws/ec2nodeclass");
    let cases: [(&str, &[&str]); 5] = [
        ("0.27", &[cluster, "Name", "karpenter.sh/provisioner-name"]),
        (
            "0.32 --set api=provisioner",
            &[cluster, "Name", "karpenter.sh/provisioner-name", managed_by],
        ),
        ("0.32", &[cluster, pool, class, managed_by]),
        ("1.0", &[cluster, pool, class, "eks:eks-cluster-name"]),
        ("1.14 --tag team=a", &[cluster, pool, class, "eks:eks-cluster-name", "team"]),
    ];
    for (version, keys) in cases {
        let all = checks(&format!("--workload karpenter@{version}"));
        let launch = all
            .iter()
            .find(|it| it["name"] == "launch-spot: ec2:RunInstances on instance")
            .unwrap();
        let sent: BTreeSet<String> =
            serde_json::from_value(launch["context"]["aws:TagKeys"].clone()).unwrap();
        assert_eq!(sent, set(keys), "{version}");
    }
}

#[test]
fn calls_and_effects_follow_versions_and_settings() {
    let cases: [(&str, &str, &[&str]); 15] = [
        ("sqs:GetQueueUrl", "0.32 --set queue=q", &["degraded"]),
        ("sqs:GetQueueUrl", "1.3 --set queue=q", &["crash"]),
        ("sqs:GetQueueUrl", "1.4 --set queue=q", &["degraded"]),
        ("sqs:GetQueueUrl", "1.4 --set queue=none", &[]),
        ("ec2:DescribeAvailabilityZones", "0.33.0", &["blocks"]),
        ("ec2:DescribeAvailabilityZones", "0.33", &[]),
        ("eks:DescribeCluster", "0.24", &[]),
        ("eks:DescribeCluster", "0.25", &["crash"]),
        ("eks:DescribeCluster", "0.37 --set cluster-endpoint=https://x", &[]),
        ("eks:DescribeCluster", "1.0 --set cluster-endpoint=https://x", &["blocks"]),
        ("iam:CreateInstanceProfile", "1.14 --set instance-profile=own", &[]),
        ("iam:ListInstanceProfiles", "1.14 --set instance-profile=own", &["degraded", "stuck"]),
        ("iam:ListInstanceProfiles", "1.8.3 --set isolated-vpc=true", &[]),
        ("ssm:GetParameter", "1.14 --set ami-parameter=none", &[]),
        ("arc-zonal-shift:GetManagedResource", "1.12 --set zonal-shift=true", &["crash"]),
    ];
    for (action, flags, effects) in cases {
        assert_eq!(
            effects_of(action, &format!("--workload karpenter@{flags}")),
            set(effects),
            "{action} {flags}"
        );
    }
}

#[test]
fn a_tag_requiring_scp_also_fires_where_no_tag_is_sent() {
    let needs_team = |resource| {
        deny("ec2:RunInstances", resource, json!({"Null": {"aws:RequestTag/team": "true"}}))
    };
    let flags = "--workload karpenter --tag team=a";
    let untagged = ["image", "launch-template", "security-group", "subnet"];
    let untagged = untagged.map(|kind| format!("ec2:RunInstances {kind}")).into();
    assert_eq!(with_decision(&under_scp(needs_team("*"), flags), "explicit-deny"), untagged);
    under_scp(needs_team("arn:aws:ec2:*:*:instance/*"), flags).exits(0);
    under_scp(needs_team("arn:aws:ec2:*:*:instance/*"), "--workload karpenter").exits(1);
}

#[test]
fn a_region_lock_catches_pricing_and_iam() {
    let lock = deny("*", "*", json!({"StringNotEquals": {"aws:RequestedRegion": "eu-west-1"}}));
    let denied = with_decision(&under_scp(lock, "--workload karpenter"), "explicit-deny");
    let services: BTreeSet<_> = denied.iter().filter_map(|check| check.split(':').next()).collect();
    assert_eq!(services, BTreeSet::from(["iam", "pricing"]));
}

#[test]
fn an_scp_on_instance_types_is_unknown_until_the_type_is_given() {
    let only_m5 = json!({"StringNotLike": {"ec2:InstanceType": "m5.*"}});
    let run = |flags| {
        under_scp(deny("ec2:RunInstances", "arn:aws:ec2:*:*:instance/*", only_m5.clone()), flags)
    };
    run("--workload karpenter").exits(3).says("--set instance-type=");
    run("--workload karpenter --set instance-type=m5.large").exits(0);
    run("--workload karpenter --context ec2:InstanceType=m5.large").exits(0);
    run("--workload karpenter --set instance-type=p4d.24xlarge").exits(1);
    run("--action ec2:RunInstances").exits(3);
    run("--action ec2:RunInstances --context ec2:InstanceType=m5.large").exits(0);
}

#[test]
fn a_key_goes_only_on_the_checks_that_have_it() {
    let everywhere =
        deny("ec2:RunInstances", "*", json!({"StringNotLike": {"ec2:InstanceType": "m5.*"}}));
    let run =
        under_scp(everywhere, "--action ec2:RunInstances --context ec2:InstanceType=m5.large");
    assert_eq!(
        with_decision(&run, "allow"),
        set(&["ec2:RunInstances instance", "iam:PassRole role"])
    );
}

#[test]
fn dry_runs_differ_from_launches() {
    let encrypted = || {
        deny(
            "ec2:RunInstances",
            "arn:aws:ec2:*:*:volume/*",
            json!({"Bool": {"ec2:Encrypted": "false"}}),
        )
    };
    under_scp(encrypted(), "--workload karpenter@1.3.1").exits(1).says("\"validate\"");
    under_scp(encrypted(), "--workload karpenter@1.3.3").exits(0);
    let tokens = json!({"StringNotEquals": {"ec2:MetadataHttpTokens": "required"}});
    let tokens = deny("ec2:RunInstances", "arn:aws:ec2:*:*:instance/*", tokens);
    under_scp(tokens, "--workload karpenter").exits(0).says("DISABLE_DRY_RUN");
}

#[test]
fn a_kms_key_adds_the_checks_that_ec2_makes() {
    let all = checks("--workload karpenter --set kms-key=1234abcd");
    let kms: Vec<_> = all.iter().filter(|it| text(&it["action"]).starts_with("kms:")).collect();
    assert_eq!(kms.len(), 6);
    for check in kms {
        assert_eq!(check["resource"], "arn:aws:kms:eu-west-1:111122223333:key/1234abcd");
        assert_eq!(check["context"]["kms:ViaService"], "ec2.eu-west-1.amazonaws.com");
    }
    assert_eq!(effects_of("kms:Decrypt", "--workload karpenter"), set(&[]));
}

#[test]
fn ids_that_nobody_gave_are_unknown() {
    let banned = json!({"Effect": "Deny", "Action": "ec2:*", "Resource": "arn:aws:ec2:*:*:subnet/subnet-0bad"});
    let run = |flags| under_scp(Some(banned.clone()), flags);
    run("--workload karpenter").exits(3).says("--set subnet=");
    run("--workload karpenter --set subnet=subnet-0good").exits(0);
    run("--workload karpenter --set subnet=subnet-0bad").exits(1);
    run("--action ec2:RunInstances").exits(3).says("--resource ARN");
}

#[test]
fn one_call_is_many_checks() {
    let calls = [
        "ec2:RunInstances",
        "ec2:RunInstances --tag team=a --context ec2:InstanceMarketType=spot --set role=nodes",
        "ec2:CreateFleet --tag team=a --resource-tag owner=b",
        "ec2:CreateLaunchTemplate --tag team=a",
        "ec2:CreateSnapshot --tag team=a --resource-tag owner=b",
        "elasticloadbalancing:CreateLoadBalancer --tag team=a",
        "iam:CreateRole --tag team=a",
        "s3:GetObject",
        "ec2:DescribeImages",
    ];
    let line = |check: &Value| {
        let mut context = check["context"].as_object().cloned().unwrap();
        context.retain(|key, value| {
            !value.is_null() && (key.contains("Tag/") || !key.starts_with("aws:"))
        });
        format!(
            "  {} {} {}\n",
            text(&check["action"]),
            text(&check["resource"]),
            Value::from(context)
        )
    };
    let lines = |call| checks(&format!("--action {call}")).iter().map(line).collect::<String>();
    let stdout = calls.map(|call| format!("{call}\n{}", lines(call))).concat();
    Run { code: 0, stdout, stderr: String::new() }.snapshot("workloads_calls");
}

#[test]
fn a_call_passes_a_role_only_if_one_is_named() {
    let run = |flags| iamcheck(&words(flags));
    run("simulate --managed AmazonEC2FullAccess --action ec2:RunInstances")
        .exits(0)
        .says("only if the call hands over a role");
    run("simulate --managed AmazonEC2FullAccess --action ec2:RunInstances --set role=nodes")
        .exits(1)
        .says("iam:PassRole");
}

#[test]
fn managed_policies_serve_their_workloads() {
    let run = |flags: &str| iamcheck(&words(&format!("simulate --format json {flags}")));
    run("--managed AmazonEKS_CNI_Policy --workload vpc-cni@1.7..").exits(0);
    run("--managed AmazonEBSCSIDriverPolicy --workload ebs-csi@1.0..").exits(0);
    run("--managed AmazonEKSWorkerNodePolicy --managed AmazonEC2ContainerRegistryPullOnly --workload node").exits(0);
    let ipv6 = run("--managed AmazonEKS_CNI_Policy --workload vpc-cni --set ip-family=ipv6");
    assert_eq!(
        with_decision(&ipv6, "implicit-deny"),
        set(&["ec2:AssignIpv6Addresses network-interface"])
    );
    iamcheck(&words("simulate --managed AmazonEKSWorkerNodePolicy --workload node"))
        .exits(1)
        .says("AmazonEC2ContainerRegistryPullOnly");
}

/// The built-in workloads that a role with these managed policies is taken to run.
fn recognised(name: &str, policies: &str) -> Vec<String> {
    let role = |name: &str, policies: &str| {
        let arn = |policy| format!("arn:aws:iam::aws:policy/{policy}");
        let trust = json!({"Version": "2012-10-17", "Statement": {
            "Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}});
        json!({"Type": "AWS::IAM::Role", "Properties": {"RoleName": name, "AssumeRolePolicyDocument": trust,
            "ManagedPolicyArns": policies.split_whitespace().map(arn).collect::<Vec<_>>()}})
    };
    let roles = json!({"Resources": {"One": role(name, policies), "Two": role("other", "")}});
    let scratch = Scratch::with(&[("roles.json", &roles.to_string())]);
    let run = |workload: &str| scratch.run(&["simulate", "roles.json", "--workload", workload]);
    let looks_right = |workload: &String| run(workload).stdout.contains("looks like that of");
    built_in_names().into_iter().filter(looks_right).collect()
}

#[test]
fn workloads_are_told_from_their_look_alikes() {
    let auto_mode = "AmazonEKSClusterPolicy AmazonEKSComputePolicy AmazonEKSBlockStoragePolicy \
                     AmazonEKSLoadBalancingPolicy AmazonEKSNetworkingPolicy";
    assert_eq!(recognised("cluster", auto_mode), [""; 0]);
    assert_eq!(recognised("karpenter", "AdministratorAccess ReadOnlyAccess"), [""; 0]);
    assert_eq!(recognised("a", "AmazonEBSCSIDriverPolicy"), ["ebs-csi"]);
    assert_eq!(recognised("a", "AmazonEKS_CNI_Policy"), ["vpc-cni"]);
    let of_a_node = recognised("KarpenterNodeRole", "AmazonEKSWorkerNodePolicy");
    let has = |name: &str| of_a_node.iter().any(|found| found == name);
    assert!(has("node") && !has("karpenter"), "{of_a_node:?}");
}

#[test]
fn the_recipe_for_a_built_in_workload_is_a_sound_file() {
    let page = std::fs::read_to_string(crate::common::root().join("docs/workloads.md")).unwrap();
    let recipe = page.rsplit("```toml\n").next().unwrap().split("```").next().unwrap();
    let wrong = recipe.replace("setting = \"zone\"", "setting = \"zones\"");
    let scratch = crate::common::Scratch::with(&[("dns.toml", recipe), ("wrong.toml", &wrong)]);
    scratch.run(&["workloads", "dns.toml"]).exits(0).says("publish records");
    scratch.run(&["workloads", "wrong.toml"]).exits(2).says("there is no setting `zones`");
}

/// No list in Rust stands between a file and the readers.
#[test]
fn the_chart_and_the_add_on_of_each_file_are_followed() {
    let mut followed = 0;
    for entry in std::fs::read_dir(crate::common::root().join("workloads")).unwrap() {
        let text = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        let file: toml::Table = text.parse().unwrap();
        let mut follow = |installer: String| {
            let role =
                |name| format!("resource \"aws_iam_role\" \"{name}\" {{ name = \"{name}\" }}\n");
            let source = role("a") + &role("b") + &role("c") + &installer;
            let workload = format!("--workload={}", file["name"].as_str().unwrap());
            let scratch = crate::common::Scratch::with(&[("main.tf", &source)]);
            let run = scratch.run(&["simulate", ".", &workload, "--format=json"]);
            assert_eq!(run.results()[0]["role"], "b", "{installer}");
            followed += 1;
        };
        if let Some(chart) = file.get("chart") {
            let path =
                chart.get("account-path").map_or("serviceAccount", |path| path.as_str().unwrap());
            follow(format!(
                r#"resource "helm_release" "it" {{
                  chart = {}
                  set = [{{ name = "{path}.annotations.eks\\.amazonaws\\.com/role-arn", value = aws_iam_role.b.arn }}]
                }}"#,
                chart["name"]
            ));
        }
        if let Some(addon) = file.get("addon") {
            follow(format!(
                r#"resource "aws_eks_addon" "it" {{
                  addon_name = {}
                  service_account_role_arn = aws_iam_role.b.arn
                }}"#,
                addon["name"]
            ));
        }
    }
    assert!(followed >= 7);
}
