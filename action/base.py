"""The commit that differs from the work tree by the change under review alone."""

from __future__ import annotations

import os
import subprocess
from dataclasses import dataclass

from runner import event, log_untrusted


@dataclass(frozen=True)
class Base:
    commit: str | None
    is_review: bool
    """The change has yet to land: a pull request, or an entry of a merge queue."""
    reason: str = ""
    """Why there is no commit."""


def find() -> Base:
    payload = event()
    if pull := payload.get("pull_request"):
        head = pull["head"]["sha"]
        header = git("cat-file", "commit", "HEAD").stdout.split("\n\n")[0].splitlines()
        parents = [line.split()[1] for line in header if line.startswith("parent ")]
        if head not in parents and git("merge-base", "--is-ancestor", head, "HEAD").returncode != 0:
            return Base(None, True, "the checkout does not hold the pull request's commits")
        # GitHub's merge commit may be newer than the base in the event.
        return Base(fetched(parents[0] if parents[1:] == [head] else pull["base"]["sha"]), True)
    if group := payload.get("merge_group"):
        return Base(fetched(group["base_sha"]), True)
    # A push that creates a branch has a `before` of zeros.
    if (before := payload.get("before", "")).strip("0"):
        return Base(before, False)
    return Base(None, False, "this event has no base commit")


def fetched(commit: str) -> str:
    """The commit, or where the work tree left its history."""
    if git("cat-file", "-e", commit).returncode != 0:
        is_shallow = git("rev-parse", "--is-shallow-repository").stdout.strip() == "true"
        depth = ["--depth=1"] if is_shallow else []
        log_untrusted(git("fetch", "--quiet", "--no-tags", *depth, "origin", commit).stderr)
    return git("merge-base", commit, "HEAD").stdout.strip() or commit


def git(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["git", *arguments],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
        check=False,
    )
