use crate::check::{Example, Group, Rule, RunsOn};
use crate::text::Severity;

pub static RULE: Rule = Rule {
    id: "open-guard",
    group: Group::Workloads,
    severity: Severity::Warning,
    summary: "a workload is allowed something that it must not be able to do",
    explanation: "\
        Each workload lists its guards: what its official policy keeps it from doing, such as \
        terminating another cluster's instances. The finding is at the statement that allows \
        it, with a request that shows how. Denies, the boundary and named SCPs are taken into \
        account. `iamcheck fix --tighten` narrows the statement.\n\n\
        It is a note if the workload can reach only what belongs to its own cluster.",
    aws_codes: &[],
    example: Example::Statements {
        bad: r#"{"Effect": "Allow", "Action": ["ec2:Describe*", "ec2:AttachVolume", "ec2:DetachVolume", "ec2:CreateVolume", "ec2:ModifyVolume", "ec2:CreateSnapshot"], "Resource": "*"},
{"Effect": "Allow", "Action": "ec2:CreateTags", "Resource": "*",
 "Condition": {"StringEquals": {"ec2:CreateAction": ["CreateVolume", "CreateSnapshot"], "aws:RequestTag/ebs.csi.aws.com/cluster": "true"}}},
{"Effect": "Allow", "Action": ["ec2:DeleteVolume", "ec2:DeleteSnapshot"], "Resource": "*"}"#,
        good: r#"{"Effect": "Allow", "Action": ["ec2:Describe*", "ec2:AttachVolume", "ec2:DetachVolume", "ec2:CreateVolume", "ec2:ModifyVolume", "ec2:CreateSnapshot"], "Resource": "*"},
{"Effect": "Allow", "Action": "ec2:CreateTags", "Resource": "*",
 "Condition": {"StringEquals": {"ec2:CreateAction": ["CreateVolume", "CreateSnapshot"], "aws:RequestTag/ebs.csi.aws.com/cluster": "true"}}},
{"Effect": "Allow", "Action": ["ec2:DeleteVolume", "ec2:DeleteSnapshot"], "Resource": "*",
 "Condition": {"StringEquals": {"aws:ResourceTag/ebs.csi.aws.com/cluster": "true"}}}"#,
    },
    check: RunsOn::Elsewhere,
};
