#!/usr/bin/env python3
"""Measures what ten times the input costs in CPU time, and prints a Markdown table."""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "scripts"))

from embedded import ROOT, Json

from generate import ACCOUNT, document, permissions, trust
from tools import Command, build, cpu_cost

MOST = 12
# It lacks one resource type, so spot launches are denied.
CONTROLLER = ROOT / "policies" / "karpenter-controller.json"

Job = Callable[[Path, int], list[str]]


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def role(name: str, policy: Json, service: str = "pods.eks") -> str:
    trusted = trust({"Service": f"{service}.amazonaws.com"})
    trusted["Statement"][0]["Action"] = ["sts:AssumeRole", "sts:TagSession"]
    return (
        f'resource "aws_iam_role" "{name}" {{\n  name = "{name}"\n'
        f"  assume_role_policy = jsonencode({json.dumps(trusted)})\n}}\n"
        f'resource "aws_iam_role_policy" "{name}" {{\n  role = aws_iam_role.{name}.name\n'
        f"  policy = jsonencode({json.dumps(policy, indent=2)})\n}}\n"
    )


def association(name: str, namespace: str) -> str:
    return (
        f'resource "aws_eks_pod_identity_association" "{name}" {{\n  cluster_name = "demo"\n'
        f'  namespace = "{namespace}"\n  service_account = "{name}"\n'
        f"  role_arn = aws_iam_role.{name}.arn\n}}\n"
    )


def karpenter(policy: Json) -> str:
    return role("karpenter", policy) + association("karpenter", "kube-system")


def roles(folder: Path, count: int, suffixes: tuple[str, str]) -> list[str]:
    for side, suffix in zip(("old", "new"), suffixes, strict=True):
        blocks = [role(f"team{n}", permissions(f"team{n}{suffix}")) for n in range(count)]
        write(folder / side / "main.tf", "".join(blocks) + association("team0", "shop"))
    return ["diff", "old", "new"]


def unchanged_roles(folder: Path, count: int) -> list[str]:
    return roles(folder, count, ("", ""))


def changed_roles(folder: Path, count: int) -> list[str]:
    return roles(folder, count, ("", "-next"))


def node_classes(folder: Path, count: int) -> list[str]:
    manifests = [
        {
            "apiVersion": "karpenter.k8s.aws/v1",
            "kind": "EC2NodeClass",
            "metadata": {"name": f"class-{n}"},
            "spec": {"role": "KarpenterNodeRole-demo", "tags": {"team": f"team-{n}"}},
        }
        for n in range(count)
    ]
    nodes = role("KarpenterNodeRole-demo", permissions("nodes"), "ec2")
    for side in ("old", "new"):
        text = CONTROLLER.read_text()
        if side == "new":
            text = text.replace("ec2:TerminateInstances", "ec2:StopInstances")
        write(folder / side / "main.tf", karpenter(json.loads(text)) + nodes)
        write(folder / side / "classes.yaml", "\n---\n".join(map(json.dumps, manifests)))
    return ["diff", "old", "new"]


def statements(folder: Path, count: int) -> list[str]:
    for side in ("old", "new"):
        each = [
            {"Effect": "Allow", "Action": "s3:GetObject", "Resource": f"arn:aws:s3:::{side}-{n}/*"}
            for n in range(count)
        ]
        write(folder / f"{side}.json", json.dumps(document(*each), indent=2))
    return ["diff", "old.json", "new.json"]


def denied_lines(folder: Path, count: int) -> list[str]:
    write(folder / "policy.json", json.dumps(permissions("jobs"), indent=2))
    lines = [
        {"action": "sqs:SendMessage", "resource": f"arn:aws:sqs:us-east-1:{ACCOUNT}:queue-{n}"}
        for n in range(count)
    ]
    write(folder / "requests.jsonl", "\n".join(map(json.dumps, lines)))
    return ["fix", "policy.json", "--requests", "requests.jsonl"]


def roots(folder: Path, count: int) -> list[str]:
    for number in range(count):
        text = karpenter(json.loads(CONTROLLER.read_text()))
        write(folder / f"cluster-{number}" / "main.tf", text.replace("demo", f"cluster-{number}"))
    return ["check"]


def operations(folder: Path, count: int) -> list[str]:
    write(folder / "policy.json", json.dumps(permissions("jobs"), indent=2))
    each = [
        f'[[operation]]\nid = "step-{n}"\nphrase = "take step {n}"\neffect = "blocks"\n'
        f'check = [{{ action = "s3:GetObject", resource = "arn:aws:s3:::{bucket}/{n}" }}]\n'
        for n in range(count)
        for bucket in ["jobs" if n % 2 else "reports"]
    ]
    write(folder / "steps.toml", 'version = 1\nname = "steps"\n' + "".join(each))
    return ["simulate", "policy.json", "--workload", "steps.toml"]


JOBS: dict[str, tuple[str, Job, int]] = {
    job.__name__: (title, job, size)
    for title, job, size in [
        ("`diff`, unchanged roles with one association", unchanged_roles, 100),
        ("`diff`, changed roles with one association", changed_roles, 100),
        ("`diff`, node classes", node_classes, 10),
        ("`diff`, changed statements", statements, 40),
        ("`fix --requests`, denied lines", denied_lines, 100),
        ("`check`, Karpenter roots with a deny each", roots, 10),
        ("`simulate`, operations of a workload, half of them denied", operations, 100),
    ]
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS, help="default: all")
    parser.add_argument("--binary", help="the iamcheck to measure; default: a fresh `dist` build")
    parser.add_argument("--runs", type=int, default=5, help="the best of this many counts")
    parser.add_argument("--keep", type=Path, help="a folder to leave the inputs in")
    arguments = parser.parse_args()
    binary = str(Path(arguments.binary or build([], "iamcheck")).resolve())
    print("| Job | Sizes | CPU time | Cost | Met |\n" + "| --- " * 5 + "|", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.jobs:
            (title, job, size), times = JOBS[name], []
            for count in (size, size * 10):
                folder = (arguments.keep or Path(scratch)) / f"{name}-{count}"
                command: Command = [binary, *job(folder, count)]
                times.append(min(cpu_cost(command, folder).seconds for _ in range(arguments.runs)))
            cost, taken = times[1] / times[0], ", ".join(f"{t * 1000:,.0f} ms" for t in times)
            met = "yes" if cost <= MOST else "no"
            print(
                f"| {title} | {size:,}, {size * 10:,} | {taken} | {cost:.1f} | {met} |", flush=True
            )


if __name__ == "__main__":
    main()
