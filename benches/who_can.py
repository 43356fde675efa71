#!/usr/bin/env python3
"""Holds `who-can --admin` to `check` on accounts of 500 and 5,000 roles, and prints a Markdown table.

It fails if `who-can` takes over five times as long as `check` or over 1 GB, or if ten times the
roles cost over fifteen times as much. Times are CPU times. Needs cargo unless --binary is given.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "scripts"))

from embedded import Json

from generate import ACCOUNT, document, permissions, trust
from tools import Command, build, cpu_cost

SIZES = (500, 5000)
ROLE = f"arn:aws:iam::{ACCOUNT}:role"
OWN_ACCOUNT: Json = {"AWS": f"arn:aws:iam::{ACCOUNT}:root"}
LAMBDA: Json = {"Service": "lambda.amazonaws.com"}

# Whom a role trusts, and what it has besides its ordinary permissions.
Shape = Callable[[int], tuple[Json, list[Json]]]


def allow(actions: str, resource: str = "*", condition: Json | None = None) -> Json:
    statement = {"Effect": "Allow", "Action": actions.split(), "Resource": resource}
    return {**statement, "Condition": condition} if condition else statement


def chain(number: int) -> tuple[Json, list[Json]]:
    """Each role is trusted by the one before it, and the first is an administrator."""
    return {"AWS": f"{ROLE}/team-{number + 1}"}, [] if number else [allow("*")]


def dense(number: int) -> tuple[Json, list[Json]]:
    """Every role trusts the account and can assume any other."""
    return OWN_ACCOUNT, [allow("*" if number % 100 == 0 else "sts:AssumeRole")]


def mixed(number: int) -> tuple[Json, list[Json]]:
    """Half the roles have a path. The rest hold wide permissions that lead nowhere, or may."""
    own_team = {"StringEquals": {"iam:ResourceTag/team": "${aws:PrincipalTag/team}"}}
    with_mfa = {"Bool": {"aws:MultiFactorAuthPresent": "true"}}
    kinds: list[tuple[Json, list[Json]]] = [
        (LAMBDA, [allow("*")]),
        (OWN_ACCOUNT, [allow("iam:PassRole lambda:CreateFunction lambda:InvokeFunction")]),
        (OWN_ACCOUNT, [allow("sts:AssumeRole", f"{ROLE}/team-{number - 1}")]),
        (OWN_ACCOUNT, [allow("iam:AttachRolePolicy")]),
        (LAMBDA, [allow("iam:UpdateAssumeRolePolicy", f"{ROLE}/team-{number - 1}*")]),
        (LAMBDA, [allow("iam:PassRole")]),
        (OWN_ACCOUNT, [allow("sts:AssumeRole", "*", own_team)]),
        (OWN_ACCOUNT, [allow("sts:AssumeRole", "*", with_mfa)]),
        (LAMBDA, [allow("iam:PutRolePolicy", f"{ROLE}/team-{number + 1}")]),
        (LAMBDA, [allow("lambda:UpdateFunctionCode")]),
    ]
    return kinds[number % len(kinds)]


def account(path: Path, shape: Shape, roles: int) -> Path:
    details = []
    for number in range(roles):
        name, (trusted, more) = f"team-{number}", shape(number)
        policies = [permissions(name)] + ([document(*more)] if more else [])
        details.append(
            {
                "RoleName": name,
                "Path": "/",
                "Arn": f"{ROLE}/{name}",
                "Tags": [{"Key": "team", "Value": name}],
                "AssumeRolePolicyDocument": trust(trusted),
                "RolePolicyList": [
                    {"PolicyName": f"inline-{position}", "PolicyDocument": policy}
                    for position, policy in enumerate(policies)
                ],
            }
        )
    path.write_text(json.dumps({"UserDetailList": [], "RoleDetailList": details}, indent=4))
    return path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path)
    binary = parser.parse_args().binary or build([], "iamcheck")
    print("| Account | `check`, 5,000 | `who-can`, 500 | `who-can`, 5,000 | To `check` | To 500 |")
    print("| --- | --- | --- | --- | --- | --- |")
    holds = True
    with tempfile.TemporaryDirectory() as folder:
        for shape in (chain, dense, mixed):
            dumps = [account(Path(folder) / f"{size}.json", shape, size) for size in SIZES]
            who_can: Command = [binary, "who-can", "--admin", "--format=json"]
            small, large = (cpu_cost([*who_can, dump]) for dump in dumps)
            check = cpu_cost([binary, "check", "--format=json", dumps[-1]])
            to_check, to_small = large.seconds / check.seconds, large.seconds / small.seconds
            cells = [shape.__name__, check, small, large, f"{to_check:.1f}", f"{to_small:.1f}"]
            print("| " + " | ".join(map(str, cells)) + " |", flush=True)
            holds &= to_check <= 5 and to_small <= 15 and large.megabytes < 1000
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
