//! Each input format, as `show` prints it.

use crate::common::{Run, Scratch, iamcheck, list, root, run_in, text};
use serde_json::{Value, json};

fn show(arguments: &[&str]) -> Run {
    run_in(&root().join("tests/fixtures/load"), &[&["show"], arguments].concat(), "")
}

fn shown(arguments: &[&str]) -> Value {
    show(&[arguments, &["--format", "json"]].concat()).exits(0).json()
}

fn names(items: &Value) -> Vec<&str> {
    list(items).iter().map(|item| text(&item["name"])).collect()
}

#[test]
fn cloudformation_is_evaluated() {
    show(&["template.yaml", "--verbose"]).exits(0).snapshot("show_cloudformation");
    show(&["template.yaml", "--format", "markdown"]).exits(0).snapshot("show_markdown");
}

#[test]
fn parameters_decide_conditions() {
    let role =
        &shown(&["template.yaml", "--var", "Stage=dev", "--region", "cn-north-1"])["roles"][0];
    assert_eq!(role["arn"], "arn:aws-cn:iam::{{account}}:role/worker-dev");
    assert_eq!(role["boundary"], Value::Null);
    assert_eq!(names(&role["policies"]), ["work", "AdministratorAccess"]);
}

#[test]
fn a_policy_under_an_open_condition_never_surely_allows() {
    let arguments = [
        "simulate",
        "tests/fixtures/load/template.yaml",
        "--cluster",
        "demo",
        "--action",
        "ec2:DeleteTags",
        "--resource",
        "arn:aws:ec2:us-east-1:111122223333:instance/i-1",
        "--region",
        "us-east-1",
        "--resource-tag",
        "kubernetes.io/cluster/demo=owned",
        "--account",
        "111122223333",
    ];
    iamcheck(&arguments).exits(3).says("Debugging");
    iamcheck(&[&arguments[..], &["--var", "Debug=yes"]].concat()).exits(0);
    iamcheck(&[&arguments[..], &["--var", "Debug=no"]].concat()).exits(1);
}

#[test]
fn parameter_files_of_every_form_are_read() {
    let template = root().join("tests/fixtures/load/template.yaml").display().to_string();
    for (name, text) in [
        ("a.json", r#"[{"ParameterKey": "Stage", "ParameterValue": "dev"}]"#),
        ("b.json", r#"{"Parameters": {"Stage": "dev"}}"#),
        ("c.json", r#"["Stage=dev"]"#),
        ("d.yaml", "Stage: dev"),
        (".env", "export Stage='dev'\r\n"),
    ] {
        Scratch::with(&[(name, text)])
            .run(&["show", &template, "--var-file", name])
            .exits(0)
            .says("worker-dev");
    }
}

fn role_with(properties: &str) -> String {
    format!(
        "AWSTemplateFormatVersion: 2010-09-09\nResources:\n  Role:\n    Type: AWS::IAM::Role\n    Properties:\n      \
         AssumeRolePolicyDocument: {{Statement: []}}\n      {properties}\n"
    )
}

#[test]
fn mistakes_in_a_template_are_told_at_their_place() {
    for (properties, expected) in [
        ("RoleName: !Sub ${AWS::Regoin}", "did you mean `AWS::Region`?"),
        ("RoleName: !Sub ${aws:username}", "${!aws:username}"),
        ("RoleName: !Ref Role", "depends on itself"),
        ("RoleName: !If [Missing, a, b]", "no condition `Missing`"),
        (
            "Policies: [{PolicyName: p, PolicyDocument: !Sub '{\"Statement\": [],}'}]",
            "trailing comma",
        ),
    ] {
        let scratch = Scratch::with(&[("t.yaml", &role_with(properties))]);
        scratch.run(&["show", "t.yaml"]).exits(2).says(expected).says("t.yaml:7:");
    }
}

#[test]
fn a_template_that_expands_without_end_names_the_limit() {
    let chain = |uses: usize, length: usize| {
        let queue = |n: usize| {
            let name = format!("${{Q{}.QueueName}}", n + 1).repeat(uses);
            format!("  Q{n}: {{Type: AWS::SQS::Queue, Properties: {{QueueName: !Sub '{name}'}}}}\n")
        };
        let last = format!(
            "  Q{length}: {{Type: AWS::SQS::Queue, Properties: {{QueueName: {}}}}}\n",
            "q".repeat(100_000)
        );
        format!("Resources:\n{}{last}", (0..length).map(queue).collect::<String>())
    };
    Scratch::with(&[("t.yaml", &chain(10, 12))]).run(&["show"]).exits(2).says("limit of 64 MB");
    // Several files are read on other threads, whose stacks are smaller.
    let deep = chain(1, 500);
    let files = ["a.yaml", "b.yaml", "c.yaml", "d.yaml"].map(|name| (name, deep.as_str()));
    Scratch::with(&files).run(&["show"]).exits(2).says("limit of 160 levels");
}

#[test]
fn loops_are_unrolled() {
    let template = "Transform: AWS::LanguageExtensions
Resources:
  Fn::ForEach::Teams:
    - Team
    - [red-1, blue]
    - Role&{Team}:
        Type: AWS::IAM::Role
        Properties: {RoleName: !Ref Team, AssumeRolePolicyDocument: {Statement: []}}
";
    let run = Scratch::with(&[("t.yaml", template)]).run(&["show", "--format", "json"]);
    assert_eq!(names(&run.json()["roles"]), ["red-1", "blue"]);
}

#[test]
fn cdk_stacks_join_by_their_exports() {
    show(&["cdk", "--role", "Karpenter/ControllerRole", "--verbose"]).exits(0).snapshot("show_cdk");
}

#[test]
fn eksctl_roles_have_their_defaults() {
    show(&["cluster.yaml"]).exits(0).snapshot("show_eksctl");
}

#[test]
fn what_eksctl_generates_is_unknown_only_for_its_own_services() {
    let simulate = |action| {
        let role = "kube-system/dns";
        iamcheck(&[
            "simulate",
            "tests/fixtures/load/cluster.yaml",
            "--role",
            role,
            "--action",
            action,
            "--resource",
            "*",
        ])
    };
    simulate("route53:ListHostedZones").exits(0);
    simulate("elasticloadbalancing:DescribeTags").exits(3);
    simulate("s3:ListAllMyBuckets").exits(1);
}

#[test]
fn manifests_become_settings() {
    show(&["manifests.yaml"]).exits(0).snapshot("show_manifests");
}

#[test]
fn only_the_default_version_of_an_accounts_policy_counts() {
    let role = &shown(&["account.json", "--role", "demo-karpenter-controller"])["roles"][0];
    let policies = list(&role["policies"]).iter();
    let compute = policies.filter(|policy| policy["name"] == "demo-karpenter-controller-compute");
    let statements: Vec<_> =
        compute.map(|policy| policy["document"]["Statement"].as_array().map(Vec::len)).collect();
    assert_eq!(statements, [Some(7)]);
    assert_eq!(role["boundary"]["Statement"][0]["Sid"], "StayInRegion");
}

#[test]
fn outputs_of_several_commands_make_one_role() {
    show(&["cli"]).exits(0).snapshot("show_cli_outputs");
}

#[test]
fn a_user_has_the_policies_of_its_groups() {
    let document = "%7B%22Statement%22%3A%5B%7B%22Effect%22%3A%22Allow%22%2C%22Action%22%3A%22s3%3A*%22%2C%22Resource%22%3A%22*%22%7D%5D%7D";
    let dump = json!({
        "UserDetailList": [{"Path": "/", "UserName": "ci", "Arn": "arn:aws:iam::111122223333:user/ci", "GroupList": ["readers", "absent"]}],
        "GroupDetailList": [{
            "Path": "/", "GroupName": "readers", "Arn": "arn:aws:iam::111122223333:group/readers",
            "GroupPolicyList": [{"PolicyName": "buckets", "PolicyDocument": document}],
            "AttachedManagedPolicies": [{"PolicyArn": "arn:aws:iam::aws:policy/PolicyOfNextYear"}],
        }],
        "IsTruncated": true,
    });
    let run = run_in(root(), &["show", "-", "--format", "json"], &dump.to_string());
    run.exits(0)
        .says("one page of a longer listing")
        .says("the group `absent` is not in the inputs");
    let policies = &run.json()["users"][0]["policies"];
    assert_eq!(names(policies), ["buckets", "PolicyOfNextYear", "absent"]);
    assert_eq!(policies[0]["document"]["Statement"][0]["Action"], "s3:*");
}

#[test]
fn the_clis_text_output_is_refused() {
    let text = "ROLE\tarn:aws:iam::111122223333:role/a\t/\ta\nSTATEMENT\tsts:AssumeRole\tAllow\n";
    Scratch::with(&[("role.txt", text)]).run(&["show", "role.txt"]).exits(2).says("--output json");
}

const POLICY: &str = include_str!("../fixtures/load/policy.json");

#[test]
fn a_policy_reads_the_same_however_it_was_saved() {
    let expected: Value = serde_json::from_str(POLICY).unwrap();
    let minified = expected.to_string();
    let encoded: String = POLICY
        .bytes()
        .map(|byte| {
            if byte.is_ascii_alphanumeric() {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        })
        .collect();
    let utf16 = format!("\u{feff}{POLICY}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let yaml = "Version: 2012-10-17\nStatement:\n- Sid: Read\n  Effect: Allow\n  Action: [s3:GetObject, s3:ListBucket]\n  Resource:\n  - arn:aws:s3:::reports\n  - arn:aws:s3:::reports/${aws:username}/*\n";
    let forms: [(&str, Vec<u8>); 12] = [
        ("bom.json", format!("\u{feff}{}", POLICY.replace('\n', "\r\n")).into()),
        ("utf16.json", utf16),
        ("no-ending", minified.clone().into()),
        ("encoded.txt", encoded.clone().into()),
        ("form.txt", encoded.replace("%20", "+").into()),
        ("policy.yml", yaml.into()),
        ("string.json", json!(POLICY).to_string().into()),
        ("bucket.json", json!({"Policy": minified}).to_string().into()),
        ("heredoc.sh", format!("cat << EOF > p.json\n{}EOF\n", POLICY.replace('$', "\\$")).into()),
        ("echo.sh", format!("echo '{}' > p.json\n", POLICY.trim()).into()),
        ("notes.md", format!("# Access\n\n```json\n{POLICY}```\n").into()),
        ("p.json.tftpl", POLICY.replace("${", "$${").into()),
    ];
    for (name, bytes) in forms {
        let scratch = Scratch::with(&[]);
        scratch.write(name, bytes);
        let shown = scratch.run(&["show", name, "--format", "json"]).exits(0).json();
        assert_eq!(shown["policies"][0]["document"], expected, "{name}");
    }
}

#[test]
fn placeholders_are_holes_until_a_flag_fills_them() {
    let policy = r#"{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": ${jsonencode(actions)},
        "Resource": "arn:${AWS_PARTITION}:sqs:$AWS_REGION:<AWS_ACCOUNT_ID>:${CLUSTER_NAME}-{{ suffix }}-${ENV:-dev}"}]}"#;
    let scratch = Scratch::with(&[("p.json", policy)]);
    let show = |flags: &[&str]| scratch.run(&[&["show", "p.json", "--verbose"], flags].concat());
    show(&[])
        .says("arn:aws:sqs:{{region}}:{{account}}:{{CLUSTER_NAME}}-{{suffix}}-dev")
        .says("{{unknown:");
    show(&[
        "--region",
        "us-gov-west-1",
        "--account",
        "111122223333",
        "--cluster",
        "a",
        "--var",
        "suffix=b",
        "--var",
        "ENV=c",
    ])
    .says("arn:aws-us-gov:sqs:us-gov-west-1:111122223333:a-b-c");
}

#[test]
fn a_script_gives_its_policies_and_nothing_else() {
    let script = r#"size=$((1 << bits))
awk '{print $1}' list | jq '{"Version": "2012-10-17", "Statement": .}'
cat <<-END > queue.json
	{"Statement": [{"Effect": "Allow", "Action": "sqs:*", "Resource": "arn:aws:sqs:*:$(whoami):$queue"}]}
	END
echo '{"Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": "arn:aws:s3:::'"$bucket"'/*"}]}' > bucket.json
"#;
    let shown =
        Scratch::with(&[("setup.sh", script)]).run(&["show", "--format", "json"]).exits(0).json();
    assert_eq!(names(&shown["policies"]), ["queue.json", "bucket.json"]);
    assert_eq!(shown["holes"], json!(["bucket", "queue", "whoami"]));
}

#[test]
fn a_damaged_policy_is_an_error_even_when_it_was_not_named() {
    for (text, cause) in [
        (POLICY.replace("\"Sid\"", "“Sid”"), "curly quote"),
        (POLICY.replace("*\"]", "*\"],"), "trailing comma"),
        (format!("// ours\n{POLICY}"), "comments are not allowed"),
        (POLICY.chars().take(90).collect(), "ends early"),
        ("Statement:\n- Action: *\n".to_owned(), "in quotes"),
        ("Version:\u{a0}2012-10-17\nStatement: []\n".to_owned(), "no-break space"),
    ] {
        Scratch::with(&[("p.txt", &text)]).run(&["show"]).exits(2).says(cause).says("p.txt:");
    }
}
