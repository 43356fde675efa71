//! The rule catalogue: its examples, its documentation, and the edges of the rules.

use crate::common::{Scratch, allow, deny, iamcheck, root};
use serde_json::{Value, json};

fn catalogue() -> Vec<Value> {
    iamcheck(&["rules", "--format", "json"]).exits(0).json()["rules"].as_array().unwrap().clone()
}

/// Each finding as `rule severity`, without repeats.
fn found(scratch: &Scratch) -> Vec<String> {
    let report = scratch.run(&["check", "--format", "json"]).json();
    let name = |it: &Value| format!("{} {}", it["rule"], it["severity"]).replace('"', "");
    let mut names: Vec<_> = report["findings"].as_array().unwrap().iter().map(name).collect();
    names.sort();
    names.dedup();
    names
}

fn example(rule: &Value, which: &str) -> Vec<String> {
    let scratch = Scratch::with(&[]);
    if rule["level"] == "off" {
        scratch.write("iamcheck.toml", format!("version = 1\n[rules]\n{} = 'note'", rule["id"]));
    }
    for (name, text) in rule[which].as_object().unwrap() {
        scratch.write(name, text.as_str().unwrap());
    }
    found(&scratch)
}

#[test]
fn each_bad_example_fires_and_each_good_one_does_not() {
    let mut wrong = Vec::new();
    for rule in catalogue().iter().filter(|rule| rule["id"] != "policy-too-large") {
        let id = rule["id"].as_str().unwrap();
        let is_ours = |name: &String| name.split(' ').next() == Some(id);
        let (bad, good) = (example(rule, "bad"), example(rule, "good"));
        let is_about_workloads = rule["group"] == "workloads";
        if !bad.iter().any(is_ours) || good.iter().any(|it| is_ours(it) || !is_about_workloads) {
            wrong.push(format!("{id}: bad gives {bad:?}, good gives {good:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_rules_page_is_current() {
    let (page, path) = (iamcheck(&["rules", "--format", "markdown"]), root().join("docs/rules.md"));
    let stored = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(page.stdout == stored, "run `cargo run -- rules --format markdown > docs/rules.md`");
}

#[test]
fn every_access_analyzer_code_is_accounted_for_once() {
    let page = iamcheck(&["rules", "--format", "markdown"]).stdout;
    let table = page.split_once("## IAM Access Analyzer's checks").unwrap().1;
    let is_code = |word: &&str| word.contains('_');
    let mut codes: Vec<_> = table.split('`').skip(1).step_by(2).filter(is_code).collect();
    let listed = codes.len();
    codes.sort_unstable();
    codes.dedup();
    assert_eq!((listed, codes.len()), (152, 152));
}

#[test]
fn a_rule_is_explained_and_a_misspelt_one_is_suggested() {
    iamcheck(&["rules", "pass-any-role"]).snapshot("rules_one");
    iamcheck(&["rules"]).exits(0).says("not-analysed");
    iamcheck(&["rules", "pass-any-rol"]).exits(2).says("did you mean `pass-any-role`?");
}

#[track_caller]
fn gives(statements: &[Value], expected: &[&str]) {
    let policy = json!({"Version": "2012-10-17", "Statement": statements}).to_string();
    assert_eq!(found(&Scratch::with(&[("policy.json", &policy)])), expected, "{policy}");
}

fn with_key(mut statement: Value, operator: &str, key: &str, value: &str) -> Value {
    statement["Condition"][operator][key] = value.into();
    statement
}

#[test]
fn passing_any_role_is_judged_with_conditions_and_denies() {
    let pass = |resource| allow("iam:PassRole", resource);
    let to = |service| with_key(pass("*"), "StringEquals", "iam:PassedToService", service);
    gives(&[pass("arn:aws:iam::*:role/*")], &["pass-any-role warning"]);
    gives(&[pass("arn:${Partition}:iam::${Account}:role/*")], &["pass-any-role warning"]);
    gives(&[to("ec2.amazonaws.com")], &["pass-any-role warning"]);
    gives(&[to("ec2.amazonaws.com.cn")], &["pass-any-role warning"]);
    gives(&[to("backup.amazonaws.com")], &["pass-any-role note"]);
    gives(&[pass("arn:aws:iam::*:role/nodes-*")], &[]);
    gives(&[pass("arn:aws:iam::111122223333:role/${NODE_ROLE}")], &[]);
    gives(&[with_key(pass("*"), "StringEquals", "aws:ResourceTag/passable", "true")], &[]);
    let others =
        json!({"Effect": "Deny", "Action": "iam:*", "NotResource": "arn:aws:iam::*:role/a"});
    gives(&[pass("*"), others], &[]);
    let but_one =
        json!({"Effect": "Allow", "Action": "iam:Pass*", "NotResource": "arn:aws:iam::*:role/a"});
    gives(&[but_one], &["pass-any-role warning"]);
}

#[test]
fn full_access_is_judged_with_conditions_and_denies() {
    gives(&[allow("*", "*")], &["full-access error"]);
    gives(&[allow("*", "*"), deny("cloudtrail:StopLogging", "*")], &["full-access warning"]);
    gives(&[with_key(allow("*", "*"), "Bool", "aws:MultiFactorAuthPresent", "true")], &[]);
    gives(
        &[
            allow("*", "*"),
            with_key(deny("*", "*"), "NotIpAddress", "aws:SourceIp", "203.0.113.0/24"),
        ],
        &[],
    );
    gives(&[allow("*", "arn:aws:s3:::reports/*")], &[]);
}

#[test]
fn escalation_is_judged_over_a_whole_role() {
    let role = |boundary: &str| {
        let template = format!(
            r#"
Resources:
  Limit:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument: {{Statement: [{{Effect: Allow, Action: [{boundary}], Resource: "*"}}]}}
  Analyst:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement: [{{Effect: Allow, Action: "sts:AssumeRole", Principal: {{AWS: "111122223333"}}}}]
      PermissionsBoundary: !Ref Limit
      ManagedPolicyArns: ["arn:aws:iam::aws:policy/AmazonEC2FullAccess"]
      Policies:
        - PolicyName: pass
          PolicyDocument: {{Statement: [{{Effect: Allow, Action: "iam:PassRole", Resource: "*"}}]}}
"#
        );
        found(&Scratch::with(&[("role.yaml", &template)]))
    };
    let open = role(r#""ec2:RunInstances", "iam:*""#);
    assert_eq!(open, ["pass-any-role note", "privilege-escalation warning"]);
    assert_eq!(role(r#""ec2:RunInstances""#), [""; 0]);
}

#[test]
fn trust_is_open_only_if_a_stranger_gets_in() {
    let anyone = json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": "*"}});
    let guarded = |operator, key, value| with_key(anyone.clone(), operator, key, value);
    gives(&[guarded("StringEquals", "sts:ExternalId", "x")], &["open-trust warning"]);
    gives(
        &[guarded("ArnLike", "aws:PrincipalArn", "arn:aws:iam::*:role/ci")],
        &["open-trust warning"],
    );
    gives(&[guarded("ArnLike", "aws:PrincipalArn", "arn:aws:iam::111122223333:role/ci-*")], &[]);
    gives(&[guarded("StringEquals", "aws:PrincipalAccount", "${ACCOUNT_ID}")], &[]);

    let issuer = "oidc.eks.eu-west-1.amazonaws.com/id/A1";
    let provider = format!("arn:aws:iam::111122223333:oidc-provider/{issuer}");
    let pods = json!({"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity", "Principal": {"Federated": provider}});
    let subject = |value| with_key(pods.clone(), "StringLike", &format!("{issuer}:sub"), value);
    gives(std::slice::from_ref(&pods), &["oidc-without-subject warning"]);
    gives(&[subject("system:serviceaccount:*")], &["oidc-without-subject warning"]);
    gives(&[subject("system:serviceaccount:kube-system:*")], &[]);
}

#[test]
fn arns_are_held_against_their_formats() {
    let parameter = |account| format!("arn:aws:ssm:eu-west-1:{account}:parameter/aws/service/*");
    gives(&[allow("ssm:GetParameter", parameter("111122223333"))], &["arn-field-mismatch warning"]);
    gives(&[allow("ssm:GetParameter", parameter(""))], &[]);
    gives(
        &[allow("s3:ListBucket", "arn:aws:s3:eu-west-1::reports")],
        &["arn-field-mismatch warning"],
    );
    gives(
        &[allow("sqs:SendMessage", "arn:aws:sqs:::jobs")],
        &["arn-field-mismatch note", "arn-field-mismatch warning"],
    );
    gives(&[allow("s3:ListBucket", "arn:aws:s3:::reports/*")], &["resource-mismatch warning"]);
    gives(&[allow("ec2:Describe*", "arn:aws:sqs:*:*:jobs")], &["resource-mismatch warning"]);
    gives(&[allow("s3:ListAllMyBuckets", "arn:aws:s3:::*")], &[]);
    gives(&[allow("s3:GetObject", "${OBJECTS}")], &[]);
    gives(&[allow("iam:GetRole", "arn:aws:iam::${aws:PrincipalAccount}:role/a")], &[]);
}

#[test]
fn a_slip_is_an_error_and_a_name_that_may_be_new_is_a_warning() {
    gives(&[allow("ec2:RunInstance", "*")], &["unknown-action error"]);
    gives(&[allow("ec3:Describe*", "*")], &["unknown-action error"]);
    gives(&[allow("ec2:TeleportInstances", "*")], &["unknown-action warning"]);
    gives(&[allow("EC2:describesubnets", "*")], &[]);
}

#[test]
fn size_is_held_against_the_quota_for_the_kind() {
    let bucket = |number| allow("s3:ListBucket", format!("arn:aws:s3:::bucket-{number:04}"));
    let statements = |count| (0..count).map(bucket).collect::<Vec<_>>();
    gives(&statements(70), &[]);
    gives(&statements(80), &["policy-too-large warning"]);
    gives(&statements(130), &["policy-too-large error"]);
}
