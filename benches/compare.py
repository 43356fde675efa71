#!/usr/bin/env python3
"""Measures iamcheck beside its peers, and prints a Markdown table.

Needs cargo, npm, micromamba, GNU time, 3 GB of disk, and for some rows other projects' files: see --help.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "scripts"))

from embedded import Json, as_list, managed_policies

import generate
from tools import Command, Peers, build, cost, cpu_cost, in_turns, output

CALLER = f"arn:aws:iam::{generate.ACCOUNT}:role/karpenter"
PLACE = ["--cluster", "demo", "--region", "us-east-1", "--account", generate.ACCOUNT]
PARLIAMENT = """
import pathlib, sys, parliament
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        parliament.analyze_policy_string(path.read_text()).findings
    except Exception as error:
        print(path.name, type(error).__name__, file=sys.stderr)
"""


@dataclass(frozen=True)
class Row:
    job: str
    ours: str
    against: str
    result: str
    target: str
    met: bool


def faster(job: str, ours: str, against: str, ratio: float, target: int, fits: bool = True) -> Row:
    met = ratio >= target and fits
    return Row(job, ours, against, f"{ratio:,.0f} times faster", f"{target} times", met)


@dataclass
class Bench:
    arguments: argparse.Namespace
    peers: Peers
    scratch: Path

    @cached_property
    def iamcheck(self) -> Path:
        return Path(self.arguments.binary or build([], "iamcheck")).resolve()

    def template(self, version: str) -> Path:
        if not self.arguments.karpenter:
            sys.exit("this row needs --karpenter")
        return Path(self.arguments.karpenter, version, "cloudformation.yaml")

    def controller(self, version: str) -> tuple[Json, list[Json]]:
        """Karpenter's controller policy as one document, and the checks that its workload causes."""
        inputs: Command = [self.template(version), *PLACE, "--format", "json"]
        shown = json.loads(output([self.iamcheck, "show", *inputs]))
        documents = [policy["document"] for policy in shown["policies"]]
        statements = [each for document in documents for each in as_list(document["Statement"])]
        workload: Command = ["--workload", f"karpenter@{version}"]
        results = json.loads(output([self.iamcheck, "simulate", *inputs, *workload]))["results"]
        requests = [
            {
                "principal": CALLER,
                "action": result["action"],
                "resource": result["resource"],
                "context": {key: as_list(value) for key, value in result["context"].items()},
            }
            for result in results
        ]
        own = [each for each in statements if "Principal" not in each]
        return generate.document(*own), requests

    def write(self, name: str, value: Json) -> Path:
        (self.scratch / name).write_text(json.dumps(value))
        return self.scratch / name


def workload(bench: Bench) -> Iterator[Row]:
    policy, _ = bench.controller("1.14")
    request = {
        "principal": CALLER,
        "action": "ec2:RunInstances",
        "resource": "arn:aws:ec2:us-east-1::image/ami-1",
        "resource_account": generate.ACCOUNT,
        "context": {},
        "policies": {"identity": [policy]},
    }
    line, peer = bench.write("one.jsonl", request), bench.peers.iam_simulate()
    if json.loads(output(peer, line)).get("decision") != "allow":
        sys.exit("iam-simulate does not allow a request that Karpenter's policy allows")
    simulate: Command = ["simulate", bench.template("1.14"), "--workload", "karpenter@1.14"]
    ours, theirs = in_turns(
        30,
        partial(cost, [bench.iamcheck, *simulate], 10),
        partial(cost, peer, 2, line, peer=True),
    )
    job, ratio = "Karpenter's whole workload, cold, under 20 MB", theirs.seconds / ours.seconds
    against = f"iam-simulate, one request: {theirs}"
    yield faster(job, str(ours), against, ratio, 50, ours.megabytes < 20)


def decisions(bench: Bench) -> Iterator[Row]:
    controller, requests = bench.controller("1.0")
    # iam-rs takes no request without an ARN.
    requests = [request for request in requests if request["resource"] != "*"]
    programs = [build(["--bench", "decisions"], "decisions"), bench.peers.iam_rs()]
    read_only = managed_policies()["ReadOnlyAccess"]
    for name, policy, target in [
        ("Karpenter 1.0", controller, 10),
        ("ReadOnlyAccess", read_only, 300),
    ]:
        job = bench.write("job.json", {"policy": policy, "requests": requests})
        ours, theirs = ([int(n) for n in output([each, job]).split()] for each in programs)
        cells = [
            f"{rate:,} ({allowed} of {len(requests)} allowed)" for rate, allowed in (ours, theirs)
        ]
        ratio = ours[0] / theirs[0]
        yield faster(f"Decisions a second: {name}", cells[0], f"iam-rs: {cells[1]}", ratio, target)


def managed(bench: Bench) -> Iterator[Row]:
    folder = generate.managed(bench.scratch / "managed")
    python = bench.peers.python("parliament") / "python"
    ours, theirs = in_turns(
        4,
        partial(cost, [bench.iamcheck, "check", folder], 5),
        partial(cost, [python, "-c", PARLIAMENT, folder], 1, peer=True),
    )
    job = f"`check` on {len(list(folder.iterdir())):,} AWS managed policies"
    yield faster(job, str(ours), f"parliament: {theirs}", theirs.seconds / ours.seconds, 100)


def terraform(bench: Bench) -> Iterator[Row]:
    module = bench.arguments.terraform_module or sys.exit("this row needs --terraform-module")
    checkov = bench.peers.python("checkov") / "checkov"
    flags = ["--framework", "terraform", "--skip-download", "--quiet"]
    trivy: Command = [bench.peers.trivy(), "config", "--quiet", "--cache-dir", bench.scratch]
    trivy += ["--skip-check-update", "--skip-version-check", "--disable-telemetry", module]
    ours, theirs, third = in_turns(
        3,
        partial(cost, [bench.iamcheck, "check", module], 10),
        partial(cost, [checkov, "--directory", module, *flags], 1, peer=True),
        partial(cost, trivy, 1, peer=True),
    )
    job = "`check` on the Karpenter Terraform module"
    yield faster(job, str(ours), f"checkov: {theirs}", theirs.seconds / ours.seconds, 500)
    yield faster(job, str(ours), f"trivy: {third}", third.seconds / ours.seconds, 1)


def repository(bench: Bench) -> Iterator[Row]:
    folder, release = bench.arguments.repository, bench.arguments.release
    if not folder or not release:
        sys.exit("this row needs --repository and --release")
    # A file that cannot be read gives 2, and the others are still checked.
    measures = (
        partial(cpu_cost, [binary, "check"], folder, codes=(0, 1, 2))
        for binary in (bench.iamcheck, release.resolve())
    )
    ours, theirs = in_turns(10, *measures)
    share = ours.seconds / theirs.seconds
    job, against = f"`check` on {folder.name}, CPU time", f"the earlier release: {theirs}"
    yield Row(job, str(ours), against, f"{share:.2f} of its time", "a third", share <= 1 / 3)


def scaling(bench: Bench, unit: str, size: int, make: Callable[[Path, int], Path]) -> Row:
    inputs = [make(bench.scratch / f"{n}-{unit}", n) for n in (size // 10, size)]
    measures = (partial(cost, [bench.iamcheck, "check", path], 1) for path in inputs)
    small, large = in_turns(10, *measures)
    ratio = large.seconds / small.seconds
    met = ratio <= 12 and large.megabytes < 1000
    job, against = f"`check` on {size:,} {unit}, under 1 GB", f"{size // 10:,} {unit}: {small}"
    return Row(job, str(large), against, f"{ratio:.1f} times as long", "at most 12", met)


def account(bench: Bench) -> Iterator[Row]:
    yield scaling(bench, "roles", 5_000, lambda at, n: generate.account(at.with_suffix(".json"), n))


def tree(bench: Bench) -> Iterator[Row]:
    yield scaling(bench, "files", 10_000, generate.tree)


def requests(bench: Bench) -> Iterator[Row]:
    policy, checks = bench.controller("1.0")
    # One line in ten is denied, and so explained.
    lines = [{**each, "context": {}} if n % 10 == 0 else each for n, each in enumerate(checks)]
    command: Command = [bench.iamcheck, "simulate", bench.write("controller.json", policy)]
    command += ["--format", "json", "--requests"]
    # A run of about a second ends before the allocator's caches have filled, so a longer one is
    # the one to compare with.
    million, more = (
        generate.request_lines(bench.scratch / f"{n}.jsonl", lines, n * 10**6) for n in (1, 4)
    )
    measures = (partial(cost, [*command, million], 1, RAYON_NUM_THREADS=count) for count in "12")
    one, two = in_turns(4, *measures)
    longer = cost([*command, more], 1, RAYON_NUM_THREADS="2")
    job, growth = "`--requests`, a million lines", longer.megabytes / two.megabytes
    result = f"{growth:.2f} times the memory"
    yield Row(job, str(two), f"four million: {longer}", result, "no growth", growth < 1.2)
    gain = one.seconds / two.seconds
    result = f"{gain:.2f} times faster"
    yield Row(
        f"{job}, two threads", str(two), f"one thread: {one}", result, "1.6 times", gain >= 1.6
    )


ROWS = {
    row.__name__: row
    for row in (workload, decisions, managed, terraform, repository, account, tree, requests)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, help="default: all")
    parser.add_argument(
        "--peers", type=Path, required=True, help="a folder to install the peers in"
    )
    parser.add_argument("--binary", help="the iamcheck to measure; default: a fresh `dist` build")
    parser.add_argument(
        "--karpenter", help="a folder with Karpenter's 1.0/ and 1.14/cloudformation.yaml"
    )
    parser.add_argument("--terraform-module", help="terraform-aws-eks's modules/karpenter")
    parser.add_argument("--repository", type=Path, help="a clone of serverless-patterns")
    parser.add_argument("--release", type=Path, help="the iamcheck of an earlier release")
    arguments = parser.parse_args()
    print("| Job | iamcheck | Against | Result | Target | Met |\n" + "| --- " * 6 + "|", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments, Peers(arguments.peers.resolve()), Path(scratch))
        for name in arguments.rows:
            for row in ROWS[name](bench):
                cells = [row.job, row.ours, row.against, row.result, row.target]
                print("|", " | ".join([*cells, "yes" if row.met else "no"]), "|", flush=True)


if __name__ == "__main__":
    main()
