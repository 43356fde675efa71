//! Findings and fixes for what lies in a downloaded module.

use crate::common::{Scratch, list};
use crate::registry::{Registry, allowing, call, role};

const SEND: &str = "--action sqs:SendMessage --resource arn:aws:sqs:us-east-1:111122223333:jobs";
const READS: &str = r#"{ Effect = "Allow", Action = ["ec2:DescribeImages"], Resource = "*" }"#;
const SENDS: &str = r#"{ Effect = "Allow", Action = ["sqs:SendMessage"], Resource = "arn:aws:sqs:us-east-1:111122223333:jobs" }"#;
const OUTPUT: &str = "output \"role_name\" {\n  value = aws_iam_role.this.name\n}\n";

/// The module of the role `app`, with these statements and variables.
fn module(statements: &str, variables: &[(&str, &str)]) -> String {
    let variables = variables
        .iter()
        .map(|(name, default)| format!("variable \"{name}\" {{\n  default = {default}\n}}\n"));
    role("\"app\"", statements) + OUTPUT + &variables.collect::<String>()
}

/// Publishes the versions, fixes a call to the first, and gives the call as it then is.
#[track_caller]
fn fixed(versions: &[(&str, &str)], block: &str) -> String {
    let registry = Registry::new();
    for (tag, text) in versions {
        registry.publish("iam", tag, &[("main.tf", text)]);
    }
    let project = Scratch::with(&[("main.tf", block)]);
    registry.run(&project, &format!("simulate . --fetch {SEND}")).exits(1).says("verified fix");
    registry.run(&project, &format!("fix . --fetch --write {SEND}")).exits(0);
    registry.go_offline();
    registry.run(&project, &format!("simulate . {SEND}")).exits(0);
    project.read("main.tf")
}

fn first_call() -> String {
    call("app", "acme/iam/aws", "1.0.0")
}

fn with_argument(argument: &str) -> String {
    first_call().replace("}\n", &format!("\n  {argument}\n}}\n"))
}

#[test]
fn a_switch_comes_before_an_upgrade_and_must_not_allow_everything() {
    let admin = r#"{ Effect = "Allow", Action = ["sqs:SendMessage", "*"], Resource = "*" }"#;
    let statements =
        format!("concat([{READS}], var.admin ? [{admin}] : [], var.send ? [{SENDS}] : [])");
    let first = module(&statements, &[("admin", "false"), ("send", "false")]);
    let versions = [("v1.0.0", &*first), ("v1.1.0", &module(&format!("[{READS}, {SENDS}]"), &[]))];
    assert_eq!(fixed(&versions, &first_call()), with_argument("send = true"));
    assert_eq!(fixed(&versions, &with_argument("send = false")), with_argument("send = true"));
}

#[test]
fn a_list_keeps_its_default_and_its_entries() {
    let statements =
        r#"[{ Effect = "Allow", Action = "sqs:SendMessage", Resource = var.queue_arns }]"#;
    let (old, new) = (
        "\"arn:aws:sqs:us-east-1:111122223333:old\"",
        "\"arn:aws:sqs:us-east-1:111122223333:jobs\"",
    );
    let versions = [("v1.0.0", &*module(statements, &[("queue_arns", &format!("[{old}]"))]))];
    let longer = with_argument(&format!("queue_arns = [\n    {old},\n    {new},\n  ]"));
    assert_eq!(fixed(&versions, &first_call()), longer);
    let given = with_argument(&format!("queue_arns = [{old}]"));
    assert_eq!(fixed(&versions, &given), with_argument(&format!("queue_arns = [{old}, {new}]")));
}

#[test]
fn statements_are_given_to_a_module_that_takes_them_whole() {
    let taking = |resource: &str| {
        let more = format!(
            r#"[for s in var.extra_statements : {{ Effect = "Allow", Action = s.actions, Resource = {resource} }}]"#
        );
        module(&format!("concat([{READS}], {more})"), &[("extra_statements", "[]")])
    };
    let given = fixed(&[("v1.0.0", &taking("s.resources"))], &first_call());
    assert!(given.contains("extra_statements = [\n    {\n      sid "), "{given}");
    let widened = fixed(&[("v1.0.0", &taking("\"*\""))], &first_call());
    assert!(!widened.contains("extra_statements") && widened.contains("aws_iam_role_policy"));
}

#[test]
fn the_lowest_version_that_cures_it_is_chosen() {
    let [old, new] = [format!("[{READS}]"), format!("[{READS}, {SENDS}]")].map(|x| module(&x, &[]));
    let tags = ["v1.0.0", "v1.1.0", "v2.0.0", "v2.1.0", "v2.2.0", "v2.10.0", "v3.0.0"];
    let versions: Vec<_> =
        tags.into_iter().zip([&*old, &old, &old, &new, &new, &new, &new]).collect();
    assert_eq!(fixed(&versions, &first_call()), call("app", "acme/iam/aws", "2.1.0"));
    let by_ref = |tag| call("app", &format!("github.com/acme/terraform-aws-iam?ref={tag}"), "");
    assert_eq!(fixed(&versions, &by_ref("v1.0.0")), by_ref("v2.1.0"));
}

#[test]
fn a_policy_of_the_users_own_is_written_if_no_version_takes_the_call() {
    let first = module(&format!("[{READS}]"), &[("path", "\"/\"")]);
    let renamed = module(&format!("[{READS}, {SENDS}]"), &[("role_path", "\"/\"")]);
    let block = with_argument("path = \"/app/\"");
    let policy = r#"
resource "aws_iam_role_policy" "app_additions" {
  name = "app-additions"
  role = module.app.role_name

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid      = "SendMessage"
      Effect   = "Allow"
      Action   = "sqs:SendMessage"
      Resource = "arn:aws:sqs:us-east-1:111122223333:jobs"
    }]
  })
}
"#;
    assert_eq!(fixed(&[("v1.0.0", &first), ("v2.0.0", &renamed)], &block), block + policy);
}

#[test]
fn newer_versions_are_fetched_only_when_asked() {
    let registry = Registry::new();
    for (tag, statements) in
        [("v1.0.0", format!("[{READS}]")), ("v1.1.0", format!("[{READS}, {SENDS}]"))]
    {
        registry.publish("iam", tag, &[("main.tf", &module(&statements, &[]))]);
    }
    let project = Scratch::with(&[("main.tf", &first_call())]);
    registry.run(&project, "fetch").exits(0);
    let offline = registry.run(&project, &format!("fix . {SEND}"));
    offline.exits(1).says("aws_iam_role_policy").says("`iamcheck fix --fetch`").never_says("1.1.0");
}

#[test]
fn a_finding_is_at_the_call_that_has_it_where_a_comment_can_suppress_it() {
    let registry = Registry::new();
    let admin = r#"{ Effect = "Allow", Action = ["*"], Resource = "*" }"#;
    let text =
        role("var.name", &format!("concat([{READS}], var.name == \"admin\" ? [{admin}] : [])"));
    registry.publish("iam", "v1.0.0", &[("main.tf", &(text + "variable \"name\" {}\n"))]);
    let named = |name: &str| {
        with_argument(&format!("name = \"{name}\"")).replace("\"app\"", &format!("\"{name}\""))
    };
    let project = Scratch::with(&[("main.tf", &(named("reader") + &named("admin")))]);
    registry.run(&project, "check --fetch").snapshot("finding_at_a_module_call");
    project.write(
        "main.tf",
        named("reader") + "# iamcheck:ignore full-access meant\n" + &named("admin"),
    );
    registry.run(&project, "check --fail-on warning").exits(0).says("1 suppressed");
}

#[test]
fn a_baseline_holds_whether_the_module_is_installed_fetched_or_upgraded() {
    let (registry, text) = (Registry::new(), allowing(&["*"]));
    registry.publish("iam", "v1.1.0", &[("main.tf", &text)]);
    let project = Scratch::with(&[
        ("main.tf", &first_call()),
        (".terraform/modules/app/main.tf", &text),
        (
            ".terraform/modules/modules.json",
            r#"{"Modules": [{"Key": "app", "Source": "acme/iam/aws", "Version": "1.0.0", "Dir": ".terraform/modules/app"}]}"#,
        ),
    ]);
    let is_excused = |flags: &str| {
        let run = registry.run(&project, &format!("check --format json {flags}"));
        list(&run.json()["findings"]).is_empty()
    };
    assert!(!is_excused(""));
    // As release 0.1.0 wrote it.
    project.write("iamcheck-baseline.toml", OLD_BASELINE);
    assert!(is_excused(""));
    registry.run(&project, "check --write-baseline").exits(0);
    project.write("main.tf", call("app", "acme/iam/aws", "1.1.0"));
    assert!(is_excused("--fetch"));
}

#[test]
fn a_cluster_name_that_the_caller_leaves_null_is_open() {
    let statements = r#"[{ Effect = "Allow", Action = "eks:DescribeCluster", Resource = "arn:aws:eks:*:*:cluster/${var.cluster_name}" }]"#;
    let project = Scratch::with(&[
        ("addon/main.tf", &module(statements, &[("cluster_name", "null")])),
        ("example/main.tf", &call("addon", "../addon", "")),
    ]);
    project.run(&["show", "-v"]).exits(0).says("cluster/{{var.cluster_name}}");
    project.run(&["check", "-v"]).says("is not given it").never_says("null cannot");
}

#[test]
fn a_for_expression_may_break_its_lines_anywhere() {
    let statements = r#"[for kind in ["Images", "Vpcs"] : kind == "Images" ? # the first
      { Effect = "Allow", Action = "ec2:DescribeImages", Resource = "*" } :
      { Effect = "Allow", Action = "ec2:Describe${kind}", Resource = "*" }
      if kind != ""
        && kind != "Tags"
    ]"#;
    for line_end in ["\n", "\r\n"] {
        let text = module(statements, &[]).replace('\n', line_end);
        let run = Scratch::with(&[("main.tf", &text)]).run(&["show", "-v"]);
        run.exits(0).says("ec2:DescribeImages").says("ec2:DescribeVpcs");
    }
}

const OLD_BASELINE: &str = r#"version = 1

[[finding]]
file = ".terraform/modules/app/main.tf"
rule = "full-access"
fingerprint = "fb88a390eea2812f"
message = "this statement allows every action on every resource"
"#;
