//! Policies outside IAM's own resources: those found by shape, and the formats that make roles.

use serde_json::Value;

use crate::common::{Scratch, allow, document, list, text};

const TRUST: &str = r#"{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"Service": "pods.eks.amazonaws.com"}, "Action": "sts:AssumeRole"}]}"#;

fn reads(bucket: &str) -> String {
    document([allow("s3:GetObject", format!("arn:aws:s3:::{bucket}/*"))]).to_string()
}

/// The exit code for reading from `bucket`.
fn read_as(scratch: &Scratch, role: &str, bucket: &str) -> i32 {
    let request = format!("--action s3:GetObject --resource arn:aws:s3:::{bucket}/key");
    scratch.simulate(&format!(". --role {role} {request}"), &[]).code
}

fn shown(scratch: &Scratch) -> Value {
    scratch.run(&["show", "--format", "json"]).exits(0).json()
}

fn names(items: &Value) -> Vec<&str> {
    list(items).iter().map(|item| text(&item["name"])).collect()
}

#[test]
fn a_policy_found_by_shape_is_linted_and_compared_but_grants_nothing() {
    let source = format!(
        r#"locals {{ text = jsonencode({}) }}
resource "aws_iam_role" "app" {{
  name               = "app"
  assume_role_policy = jsonencode({TRUST})
}}
resource "vault_aws_secret_backend_role" "app" {{
  text      = local.text
  unrelated = file("absent.txt")
}}
module "queue" {{
  source = "example/queue/aws"
  extra  = [{{ Effect = "Allow", Action = "sqs:SendMesage", Resource = "*" }}]
}}
"#,
        reads("a")
    );
    let scratch = Scratch::with(&[("main.tf", &source)]);
    let found = &shown(&scratch)["found_policies"];
    assert_eq!(names(found), ["vault_aws_secret_backend_role.app.text", "module.queue.extra"]);
    scratch.run(&["check"]).says("sqs:SendMessage").never_says("absent.txt");
    assert_eq!(read_as(&scratch, "app", "a"), 1);

    let object = |bucket| {
        format!("apiVersion: a.io/v1\nkind: Access\nspec: {{policy: '{}'}}\n", reads(bucket))
    };
    let scratch = Scratch::with(&[("old/a.yaml", &object("a")), ("new/a.yaml", &object("*"))]);
    scratch.run(&["diff", "old", "new"]).exits(1);
    scratch.simulate("new --action s3:GetObject --resource arn:aws:s3:::a/key", &[]).exits(3);
}

#[test]
fn sam_makes_a_role_of_a_functions_policies() {
    let template = |more: &str| {
        format!(
            "Transform: AWS::Serverless-2016-10-31
Resources:
  Worker:
    Type: AWS::Serverless::Function
    Properties:
      Policies: [AmazonSQSReadOnlyAccess, {}{more}]
  Extra:
    Type: AWS::IAM::Policy
    Properties: {{PolicyName: extra, Roles: [!Ref WorkerRole], PolicyDocument: {}}}
",
            reads("a"),
            reads("b")
        )
    };
    let scratch = Scratch::with(&[("template.yaml", &template(""))]);
    assert_eq!(["a", "b", "c"].map(|bucket| read_as(&scratch, "Worker", bucket)), [0, 0, 1]);
    scratch.write("template.yaml", template(", S3ReadPolicy: {BucketName: c}"));
    assert_eq!(["a", "c"].map(|bucket| read_as(&scratch, "Worker", bucket)), [0, 3]);
    scratch.run(&["show"]).says("`S3ReadPolicy` is not expanded");
    scratch.run(&["check", "--fail-on", "warning"]).exits(0);
}

#[test]
fn a_serverless_service_has_one_role_with_its_variables_filled() {
    let service = "service: shop
custom: {bucket: '${self:service}-files', actions: [s3:GetObject]}
provider:
  name: aws
  iamRoleStatements:
    - Effect: Allow
      Action: ${self:custom.actions}
      Resource: arn:aws:s3:::${self:custom.bucket}/*
functions:
  a:
    iamRoleStatements: [{Effect: Allow, Action: 'sqs:SendMesage', Resource: !GetAtt Queue.Arn}]
";
    let scratch = Scratch::with(&[("serverless.yml", service)]);
    assert_eq!(read_as(&scratch, "IamRoleLambdaExecution", "shop-files"), 0);
    assert_eq!(names(&shown(&scratch)["roles"]), ["shop-{{stage}}-{{region}}-lambdaRole"]);
    scratch.run(&["check"]).says("sqs:SendMessage");
}

#[test]
fn nested_stacks_take_parameters_and_give_outputs() {
    let child = format!(
        "Parameters: {{Bucket: {{Type: String, Default: unused}}}}
Resources:
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: {TRUST}
      Policies: [{{PolicyName: p, PolicyDocument: !Sub '{}'}}]
Outputs: {{Name: {{Value: !Ref Role}}}}
",
        reads("${Bucket}")
    );
    let body: String = child.lines().map(|line| format!("        {line}\n")).collect();
    let parent = format!(
        "Resources:
  Extra:
    Type: AWS::IAM::Policy
    Properties: {{PolicyName: extra, Roles: [!GetAtt A.Outputs.Name], PolicyDocument: {}}}
  A: {{Type: AWS::CloudFormation::Stack, Properties: {{TemplateURL: parts/role.yaml, Parameters: {{Bucket: a}}}}}}
  B: {{Type: AWS::CloudFormation::Stack, Properties: {{TemplateURL: parts/role.yaml, Parameters: {{Bucket: b}}}}}}
  Set:
    Type: AWS::CloudFormation::StackSet
    Properties:
      Parameters: [{{ParameterKey: Bucket, ParameterValue: c}}]
      TemplateBody: |
{body}",
        reads("extra")
    );
    let scratch = Scratch::with(&[("parent.yaml", &parent), ("parts/role.yaml", &child)]);
    let inventory = shown(&scratch);
    assert_eq!((list(&inventory["roles"]).len(), list(&inventory["found_policies"]).len()), (3, 0));
    assert_eq!(["a", "extra", "b"].map(|bucket| read_as(&scratch, "A/Role", bucket)), [0, 0, 1]);
    assert_eq!(["b", "extra"].map(|bucket| read_as(&scratch, "B/Role", bucket)), [0, 1]);
    assert_eq!(read_as(&scratch, "Set/Role", "c"), 0);
}

#[test]
fn stacks_that_nest_each_other_are_an_error() {
    let nests = |file| {
        format!(
            "Resources:\n  S: {{Type: AWS::CloudFormation::Stack, Properties: {{TemplateURL: {file}}}}}\n"
        )
    };
    let scratch = Scratch::with(&[("a.yaml", &nests("b.yaml")), ("b.yaml", &nests("a.yaml"))]);
    scratch.run(&["check"]).exits(2).says("nested deeper");
}

#[test]
fn a_permission_set_holds_what_is_attached_to_it() {
    let source = format!(
        r#"resource "aws_ssoadmin_permission_set" "read" {{ name = "read" }}
resource "aws_ssoadmin_permission_set_inline_policy" "a" {{
  permission_set_arn = aws_ssoadmin_permission_set.read.arn
  inline_policy      = jsonencode({})
}}
resource "aws_iam_policy" "b" {{
  name   = "b"
  policy = jsonencode({})
}}
resource "aws_ssoadmin_customer_managed_policy_attachment" "b" {{
  permission_set_arn = aws_ssoadmin_permission_set.read.arn
  customer_managed_policy_reference {{ name = "b" }}
}}
"#,
        reads("a"),
        reads("b")
    );
    let scratch = Scratch::with(&[("main.tf", &source)]);
    assert_eq!(["a", "b", "c"].map(|bucket| read_as(&scratch, "read", bucket)), [0, 0, 1]);
}

#[test]
fn ack_and_crossplane_objects_link_by_name_and_by_label() {
    let (a, b) = (reads("a"), reads("b"));
    let ack = format!(
        "apiVersion: iam.services.k8s.aws/v1alpha1
kind: Role
metadata: {{name: role}}
spec:
  name: ack
  assumeRolePolicyDocument: '{TRUST}'
  inlinePolicies: {{a: '{a}'}}
  policyRefs: [{{from: {{name: policy}}}}]
---
apiVersion: iam.services.k8s.aws/v1alpha1
kind: Policy
metadata: {{name: policy}}
spec: {{name: ack-b, policyDocument: '{b}'}}
"
    );
    let object = |kind: &str, metadata: &str, settings: &str| {
        format!(
            "apiVersion: iam.aws.upbound.io/v1beta1\nkind: {kind}\nmetadata: {{{metadata}}}\nspec:\n  forProvider: {{{settings}}}\n"
        )
    };
    let external = "name: role, annotations: {crossplane.io/external-name: crossplane}";
    let link = "roleRef: {name: role}, policyArnSelector: {matchLabels: {reads: b}}";
    let scratch = Scratch::with(&[
        ("ack.yaml", &ack),
        ("role.yaml", &object("Role", external, &format!("assumeRolePolicy: '{TRUST}'"))),
        ("a.yaml", &object("Policy", "name: a, labels: {reads: a}", &format!("policy: '{a}'"))),
        ("b.yaml", &object("Policy", "name: b, labels: {reads: b}", &format!("policy: '{b}'"))),
        ("link.yaml", &object("RolePolicyAttachment", "name: link", link)),
    ]);
    assert_eq!(["a", "b", "c"].map(|bucket| read_as(&scratch, "ack", bucket)), [0, 0, 1]);
    assert_eq!(["a", "b"].map(|bucket| read_as(&scratch, "crossplane", bucket)), [1, 0]);
    assert_eq!(list(&shown(&scratch)["found_policies"]).len(), 0);
}

#[test]
fn a_composition_is_linted_and_listed() {
    let composition = r#"apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: reader}
spec:
  resources:
    - base: {apiVersion: iam.aws.upbound.io/v1beta1, kind: Policy}
      patches:
        - combine:
            string:
              fmt: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:GetObjekt", "Resource": "%s"}]}'
"#;
    let scratch = Scratch::with(&[("c.yaml", composition)]);
    scratch.run(&["check"]).says("`s3:GetObject`").never_says("invalid-arn");
    scratch.run(&["show"]).says("crossplane render");
}

#[test]
fn programs_and_downloads_are_named_as_not_read() {
    let script = "curl -fsSL https://example.invalid/v1/stack.yaml > t\naws cloudformation deploy --template-file t\n";
    let scratch =
        Scratch::with(&[("app/cdk.json", r#"{"app": "node app.js"}"#), ("up.sh", script)]);
    scratch.run(&["show"]).exits(0).says("cdk synth").says("the template `stack.yaml`");
}
