"""The pull request being checked: its base, and our one comment on it."""

from __future__ import annotations

import itertools
import json
import os
import subprocess
import urllib.error
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runner import log_untrusted

PAGE_SIZE = 100


@dataclass(frozen=True)
class PullRequest:
    number: int
    base: str
    head: str
    read_only: bool
    """From a fork or from Dependabot, whose token cannot write."""

    @staticmethod
    def current() -> PullRequest | None:
        event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_text(encoding="utf-8"))
        if "pull_request" not in event:
            return None
        pull = event["pull_request"]
        source = (pull["head"].get("repo") or {}).get("full_name")
        read_only = (
            source != os.environ["GITHUB_REPOSITORY"]
            or os.environ.get("GITHUB_ACTOR") == "dependabot[bot]"
        )
        return PullRequest(pull["number"], pull["base"]["sha"], pull["head"]["sha"], read_only)

    def comparison_base(self) -> str:
        """The commit that differs from the work tree by this pull request alone."""
        header = git("cat-file", "commit", "HEAD").stdout.split("\n\n")[0].splitlines()
        parents = [line.split()[1] for line in header if line.startswith("parent ")]
        # GitHub's merge commit may be newer than the base in the event.
        base = parents[0] if parents[1:] == [self.head] else self.base
        if git("cat-file", "-e", base).returncode != 0:
            is_shallow = git("rev-parse", "--is-shallow-repository").stdout.strip() == "true"
            depth = ["--depth=1"] if is_shallow else []
            log_untrusted(git("fetch", "--quiet", "--no-tags", *depth, "origin", base).stderr)
        return git("merge-base", base, "HEAD").stdout.strip() or base

    def keep_comment(self, token: str, marker: str, body: str) -> None:
        """Edits the comment of ours that starts with `marker`, or adds one."""
        issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
        comments = f"{issues}/{self.number}/comments"
        content = {"body": f"{marker}\n{body}"}
        author = own_login(token)
        for number in itertools.count(1):
            page = api(token, "GET", f"{comments}?per_page={PAGE_SIZE}&page={number}")
            for comment in page:
                is_ours = (comment["user"] or {}).get("login") == author
                if is_ours and comment["body"].startswith(marker):
                    api(token, "PATCH", f"{issues}/comments/{comment['id']}", content)
                    return
            if len(page) < PAGE_SIZE:
                break
        api(token, "POST", comments, content)


def git(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["git", *arguments],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
        check=False,
    )


def own_login(token: str) -> str:
    try:
        return str(api(token, "GET", "/user")["login"])
    except urllib.error.HTTPError:
        # The workflow's own token may not ask who it is.
        return "github-actions[bot]"


def api(token: str, method: str, path: str, content: object = None) -> Any:
    request = urllib.request.Request(
        os.environ["GITHUB_API_URL"] + path,
        method=method,
        data=None if content is None else json.dumps(content).encode(),
        headers={"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
    )
    request.add_unredirected_header("Authorization", f"Bearer {token}")
    with urllib.request.urlopen(request, timeout=30) as response:
        return json.load(response)
