"""Installs the peers, builds iamcheck, and times commands with no network."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from embedded import ROOT

Command = list[str | Path]

VERSIONS = {"iam-simulate": "0.1.173", "parliament": "1.6.4", "checkov": "3.4.5", "trivy": "0.70.0"}
OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "CKV_SKIP_PACKAGE_UPDATE_CHECK": "true",
    "BC_SKIP_MAPPING": "TRUE",
}


@dataclass(frozen=True)
class Peers:
    folder: Path

    def iam_simulate(self) -> Command:
        modules = self.folder / "node_modules"
        if not (modules / "@cloud-copilot" / "iam-simulate").exists():
            package = f"@cloud-copilot/iam-simulate@{VERSIONS['iam-simulate']}"
            prepare(["npm", "install", "--ignore-scripts", "--prefix", self.folder, package])
        os.environ["NODE_PATH"] = str(modules)
        return ["node", ROOT / "scripts" / "iam-simulate.cjs"]

    def python(self, package: str) -> Path:
        """The `bin` folder of an environment that holds `package`."""
        programs = self.folder / package / "bin"
        if not (programs / package).exists():
            prepare([sys.executable, "-m", "venv", programs.parent])
            # parliament imports pkg_resources, which later releases of setuptools lack.
            packages = [f"{package}=={VERSIONS[package]}", "setuptools<81"]
            prepare([programs / "pip", "install", "--quiet", *packages])
        return programs

    def trivy(self) -> Path:
        prefix = self.folder / "trivy"
        if not prefix.exists():
            source: Command = ["--channel=conda-forge", f"trivy={VERSIONS['trivy']}"]
            prepare(["micromamba", "create", "--yes", "--prefix", prefix, *source])
        return prefix / "bin" / "trivy"

    def iam_rs(self) -> Path:
        manifest = ROOT / "benches" / "iam-rs" / "Cargo.toml"
        target = self.folder / "iam-rs"
        return build(["--manifest-path", manifest, "--target-dir", target], "iam-rs-decisions")


def prepare(command: Command) -> None:
    subprocess.run(command, check=True, stdout=sys.stderr)


def build(arguments: Command, name: str) -> Path:
    """Builds as releases are built, and gives the path of the program called `name`."""
    cargo: Command = ["cargo", "build", "--profile=dist", "--message-format=json", *arguments]
    printed = subprocess.run(cargo, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    messages = [json.loads(line) for line in printed.splitlines()]
    built = (each for each in messages if each.get("executable"))
    return next(Path(each["executable"]) for each in built if each["target"]["name"] == name)


@cache
def isolation() -> Command:
    """A prefix that takes the network away, where the system allows it."""
    prefix: Command = ["unshare", "--map-root-user", "--net"]
    if shutil.which("unshare") and subprocess.run([*prefix, "true"], check=False).returncode == 0:
        return prefix
    print("no network namespace: only the peers' own settings keep them offline", file=sys.stderr)
    return []


def output(command: Command, given: Path | None = None) -> str:
    """What a command prints."""
    with open(given or os.devnull, "rb") as stdin, tempfile.TemporaryFile() as stdout:
        run([*isolation(), *command], stdin.fileno(), stdout.fileno(), {})
        stdout.seek(0)
        return stdout.read().decode()


def run(command: Command, stdin: int, stdout: int, environment: dict[str, str]) -> float:
    variables = {**os.environ, **OFFLINE, **environment}
    start = time.perf_counter()
    done = subprocess.run(
        command, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, env=variables, check=False
    )
    elapsed = time.perf_counter() - start
    require_verdict(command, done.returncode, done.stderr, (0, 1, 3))
    return elapsed


def require_verdict(command: Command, code: int, stderr: bytes, codes: tuple[int, ...]) -> None:
    """The time of a run that broke off says nothing."""
    if code not in codes or b"Traceback" in stderr:
        typed = " ".join(map(str, command))
        sys.exit(f"`{typed}` exited {code}:\n{stderr.decode()[-2000:]}")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        taken = f"{self.seconds:.2f} s" if self.seconds >= 1 else f"{self.seconds * 1000:.1f} ms"
        return f"{taken}, {self.megabytes:.0f} MB"


def cost(
    command: Command, runs: int, given: Path | None = None, peer: bool = False, **environment: str
) -> Cost:
    """The best wall time of `runs` whole processes, and the peak memory of the first."""
    whole = [*isolation(), *command] if peer else command
    with tempfile.NamedTemporaryFile("r") as report:
        # A child of Python would start with Python's own peak.
        watched: Command = ["time", "--format=%M", f"--output={report.name}", *whole]
        times = []
        for each in [watched] + [whole] * (runs - 1):
            with open(given or os.devnull, "rb") as stdin:
                times.append(run(each, stdin.fileno(), subprocess.DEVNULL, environment))
        return Cost(min(times), int(report.read().split()[-1]) * 1024 / 1e6)


def cpu_cost(command: Command, folder: Path | None = None, codes: tuple[int, ...] = (0, 1)) -> Cost:
    """The CPU time of one whole process on all its threads, and its peak memory."""
    with tempfile.TemporaryFile() as stderr:
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
        stderr.seek(0)
        require_verdict(command, os.waitstatus_to_exitcode(status), stderr.read(), codes)
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def in_turns(rounds: int, *measures: Callable[[], Cost]) -> list[Cost]:
    """The best of each over `rounds`, so that a slow spell of the machine falls on all alike."""
    taken = [[measure() for measure in measures] for _ in range(rounds)]
    return [
        Cost(min(each.seconds for each in costs), max(each.megabytes for each in costs))
        for costs in zip(*taken, strict=True)
    ]
