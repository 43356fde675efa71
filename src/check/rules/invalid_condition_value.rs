use crate::check::parts::plain_values;
use crate::check::{Document, Example, Findings, Group, Rule, RunsOn, regions};
use crate::iam::policy::{Condition, Item, Operand, Statement, Test};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "invalid-condition-value",
    group: Group::Validity,
    severity: Severity::Error,
    summary: "a condition value is not of the type that its operator or key needs",
    explanation: "\
        A value that does not parse as its operator's type (a number, date, Boolean, address \
        range or base64) matches nothing. So does a value that its key never has: a malformed \
        VPC id, an unknown region, or a private range under `aws:SourceIp`, which holds only \
        public addresses.",
    aws_codes: &[
        "TYPE_MISMATCH_IP_RANGE",
        "TYPE_MISMATCH_BOOLEAN",
        "TYPE_MISMATCH_DATE",
        "TYPE_MISMATCH_NUMBER",
        "TYPE_MISMATCH_STRING",
        "INVALID_DATE_VALUE",
        "INVALID_VPC_FORMAT",
        "INVALID_VPCE_FORMAT",
        "INVALID_REGION",
        "INVALID_KMS_KEY_VALUE",
        "PRIVATE_IP_ADDRESS",
        "PRIVATE_NOT_IP_ADDRESS",
        "PRIVATE_IP_ADDRESS_SUBSET",
        "PRIVATE_NOT_IP_ADDRESS_SUBSET",
        "IMPROVE_IP_RANGE",
    ],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*",
 "Condition": {"IpAddress": {"aws:SourceIp": "203.0.113.0/33"}}}"#,
        good: r#"{"Effect": "Allow", "Action": "ec2:DescribeSubnets", "Resource": "*",
 "Condition": {"IpAddress": {"aws:SourceIp": "203.0.113.0/24"}}}"#,
    },
    check: RunsOn::Statement(check),
};

fn check(_: &Document<'_>, statement: &Statement, findings: &mut Findings<'_>) {
    for (condition, value) in plain_values(statement) {
        let Item { text, span, pattern, .. } = value;
        match (pattern, condition.operator.test) {
            (Operand::Invalid, test) => {
                findings.add(span, format!("`{text}` is not {}", type_name(test)));
            }
            (Operand::Network(_), _) => network(condition, value, findings),
            (Operand::Instant(_), _) if text.len() <= 8 && !text.contains('-') => {
                let message = format!("`{text}` is read as seconds since 1970");
                findings.add(span, message).demote(Severity::Warning).help("write `YYYY-MM-DD`");
            }
            (Operand::Arn(_), _) if !text.starts_with(['*', '?']) && !text.starts_with("arn:") => {
                let message =
                    format!("`{text}` is not an ARN, so `{}` never matches it", condition.operator);
                findings.add(span, message).demote(Severity::Warning);
            }
            (Operand::Text(_), _) if !text.contains(['*', '?']) => {
                for_key(condition, value, findings)
            }
            _ => {}
        }
    }
}

fn type_name(test: Test) -> &'static str {
    match test {
        Test::Numeric(_) => "a number",
        Test::Date(_) => "a date",
        Test::Binary => "base64",
        Test::IpAddress => "an address or a CIDR range",
        _ => "`true` or `false`",
    }
}

fn network(condition: &Condition, value: &Item<Operand>, findings: &mut Findings<'_>) {
    let is_private = |value: &Item<Operand>| {
        matches!(value.pattern, Operand::Network(ipnet::IpNet::V4(range))
            if range.network().is_private() && range.broadcast().is_private())
    };
    let Item { text, span, pattern: Operand::Network(range), .. } = value else { return };
    if condition.lookup == "aws:sourceip" && is_private(value) {
        let only_private = condition.values.iter().all(is_private);
        findings
            .add(span, format!("`aws:SourceIp` never holds an address in the private `{text}`"))
            .demote(if only_private { Severity::Warning } else { Severity::Note })
            .help("for requests through a VPC endpoint, test `aws:VpcSourceIp`");
    } else if range.trunc() != *range {
        findings.add(span, format!("`{text}` means `{}`", range.trunc())).demote(Severity::Note);
    }
}

fn for_key(condition: &Condition, value: &Item<Operand>, findings: &mut Findings<'_>) {
    let Item { text, span, .. } = value;
    let is_id = |prefix| text.strip_prefix(prefix).is_some_and(|id| matches!(id.len(), 8 | 17));
    let expected = match condition.lookup.as_str() {
        "aws:sourcevpc" if !is_id("vpc-") => "the id of a VPC",
        "aws:sourcevpce" if !is_id("vpce-") => "the id of a VPC endpoint",
        "aws:requestedregion" | "ec2:region"
            if !regions::is_region(text) && text != "unspecified" =>
        {
            "a known region"
        }
        "s3:x-amz-server-side-encryption-aws-kms-key-id" if !text.starts_with("arn:") => {
            "the ARN of a key"
        }
        _ => return,
    };
    let message = format!("`{}` holds {expected}, which `{text}` is not", condition.key);
    let finding = findings.add(span, message).demote(Severity::Warning);
    if let Some(region) = regions::similar_region(text) {
        finding.correct(text, region);
    }
}
