//! `iamcheck diff OLD NEW`

use crate::common::{Run, Scratch, allow, deny, policy, when};
use serde_json::{Value, json};

fn trusting(principal: Value) -> Value {
    json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": principal})
}

fn role(name: &str, statements: Value) -> Value {
    json!({"Type": "AWS::IAM::Role", "Properties": {
        "RoleName": name,
        "AssumeRolePolicyDocument": {"Statement": trusting(json!({"Service": "ec2.amazonaws.com"}))},
        "Policies": [{"PolicyName": "own", "PolicyDocument": {"Version": "2012-10-17", "Statement": statements}}],
    }})
}

fn template(resources: Value) -> String {
    serde_json::to_string_pretty(&json!({"Resources": resources})).unwrap()
}

/// Two files, `old` and `new`.
struct Change(Scratch);

impl Change {
    fn of(old: &str, new: &str) -> Self {
        Self(Scratch::with(&[("old", old), ("new", new)]))
    }

    fn of_statements(old: Value, new: Value) -> Self {
        Self::of(&policy(old), &policy(new))
    }

    fn run(&self, flags: &[&str]) -> Run {
        self.0.run(&[&["diff", "old", "new"], flags].concat())
    }

    /// Checks the verdict and the exit code, and that `simulate` replays every witness.
    #[track_caller]
    fn is(&self, verdict: &str) -> Value {
        let run = self.run(&["--format", "json"]);
        let code = match verdict {
            "wider" | "both" => 1,
            "unknown" => 3,
            _ => 0,
        };
        let report = run.exits(code).json();
        assert_eq!(report["verdict"], verdict, "{}", run.screen());
        for change in report["changes"].as_array().unwrap() {
            for (side, allowed_if) in [("old", "lost"), ("new", "gained")] {
                let mut line = change["witness"].clone();
                line["expect"] =
                    json!(if change["direction"] == allowed_if { "allow" } else { "deny" });
                crate::common::run_in(
                    self.0.path(),
                    &["simulate", side, "--requests", "-"],
                    &line.to_string(),
                )
                .exits(0);
            }
        }
        report
    }
}

#[test]
fn rewriting_a_policy_is_equal() {
    let (get, bucket) = ("s3:GetObject", "arn:aws:s3:::b/*");
    let tested = |condition| when(allow(get, "*"), condition);
    let address = |ranges| tested(json!({"IpAddress": {"aws:SourceIp": ranges}}));
    let age = |operator: &str| tested(json!({operator: {"aws:MultiFactorAuthAge": "60"}}));
    let tagged =
        |key: &str| when(allow("ec2:StopInstances", "*"), json!({"StringEquals": {key: "a"}}));
    let cases = [
        (
            json!([allow([get, "s3:PutObject"].to_vec(), bucket)]),
            json!([allow("S3:putobject", bucket), allow(get, bucket)]),
        ),
        (json!([allow("s3:Get*", "*")]), json!([allow("s3:Get*", "*"), allow(get, bucket)])),
        (
            json!([allow(get, bucket)]),
            json!([allow(get, ["arn:aws:s3:::b/", "arn:aws:s3:::b/?*"].to_vec())]),
        ),
        (
            json!([{"Effect": "Allow", "NotAction": "iam:*", "Resource": "*"}]),
            json!([allow("*", "*"), deny("iam:*", "*")]),
        ),
        (
            json!([address(json!("10.0.0.0/8"))]),
            json!([address(json!(["10.0.0.0/9", "10.128.0.0/9"]))]),
        ),
        (
            json!([age("NumericLessThanEquals")]),
            json!([age("NumericLessThan"), age("NumericEquals")]),
        ),
        (
            json!([tested(json!({"StringEqualsIfExists": {"s3:prefix": "a"}}))]),
            json!([
                tested(json!({"StringEquals": {"s3:prefix": "a"}})),
                tested(json!({"Null": {"s3:prefix": true}}))
            ]),
        ),
        (json!([allow(get, bucket)]), json!([allow(get, bucket), allow("s3:PutObject ", bucket)])),
        (json!([tagged("ec2:ResourceTag/team")]), json!([tagged("aws:ResourceTag/Team")])),
        (
            json!([allow(get, bucket)]),
            json!([allow(get, bucket), allow(get, "arn:aws:s3:::b/${aws:username}/*")]),
        ),
        (
            json!([allow(get, bucket)]),
            json!([allow(get, bucket), allow("sts:GetCallerIdentity", "*")]),
        ),
    ];
    for (old, new) in cases {
        Change::of_statements(old, new).is("equal");
    }
}

#[test]
fn a_wider_wildcard_is_a_few_lines() {
    let change = Change::of_statements(allow("s3:Get*", "*"), allow("s3:*", "*"));
    let report = change.is("wider");
    let actions = report["changes"][0]["actions"].as_array().unwrap();
    assert!(actions.contains(&json!("s3:PutObject")) && !actions.contains(&json!("s3:GetObject")));
    assert!(change.run(&[]).says("permission management").stdout.lines().count() < 16);
}

#[test]
fn actions_that_the_catalogue_lacks_still_count() {
    let report = Change::of_statements(
        allow("s3:GetObject", "*"),
        allow(["s3:GetObject", "s3:Teleport*", "new:Thing"].to_vec(), "*"),
    )
    .is("wider");
    let mut actions: Vec<_> =
        report["changes"].as_array().unwrap().iter().map(|it| it["actions"].to_string()).collect();
    actions.sort();
    assert_eq!(actions, [r#"["new:Thing"]"#, r#"["s3:Teleport*"]"#]);
}

#[test]
fn a_deny_on_one_value_of_a_variable_is_a_loss() {
    let home = allow("s3:GetObject", "arn:aws:s3:::home/${aws:username}/*");
    let new = json!([home, deny("s3:GetObject", "arn:aws:s3:::home/admin/*")]);
    let report = Change::of_statements(home, new).is("narrower");
    assert_eq!(report["changes"][0]["witness"]["context"]["aws:username"], "admin");
}

#[test]
fn permission_management_comes_first_in_every_format() {
    let old = json!([
        allow("sqs:ReceiveMessage", "arn:aws:sqs:*:*:jobs"),
        allow("iam:PassRole", "arn:aws:iam::111122223333:role/node"),
        when(
            allow("ec2:CreateTags", "*"),
            json!({"ForAllValues:StringEquals": {"aws:TagKeys": ["team", "cost"]}})
        ),
    ]);
    let new = json!([
        allow(["sqs:ReceiveMessage", "sqs:DeleteMessage"].to_vec(), "arn:aws:sqs:*:*:jobs"),
        allow("iam:PassRole", "arn:aws:iam::111122223333:role/*"),
        when(
            allow("ec2:CreateTags", "*"),
            json!({"ForAllValues:StringEquals": {"aws:TagKeys": ["team"]}})
        ),
    ]);
    let change = Change::of_statements(old, new);
    assert_eq!(change.is("both")["changes"][0]["actions"], json!(["iam:PassRole"]));
    for format in ["text", "json", "markdown", "github"] {
        change.run(&["--format", format]).snapshot(&format!("diff_{format}"));
    }
    let sarif = change.run(&["--format", "sarif"]).exits(1).json();
    for result in sarif["runs"][0]["results"].as_array().unwrap() {
        assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "new");
    }
}

#[test]
fn a_role_is_all_its_policies_under_its_boundary() {
    let bounded = |statements: Value, limit: Value| {
        let mut role = role("ci", statements);
        role["Properties"]["PermissionsBoundary"] = json!({"Ref": "Limit"});
        let document = json!({"Version": "2012-10-17", "Statement": limit});
        let limit = json!({"Type": "AWS::IAM::ManagedPolicy", "Properties": {"ManagedPolicyName": "limit", "PolicyDocument": document}});
        template(json!({"Role": role, "Limit": limit}))
    };
    let (queues, all) = (allow("sqs:*", "*"), allow("*", "*"));
    let old = bounded(queues.clone(), queues.clone());
    Change::of(&old, &bounded(all.clone(), queues.clone())).is("equal");
    let wider = bounded(all.clone(), json!([queues, allow("iam:PassRole", "*")]));
    let report = Change::of(&bounded(all, queues), &wider).is("wider");
    assert_eq!(report["changes"][0]["witness"]["principal"], "arn:aws:iam::{{account}}:role/ci");
    assert_eq!(report["changes"][0]["refused_by"][0]["layer"], "boundary");
}

#[test]
fn roles_are_added_removed_and_renamed() {
    let (read, send) = (allow("s3:GetObject", "*"), allow("sqs:SendMessage", "*"));
    let old = template(json!({"A": role("reader", read.clone()), "B": role("sender", send)}));
    let new = template(
        json!({"C": role("viewer", read), "D": role("passer", allow("iam:PassRole", "*"))}),
    );
    Change::of(&old, &new).run(&[]).exits(1).snapshot("diff_roster");
}

#[test]
fn an_attached_aws_policy_is_shown_where_it_is_attached() {
    let mut admin = role("ci", allow("s3:GetObject", "*"));
    let old = template(json!({"Role": admin}));
    admin["Properties"]["ManagedPolicyArns"] =
        json!(["arn:aws:iam::aws:policy/AdministratorAccess"]);
    let change = Change::of(&old, &template(json!({"Role": admin})));
    change.is("wider");
    let run = change.run(&[]);
    run.says("nearly every service").says("by the AWS managed policy `AdministratorAccess`");
    assert!(run.stdout.lines().count() < 20, "{}", run.screen());
}

#[test]
fn principals_are_compared() {
    let service = || trusting(json!({"Service": "ec2.amazonaws.com"}));
    let account = |id| trusting(json!({"AWS": id}));
    Change::of_statements(account("444455556666"), account("arn:aws:iam::444455556666:root"))
        .is("equal");
    Change::of_statements(service(), json!([service(), account("444455556666")])).is("wider");
    Change::of_statements(account("444455556666"), account("*")).is("wider");
    Change::of_statements(service(), trusting(json!({"Service": "lambda.amazonaws.com"})))
        .is("both");

    let web = |operator: &str, subject: &str| {
        let principal =
            json!({"Federated": "arn:aws:iam::111122223333:oidc-provider/id.example.com"});
        let statement = json!({"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity", "Principal": principal});
        when(statement, json!({operator: {"id.example.com:sub": subject}}))
    };
    let change = Change::of_statements(
        web("StringEquals", "system:serviceaccount:ci:runner"),
        web("StringLike", "system:serviceaccount:ci:*"),
    );
    change.is("wider");
    change.run(&[]).snapshot("diff_trust");
}

#[test]
fn a_hole_is_one_value_on_both_sides() {
    let queue = |name: &str| {
        let statement = allow(
            "sqs:SendMessage",
            json!({"Fn::Sub": format!("arn:aws:sqs:${{AWS::Region}}:${{AWS::AccountId}}:{name}")}),
        );
        json!({"Parameters": {"QueueName": {"Type": "String"}}, "Resources": {"Role": role("ci", statement)}}).to_string()
    };
    Change::of(&queue("${QueueName}"), &queue("${QueueName}")).is("equal");
    Change::of(&queue("${QueueName}"), &queue("*")).is("wider");
    Change::of(&queue("${QueueName}*"), &queue("${QueueName}-a")).is("narrower");
    let change = Change::of(&queue("jobs"), &queue("${QueueName}"));
    change.is("unknown");
    change.run(&[]).snapshot("diff_undecided");
    change.run(&["--var", "QueueName=jobs"]).exits(0).says("equal");
}

#[test]
fn an_unknown_cancels_out_only_if_it_cannot_have_changed() {
    let attaching = |name: &str, statements: Value| {
        let mut role = role("ci", statements);
        role["Properties"]["ManagedPolicyArns"] =
            json!([format!("arn:aws:iam::111122223333:policy/{name}")]);
        template(json!({"Role": role}))
    };
    let (read, send) = (allow("s3:GetObject", "*"), allow("sqs:SendMessage", "*"));
    let old = attaching("theirs", json!([read, send]));
    Change::of(&old, &attaching("theirs", json!([send, read]))).is("equal");
    Change::of(&old, &attaching("other", json!([read, send]))).is("unknown");

    let conditional = |if_on: &Value, if_off: &Value| {
        let statements = json!([{"Fn::If": ["On", if_on, if_off]}]);
        let conditions = json!({"On": {"Fn::Equals": [{"Ref": "Mode"}, "on"]}});
        let parameters = json!({"Mode": {"Type": "String"}});
        json!({"Parameters": parameters, "Conditions": conditions, "Resources": {"Role": role("ci", statements)}}).to_string()
    };
    Change::of(&conditional(&read, &send), &conditional(&read, &send)).is("equal");
    Change::of(&conditional(&read, &send), &conditional(&send, &read)).is("unknown");
}

#[test]
fn a_search_that_would_explode_is_undecided() {
    let ending = |length| format!("arn:aws:s3:::b/*a{}", "?".repeat(length));
    let twice = format!("arn:aws:s3:::b/{}", "*a".repeat(30));
    let old = json!([allow("s3:GetObject", [ending(24), twice.clone()].to_vec())]);
    let new = json!([allow(
        "s3:GetObject",
        [ending(24), twice.clone(), format!("{twice}*a{}", "?".repeat(23) + "b")].to_vec()
    )]);
    Change::of_statements(old, new).run(&[]).exits(3).says("budget");
}

#[test]
fn what_breaks_a_workload_comes_first() {
    let generated = crate::common::iamcheck(&[
        "generate",
        "--workload",
        "karpenter@1.8",
        "--cluster",
        "demo",
        "--region",
        "eu-west-1",
        "--account",
        "111122223333",
    ]);
    let working = &generated.exits(0).stdout;
    let broken = working.replace("spot-instances-request", "spot-fleet-request");
    let run = Change::of(working, &broken).run(&[]);
    let first = run.stdout.lines().next().unwrap();
    assert!(
        first.contains("after this change Karpenter") && first.contains("cannot launch spot nodes"),
        "{}",
        run.screen()
    );
    Change::of(&broken, working).run(&[]).says("can launch spot nodes");
}

#[test]
fn trees_pair_their_files_and_scps_only_limit() {
    let (read, guard) = (policy(allow("s3:GetObject", "*")), |action| policy(deny(action, "*")));
    let scratch = Scratch::with(&[
        ("a/read.json", &read),
        ("b/moved/reader.json", &read),
        ("a/scp.json", &guard("ec2:*Vpc")),
        ("b/scp.json", &guard("ec2:DeleteVpc")),
    ]);
    let run = scratch.run(&["diff", "a", "b/"]);
    run.exits(1)
        .says("SCP `scp.json` now allows")
        .says("renamed: policy `read.json` is now `reader.json`");
}

#[test]
fn bad_input_is_never_equal() {
    let invalid =
        policy(when(allow("s3:GetObject", "*"), json!({"StringEqual": {"s3:prefix": "a"}})));
    Change::of(&invalid, &invalid)
        .run(&[])
        .exits(2)
        .says("`StringEqual` is not a condition operator");
    let scratch = Scratch::with(&[("old", &policy(allow("*", "*")))]);
    scratch.run(&["diff", "old", "new"]).exits(2).says("cannot read `new`");
    scratch.run(&["diff", "old"]).exits(2).says("needs two paths");
}

#[test]
#[ignore = "needs the corpus"]
fn every_pair_of_karpenter_templates_is_decided() {
    let versions = ["0.29", "0.31", "0.32", "0.35", "0.37", "1.0", "1.3", "1.6", "1.8", "1.14"];
    let template =
        |version| crate::common::corpus(&format!("karpenter/{version}/cloudformation.yaml"));
    for (position, old) in versions.iter().enumerate() {
        for new in &versions[position..] {
            let report = crate::common::iamcheck(&[
                "diff",
                &template(old),
                &template(new),
                "--format",
                "json",
            ])
            .json();
            assert_eq!(report["undecided"], json!([]), "{old} to {new}");
        }
    }
}

#[test]
fn moving_a_role_to_terraform_is_equal() {
    let resource =
        json!({"Fn::Sub": "arn:${AWS::Partition}:eks:${AWS::Region}:*:cluster/${ClusterName}"});
    let parameters = json!({"ClusterName": {"Type": "String"}});
    let stack = json!({"Parameters": parameters, "Resources": {"Role": role("ci", allow("eks:DescribeCluster", resource))}});
    let module = r#"
        provider "aws" { region = "eu-west-1" }
        variable "cluster_name" { type = string }
        resource "aws_iam_role" "ci" {
          name = "ci"
          assume_role_policy = jsonencode({
            Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
          })
        }
        data "aws_iam_policy_document" "ci" {
          statement {
            actions   = ["eks:DescribeCluster"]
            resources = ["arn:aws:eks:eu-west-1:*:cluster/${var.cluster_name}"]
          }
        }
        resource "aws_iam_role_policy" "ci" {
          role   = aws_iam_role.ci.id
          policy = data.aws_iam_policy_document.ci.json
        }
    "#;
    let scratch = Scratch::with(&[("stack.json", &stack.to_string()), ("infra/main.tf", module)]);
    for new in ["infra", "infra/main.tf"] {
        scratch
            .run(&["diff", "stack.json", new])
            .exits(0)
            .says("equal")
            .says("the old `{{ClusterName}}` is the new");
    }
}

#[test]
fn statements_that_do_nothing_are_proved_so() {
    let send = |queue: &str| allow("sqs:SendMessage", format!("arn:aws:sqs:*:*:{queue}"));
    let secure = |value| when(send("*"), json!({"BoolIfExists": {"aws:SecureTransport": value}}));
    let cases = [
        (json!([send("jobs"), send("jobs")]), vec!["redundant-statement"]),
        (
            json!([
                send("a"),
                send("b"),
                allow("sqs:SendMessage", ["arn:aws:sqs:*:*:a", "arn:aws:sqs:*:*:b"].to_vec())
            ]),
            vec!["redundant-statement"],
        ),
        (json!([send("jobs"), secure("true")]), vec![]),
        (json!([send("jobs"), deny("sqs:Send*", "*")]), vec!["denied-statement"]),
        (json!([send("*"), deny("sqs:Send*", "arn:aws:sqs:*:*:jobs")]), vec![]),
    ];
    for (statements, expected) in cases {
        let report = Scratch::with(&[("p.json", &policy(statements.clone()))])
            .run(&["check", "--format", "json"])
            .json();
        let rules = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| finding["rule"].as_str().unwrap());
        assert_eq!(
            rules.filter(|rule| rule.ends_with("-statement")).collect::<Vec<_>>(),
            expected,
            "{statements}"
        );
    }
}

#[test]
fn a_service_may_test_the_tags_of_another_services_resource() {
    let tagged = json!({"StringLike": {"ssm:resourceTag/team": "*"}});
    let session =
        |actions: &[&str]| when(allow(actions, "arn:aws:ec2:*:*:instance/*"), tagged.clone());
    Change::of_statements(
        session(&["ssm:StartSession"]),
        session(&["ssm:StartSession", "ssm:SendCommand"]),
    )
    .is("wider");
}
