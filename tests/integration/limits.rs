//! Input that would cost too much is refused by the name of a limit, or is handled in little time.

use crate::common::{Run, Scratch, allow, document};
use serde_json::{Value, json};

fn statement(resource: impl Into<Value>) -> Value {
    allow("s3:GetObject", resource)
}

fn with_policy(statements: impl IntoIterator<Item = Value>) -> Scratch {
    let document = document(Value::from_iter(statements));
    Scratch::with(&[("policy.json", &document.to_string())])
}

/// Checks a module whose one policy has the resource `expression`.
fn terraform(expression: &str, more: &str) -> Run {
    let main = format!(
        "resource \"aws_iam_policy\" \"p\" {{\n  policy = jsonencode({{ Statement = [{{ Effect = \"Allow\", Action = \"s3:GetObject\", Resource = {expression} }}] }})\n}}\n{more}"
    );
    Scratch::with(&[("main.tf", &main)]).run(&["check"])
}

#[test]
fn a_policy_past_a_limit_never_passes() {
    let cases = [
        (with_policy(vec![statement("*"); 2_001]), "2000 statements"),
        (with_policy([statement(vec!["*"; 50_000])]), "50000 strings"),
        (with_policy([statement("*".repeat(32_769))]), "32768 characters in a string"),
    ];
    for (project, limit) in cases {
        project.run(&["simulate", "policy.json", "--action", "s3:GetObject"]).exits(2).says(limit);
        project.run(&["check"]).exits(1).says(limit);
    }
}

#[test]
fn a_long_line_is_shown_only_around_its_labels() {
    let filler = (0..100).map(|number| statement(format!("arn:aws:s3:::bucket-{number}/é")));
    let twins = || statement("arn:aws:s3:::twice/*");
    let project = with_policy([twins()].into_iter().chain(filler).chain([twins()]));
    let column =
        project.read("policy.json").rsplit_once("{\"Effect\"").unwrap().0.chars().count() + 1;
    let run = project.run(&["check"]);
    run.says(&format!("policy.json:1:{column}"))
        .never_says("bucket-50")
        .snapshot("limits_long_line");
}

#[test]
fn can_does_not_swallow_a_limit() {
    let levels = (0..7)
        .map(|level| format!("a{}: &a{0} [{}]\\n", level + 1, format!("*a{level},").repeat(9)));
    let yaml = format!("a0: &a0 [1]\\n{}", levels.collect::<String>());
    terraform(&format!("can(yamldecode(\"{yaml}\")) ? \"*\" : \"*\""), "")
        .exits(2)
        .says("aliases expand past the limit");
}

#[test]
fn costly_functions_count_as_many_steps() {
    let text = format!("locals {{\n  text = \"{}\"\n}}\n", "a".repeat(30_000));
    for expression in [
        "[for i in range(200) : regexall(\"a{40000}${i}\", \"a\")]",
        "[for i in range(100) : length(regexall(\"a\", local.text))]",
        "[for i in range(100) : length(templatestring(local.text, {}))]",
    ] {
        terraform(expression, &text).exits(2).says("limit of 5000000 steps");
    }
}

#[test]
fn a_role_in_a_crowd_keeps_its_own_association() {
    let roles = (0..250).flat_map(|number| {
        let trusted = if number == 7 { "ec2.amazonaws.com" } else { "pods.eks.amazonaws.com" };
        let role = json!({"Type": "AWS::IAM::Role", "Properties": {
            "RoleName": format!("role-{number}"),
            "AssumeRolePolicyDocument": {"Statement": {"Effect": "Allow", "Action": ["sts:AssumeRole", "sts:TagSession"], "Principal": {"Service": trusted}}},
            "Policies": [{"PolicyName": "p", "PolicyDocument": {"Statement": statement("arn:aws:s3:::a/*")}}],
        }});
        let link = json!({"Type": "AWS::EKS::PodIdentityAssociation", "Properties": {
            "ClusterName": "prod", "Namespace": "kube-system", "RoleArn": {"Fn::GetAtt": [format!("R{number}"), "Arn"]},
            "ServiceAccount": if number == 7 { "karpenter".to_owned() } else { format!("app-{number}") },
        }});
        [(format!("R{number}"), role), (format!("A{number}"), link)]
    });
    let template = json!({"Resources": Value::from_iter(roles)});
    Scratch::with(&[("stack.json", &format!("{template:#}"))])
        .run(&["check"])
        .exits(1)
        .says("cannot assume its role")
        .says("role-7");
}

#[test]
fn the_blocks_of_each_module_instance_count_as_steps() {
    let variables = (0..1_000).map(|number| format!("variable \"v{number}\" {{}}\n"));
    let main = "module \"m\" {\n  source = \"./m\"\n  count = 6000\n}\n";
    let module = variables.collect::<String>() + "resource \"aws_iam_role\" \"r\" {}\n";
    let project = Scratch::with(&[("main.tf", main), ("m/main.tf", &module)]);
    project.run(&["check"]).exits(2).says("limit of 5000000 steps");
}
