use crate::check::{Example, Group, Rule, RunsOn};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "not-analysed",
    group: Group::Coverage,
    severity: Severity::Error,
    summary: "something that holds IAM was not read",
    explanation: "\
        A module that is known to hold IAM, or that a configured role needs, is not installed; \
        or a policy is in a template language that is not expanded. A pass would mean little, \
        and pre-commit shows nothing of a hook that passes, so this is an error. Pass `--fetch`, \
        run `terraform init -backend=false`, or exclude the file.",
    aws_codes: &[],
    example: Example::File {
        name: "main.tf",
        bad: r#"module "karpenter" {
  source = "terraform-aws-modules/eks/aws//modules/karpenter"
}"#,
        good: r#"module "karpenter" {
  source = "./modules/karpenter"
}"#,
        beside: &[("modules/karpenter/main.tf", r#"variable "cluster_name" { default = "prod" }"#)],
    },
    check: RunsOn::Elsewhere,
};
