"""The pull request being checked, and our one comment on it."""

from __future__ import annotations

import itertools
import json
import os
import urllib.error
import urllib.request
from dataclasses import dataclass
from typing import Any

from runner import event

PAGE_SIZE = 100


@dataclass(frozen=True)
class PullRequest:
    number: int
    read_only: bool
    """From a fork or from Dependabot, whose token cannot write."""

    @staticmethod
    def current() -> PullRequest | None:
        pull = event().get("pull_request")
        if pull is None:
            return None
        source = (pull["head"].get("repo") or {}).get("full_name")
        read_only = (
            source != os.environ["GITHUB_REPOSITORY"]
            or os.environ.get("GITHUB_ACTOR") == "dependabot[bot]"
        )
        return PullRequest(pull["number"], read_only)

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
