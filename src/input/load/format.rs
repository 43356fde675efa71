//! Tells formats apart by their content.

use crate::input::{
    aws_cli, cloudformation, document, eksctl, kubernetes, operators, policy_file, serverless,
    shape, terraform,
};
use crate::text::{Node, Span};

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
    Serverless,
    /// ACK's and Crossplane's objects.
    Operator,
    /// Anything else in which a policy was found by its shape.
    Other,
}

impl Format {
    pub fn of(document: &Node) -> Option<Self> {
        let tests = [
            (Self::TerraformExport, terraform::is_export as fn(&Node) -> bool),
            (Self::CloudFormation, cloudformation::is_template),
            (Self::Serverless, serverless::is_service),
            (Self::Eksctl, eksctl::is_config),
            (Self::Operator, operators::is_object),
            (Self::Manifest, kubernetes::is_manifest),
            (Self::Policy, policy_file::holds_policies),
            (Self::Account, aws_cli::is_account),
            (Self::CliOutput, aws_cli::is_output),
        ];
        tests.into_iter().find(|(_, test)| test(document)).map(|(format, _)| format)
    }

    /// Whether a file of this format is a scope, rather than one of its folder's loose files.
    pub fn is_scope(self) -> bool {
        matches!(
            self,
            Self::CloudFormation
                | Self::Serverless
                | Self::TerraformExport
                | Self::Eksctl
                | Self::Account
        )
    }

    /// Whether `${NAME}` in it stands for something to be filled in.
    pub fn takes_placeholders(self) -> bool {
        matches!(self, Self::Policy | Self::Manifest | Self::Eksctl)
    }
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

/// Whether text that does not parse was meant to be a policy, or to define roles or node classes.
pub fn is_meant_for_iam(text: &str) -> bool {
    let start = after_comments(text);
    let has_line = |key: &str, values: &[&str]| {
        let mut lines = text.lines().filter_map(|line| line.strip_prefix(key));
        lines.any(|rest| values.iter().any(|value| rest.contains(value)))
    };
    let has_key =
        |key: &str| has_line(&format!("{key}:"), &[""]) || text.contains(&format!("\"{key}\""));
    let in_template = ["AWS::IAM::", "PolicyDocument", "KeyPolicy", " Policies:", "\"Policies\""];
    let groups = [
        "eksctl.io/v1",
        "karpenter.sh/v1",
        "karpenter.k8s.aws/v1",
        "eks.amazonaws.com/v1",
        "iam.aws.",
        "iam.services.k8s.aws",
    ];
    shape::is_meant_as_policy(text)
        || document::is_percent_encoded(start)
        || ((start.starts_with('{') || text.starts_with("#{"))
            && (text.contains("\"2012-10-17") || text.contains("%22Statement")))
        || (has_key("Resources") && in_template.iter().any(|mark| text.contains(mark)))
        || (has_key("terraform_version") && text.contains("aws_iam_"))
        || has_line("apiVersion:", &groups)
}

/// Whether a syntax error at `error` may come from what only Terraform, Helm or Jinja can expand.
pub fn is_template(error: &Span) -> bool {
    let text = error.file().text();
    let end =
        text[error.range().start..].find('\n').map_or(text.len(), |at| error.range().start + at);
    let lines = || text[..end].lines().rev().map(str::trim).filter(|line| !line.is_empty());
    // A parser stumbles on the line of a placeholder or the next. CloudFormation's scripts hold anything.
    let reach = if text.contains("AWS::") { 2 } else { usize::MAX };
    lines().take(reach).any(has_directive) || lines().take(2).any(is_placeholder)
}

/// Whether a line is there to be replaced, as with `${TAGS}` for `envsubst` or `__TAGS__` for `sed`.
fn is_placeholder(line: &str) -> bool {
    let is_name =
        |letter: char| letter.is_ascii_uppercase() || letter.is_ascii_digit() || letter == '_';
    line.starts_with("${")
        || (line.contains('_') && line.trim_matches(['$', '@', '%']).chars().all(is_name))
}

/// Whether a line has a loop, a condition or an action of a template language.
pub fn has_directive(line: &str) -> bool {
    let starts_block = |rest: &str| {
        let rest = rest.trim_start_matches(['~', ' ']);
        ["if ", "for ", "else", "end"].iter().any(|word| rest.starts_with(word))
    };
    let is_action =
        line.trim_start().starts_with("{{") || line.contains(": {{") || line.contains("- {{");
    line.split("%{").skip(1).any(starts_block)
        || line.contains("{%")
        || (is_action && !line.contains("{{resolve:"))
}

/// Whether text is a page of sentences or commands, rather than data with a stray line or two.
pub fn is_prose(text: &str) -> bool {
    const MOST_STRAY_LINES: usize = 3;
    let is_sentence = |line: &&str| {
        let first_word = line.split_whitespace().next().unwrap_or_default();
        line.starts_with(char::is_alphabetic) && !first_word.contains(':')
    };
    text.lines().map(str::trim).filter(is_sentence).count() > MOST_STRAY_LINES
}

/// Whether text has policies or roles, rather than only what runs under them.
pub fn has_iam(text: &str) -> bool {
    shape::is_meant_as_policy(text)
        || ["AWS::IAM::", "iam.aws.", "iam.services.k8s.aws"].iter().any(|mark| text.contains(mark))
}

pub fn has_node_class(text: &str) -> bool {
    let mut kinds = text.lines().filter_map(|line| line.strip_prefix("kind:"));
    kinds.any(|kind| kind.contains("NodeClass") || kind.contains("AWSNodeTemplate"))
}
