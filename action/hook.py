#!/usr/bin/env python3
"""The pre-commit hook `iamcheck-release`: runs the released binary, and downloads it only once."""

from __future__ import annotations

import os
import platform
import re
import subprocess
import sys
from urllib.parse import urlsplit

from release import BINARY, CHECKOUT, BadRelease, NoRelease, download, own_version

CANNOT_RUN = 2
SYSTEMS = {"Darwin": "macOS"}
PROCESSORS = {"x86_64": "X64", "amd64": "X64", "aarch64": "ARM64", "arm64": "ARM64"}


def machine() -> tuple[str, str]:
    system, processor = platform.system(), platform.machine().lower()
    return SYSTEMS.get(system, system), PROCESSORS.get(processor, processor)


def repository() -> str:
    """The web address of the repository that pre-commit cloned."""
    if given := os.environ.get("IAMCHECK_REPOSITORY_URL"):
        return given.rstrip("/")
    # By its file, because git's variables in a hook point at the user's repository.
    command = ["git", "config", "--file", str(CHECKOUT / ".git/config"), "remote.origin.url"]
    origin = subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    url = urlsplit(re.sub(r"^([^/:]+@[^/:]+):", r"ssh://\1/", origin))
    path = url.path.rstrip("/").removesuffix(".git")
    if url.scheme == "ssh":
        return f"https://{url.hostname}{path}"
    if url.scheme in ("http", "https"):
        # Without the token that the address may hold, since errors quote it.
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{path}"
    raise NoRelease("the hook's `repo` has no web address; give one in IAMCHECK_REPOSITORY_URL")


def main() -> int:
    version = own_version()
    # pre-commit keeps this checkout for as long as a configuration names its revision.
    binary = CHECKOUT / "target" / "downloaded" / BINARY
    try:
        if not binary.exists():
            download(repository(), version, machine(), binary)
        return subprocess.run([str(binary), *sys.argv[1:]], check=False).returncode
    except (NoRelease, BadRelease, OSError) as error:
        print(f"error: cannot run iamcheck {version}: {error}", file=sys.stderr)
        print("help: try again, or use the hook `iamcheck`, which compiles it", file=sys.stderr)
        return CANNOT_RUN


if __name__ == "__main__":
    sys.exit(main())
