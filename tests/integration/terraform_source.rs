//! Terraform source: expressions, variables, modules and policy documents.

use crate::common::{Run, Scratch, iamcheck, root};
use serde_json::{Value, json};

const ROLE: &str = r#"
resource "aws_iam_role" "app" {
  name = "app"
}
"#;

/// A policy with one statement, whose `Resource` is `expression`.
fn policy_on(expression: &str) -> String {
    format!(
        r#"
resource "aws_iam_policy" "p" {{
  name   = "p"
  policy = jsonencode({{
    Version   = "2012-10-17"
    Statement = [{{ Effect = "Allow", Action = "s3:GetObject", Resource = {expression} }}]
  }})
}}
"#
    )
}

fn module(text: &str) -> Scratch {
    Scratch::with(&[("main.tf", text)])
}

fn show(scratch: &Scratch, flags: &[&str]) -> Value {
    scratch.run(&[&["show", ".", "--format", "json"], flags].concat()).exits(0).json()
}

fn resource(scratch: &Scratch, flags: &[&str]) -> Value {
    show(scratch, flags)["policies"][0]["document"]["Statement"][0]["Resource"].clone()
}

fn get_object(scratch: &Scratch, bucket: &str, flags: &[&str]) -> Run {
    let object = format!("arn:aws:s3:::{bucket}/key");
    scratch.run(
        &[&["simulate", ".", "--action", "s3:GetObject", "--resource", &object], flags].concat(),
    )
}

fn fixture(name: &str) -> (Value, Value) {
    let folder = format!("tests/fixtures/terraform/{name}");
    let expected = std::fs::read_to_string(root().join(&folder).join("expected.json")).unwrap();
    let shown = iamcheck(&["show", &format!("{folder}/main.tf"), "--format", "json"]).json();
    (shown, serde_json::from_str(&expected).unwrap())
}

#[test]
fn expressions_give_what_terraform_gives() {
    for name in ["functions", "types"] {
        let (shown, expected) = fixture(name);
        for (case, value) in expected.as_object().unwrap() {
            assert_eq!(&shown["policies"][0]["document"]["Id"][case], value, "{name}: {case}");
        }
    }
}

#[test]
fn documents_are_rendered_as_the_provider_renders_them() {
    let (shown, expected) = fixture("document-rules");
    let policies = shown["policies"].as_array().unwrap().iter();
    let by_name =
        policies.map(|policy| (policy["name"].as_str().unwrap(), policy["document"].clone()));
    assert_eq!(by_name.collect::<Value>(), expected);
}

#[test]
fn a_result_that_depends_on_a_hole_is_never_guessed() {
    let variables = "variable \"name\" { type = string }\nvariable \"text\" { type = string }\n";
    let cases = [
        (r#"lower("A-${var.name}")"#, "a-{{lower(var.name)}}"),
        (r#"replace("https://x/${var.name}", "https://", "")"#, "x/{{var.name}}"),
        (r#"replace("a-${var.name}", "-", "_")"#, r#"a_{{replace(var.name, "-", "_")}}"#),
        (r#"replace(var.text, "ab", "")"#, r#"{{replace(var.text, "ab", "")}}"#),
        (r#"replace("a:provider/${var.name}", "/^(.*provider/)/", "")"#, "{{var.name}}"),
        (r#"split("/", "a/${var.name}/b")[2]"#, "b"),
        (r#"substr("abc${var.name}", 0, 2)"#, "ab"),
        ("substr(var.name, 0, 2)", "{{substr(var.name, 0, 2)}}"),
        ("md5(var.name)", "{{md5(var.name)}}"),
        (r#""n${length(var.name)}""#, "n{{length(var.name)}}"),
        (r#"length(var.name) > 0 ? "yes" : "no""#, "yes"),
        (r#"var.name == "" ? "yes" : "no""#, "no"),
        (r#"coalesce(var.name, "other")"#, "{{var.name}}"),
        (r#"jsondecode(jsonencode({ (var.name) = "v" }))[var.name]"#, "v"),
    ];
    let list: Vec<_> = cases.iter().map(|(expression, _)| *expression).collect();
    let scratch = module(&(policy_on(&format!("[{}]", list.join(",\n"))) + variables));
    assert_eq!(resource(&scratch, &[]), json!(cases.map(|(_, expected)| expected)));

    for expression in [
        r#"split("/", var.text)[0]"#,
        r#"var.name == "prod" ? "a" : "b""#,
        r#"lookup({ prod = "a" }, var.name, "b")"#,
        r#"try({ prod = "a" }[var.name], "b")"#,
        r#"can(regex("^p", var.name)) ? "a" : "b""#,
        r#"sort(["m", var.name])[0]"#,
        r#"coalesce(var.text, "b")"#,
        "uuid()",
    ] {
        let found = resource(&module(&(policy_on(expression) + variables)), &[]);
        assert!(found.as_str().unwrap().starts_with("{{unknown: "), "{expression} gave {found}");
    }
}

#[test]
fn an_unknown_condition_leaves_the_other_statements_of_use() {
    let scratch = module(
        r#"
variable "logs" { type = bool }
variable "extra" { type = list(object({ actions = list(string), not_actions = list(string) })) }
data "aws_iam_policy_document" "d" {
  statement {
    actions   = ["s3:GetObject"]
    resources = concat(["arn:aws:s3:::data/*"], var.logs ? ["arn:aws:s3:::logs/*"] : [])
  }
  dynamic "statement" {
    for_each = var.extra
    content {
      actions     = statement.value.actions
      not_actions = statement.value.not_actions
      resources   = ["arn:aws:s3:::extra/*"]
    }
  }
}
"#,
    );
    get_object(&scratch, "data", &[]).exits(0);
    get_object(&scratch, "logs", &[]).exits(3).says("--var logs=VALUE");
    get_object(&scratch, "logs", &["--var", "logs=true"]).exits(0);
    get_object(&scratch, "extra", &[]).exits(3);
    get_object(&scratch, "extra", &["--var", "extra=[]"]).exits(1);
    get_object(&scratch, "other", &[]).exits(1);
}

#[test]
fn an_attachment_that_may_not_exist_neither_allows_nor_hides_a_deny() {
    let attachment = |count: &str, policy: &str| {
        format!(
            "variable \"on\" {{}}\nresource \"aws_iam_role_policy_attachment\" \"a\" {{\n{count}\n\
             role = aws_iam_role.app.id\npolicy_arn = \"arn:aws:iam::aws:policy/{policy}\"\n}}\n"
        )
    };
    for count in ["count = var.on ? 1 : 0", "for_each = var.on", "for_each = null", "count = [][0]"]
    {
        get_object(&module(&(attachment(count, "AdministratorAccess") + ROLE)), "b", &[]).exits(3);
    }
    let exclusive = "resource \"aws_iam_role_policy_attachments_exclusive\" \"x\" {\n\
                     role_name = \"app\"\npolicy_arns = []\n}\n";
    let scratch = module(&(attachment("", "AdministratorAccess") + ROLE + exclusive));
    get_object(&scratch, "b", &[]).exits(3).says("exclusive list");
    let disabled = attachment("lifecycle {\nenabled = false\n}", "AdministratorAccess");
    get_object(&module(&(disabled + ROLE)), "b", &[]).exits(1);
}

#[test]
fn variables_follow_terraforms_order() {
    let scratch = module(&(policy_on("var.v") + "variable \"v\" { default = \"default\" }\n"));
    assert_eq!(resource(&scratch, &[]), "default");
    scratch.write("terraform.tfvars", "v = \"tfvars\"\n");
    assert_eq!(resource(&scratch, &[]), "tfvars");
    scratch.write("a.auto.tfvars.json", r#"{"v": "${auto}"}"#);
    assert_eq!(resource(&scratch, &[]), "${auto}");
    scratch.write("prod.vars", "v = \"file\"\n");
    assert_eq!(resource(&scratch, &["--var-file", "prod.vars"]), "file");
    assert_eq!(resource(&scratch, &["--var-file", "prod.vars", "--var", "v=flag"]), "flag");
}

#[test]
fn an_empty_default_that_will_not_do_is_a_hole() {
    let named = policy_on(r#""cluster/${var.cluster_name}""#)
        + "variable \"cluster_name\" { default = \"\" }\n";
    assert_eq!(resource(&module(&named), &[]), "cluster/{{var.cluster_name}}");
    let used = "variable \"name\" { default = \"\" }\nresource \"aws_eks_cluster\" \"c\" { name = var.name }\n";
    assert_eq!(
        resource(&module(&(policy_on("resource.aws_eks_cluster.c.name") + used)), &[]),
        "{{var.name}}"
    );
    let issuer = policy_on("var.oidc_arn") + "variable \"oidc_arn\" { default = \"\" }\n";
    assert_eq!(resource(&module(&issuer), &[]), "{{var.oidc_arn}}");
    let null = policy_on(r#""x/${var.team}""#) + "variable \"team\" { default = null }\n";
    assert_eq!(resource(&module(&null), &[]), "x/{{var.team}}");
    let policy =
        "variable \"p\" { default = \"\" }\nresource \"aws_iam_policy\" \"p\" { policy = var.p }\n";
    module(policy).run(&["show"]).exits(0).says("`var.p` has no value");
}

#[test]
fn json_syntax_overrides_and_opentofu_files_are_merged() {
    let scratch = Scratch::with(&[
        (
            "main.tf.json",
            r#"{"//": "note", "variable": {"names": {"type": "list(string)", "default": [1]}},
                "data": {"aws_iam_policy_document": {"d": {"dynamic": {"statement": {
                  "for_each": "${var.names}", "iterator": "name",
                  "content": {"actions": ["s3:*"], "resources": ["${local.a}-${local.b}-${name.value}"]}}}}}}}"#,
        ),
        ("locals.tf", "locals {\n a = \"terraform\"\n b = \"b\"\n}\n"),
        ("locals.tofu", "locals {\n a = \"tofu\"\n b = \"b\"\n}\n"),
        ("a_override.tf", "locals {\n b = \"override\"\n}\n"),
    ]);
    assert_eq!(resource(&scratch, &[]), "tofu-override-1");
}

#[test]
fn providers_give_regions_and_accounts() {
    let scratch = Scratch::with(&[
        (
            "queue/main.tf",
            "resource \"aws_sqs_queue\" \"q\" { name = \"q\" }\noutput \"arn\" { value = aws_sqs_queue.q.arn }\n",
        ),
        (
            "providers.tf",
            r#"
provider "aws" { region = "eu-west-1" }
provider "aws" {
  alias  = "china"
  region = "cn-north-1"
  assume_role { role_arn = "arn:aws-cn:iam::444455556666:role/deploy" }
}
module "here" { source = "./queue" }
module "there" {
  source    = "./queue"
  providers = { aws = aws.china }
}
"#,
        ),
        ("main.tf", &policy_on("[module.here.arn, module.there.arn]")),
    ]);
    let there = "arn:aws-cn:sqs:cn-north-1:444455556666:q";
    assert_eq!(resource(&scratch, &[]), json!(["arn:aws:sqs:eu-west-1:{{account}}:q", there]));
    let flags = ["--region", "us-east-2", "--account", "111122223333"];
    assert_eq!(resource(&scratch, &flags), json!(["arn:aws:sqs:us-east-2:111122223333:q", there]));
}

#[test]
fn a_registry_module_is_read_only_if_it_is_installed_as_asked() {
    let scratch = module("module \"m\" {\n source = \"acme/iam/aws\"\n version = \"~> 2.1\"\n}\n");
    scratch.run(&["check"]).exits(1).says("is not installed").says("terraform init -backend=false");
    scratch.write(".terraform/modules/m/main.tf", ROLE);
    let install = |source: &str, version: &str| {
        let record = json!({"Key": "m", "Source": source, "Version": version, "Dir": ".terraform/modules/m"});
        scratch.write(".terraform/modules/modules.json", json!({"Modules": [record]}).to_string());
        scratch.run(&["show"])
    };
    install("registry.example.com/acme/iam/aws", "2.9.0").says("module.m.aws_iam_role.app");
    install("registry.example.com/acme/iam/aws", "3.0.0")
        .says("installed at 3.0.0, which is not `~> 2.1`");
    install("registry.example.com/other/iam/aws", "2.9.0").says("another source");
}

#[test]
fn a_role_that_is_handed_to_a_missing_module_is_not_complete() {
    let call = |argument| {
        format!("module \"m\" {{\n source = \"acme/thing/aws\"\n {argument}\n}}\n{ROLE}")
    };
    get_object(&module(&call("attach_to = aws_iam_role.app.name")), "b", &[])
        .exits(3)
        .says("may attach");
    let namesake = r#"tags = { "kubernetes.io/role/elb" = 1, cluster = "app" }"#;
    get_object(&module(&call(namesake)), "b", &[]).exits(1);
}

#[test]
fn causes_point_at_the_line_that_was_written() {
    let statement = |bucket: &str| {
        format!(
            "{{\"Version\": \"2012-10-17\", \"Statement\": [{{\n\"Effect\": \"Deny\", \"Action\": \"s3:*\",\n\
             \"Resource\": \"arn:aws:s3:::{bucket}/*\"}}]}}\n"
        )
    };
    let main = format!(
        r#"data "aws_iam_policy_document" "d" {{
  source_policy_documents = [
    file("plain.json"),
    templatefile("t.tftpl", {{ bucket = "template" }}),
    <<-JSON
    {}JSON
    ,
    jsonencode({{ Statement = {{ Effect = "Deny", Action = "s3:*", Resource = "arn:aws:s3:::encoded/*" }} }}),
  ]
  statement {{
    effect    = "Deny"
    actions   = ["s3:*"]
    resources = ["arn:aws:s3:::block/*"]
  }}
}}
"#,
        statement("heredoc")
    );
    let files = [
        ("main.tf", &*main),
        ("plain.json", &statement("plain")),
        ("t.tftpl", &statement("${bucket}")),
    ];
    let scratch = Scratch::with(&files);
    for (bucket, file, lines) in [
        ("plain", "plain.json", 1..=3),
        ("template", "t.tftpl", 1..=3),
        ("heredoc", "main.tf", 6..=8),
        ("encoded", "main.tf", 11..=11),
        ("block", "main.tf", 13..=16),
    ] {
        let cause = &get_object(&scratch, bucket, &["--format", "json"]).exits(1).json()["results"]
            [0]["causes"][0];
        assert!(
            cause["file"] == file && lines.contains(&cause["line"].as_u64().unwrap()),
            "{bucket}: {cause}"
        );
    }
}

#[test]
fn silent_losses_are_reported_where_they_touch_a_policy() {
    let scratch = module(
        r#"
locals {
  tags = { a = 1, a = 2 }
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = "ec2:CreateVolume"
      Resource = "arn:aws:ec2:*:*:volume/*"
      Condition = {
        StringEquals    = { "aws:RequestTag/team" = "a" }
        StringEquals    = { "ec2:VolumeType" = "gp3" }
        NumericLessThan = { "ec2:VolumeSize" = 100 }
      }
    }]
  })
}
data "aws_iam_policy_document" "d" {
  source_policy_documents = [local.policy]
}
resource "aws_iam_policy" "p" {
  name   = "p"
  policy = data.aws_iam_policy_document.d.json
  tags   = local.tags
}
"#,
    );
    scratch.run(&["check"]).exits(1).snapshot("terraform_silent_losses");
}

#[test]
fn the_cluster_and_its_workloads_are_read() {
    iamcheck(&["show", "tests/fixtures/terraform/cluster"]).exits(0).snapshot("terraform_cluster");
}

#[test]
fn runaway_input_is_refused_by_name() {
    let chain = |link: &str, length: usize| {
        let links = (0..length)
            .map(|n| format!("a{n} = {}\n", link.replace('#', &format!("local.a{}", n + 1))));
        format!(
            "locals {{\n{}a{length} = \"\\\"\"\n}}\n{}",
            links.collect::<String>(),
            policy_on("local.a0")
        )
    };
    for (text, message) in [
        (
            format!("locals {{\na = local.b\nb = local.a\n}}\n{}", policy_on("local.a")),
            "depends on itself",
        ),
        ("module \"m\" { source = \"./\" }\n".to_owned(), "calls itself"),
        (ROLE.repeat(2), "defined twice"),
        ("resource \"aws_iam_role\" \"r\" { count = 1e9 }\n".to_owned(), "limit of 50000"),
        (chain("try(lower(#), 1)", 3000), "limit of 2000 levels"),
        (chain("[#]", 200), "limit of 128 levels"),
        (chain("[#, #]", 60), "limit of 32 MB"),
        (chain("\"${#}${#}\"", 60), "limit of 32 MB"),
        (policy_on(r#"format("%999999999999s", "")"#), "limit of 32 MB"),
        (
            policy_on("[for a in range(999) : chomp(format(\"%9999999s\", a)) == \"\"]"),
            "limit of 5000000 steps",
        ),
        (policy_on(r#""${aws:username}""#), "$${aws:username}"),
    ] {
        module(&text).run(&["show"]).exits(2).says(message);
    }
}

#[test]
fn a_mistake_elsewhere_does_not_stop_the_run() {
    let others = r#"
resource "aws_instance" "i" {
  count = 1e9
  ami   = local.undeclared[3]
}
resource "aws_instance" "i" {}
resource "kubectl_manifest" "m" { yaml_body = file("missing.yaml") }
"#;
    get_object(&module(&(policy_on("\"*\"") + others)), "b", &[]).exits(0);
}

#[test]
fn files_outside_the_tree_are_not_read() {
    let outside = Scratch::with(&[("secret.txt", "hunter2"), ("main.tf", ROLE)]);
    let folder = outside.path().display().to_string().replace('\\', "/");
    let read = module(&policy_on(&format!("try(file(\"{folder}/secret.txt\"), \"\")")));
    read.run(&["show"]).exits(2).says("outside the repository").never_says("hunter2");
    assert_eq!(resource(&read, &["--allow-outside"]), "hunter2");
    let name = outside.path().file_name().unwrap().to_str().unwrap();
    let call = module(&format!("module \"m\" {{ source = \"../{name}\" }}\n"));
    call.run(&["show"]).exits(2).says("outside the repository");
}
