use crate::check::{Example, Group, Rule, RunsOn};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "unreadable-input",
    group: Group::Coverage,
    severity: Severity::Error,
    summary: "a policy, a template or the configuration cannot be read",
    explanation: "\
        The file is not valid JSON, YAML, HCL or TOML, or cannot be opened. The other files are \
        still checked, and the exit code is 2. Files that have nothing to do with IAM are passed \
        over even if they are not valid.",
    aws_codes: &["JSON_SYNTAX_ERROR"],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*""#,
        good: r#"{"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*"}"#,
    },
    check: RunsOn::Elsewhere,
};
