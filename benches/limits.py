#!/usr/bin/env python3
"""Tries each limit of docs/limits.md under a cap on memory and time, and prints a Markdown table.

Needs Linux, GNU time, 700 MB of disk, and cargo unless --binary is given.
"""

import argparse
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "scripts"))

import oversized
from tools import Command, Cost, build

PASSED, FOUND, REFUSED = 0, 1, 2


@dataclass(frozen=True)
class Cap:
    megabytes: int
    seconds: int

    def apply(self) -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (self.megabytes * 10**6,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (self.seconds, self.seconds + 1))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


# The allocator reserves 1 GB if it can, and that counts as data. A cap a little above it would
# leave no room for a thread's stack.
QUICK = Cap(megabytes=1000, seconds=10)
STREAMED = Cap(megabytes=250, seconds=60)
LARGE = Cap(megabytes=3000, seconds=60)


@dataclass(frozen=True)
class Case:
    write: Callable[[Path], list[str]]
    limit: str
    says: str
    code: int = REFUSED
    cap: Cap = QUICK


ALIASES = "aliases expand past the limit of 1000000 values or 64 MB"
INSTANCES = "instances is over the limit of 50000"
NESTING = "nesting is deeper than the limit of 128 levels"
CASES = {
    case.write.__name__: case
    for case in [
        Case(oversized.file_size, "A file: 512 MB", "file size limit of 512 MB"),
        Case(oversized.request_line, "A line of `--requests`: 16 MB", "length limit of 16 MB"),
        Case(oversized.json_nesting, "JSON nesting: 128", NESTING),
        Case(oversized.yaml_nesting, "YAML nesting: 128", NESTING),
        Case(oversized.policy_statements, "A policy: 2,000 statements", "limit of 2000 statements"),
        Case(oversized.alias_values, "YAML aliases: 1,000,000 values", ALIASES),
        Case(oversized.alias_text, "YAML aliases: 64 MB", ALIASES),
        Case(oversized.template_values, "A template: 5,000,000 values", "limit of 5000000 values"),
        Case(oversized.template_text, "A template: 64 MB", "limit of 64 MB of text"),
        Case(oversized.template_depth, "A template: 160 levels", "limit of 160 levels"),
        Case(oversized.resource_instances, "Instances of resources: 50,000", INSTANCES),
        Case(oversized.module_instances, "Instances of modules: 50,000", INSTANCES),
        Case(oversized.module_calls, "Calls that fan out: 50,000", INSTANCES),
        Case(oversized.object_entries, "An HCL object: 20,000", "limit of 20000 entries"),
        Case(oversized.helm_settings, "A Helm release: 2,000", "limit of 2000 settings"),
        Case(oversized.request_keys, "A request line: 2,000 keys", "limit of 2000 keys"),
        Case(oversized.module_depth, "Module depth: 32", "modules is over the limit of 32 levels"),
        Case(oversized.steps, "Evaluation steps: 5,000,000", "limit of 5000000 steps"),
        Case(oversized.references, "Levels of references: 2,000", "limit of 2000 levels"),
        Case(oversized.patterns, "Regular expressions: 2,000", "ions is over the limit of 2000"),
        Case(oversized.value_size, "A Terraform value: 32 MB", "value is over the limit of 32 MB"),
        Case(oversized.fileset, "`fileset`: 100,000 files", "limit of 100000 files"),
        Case(oversized.repeated_keys, "Repeated HCL keys: 100", "repeat than the limit of 100"),
        Case(oversized.request_count, "None: a million requests", "1000000", PASSED, STREAMED),
        Case(oversized.log, "None: a 600 MB log", "s3:DeleteObject", FOUND, STREAMED),
        Case(oversized.plan, "Within: a 200 MB plan", oversized.MISSPELT, FOUND, LARGE),
        Case(oversized.dump, "Within: a 200 MB account dump", oversized.MISSPELT, FOUND, LARGE),
    ]
}


@dataclass(frozen=True)
class Outcome:
    code: int
    printed: str
    cost: Cost


def run(command: Command, folder: Path, cap: Cap) -> Outcome:
    with tempfile.NamedTemporaryFile("r") as report:
        # CPU time does not stop a process that waits.
        deadline = ["timeout", "--signal=KILL", "--foreground", str(cap.seconds * 5)]
        start = time.perf_counter()
        done = subprocess.run(
            ["time", "--format=%M", f"--output={report.name}", *deadline, *command],
            cwd=folder,
            # Each thread's stack counts as data, so the caps hold for a fixed number of threads.
            env={**os.environ, "RAYON_NUM_THREADS": "2"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            preexec_fn=cap.apply,
            check=False,
        )
        cost = Cost(time.perf_counter() - start, int(report.read().split()[-1]) * 1024 / 1e6)
    return Outcome(done.returncode, done.stdout.decode(errors="replace"), cost)


def fault(case: Case, outcome: Outcome) -> str | None:
    if outcome.code > 128:
        return f"ended by {signal.Signals(outcome.code - 128).name}"
    if outcome.code != case.code:
        return f"exit code {outcome.code}, not {case.code}"
    if case.says not in outcome.printed:
        return f"does not say `{case.says}`"
    return None


def passes(case: Case, binary: Path) -> bool:
    """Runs a case and prints its row."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        outcome = run([binary, *case.write(folder)], folder, case.cap)
    problem = fault(case, outcome)
    success = "refused by name" if case.code == REFUSED else "works"
    cells = [
        case.limit,
        f"{case.cap.seconds} s, {case.cap.megabytes} MB",
        *str(outcome.cost).split(", "),
        f"FAILED: {problem}" if problem else success,
    ]
    print("|", " | ".join(cells), "|", flush=True)
    if problem:
        print(outcome.printed[:1000], file=sys.stderr)
    return not problem


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES, help="default: all")
    parser.add_argument("--binary", help="the iamcheck to try; default: a fresh `dist` build")
    arguments = parser.parse_args()
    binary = Path(arguments.binary or build([], "iamcheck")).resolve()
    print("| Limit | Cap | Time | Peak memory | Verdict |\n" + "| --- " * 5 + "|", flush=True)
    results = [passes(CASES[name], binary) for name in arguments.cases]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
