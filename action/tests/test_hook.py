"""Commits through the hook `iamcheck-release` under the real pre-commit, which must be on PATH."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from stand_in import GitHub

PROJECT = Path(__file__).resolve().parent.parent.parent
REPOSITORY = "/owner/iamcheck"


class HookTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.hooks, self.work = Path(scratch.name, "hooks"), Path(scratch.name, "work")
        self.github = GitHub()
        self.addCleanup(self.github.server_close)
        self.addCleanup(self.github.shutdown)
        self.github.publish(REPOSITORY, "9.9.9")
        self.address = f"{self.github.url}{REPOSITORY}.git"
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": scratch.name,
            "GIT_ALLOW_PROTOCOL": "file",
        }
        self.git(scratch.name, "config", "--global", "user.name", "test")
        self.git(scratch.name, "config", "--global", "user.email", "test@example.com")
        # Git clones the folder, and the hook sees only the address.
        self.git(scratch.name, "config", "--global", f"url.{self.hooks}.insteadOf", self.address)

        shutil.copytree(PROJECT / "action", self.hooks / "action")
        shutil.copy(PROJECT / ".pre-commit-hooks.yaml", self.hooks)
        (self.hooks / "Cargo.toml").write_text('[package]\nversion = "9.9.9"\n')
        self.git(self.hooks, "init")
        self.git(self.hooks, "add", ".")
        self.git(self.hooks, "commit", "--message=release")
        self.git(self.hooks, "tag", "v9.9.9")

        shutil.copytree(PROJECT / "tests/fixtures/hook", self.work)
        self.git(self.work, "init")
        self.use(self.address)
        self.assertEqual(self.run_in(self.work, "pre-commit", "install").returncode, 0)

    def run_in(self, folder: Path | str, *command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, cwd=folder, env=self.environment, capture_output=True, text=True, check=False
        )

    def git(self, folder: Path | str, *arguments: str) -> None:
        result = self.run_in(folder, "git", *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)

    def use(self, repo: str) -> None:
        entry = f"{{repo: '{repo}', rev: v9.9.9, hooks: [{{id: iamcheck-release}}]}}"
        (self.work / ".pre-commit-config.yaml").write_text(f"repos: [{entry}]\n")

    def commit_passes(self) -> None:
        self.git(self.work, "add", ".")
        self.git(self.work, "commit", "--message=change")

    def commit_is_stopped_by(self, text: str) -> None:
        self.git(self.work, "add", ".")
        result = self.run_in(self.work, "git", "commit", "--message=change")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn(text, result.stderr)
        self.assertNotIn("Traceback", result.stderr)

    def test_only_the_first_run_downloads(self) -> None:
        self.commit_passes()
        self.github.downloads.clear()
        variables = self.work / "infra/variables.tf"
        variables.write_text(variables.read_text().replace('"Allow"', '"Permit"'))
        self.commit_is_stopped_by("Permit")

    def test_a_bad_download_is_named_and_not_kept(self) -> None:
        self.github.cut_off = True
        self.commit_is_stopped_by("was cut off")
        self.github.cut_off = False
        for path in self.github.downloads:
            if path.endswith(".tar.gz"):
                self.github.downloads[path] = b"another file"
        self.commit_is_stopped_by("does not match its checksum")
        self.github.publish(REPOSITORY, "9.9.9", b"not an archive")
        self.commit_is_stopped_by("cannot be unpacked")
        self.github.downloads.clear()
        self.commit_is_stopped_by("404")
        self.github.publish(REPOSITORY, "9.9.9")
        self.commit_passes()

    def test_a_local_repo_needs_an_address(self) -> None:
        self.use(str(self.hooks))
        self.commit_is_stopped_by("IAMCHECK_REPOSITORY_URL")
        self.environment["IAMCHECK_REPOSITORY_URL"] = self.github.url + REPOSITORY
        self.commit_passes()

    def test_every_way_to_clone_gives_the_web_address(self) -> None:
        for origin in (
            "https://example.com/owner/iamcheck/",
            "https://user:token@example.com/owner/iamcheck.git",
            "git@example.com:owner/iamcheck.git",
            "ssh://git@example.com:22/owner/iamcheck",
        ):
            self.git(self.hooks, "config", "remote.origin.url", origin)
            script = "import hook; print(hook.repository())"
            result = self.run_in(self.hooks / "action", sys.executable, "-c", script)
            self.assertEqual(result.stdout, "https://example.com/owner/iamcheck\n")
