"""The GitHub Action: checks the repository, compares it with the base, and reports both."""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

import base
import markdown
import runner
from install import install
from pull_request import PullRequest
from runner import ActionError, annotate, switch_input, text_input

BAD_INPUT = 2
NEW_ACCESS_FAILURES = {
    1: "this pull request gains access",
    BAD_INPUT: "this pull request could not be compared with its base",
    3: "part of this pull request could not be shown to gain no access",
}


@dataclass(frozen=True)
class Report:
    code: int
    markdown: str


def paths() -> list[str]:
    """One path a line. A line that names no file may hold several, with spaces between."""
    lines = [line.strip() for line in text_input("paths").splitlines()]
    return [path for line in lines for path in ([line] if os.path.exists(line) else line.split())]


def run(binary: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    fetch = ["--fetch"] if switch_input("fetch") else []
    command = [str(binary), *arguments, *fetch, "--", *paths()]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    runner.log_untrusted(result.stderr)
    return result


def check(binary: Path, folder: Path, sarif: Path | None, since: str | None) -> Report:
    report = folder / "check.md"
    arguments = ["--format=github", f"--output=markdown={report}"]
    arguments += [
        f"--{name}={text_input(name)}" for name in ("config", "fail-on") if text_input(name)
    ]
    if since:
        arguments.append(f"--base={since}")
    if sarif:
        arguments.append(f"--output=sarif={sarif}")
    result = run(binary, "check", *arguments)
    print(result.stdout, end="", flush=True)
    if not report.exists():
        raise ActionError("`iamcheck check` could not run; its error is in the log")
    return Report(result.returncode, report.read_text(encoding="utf-8"))


def diff(binary: Path, before: base.Base) -> Report:
    if before.commit is None:
        return Report(BAD_INPUT, f"**Access could not be compared**, because {before.reason}.\n")
    result = run(binary, "diff", f"--base={before.commit}", "--format=markdown")
    if result.returncode in (0, 1, 3):
        return Report(result.returncode, result.stdout)
    notice = "**Access could not be compared with the base.** The job's log says why."
    return Report(BAD_INPUT, f"{notice}\n\n{result.stdout}")


def comment(pull_request: PullRequest, sections: list[str]) -> None:
    # Each job and set of paths keeps a comment of its own.
    use = [os.environ.get("GITHUB_WORKFLOW"), os.environ.get("GITHUB_JOB"), text_input("config")]
    marker = f"<!-- iamcheck {hashlib.sha256(repr(use + paths()).encode()).hexdigest()[:12]} -->"
    try:
        body = markdown.join(sections, markdown.COMMENT_BYTES)
        pull_request.keep_comment(text_input("token"), marker, body)
    except (OSError, ValueError, HTTPException) as error:
        if pull_request.read_only:
            annotate("notice", "no comment was posted: this pull request's token is read-only")
        else:
            annotate("warning", f"no comment was posted ({error}); grant `pull-requests: write`")


def main() -> None:
    gate, wants_sarif, wants_comment = map(switch_input, ("fail-on-new-access", "sarif", "comment"))
    folder = Path(tempfile.mkdtemp(prefix="iamcheck-", dir=os.environ["RUNNER_TEMP"]))
    binary = install(text_input("version"), folder)
    sarif = folder / "iamcheck.sarif" if wants_sarif else None
    pull_request = PullRequest.current()

    before, since = base.find(), None
    if switch_input("only-new"):
        since = before.commit and base.fetched(before.commit)
        if not since:
            annotate("warning", f"every finding counts as new, because {before.reason}")
    if gate and not before.is_review:
        annotate("warning", "`fail-on-new-access` judged nothing: there is no pull request")

    findings = check(binary, folder, sarif, since)
    sections, failed = [findings.markdown], findings.code != 0
    if before.is_review:
        change = diff(binary, before)
        sections.insert(0, change.markdown)
        if gate and change.code != 0:
            annotate("error", NEW_ACCESS_FAILURES[change.code])
            failed = True
        elif change.code == BAD_INPUT:
            annotate("warning", NEW_ACCESS_FAILURES[BAD_INPUT])

    runner.append("GITHUB_STEP_SUMMARY", markdown.join(sections, markdown.SUMMARY_BYTES))
    if pull_request and wants_comment:
        comment(pull_request, sections)
    runner.set_output("failed", failed)
    runner.set_output("read-only", bool(pull_request and pull_request.read_only))
    if sarif and sarif.exists():
        runner.set_output("sarif-file", sarif)


if __name__ == "__main__":
    try:
        main()
    except ActionError as error:
        annotate("error", str(error))
        sys.exit(1)
