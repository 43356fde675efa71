"""An input past each limit of docs/limits.md, and very large ones that are within the limits.

Each function writes into an empty folder, and gives the arguments to run iamcheck with there.
"""

import json
from collections.abc import Callable
from pathlib import Path

from embedded import Json

from generate import ACCOUNT, document, permissions, request_lines, trust

MB = 1024 * 1024
LARGE = 200 * MB
# The last role of a large input has it, so a report that names it shows that all was read.
MISSPELT = "s3:GetObjetc"
POLICY = json.dumps(permissions("reports"))
READ = {"action": "s3:GetObject", "resource": "arn:aws:s3:::reports/today"}
DATE = "2024-01-01T00:00:00+00:00"
NODE_POLICIES = [
    "AmazonEKSWorkerNodePolicy",
    "AmazonEKS_CNI_Policy",
    "AmazonEC2ContainerRegistryReadOnly",
]


def check(folder: Path, name: str, text: str) -> list[str]:
    (folder / name).write_text(text)
    return ["check", name]


def file_size(folder: Path) -> list[str]:
    with (folder / "policy.json").open("w") as file:
        file.write(POLICY)
        file.truncate(512 * MB + 1)
    return ["check", "policy.json"]


def policy_statements(folder: Path) -> list[str]:
    statement = {"Effect": "Allow", "Action": READ["action"], "Resource": "*"}
    (folder / "policy.json").write_text(json.dumps(document(*[statement] * 100_000)))
    return ["simulate", "policy.json", "--action", READ["action"]]


def requests(folder: Path, request: Json, count: int) -> list[str]:
    (folder / "policy.json").write_text(POLICY)
    request_lines(folder / "requests.jsonl", [request], count)
    return ["simulate", "policy.json", "--requests", "requests.jsonl"]


def request_line(folder: Path) -> list[str]:
    return requests(folder, {**READ, "resource": READ["resource"] + "a" * 16 * MB}, 1)


def request_count(folder: Path) -> list[str]:
    return requests(folder, READ, 1_000_000)


def log(folder: Path) -> list[str]:
    """Larger than a file may be, with the only denial at its end."""
    (folder / "policy.json").write_text(POLICY)
    line = json.dumps({"level": "INFO", "time": DATE, "message": "reconciled", "took": "12ms"})
    block = f"{line}\n" * (MB // len(line))
    with (folder / "error.log").open("w") as file:
        while file.tell() < 600 * MB:
            file.write(block)
        file.write(
            f"User: arn:aws:sts::{ACCOUNT}:assumed-role/reports/job is not authorized to perform: "
            f"s3:DeleteObject on resource: {READ['resource']} "
            "because no identity-based policy allows the s3:DeleteObject action\n"
        )
    return ["explain", "policy.json", "--error", "error.log"]


def json_nesting(folder: Path) -> list[str]:
    return check(folder, "policy.json", '{"Statement":' + "[" * MB + "]" * MB + "}")


def yaml_nesting(folder: Path) -> list[str]:
    return check(folder, "policy.yaml", "Statement:\n" + "- " * MB + "a\n")


def aliases(folder: Path, first: str, levels: int) -> list[str]:
    lines = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]" for n in range(levels)]
    text = "\n".join([f"a0: &a0 {first}", *lines, "Version: 2012-10-17", f"Statement: *a{levels}"])
    return check(folder, "policy.yaml", text)


def alias_values(folder: Path) -> list[str]:
    return aliases(folder, "a", 12)


def alias_text(folder: Path) -> list[str]:
    return aliases(folder, "a" * MB, 4)


def template(folder: Path, resource: object, **sections: Json) -> list[str]:
    policy = document({"Effect": "Allow", "Action": "s3:GetObject", "Resource": resource})
    managed = {"Type": "AWS::IAM::ManagedPolicy", "Properties": {"PolicyDocument": policy}}
    return check(folder, "stack.json", json.dumps({**sections, "Resources": {"Policy": managed}}))


def template_values(folder: Path) -> list[str]:
    lookups = [{"Fn::FindInMap": ["Map", "a", "b"]}] * 10_000
    return template(folder, lookups, Mappings={"Map": {"a": {"b": ["a"] * 10_000}}})


def template_text(folder: Path) -> list[str]:
    text: object = "a"
    for _ in range(12):
        text = {"Fn::Sub": ["${Part}" * 10, {"Part": text}]}
    return template(folder, text)


def template_depth(folder: Path) -> list[str]:
    chain = {f"C{n}": {"Fn::Not": [{"Condition": f"C{n + 1}"}]} for n in range(10_000)}
    conditions = {**chain, "C10000": {"Fn::Equals": ["a", "a"]}}
    return template(folder, {"Fn::If": ["C0", "*", "*"]}, Conditions=conditions)


def policy_block(resource: str, count: int = 1) -> str:
    statement = f'{{ Effect = "Allow", Action = "s3:GetObject", Resource = {resource} }}'
    return (
        f'resource "aws_iam_policy" "this" {{\n  count = {count}\n'
        f'  policy = jsonencode({{ Version = "2012-10-17", Statement = [{statement}] }})\n}}\n'
    )


def terraform(folder: Path, *definitions: str) -> list[str]:
    """A root whose policy needs `local.v0`."""
    block = "\n".join(["locals {", *definitions, "}\n"])
    return check(folder, "main.tf", policy_block('"arn:aws:s3:::${length(local.v0)}"') + block)


def resource_instances(folder: Path) -> list[str]:
    return check(folder, "main.tf", policy_block('"*"', 1_000_000_000))


def modules(folder: Path, depth: int, count: int) -> list[str]:
    for level in range(depth):
        call = f'module "next" {{\n  source = "./next"\n  count = {count}\n}}\n'
        (folder / ("next/" * level) / "main.tf").write_text(call + policy_block('"*"'))
        (folder / ("next/" * (level + 1))).mkdir()
    (folder / ("next/" * depth) / "main.tf").write_text(policy_block('"*"'))
    return ["check", "main.tf"]


def module_instances(folder: Path) -> list[str]:
    return modules(folder, 9, 10)


def module_calls(folder: Path) -> list[str]:
    for level in range(9):
        calls = [f'module "m{n}" {{\n  source = "./next"\n}}\n' for n in range(10) if level < 8]
        (folder / ("next/" * level)).mkdir(exist_ok=True)
        (folder / ("next/" * level) / "main.tf").write_text("".join(calls) + policy_block('"*"'))
    return ["check", "main.tf"]


def object_entries(folder: Path) -> list[str]:
    return terraform(folder, "v0 = {", *(f'  k{n} = "v"' for n in range(100_000)), "}")


def helm_settings(folder: Path) -> list[str]:
    settings = "".join(f'  set {{\n    name = "s{n}"\n    value = 1\n  }}\n' for n in range(20_000))
    release = f'resource "helm_release" "this" {{\n  chart = "karpenter"\n{settings}}}\n'
    (folder / "main.tf").write_text(release)
    return ["check", "main.tf"]


def request_keys(folder: Path) -> list[str]:
    context = {f"aws:RequestTag/k{n}": "v" for n in range(100_000)}
    line = {"action": "s3:GetObject", "resource": "*", "context": context}
    (folder / "requests.jsonl").write_text(json.dumps(line))
    return ["simulate", "--managed", "ReadOnlyAccess", "--requests", "requests.jsonl"]


def module_depth(folder: Path) -> list[str]:
    return modules(folder, 40, 1)


def steps(folder: Path) -> list[str]:
    loops = "[for a in local.all : [for b in local.all : [for c in local.all : c if c < 0]]]"
    return terraform(folder, "all = range(1000)", f"v0 = {loops}")


def references(folder: Path) -> list[str]:
    chain = [f"v{n} = local.v{n + 1}" for n in range(15_000)]
    return terraform(folder, *chain, 'v15000 = "a"')


def patterns(folder: Path) -> list[str]:
    loops = '[for a in range(100) : [for b in range(100) : regexall("${a}-${b}+", "1-1")]]'
    return terraform(folder, f"v0 = {loops}")


def value_size(folder: Path) -> list[str]:
    doubled = [f'v{n} = "${{local.v{n + 1}}}${{local.v{n + 1}}}"' for n in range(40)]
    return terraform(folder, *doubled, 'v40 = "a"')


def fileset(folder: Path) -> list[str]:
    for number in range(100_001):
        group = folder / "files" / str(number // 1000)
        group.mkdir(parents=True, exist_ok=True)
        (group / str(number)).touch()
    return terraform(folder, 'v0 = fileset("files", "**")')


def repeated_keys(folder: Path) -> list[str]:
    return terraform(folder, *(f"v{n} = {{ key = 1, key = 2 }}" for n in range(1000)))


def large(folder: Path, name: str, text: Callable[[int], str]) -> list[str]:
    """`text` gives a file with that many services. This writes one of at least 200 MB."""
    sample = 200
    return check(folder, name, text(int(LARGE * sample / len(text(sample)) * 1.01)))


def inline_policy(name: str, is_last: bool) -> Json:
    misspelt = document({"Effect": "Allow", "Action": MISSPELT, "Resource": READ["resource"]})
    return misspelt if is_last else permissions(f"{name}-inline")


def tags(name: str) -> dict[str, str]:
    return {"Name": name, "Environment": "production", "ManagedBy": "terraform"}


def service_resources(name: str, is_last: bool) -> dict[str, Json]:
    """The attributes of one service's resources, by type. Most of a real plan is not IAM."""
    tagged = {"id": name, "name": name, "tags": tags(name), "tags_all": tags(name)}
    iam = f"arn:aws:iam::{ACCOUNT}"
    rules = [
        {"cidr_blocks": [f"10.{n}.0.0/16"], "from_port": 443, "to_port": 443, "protocol": "tcp"}
        for n in range(8)
    ]
    variables = [{"name": f"SETTING_{n}", "value": f"{name}-{n}"} for n in range(20)]
    return {
        "aws_iam_role": {
            **tagged,
            "arn": f"{iam}:role/{name}",
            "path": "/",
            "max_session_duration": 3600,
            "assume_role_policy": json.dumps(trust({"Service": "ecs-tasks.amazonaws.com"})),
        },
        "aws_iam_policy": {
            **tagged,
            "arn": f"{iam}:policy/{name}",
            "path": "/",
            "policy": json.dumps(permissions(name)),
        },
        "aws_iam_role_policy": {
            "name": "inline",
            "role": name,
            "policy": json.dumps(inline_policy(name, is_last)),
        },
        "aws_iam_role_policy_attachment": {"role": name, "policy_arn": f"{iam}:policy/{name}"},
        "aws_security_group": {**tagged, "vpc_id": "vpc-1", "ingress": rules, "egress": rules[:1]},
        "aws_cloudwatch_log_group": {**tagged, "retention_in_days": 30, "kms_key_id": None},
        "aws_ecs_task_definition": {
            **tagged,
            "task_role_arn": f"{iam}:role/{name}",
            "container_definitions": json.dumps([{"name": name, "environment": variables}]),
        },
    }


def plan_text(services: int) -> str:
    """What `terraform show -json` prints for a plan that calls one module for each service."""
    children, changes = [], []
    for number in range(services):
        name = f"service-{number}"
        module, resources = f'module.service["{name}"]', []
        for kind, values in service_resources(name, number == services - 1).items():
            head = {
                "address": f"{module}.{kind}.this",
                "mode": "managed",
                "type": kind,
                "name": "this",
                "provider_name": "registry.terraform.io/hashicorp/aws",
            }
            marks: Json = {key: {} for key, value in values.items() if isinstance(value, dict)}
            change = {"actions": ["no-op"], "before": values, "after": values, "after_unknown": {}}
            change |= {"before_sensitive": marks, "after_sensitive": marks}
            resources.append({**head, "values": values, "sensitive_values": marks})
            changes.append({**head, "module_address": module, "change": change})
        children.append({"address": module, "resources": resources})
    declared = [
        {"address": f"{kind}.this", "mode": "managed", "type": kind, "name": "this"}
        for kind in service_resources("", False)
    ]
    call = {"source": "./service", "module": {"resources": declared}}
    state = {"root_module": {"child_modules": children}}
    whole = {
        "format_version": "1.2",
        "terraform_version": "1.9.0",
        "planned_values": state,
        "resource_changes": changes,
        "prior_state": {"format_version": "1.0", "terraform_version": "1.9.0", "values": state},
        "configuration": {"root_module": {"module_calls": {"service": call}}},
    }
    return json.dumps(whole, separators=(",", ":"))


def plan(folder: Path) -> list[str]:
    return large(folder, "plan.json", plan_text)


def dump_text(services: int) -> str:
    """What `aws iam get-account-authorization-details` prints. One role in 50 is an EKS node's."""
    roles, policies, iam = [], [], f"arn:aws:iam::{ACCOUNT}"
    for number in range(services):
        name = f"service-{number}"
        aws_policies = NODE_POLICIES if number % 50 == 0 else ["AmazonS3ReadOnlyAccess"]
        common, arn = {"Path": "/", "CreateDate": DATE}, f"{iam}:policy/{name}"
        versions = [
            {"Document": permissions(name), "VersionId": f"v{n}", "IsDefaultVersion": n == 3}
            for n in (3, 2, 1)
        ]
        policy = {"PolicyName": name, "Arn": arn, "DefaultVersionId": "v3", "AttachmentCount": 1}
        policies.append({**common, **policy, "PolicyVersionList": versions})
        role = {
            **common,
            "RoleName": name,
            "RoleId": f"AROA{number:017}",
            "Arn": f"{iam}:role/{name}",
            "AssumeRolePolicyDocument": trust({"Service": "ec2.amazonaws.com"}),
        }
        profile = {"InstanceProfileName": name, "Arn": f"{iam}:instance-profile/{name}"}
        inline = inline_policy(name, number == services - 1)
        attached = {name: arn} | {each: f"arn:aws:iam::aws:policy/{each}" for each in aws_policies}
        details = {
            "InstanceProfileList": [{**common, **profile, "Roles": [role]}],
            "RolePolicyList": [{"PolicyName": "inline", "PolicyDocument": inline}],
            "AttachedManagedPolicies": [
                {"PolicyName": key, "PolicyArn": value} for key, value in attached.items()
            ],
            "Tags": [{"Key": key, "Value": value} for key, value in tags(name).items()],
            "RoleLastUsed": {"LastUsedDate": DATE, "Region": "us-east-1"},
        }
        roles.append({**role, **details})
    lists = {"UserDetailList": [], "GroupDetailList": [], "RoleDetailList": roles}
    return json.dumps({**lists, "Policies": policies}, indent=4)


def dump(folder: Path) -> list[str]:
    return large(folder, "account.json", dump_text)
