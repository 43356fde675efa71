#!/usr/bin/env python3
"""Sends generated requests to iamcheck and to iam-simulate, and sorts the disagreements.

Exits 1 if one is of no kind that docs/evaluation.md lists, and prints those as request lines.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import generated_requests as generated
from embedded import ROOT, Json

PEER = "@cloud-copilot/iam-simulate"


@dataclass(frozen=True)
class Disagreement:
    line: Json
    ours: str
    theirs: str

    def mentions(self, pattern: str) -> bool:
        return re.search(pattern, json.dumps(self.line["policies"])) is not None

    def is_from(self, caller: str) -> bool:
        return bool(self.line["principal"] == caller)

    def has(self, layer: str) -> bool:
        return layer in self.line["policies"]


# As docs/evaluation.md lists them.
KNOWN: dict[str, Callable[[Disagreement], bool]] = {
    "variables under the 2008 version": lambda it: it.mentions(r"2008-10-17.*\$\{"),
    "a variable with no value": lambda it: it.mentions(r"StringNot.*PrincipalTag/none\}"),
    "a set operator with Null": lambda it: it.mentions(r"For\w+:Null"),
    "a set with no set operator": lambda it: (
        "aws:CalledVia" in it.line["context"] and it.mentions(r'"String\w+": \{"aws:CalledVia"')
    ),
    "a date in epoch seconds": lambda it: it.mentions(r'"aws:TokenIssueTime": [^}]*"\d+"'),
    "NotIpAddress across families": lambda it: (
        ":" in it.line["context"].get("aws:SourceIp", "") and it.mentions("NotIpAddress")
    ),
    "ListAllMyBuckets": lambda it: (
        it.line["action"] == "s3:ListAllMyBuckets" and it.ours == "allow"
    ),
    "root user": lambda it: it.is_from(generated.ROOT) and it.ours == "allow",
    "service-linked role": lambda it: (
        it.is_from(generated.LINKED) and (it.has("scp") or it.has("rcp"))
    ),
    "NotPrincipal": lambda it: it.mentions("NotPrincipal") and it.ours == "explicit-deny",
    "a direct grant under a session policy": lambda it: (
        it.has("session") and it.ours == "allow" and it.line["resource_account"] == generated.HOME
    ),
    "federated user with no session policy": lambda it: (
        it.is_from(generated.FEDERATED) and not it.has("session") and it.theirs == "allow"
    ),
    "federated user calling STS": lambda it: (
        it.is_from(generated.FEDERATED)
        and it.line["action"].startswith("sts:")
        and it.theirs == "allow"
    ),
    "a wildcard resource type": lambda it: (
        it.mentions(r'"arn:([^:"]*:){4}[^:/"]*\*/') and it.ours == "allow"
    ),
    "a role that AWS reserves": lambda it: (
        ":role/aws-reserved/" in it.line["resource"] and it.ours == "allow"
    ),
    "no trust policy": lambda it: (
        it.line["action"].startswith("sts:") and not it.has("resource") and it.theirs == "allow"
    ),
}


def answers(command: list[str | Path], lines: list[Json], **environment: str) -> str:
    given = "".join(json.dumps(line) + "\n" for line in lines)
    variables = {**os.environ, **environment}
    done = subprocess.run(
        command, input=given, stdout=subprocess.PIPE, text=True, env=variables, check=False
    )
    if done.returncode == 2 or not done.stdout:
        sys.exit(f"{command[0]} failed")
    return done.stdout


def ask_peer(lines: list[Json], modules: Path) -> list[tuple[Json, str]]:
    """The lines that the peer accepts, with its decisions.

    It drops keys that its catalogue does not list for the action, where iamcheck keeps them, so
    such a line is asked again with those keys absent.
    """
    printed = answers(["node", ROOT / "scripts/iam-simulate.cjs"], lines, NODE_PATH=str(modules))
    answered, again = [], []
    for line, answer in zip(lines, map(json.loads, printed.splitlines()), strict=True):
        if answer.get("ignored"):
            absent = dict.fromkeys(answer["ignored"])
            again.append({**line, "context": {**line["context"], **absent}})
        elif "decision" in answer:
            answered.append((line, answer["decision"]))
    return answered + (ask_peer(again, modules) if again else [])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the iamcheck to test")
    parser.add_argument("--peers", type=Path, required=True, help="a folder to install the peer in")
    parser.add_argument("--count", type=int, default=30_000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    modules = arguments.peers.resolve() / "node_modules"
    if not (modules / PEER).exists():
        install = ["npm", "install", "--ignore-scripts", "--prefix", modules.parent, PEER]
        subprocess.run(install, check=True, stdout=sys.stderr)

    lines = list(generated.generate(arguments.count, arguments.seed))
    answered = ask_peer(lines, modules)
    simulate = [arguments.binary, "simulate", "--requests", "-", "--format", "json"]
    results = json.loads(answers(simulate, [line for line, _ in answered]))["results"]

    counts = Counter({"refused by the peer": len(lines) - len(answered)})
    for (line, theirs), result in zip(answered, results, strict=True):
        case = Disagreement(line, result["decision"], theirs)
        kinds = (name for name, fits in KNOWN.items() if fits(case))
        kind = "agreed" if case.ours == case.theirs else next(kinds, "unexplained")
        counts[kind] += 1
        if kind == "unexplained":
            print(json.dumps({**line, "expect": case.theirs}))
    for kind, count in counts.most_common():
        print(f"{count:7,} {kind}", file=sys.stderr)
    sys.exit(1 if counts["unexplained"] else 0)


if __name__ == "__main__":
    main()
