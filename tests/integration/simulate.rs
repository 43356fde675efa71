//! `iamcheck simulate`: what a user sees for each kind of answer, and for each kind of mistake.

use crate::common::{Run, Scratch, iamcheck, list};

const EXAMPLE: &str = "policies/karpenter-controller.json";
const OBJECT: &str = "arn:aws:s3:::data/a.txt";
const SESSION: &str = "arn:aws:sts::111122223333:assumed-role/app/s1";

fn policy_as_written(statements: &str) -> String {
    format!("{{\"Version\": \"2012-10-17\", \"Statement\": [\n{statements}\n]}}\n")
}

fn allow_all() -> String {
    policy_as_written(r#"{"Effect": "Allow", "Action": "*", "Resource": "*"}"#)
}

/// Runs `simulate` with `arguments`, split at spaces, beside files that each hold some statements.
fn simulate(files: &[(&str, &str)], arguments: &str) -> Run {
    let scratch = Scratch::with(&[("all.json", &allow_all())]);
    files.iter().for_each(|(name, statements)| scratch.write(name, policy_as_written(statements)));
    scratch.simulate(arguments, &[])
}

fn one(statements: &str, arguments: &str) -> Run {
    simulate(&[("p.json", statements)], &format!("p.json {arguments}"))
}

#[test]
fn the_example_is_explained_in_every_format() {
    let run = |extra: &[&str]| {
        iamcheck(&[&["simulate", EXAMPLE, "--workload", "karpenter@1.8"], extra].concat())
    };
    run(&[]).exits(1).snapshot("simulate_example");
    run(&["--format", "markdown"]).exits(1).snapshot("simulate_example_markdown");
    run(&["--set", "capacity-types=on-demand", "--verbose"])
        .exits(0)
        .says("by `TagAtLaunch` (identity, policies/");

    let json = run(&["--format", "json"]).exits(1).json();
    assert_eq!((&json["schema"], &json["decision"]), (&1.into(), &"deny".into()));
    let denied: Vec<_> =
        list(&json["results"]).iter().filter(|it| it["decision"] != "allow").collect();
    let [result] = denied[..] else { panic!("{denied:?}") };
    for (field, value) in [
        ("workload", "karpenter"),
        ("version", "1.8"),
        ("operation", "launch-spot"),
        ("effect", "blocks"),
    ] {
        assert_eq!(result[field], value);
    }
    assert_eq!(result["context"]["ec2:CreateAction"], "RunInstances");
    let cause = &result["causes"][0];
    assert_eq!(
        (&cause["layer"], &cause["sid"], &cause["file"]),
        (&"identity".into(), &"TagAtLaunch".into(), &EXAMPLE.into())
    );
    assert_eq!((&cause["line"], &cause["column"]), (&8.into(), &7.into()));
}

#[test]
fn a_range_gives_a_grid() {
    iamcheck(&["simulate", EXAMPLE, "--workload", "karpenter@0.32..1.14"])
        .exits(1)
        .snapshot("simulate_grid");
}

#[test]
fn every_failing_clause_of_the_closest_statement_is_named() {
    let statements = r#"{"Sid": "Other", "Effect": "Allow", "Action": "ec2:CreateTags", "Resource": "arn:aws:s3:::x"},
{"Sid": "Tag", "Effect": "Allow", "Action": "ec2:CreateTags",
 "Resource": "arn:aws:ec2:eu-west-1:*:instance/*",
 "Condition": {
  "StringEquals": {"aws:RequestTag/team": "a*",
                   "aws:RequestTag/stage": "Prod",
                   "aws:RequestTag/ownr": "me"},
  "ForAllValues:StringEquals": {"aws:TagKeys": ["team", "stage"]}}}"#;
    let request =
        "--action ec2:CreateTags --resource arn:aws:ec2:us-east-1:111122223333:instance/i-1";
    one(statements, &format!("{request} --tag team=ab --tag stage=prod --tag owner=me"))
        .exits(1)
        .never_says("in `Other`")
        .snapshot("simulate_every_clause");
}

#[test]
fn near_misses_say_what_is_wrong() {
    let image = "--action ec2:RunInstances --resource arn:aws:ec2:us-east-1::image/ami-1";
    let object = format!("--action s3:GetObject --resource {OBJECT}");
    for (clauses, request, wanted) in [
        (r#""Action": "ec2:RunInstance", "Resource": "*""#, image, "there is no such action"),
        (r#""NotAction": "ec2:Run*", "Resource": "*""#, image, "`NotAction` leaves it out"),
        (
            r#""Action": "ec2:*", "NotResource": "arn:aws:ec2:*""#,
            image,
            "`NotResource` leaves it out",
        ),
        (
            r#""Action": "ec2:*", "Resource": "arn:aws:ec2:*:111122223333:image/*""#,
            image,
            "`image` ARN has no account",
        ),
        (
            r#""Action": "ec2:*", "Resource": "arn:aws-cn:ec2:*::image/*""#,
            image,
            "the partition is `aws-cn` here and `aws`",
        ),
        (
            r#""Action": "ec2:*", "Resource": "arn:aws:ec2:*:*:subnet/*""#,
            "--action ec2:DescribeSubnets",
            "no ARN matches a check on `*`",
        ),
        (
            r#""Action": "s3:*", "Resource": "arn:aws:s3:::data""#,
            &object,
            "a bucket (`name`) and its objects",
        ),
        (r#""Action": "s3:*", "Resource": "arn:aws:s3:::Data/*""#, &object, "case-sensitive"),
        (
            r#""Action": "s3:*", "Resource": "arn:aws:s3:::data/${aws:PrincipalTag/team}""#,
            &object,
            "has no value in this request",
        ),
        (
            r#""Action": "s3:*", "Resource": "*", "Condition": {"Bool": {"aws:SecureTransprt": true}}"#,
            &object,
            "did you mean `aws:SecureTransport`?",
        ),
        (
            r#""Action": "iam:*", "Resource": "arn:aws:iam::*:role/node""#,
            "--action iam:PassRole --resource arn:aws:iam::111122223333:role/eks/node",
            "the path is part of an IAM ARN",
        ),
    ] {
        one(&format!(r#"{{"Effect": "Allow", {clauses}}}"#), request).exits(1).says(wanted);
    }
}

#[test]
fn an_unknown_names_the_flag_that_settles_it() {
    let statement = r#"{"Effect": "Allow", "Action": "s3:*", "Resource": "*",
 "Condition": {"IpAddress": {"aws:SourceIp": "203.0.113.0/24"}}}"#;
    let request = format!("--action s3:GetObject --resource {OBJECT}");
    one(statement, &request).exits(3).snapshot("simulate_unknown");
    one(statement, &format!("{request} --context aws:SourceIp=203.0.113.9")).exits(0);
    one(statement, &format!("{request} --context aws:SourceIp")).exits(1);
}

#[test]
fn every_layer_that_denies_is_named() {
    let only_ec2 = r#"{"Effect": "Allow", "Action": "ec2:*", "Resource": "*"}"#;
    let lock = r#"{"Sid": "Lock", "Effect": "Deny", "NotAction": "iam:*", "Resource": "*",
 "Condition": {"StringNotEquals": {"aws:RequestedRegion": "eu-west-1"}}}"#;
    let rcp = r#"{"Sid": "OrgOnly", "Effect": "Deny", "Principal": "*", "Action": "s3:*", "Resource": "*",
 "Condition": {"StringNotEquals": {"aws:PrincipalOrgID": "o-1"}}}"#;
    let endpoint = r#"{"Effect": "Allow", "Action": "s3:*", "Resource": "*",
 "Principal": {"AWS": "444455556666"}}"#;
    let files =
        [("ec2.json", only_ec2), ("lock.json", lock), ("rcp.json", rcp), ("vpce.json", endpoint)];
    let arguments = format!(
        "all.json --action s3:GetObject --resource {OBJECT} --principal {SESSION} --region us-east-1 --context aws:PrincipalOrgID \
         --boundary ec2.json --session-policy ec2.json --scp lock.json --scp ec2.json --rcp rcp.json --endpoint-policy vpce.json"
    );
    simulate(&files, &arguments).exits(1).snapshot("simulate_every_layer");
    let json = simulate(&files, &format!("{arguments} --format json")).json();
    let layers: Vec<_> =
        list(&json["results"][0]["causes"]).iter().map(|cause| cause["layer"].clone()).collect();
    assert_eq!(layers, ["scp", "rcp", "boundary", "session", "endpoint", "scp"]);
}

#[test]
fn a_policy_that_was_not_given_is_an_assumption() {
    let key = "--action kms:Decrypt --resource arn:aws:kms:us-east-1:111122223333:key/k";
    simulate(&[], &format!("all.json {key}"))
        .exits(0)
        .says("the key policy of")
        .says("was not given");
    let other = r#"{"Effect": "Allow", "Action": "kms:*", "Resource": "*", "Principal": {"AWS": "arn:aws:iam::111122223333:role/admin"}}"#;
    simulate(
        &[("key.json", other)],
        &format!("all.json {key} --principal {SESSION} --resource-policy key.json"),
    )
    .exits(1)
    .says("in the key policy: the caller is");
}

#[test]
fn an_undocumented_rule_is_disclosed_only_where_it_decides() {
    let statement = r#"{"Effect": "Allow", "Action": "s3:*", "Resource": "arn:aws:s3:::data/*",
 "Condition": {"ForAnyValue:StringLikeIfExists": {"aws:TagKeys": "a"}}}"#;
    one(statement, &format!("--action s3:GetObject --resource {OBJECT}"))
        .exits(1)
        .says("undocumented or contradictory");
    one(statement, "--action s3:GetObject --resource arn:aws:s3:::other/a")
        .exits(1)
        .never_says("undocumented");
}

#[test]
fn an_action_outside_the_catalogue_is_still_simulated() {
    simulate(&[], "all.json --action ec2:RunInstancez")
        .exits(0)
        .says("not in the catalogue")
        .says("`ec2:RunInstances`?");
}

#[test]
fn mistakes_exit_2_with_a_suggestion() {
    for (arguments, wanted) in [
        ("al.json --workload karpenter", "did you mean `all.json`?"),
        ("all.json --workload karpentr", "did you mean `karpenter`?"),
        (
            "all.json --workload karpenter --set capacity-type=spot",
            "did you mean `capacity-types`?",
        ),
        ("all.json --workload karpenter --role x", "there is no role `x`"),
        (
            "--managed AmazonEKS_CNI_Polcy --workload vpc-cni",
            "did you mean `AmazonEKS_CNI_Policy`?",
        ),
        ("all.json --action RunInstances", "write it as `service:Action`"),
        ("all.json --action s3:GetObject --resource bucket", "is not an ARN"),
        ("all.json --action ec2:CreateTags --tag env=a --tag Env=b", "are one key to IAM"),
        ("all.json --action s3:GetObject --rcp all.json", "needs `Principal`"),
    ] {
        simulate(&[], arguments).exits(2).says(wanted);
    }
}

#[test]
fn every_problem_in_a_policy_is_reported() {
    let statements = r#"{"Effect": "allow", "Action": "s3:*", "Resources": "*"},
{"Effect": "Deny", "Action": "*:Get", "Resource": "arn:aws:s3:::${aws:username",
 "Condition": {"StringEqual": {"a:b": "c"}, "Bool": {"a:b": null}, "Bool": {}}}"#;
    one(statements, "--action s3:GetObject").exits(2).snapshot("simulate_invalid_policy");
}

#[test]
fn text_from_a_policy_cannot_drive_the_terminal_or_the_page() {
    let statement = r#"{"Sid": "x\n<b>@a|", "Effect": "Deny", "Action": "*", "Resource": "*"}"#;
    for format in ["text", "markdown", "json"] {
        let run = one(
            statement,
            &format!(
                "--action s3:GetObject --resource arn:aws:s3:::\u{1b}[2J\u{202e}<i> --format {format}"
            ),
        );
        run.exits(1).never_says("\u{1b}").never_says("\u{202e}");
    }
}

#[test]
fn the_statement_that_was_meant_for_the_request_comes_closest() {
    let direct = r#"{"Sid": "Direct", "Effect": "Allow", "Action": "ec2:CreateTags", "Resource": "arn:aws:ec2:*:*:volume/*",
 "Condition": {"Null": {"aws:ResourceTag/owner": false, "aws:RequestTag/owner": true}}}"#;
    let other = r#"{"Sid": "Other", "Effect": "Allow", "Action": "ec2:CreateTags", "Resource": "arn:aws:ec2:*:*:subnet/*"}"#;
    let at_launch = r#"{"Sid": "AtLaunch", "Effect": "Allow", "Action": "ec2:CreateTags", "Resource": "arn:aws:ec2:*:*:instance/*",
 "Condition": {"StringEquals": {"ec2:CreateAction": "RunInstances"}}}"#;
    let request = "--action ec2:CreateTags --resource arn:aws:ec2:us-east-1:111122223333:volume/* --tag owner=a \
                   --context ec2:CreateAction=RunInstances --format json";
    for (statements, closest) in [
        (format!("{other},{direct}"), "Direct"),
        (format!("{other},{direct},{at_launch}"), "AtLaunch"),
    ] {
        assert_eq!(one(&statements, request).json()["results"][0]["causes"][0]["sid"], closest);
    }
}
