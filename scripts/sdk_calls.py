#!/usr/bin/env python3
"""Lists the AWS SDK calls in a Go program's repository that a workload file lacks.

    scripts/sdk_calls.py workloads/karpenter.toml ../karpenter-provider-aws
    scripts/sdk_calls.py workloads/karpenter.toml ../karpenter-provider-aws --tags 'v1.*' --all

A call is found by the input that is built for it, such as `ec2.CreateFleetInput{`. The script cannot
tell whether that code is reached, so read each place that it prints. A call that is left out on
purpose is named in the workload file, in a comment that starts with `# Left out:`.

It exits with 1 if the file lacks a call, and with 2 if it cannot read its inputs or finds no call.
"""

import argparse
import itertools
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

IMPORT = re.compile(
    r'^\s*(?:import\s+)?(?:(\w+)\s+)?"[^"]*aws-sdk-go(?:-v2)?/service/(\w+)"', re.MULTILINE
)
# A pointer to an input, as in the signature of a wrapper, builds none.
INPUT = re.compile(r"(?<![*\w])(\w+)\.([A-Z]\w*)Input\b")
NOT_THE_PROGRAM = re.compile(
    r"_test\.go$|(^|/|_)(mocks?|fakes?)(/|_|\.go$)"
    r"|(^|/)(vendor|tests?|testdata|testutils|e2e|hack|scripts|tools|examples|aws-sdk-go(-v2)?)/"
)
LEFT_OUT = re.compile(r"^# Left out:(.*)", re.MULTILINE)
ACTION = re.compile(r"[a-z0-9-]+:[A-Z]\w*")
RELEASE = re.compile(r"(\d+)\.(\d+)\.(\d+)$")

# The SDK's packages that are not named after their prefix in IAM.
PREFIXES = {
    "acmpca": "acm-pca",
    "arczonalshift": "arc-zonal-shift",
    "cloudwatchlogs": "logs",
    "cognitoidentityprovider": "cognito-idp",
    "efs": "elasticfilesystem",
    "eksauth": "eks-auth",
    "elb": "elasticloadbalancing",
    "elasticloadbalancingv2": "elasticloadbalancing",
    "elbv2": "elasticloadbalancing",
    "eventbridge": "events",
    "resourcegroupstaggingapi": "tag",
    "wafregional": "waf-regional",
}
# Calls that are checked under another name, or not at all.
CHECKED_AS = {
    "s3:DeleteObjects": "s3:DeleteObject",
    "s3:HeadBucket": "s3:ListBucket",
    "s3:HeadObject": "s3:GetObject",
    "s3:ListObjects": "s3:ListBucket",
    "s3:ListObjectsV2": "s3:ListBucket",
    "sts:GetCallerIdentity": None,
}


class Call(NamedTuple):
    action: str
    line: int


def calls_in(source: str) -> list[Call]:
    services = {alias or package: package for alias, package in IMPORT.findall(source)}
    calls = []
    for number, line in enumerate(source.splitlines(), start=1):
        if line.lstrip().startswith("//"):
            continue
        for alias, name in INPUT.findall(line):
            if package := services.get(alias):
                call = f"{PREFIXES.get(package, package)}:{name}"
                if action := CHECKED_AS.get(call, call):
                    calls.append(Call(action, number))
    return calls


def actions_in(table: object) -> Iterator[str]:
    """Every action that some check under `table` names."""
    if isinstance(table, list):
        for item in table:
            yield from actions_in(item)
    elif isinstance(table, dict):
        for key, value in table.items():
            if key in ("action", "tag-action", "call"):
                yield from [value] if isinstance(value, str) else value
            else:
                yield from actions_in(value)


class Repository:
    def __init__(self, path: Path, folders: list[str]) -> None:
        self.path = path
        self.folders = folders
        # Most files are the same from one release to the next.
        self.calls_by_blob: dict[str, list[Call]] = {}

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        command = ["git", "-C", str(self.path), *arguments]
        return subprocess.run(command, input=stdin, check=True, stdout=subprocess.PIPE).stdout

    def releases(self, pattern: str) -> list[str]:
        tags = self.git("tag", "--list", "--", pattern).decode().split()
        found = [(RELEASE.search(tag), tag) for tag in tags]
        numbered = [([*map(int, match.groups())], tag) for match, tag in found if match]
        return [tag for _, tag in sorted(numbered)]

    def sources(self, revision: str) -> dict[str, str]:
        """The blob of each of the program's Go files."""
        listing = self.git("ls-tree", "-rz", "--end-of-options", revision, *self.folders)
        entries = (entry.split("\t", 1) for entry in listing.decode().split("\0") if entry)
        return {
            path: details.split()[2]
            for details, path in entries
            if path.endswith(".go") and not NOT_THE_PROGRAM.search(path)
        }

    def read(self, blobs: set[str]) -> None:
        output = self.git("cat-file", "--batch", stdin="\n".join(blobs).encode())
        start = 0
        while start < len(output):
            body = output.index(b"\n", start) + 1
            blob, _, size = output[start:body].decode().split()
            end = body + int(size)
            self.calls_by_blob[blob] = calls_in(output[body:end].decode(errors="replace"))
            start = end + 1

    def calls(self, revision: str) -> dict[str, str]:
        """Each action, with the first place that calls it."""
        sources = self.sources(revision)
        self.read(set(sources.values()) - self.calls_by_blob.keys())
        places: dict[str, str] = {}
        for path, blob in sources.items():
            for call in self.calls_by_blob[blob]:
                places.setdefault(call.action, f"{path}:{call.line}")
        return places


def ranges(action: str, calls: dict[str, dict[str, str]]) -> str:
    """The unbroken runs of revisions that call `action`."""
    runs = itertools.groupby(calls, key=lambda revision: action in calls[revision])
    having = [list(run) for has_it, run in runs if has_it]
    return ", ".join(run[0] if len(run) == 1 else f"{run[0]}..{run[-1]}" for run in having)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("workload", type=Path, help="the workload file")
    parser.add_argument("checkout", type=Path, help="the program's git repository")
    parser.add_argument("folders", nargs="*", help="read only these folders of it")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--revision", default="HEAD", help="the commit to read (default: HEAD)")
    which.add_argument("--tags", metavar="PATTERN", help="read every release that matches")
    parser.add_argument("--all", action="store_true", help="also list the calls that the file has")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    repository = Repository(arguments.checkout, arguments.folders)
    try:
        text = arguments.workload.read_text(encoding="utf-8")
        workload = tomllib.loads(text)
        revisions = repository.releases(arguments.tags) if arguments.tags else [arguments.revision]
        calls = {revision: repository.calls(revision) for revision in revisions}
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    places = {action: place for found in calls.values() for action, place in found.items()}
    if not places:
        print(
            f"error: found no call of the AWS SDK for Go in {arguments.checkout}", file=sys.stderr
        )
        return 2
    modelled = {*actions_in([workload.get("operation"), workload.get("group")])}
    left_out = {*ACTION.findall(" ".join(LEFT_OUT.findall(text)))}
    lacking = places.keys() - modelled - left_out
    for action in sorted(places if arguments.all else lacking):
        state = "lacks" if action in lacking else "has" if action in modelled else "omits"
        print(f"{state:5} {action}  {ranges(action, calls)}  {places[action]}")
    print(f"{arguments.workload} lacks {len(lacking)} of {len(places)} calls")
    return 1 if lacking else 0


if __name__ == "__main__":
    sys.exit(main())
