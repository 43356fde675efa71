"""Gets the binary: a release that matches its checksum, or else a build of this checkout."""

from __future__ import annotations

import hashlib
import io
import os
import re
import shutil
import subprocess
import tarfile
import urllib.request
from pathlib import Path

from runner import ActionError, annotate

CHECKOUT = Path(__file__).resolve().parent.parent
BINARY = "iamcheck.exe" if os.name == "nt" else "iamcheck"
TARGETS = {
    ("Linux", "X64"): "x86_64-unknown-linux-musl",
    ("Linux", "ARM64"): "aarch64-unknown-linux-musl",
    ("macOS", "X64"): "x86_64-apple-darwin",
    ("macOS", "ARM64"): "aarch64-apple-darwin",
    ("Windows", "X64"): "x86_64-pc-windows-msvc",
}


class NoRelease(Exception):
    """There is no binary to download."""


def install(wanted: str, folder: Path) -> Path:
    if wanted == "source":
        return build()
    version = wanted.removeprefix("v") or own_version()
    if not re.fullmatch(r"\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?", version):
        raise ActionError(f"`version` is `{wanted}`; use a release such as `1.2.3`, or `source`")
    try:
        return download(version, folder)
    except NoRelease as reason:
        if version != own_version():
            raise ActionError(f"cannot install iamcheck {version}: {reason}") from reason
        annotate("notice", f"building iamcheck from source, because {reason}")
        return build()


def own_version() -> str:
    manifest = (CHECKOUT / "Cargo.toml").read_text(encoding="utf-8")
    return manifest.split('\nversion = "', 1)[1].split('"', 1)[0]


def download(version: str, folder: Path) -> Path:
    repository = os.environ.get("ACTION_REPOSITORY")
    target = TARGETS.get((os.environ["RUNNER_OS"], os.environ["RUNNER_ARCH"]))
    if not repository:
        raise NoRelease("the Action runs from a local folder")
    if not target:
        raise NoRelease("no release is built for this runner")
    release = f"{os.environ['GITHUB_SERVER_URL']}/{repository}/releases/download/v{version}"
    name = f"iamcheck-{target}.tar.gz"
    sums = fetch(f"{release}/SHA256SUMS").decode(errors="replace")
    archive = fetch(f"{release}/{name}")
    if [hashlib.sha256(archive).hexdigest(), name] not in map(str.split, sums.splitlines()):
        raise ActionError(f"`{name}` does not match its checksum in the release")
    return unpack(archive, folder / BINARY)


def fetch(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            return bytes(response.read())
    except OSError as error:
        raise NoRelease(f"`{url}` cannot be downloaded ({error})") from error


def unpack(archive: bytes, binary: Path) -> Path:
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        member = tar.extractfile(BINARY) if BINARY in tar.getnames() else None
        if member is None:
            raise ActionError(f"the release's archive holds no `{BINARY}`")
        binary.write_bytes(member.read())
    binary.chmod(0o755)
    return binary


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
