"""Gets the binary: a release that matches its checksum, or else a build of this checkout."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from pathlib import Path

from release import BINARY, CHECKOUT, BadRelease, NoRelease, download, own_version
from runner import ActionError, annotate


def install(wanted: str, folder: Path) -> Path:
    if wanted == "source":
        return build()
    version = wanted.removeprefix("v") or own_version()
    if not re.fullmatch(r"\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?", version):
        raise ActionError(f"`version` is `{wanted}`; use a release such as `1.2.3`, or `source`")
    try:
        machine = (os.environ["RUNNER_OS"], os.environ["RUNNER_ARCH"])
        download(repository(), version, machine, folder / BINARY)
        return folder / BINARY
    except BadRelease as error:
        raise ActionError(str(error)) from error
    except NoRelease as reason:
        if version != own_version():
            raise ActionError(f"cannot install iamcheck {version}: {reason}") from reason
        annotate("notice", f"building iamcheck from source, because {reason}")
        return build()


def repository() -> str:
    name = os.environ.get("ACTION_REPOSITORY")
    if not name:
        raise NoRelease("the Action runs from a local folder")
    return f"{os.environ['GITHUB_SERVER_URL']}/{name}"


def build() -> Path:
    cargo = shutil.which("cargo")
    if not cargo:
        raise ActionError("building iamcheck needs `cargo`; install Rust in an earlier step")
    target = CHECKOUT / os.environ.get("CARGO_TARGET_DIR", "target")
    command = [cargo, "build", "--release", "--locked", "--target-dir", str(target)]
    # Not in the workspace, whose Cargo configuration the pull request controls.
    if subprocess.run(command, cwd=CHECKOUT, check=False).returncode != 0:
        raise ActionError("iamcheck could not be built from source")
    return target / "release" / BINARY
