"""Inputs of any size for the benchmarks. The same arguments always give the same files."""

import json
from itertools import cycle, islice
from pathlib import Path

from embedded import Json, managed_policies

ACCOUNT = "111122223333"
ATTACHED = ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonS3ReadOnlyAccess"]


def document(*statements: Json) -> Json:
    return {"Version": "2012-10-17", "Statement": list(statements)}


def permissions(name: str) -> Json:
    return document(
        {
            "Effect": "Allow",
            "Action": ["s3:GetObject", "s3:PutObject"],
            "Resource": f"arn:aws:s3:::{name}/*",
        },
        {
            "Effect": "Allow",
            "Action": ["sqs:SendMessage", "sqs:Get*"],
            "Resource": f"arn:aws:sqs:us-east-1:{ACCOUNT}:{name}",
        },
        {
            "Effect": "Allow",
            "Action": ["ec2:StartInstances", "ec2:StopInstances"],
            "Resource": "arn:aws:ec2:*:*:instance/*",
            "Condition": {"StringEquals": {"aws:ResourceTag/team": name}},
        },
    )


def trust(principal: Json) -> Json:
    return document({"Effect": "Allow", "Principal": principal, "Action": "sts:AssumeRole"})


def account(path: Path, roles: int) -> Path:
    """What `aws iam get-account-authorization-details` prints. Each role trusts another."""
    details, policies = [], []
    for number in range(roles):
        name, aws_policy = f"team-{number}", ATTACHED[number % len(ATTACHED)]
        arn = f"arn:aws:iam::{ACCOUNT}:policy/{name}"
        version = {"VersionId": "v1", "IsDefaultVersion": True, "Document": permissions(name)}
        policies.append({"PolicyName": name, "Arn": arn, "PolicyVersionList": [version]})
        trusted = {"AWS": f"arn:aws:iam::{ACCOUNT}:role/team-{number // 2}"}
        inline = {"PolicyName": "inline", "PolicyDocument": permissions(f"{name}-inline")}
        details.append(
            {
                "RoleName": name,
                "Path": "/",
                "Arn": f"arn:aws:iam::{ACCOUNT}:role/{name}",
                "AssumeRolePolicyDocument": trust(trusted),
                "RolePolicyList": [inline],
                "AttachedManagedPolicies": [
                    {"PolicyName": name, "PolicyArn": arn},
                    {
                        "PolicyName": aws_policy,
                        "PolicyArn": f"arn:aws:iam::aws:policy/{aws_policy}",
                    },
                ],
            }
        )
    dump = {"UserDetailList": [], "RoleDetailList": details, "Policies": policies}
    path.write_text(json.dumps(dump, indent=4))
    return path


def tree(folder: Path, files: int) -> Path:
    """Folders that each hold a policy, a template, a Terraform root and an unrelated manifest."""
    for number in range(files // 4):
        name = f"service-{number}"
        policy, trusted = permissions(name), trust({"Service": "ec2.amazonaws.com"})
        properties = {
            "AssumeRolePolicyDocument": trusted,
            "Policies": [{"PolicyName": name, "PolicyDocument": policy}],
        }
        template = {"Resources": {"Role": {"Type": "AWS::IAM::Role", "Properties": properties}}}
        contents = {
            "policy.json": json.dumps(policy, indent=2),
            "stack.json": json.dumps(template, indent=2),
            "main.tf": f'resource "aws_iam_policy" "this" {{\n  name = "{name}"\n'
            f"  policy = jsonencode({json.dumps(policy, indent=2)})\n}}\n",
            "config.yaml": f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n",
        }
        service = folder / f"group-{number // 50}" / name
        service.mkdir(parents=True, exist_ok=True)
        for file, text in contents.items():
            (service / file).write_text(text)
    return folder


def managed(folder: Path) -> Path:
    folder.mkdir()
    for name, policy in managed_policies().items():
        (folder / f"{name}.json").write_text(json.dumps(policy, indent=2))
    return folder


def request_lines(path: Path, requests: list[Json], count: int) -> Path:
    lines = [json.dumps(request) + "\n" for request in requests]
    with path.open("w") as file:
        file.writelines(islice(cycle(lines), count))
    return path
