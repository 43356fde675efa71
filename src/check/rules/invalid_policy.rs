use crate::check::{Example, Group, Rule, RunsOn};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "invalid-policy",
    group: Group::Validity,
    severity: Severity::Error,
    summary: "the document breaks IAM's grammar",
    explanation: "\
        An element is missing, misspelt, of the wrong type, beside its `Not` twin, or not \
        allowed in this kind of policy; or the version, an effect, an action's form or a \
        character is not one that IAM accepts. IAM refuses the whole policy.",
    aws_codes: &[
        "DATA_TYPE_MISMATCH",
        "INVALID_POLICY_ELEMENT",
        "INVALID_VERSION",
        "INVALID_EFFECT",
        "MISSING_STATEMENT",
        "MISSING_EFFECT",
        "MISSING_ACTION",
        "MISSING_RESOURCE",
        "MISSING_PRINCIPAL",
        "UNSUPPORTED_ELEMENT_COMBINATION",
        "UNSUPPORTED_PRINCIPAL",
        "INVALID_PRINCIPAL_KEY",
        "ROLE_TRUST_POLICY_SYNTAX_ERROR_NOTPRINCIPAL",
        "ROLE_TRUST_POLICY_SYNTAX_ERROR_RESOURCE",
        "SCP_SYNTAX_ERROR_PRINCIPAL",
    ],
    example: Example::Statements {
        bad: r#"{"Effect": "allow", "Action": "ec2:DescribeSubnets", "Resource": "*"}"#,
        good: r#"{"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*"}"#,
    },
    check: RunsOn::Elsewhere,
};
