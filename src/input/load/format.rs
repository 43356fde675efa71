//! Tells formats apart by their content.

use crate::input::{aws_cli, cloudformation, document, eksctl, kubernetes, policy_file, terraform};
use crate::text::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Policy,
    CloudFormation,
    TerraformExport,
    Eksctl,
    Manifest,
    /// `get-account-authorization-details`.
    Account,
    CliOutput,
}

impl Format {
    pub fn of(document: &Node) -> Option<Self> {
        let tests = [
            (Self::TerraformExport, terraform::is_export as fn(&Node) -> bool),
            (Self::CloudFormation, cloudformation::is_template),
            (Self::Eksctl, eksctl::is_config),
            (Self::Manifest, kubernetes::is_manifest),
            (Self::Policy, policy_file::holds_policies),
            (Self::Account, aws_cli::is_account),
            (Self::CliOutput, aws_cli::is_output),
        ];
        tests.into_iter().find(|(_, test)| test(document)).map(|(format, _)| format)
    }

    /// Whether a file of this format is a scope, rather than one of its folder's loose files.
    pub fn is_scope(self) -> bool {
        matches!(self, Self::CloudFormation | Self::TerraformExport | Self::Eksctl | Self::Account)
    }

    /// Whether `${NAME}` in it stands for something to be filled in.
    pub fn takes_placeholders(self) -> bool {
        matches!(self, Self::Policy | Self::Manifest | Self::Eksctl)
    }
}

/// Words of which every file that matters has one, so that others need not be parsed.
const MARKS: [&str; 19] = [
    "Statement",
    "Effect",
    "2012-10-17",
    "AWS::",
    "eksctl.io",
    "karpenter",
    "ServiceAccount",
    "RoleName",
    "UserName",
    "GroupName",
    "PolicyName",
    "associationArn",
    "AttachedPolicies",
    "DetailList",
    "HelmRelease",
    "argoproj.io",
    "clusterName",
    "terraform_version",
    "amazonaws.com/role-arn",
];

pub fn may_matter(text: &str) -> bool {
    MARKS.iter().any(|mark| text.contains(mark)) || kubernetes::may_matter(text)
}

/// `text` from its first character that is not white space or in a comment.
pub fn after_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let end = if text.starts_with("/*") { "*/" } else { "\n" };
        if !["//", "/*", "#"].iter().any(|mark| text.starts_with(mark)) {
            return text;
        }
        text = text.split_once(end).map_or("", |(_, rest)| rest);
    }
}

/// Whether text that does not parse was meant to be a policy, or to hold some.
pub fn is_meant_for_iam(text: &str) -> bool {
    let start = after_comments(text);
    let has_key = |key: &str| {
        text.match_indices(key).any(|(at, _)| {
            text[at + key.len()..]
                .trim_start_matches(['"', '\'', '”', '“', '’', ' ', '\\'])
                .starts_with(':')
        })
    };
    let has_top_key = |key: &str| {
        text.lines().any(|line| line.strip_prefix(key).is_some_and(|rest| rest.starts_with(':')))
    };
    let is_template = has_key("Resources")
        && ["AWS::IAM::", "PolicyDocument", "KeyPolicy"].iter().any(|mark| text.contains(mark));
    if let Some(inside) = start.strip_prefix('{').filter(|inside| !inside.starts_with(['{', '%'])) {
        let first_key =
            after_comments(inside).trim_start_matches(|c: char| !c.is_ascii_alphabetic());
        let starts_as_ours = FIRST_KEYS.iter().any(|key| first_key.starts_with(key));
        let has_policy =
            has_key("Statement") || text.contains("2012-10-17") || text.contains("%22Statement");
        return is_template
            || (starts_as_ours && has_policy)
            || (has_key("terraform_version") && text.contains("aws_iam_"));
    }
    document::is_percent_encoded(start)
        || has_top_key("Statement")
        || (is_template && has_top_key("Resources"))
        || (has_top_key("apiVersion")
            && ["eksctl.io/v1", "karpenter.sh/v1", "karpenter.k8s.aws/v1"]
                .iter()
                .any(|mark| text.contains(mark)))
}

/// How policies and the AWS CLI's output start.
const FIRST_KEYS: [&str; 8] =
    ["Version", "Statement", "Id", "Role", "Policy", "Policies", "User", "Group"];

/// Whether text has loops or conditions that only Terraform, Helm or Jinja can expand.
pub fn has_directives(text: &str) -> bool {
    let unquoted_action = |line: &str| {
        line.trim_start().starts_with("{{") || line.contains(": {{") || line.contains("- {{")
    };
    text.contains("%{") || text.contains("{%") || text.lines().any(unquoted_action)
}

/// Whether a placeholder stands for whole lines of YAML, whose shape cannot be guessed.
pub fn has_spliced_lines(text: &str) -> bool {
    text.lines().any(|line| line.trim_start().starts_with("${"))
}

pub fn has_node_class(text: &str) -> bool {
    let mut kinds = text.lines().filter_map(|line| line.strip_prefix("kind:"));
    kinds.any(|kind| kind.contains("EC2NodeClass") || kind.contains("AWSNodeTemplate"))
}
