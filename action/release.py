"""Downloads a released binary and checks it, for the Action and for the hook."""

from __future__ import annotations

import hashlib
import http.client
import io
import os
import tarfile
import tempfile
import urllib.request
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
BINARY = "iamcheck.exe" if os.name == "nt" else "iamcheck"
# By the names that GitHub's runners give to systems and processors.
TARGETS = {
    ("Linux", "X64"): "x86_64-unknown-linux-musl",
    ("Linux", "ARM64"): "aarch64-unknown-linux-musl",
    ("macOS", "X64"): "x86_64-apple-darwin",
    ("macOS", "ARM64"): "aarch64-apple-darwin",
    ("Windows", "X64"): "x86_64-pc-windows-msvc",
}


class NoRelease(Exception):
    """There is no binary to download."""


class BadRelease(Exception):
    """What was downloaded must not be run."""


def own_version() -> str:
    manifest = (CHECKOUT / "Cargo.toml").read_text(encoding="utf-8")
    return manifest.split('\nversion = "', 1)[1].split('"', 1)[0]


def download(repository: str, version: str, machine: tuple[str, str], binary: Path) -> None:
    """Writes `binary` from a release of the repository at the address `repository`."""
    if machine not in TARGETS:
        raise NoRelease(f"no release is built for {' on '.join(machine)}")
    release = f"{repository}/releases/download/v{version}"
    name = f"iamcheck-{TARGETS[machine]}.tar.gz"
    sums = fetch(f"{release}/SHA256SUMS").decode(errors="replace")
    archive = fetch(f"{release}/{name}")
    if [hashlib.sha256(archive).hexdigest(), name] not in map(str.split, sums.splitlines()):
        raise BadRelease(f"`{name}` does not match its checksum in the release")
    save(unpack(archive), binary)


def fetch(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            return bytes(response.read())
    except http.client.IncompleteRead as error:
        raise NoRelease(f"the download of `{url}` was cut off") from error
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise NoRelease(f"`{url}` cannot be downloaded ({error})") from error


def unpack(archive: bytes) -> bytes:
    try:
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            member = tar.extractfile(BINARY) if BINARY in tar.getnames() else None
            if member is None:
                raise BadRelease(f"the release's archive holds no `{BINARY}`")
            return member.read()
    except (tarfile.TarError, EOFError) as error:
        raise BadRelease("the release's archive cannot be unpacked") from error


def save(content: bytes, binary: Path) -> None:
    """The file appears whole or not at all, because the hook runs whatever it finds there."""
    binary.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=binary.parent) as folder:
        draft = Path(folder, BINARY)
        draft.write_bytes(content)
        draft.chmod(0o755)
        draft.replace(binary)
