"""Runs the Action's script as the runner does, with the binary that IAMCHECK names."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

from stand_in import TOKEN, GitHub

ACTION = Path(__file__).resolve().parent.parent
RELEASE = "/owner/iamcheck/releases/download/v9.9.9"
ARCHIVE = "iamcheck-x86_64-unknown-linux-musl.tar.gz"


def policy(*actions: str, effect: str = "Allow") -> str:
    statements = [{"Effect": effect, "Action": action, "Resource": "*"} for action in actions]
    return json.dumps({"Version": "2012-10-17", "Statement": statements}, indent=2)


@dataclass
class Job:
    code: int
    log: str
    summary: str
    outputs: dict[str, str]


class ActionTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.github = GitHub()
        self.addCleanup(self.github.server_close)
        self.addCleanup(self.github.shutdown)
        self.github.publish("/owner/iamcheck", "9.9.9")
        self.workspace = self.folder / "origin"
        (self.workspace / "my policies").mkdir(parents=True)
        self.git("init", "--quiet")
        self.base = self.commit(policy("ec2:DescribeImages"))
        self.source = "team/infra"
        self.event: dict[str, object] = {}
        self.environment: dict[str, str] = {}

    def git(self, *arguments: str) -> str:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        command = ["git", *identity, *arguments]
        return subprocess.check_output(command, cwd=self.workspace, text=True).strip()

    def commit(self, content: str) -> str:
        (self.workspace / "my policies/app.json").write_text(content)
        self.git("add", ".")
        self.git("commit", "--quiet", "--message=change")
        return self.git("rev-parse", "HEAD")

    def run_job(self, *, on_pull_request: bool = True, **inputs: str) -> Job:
        head = {"sha": self.git("rev-parse", "HEAD"), "repo": {"full_name": self.source}}
        pull_request = {"number": 7, "base": {"sha": self.base}, "head": head}
        event, summary, outputs = (self.folder / name for name in ("event", "summary", "outputs"))
        payload = {"pull_request": pull_request} if on_pull_request else {}
        event.write_text(json.dumps(self.event or payload))
        summary.write_text("")
        outputs.write_text("")
        inputs = {"version": "9.9.9", "token": TOKEN, **inputs}
        environment = {
            "PATH": os.environ["PATH"],
            "ACTION_REPOSITORY": "owner/iamcheck",
            "GITHUB_API_URL": self.github.url,
            "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_REPOSITORY": "team/infra",
            "GITHUB_EVENT_PATH": str(event),
            "GITHUB_OUTPUT": str(outputs),
            "GITHUB_STEP_SUMMARY": str(summary),
            "RUNNER_OS": "Linux",
            "RUNNER_ARCH": "X64",
            "RUNNER_TEMP": str(self.folder),
            **{f"INPUT_{name.upper()}": value for name, value in inputs.items()},
            **self.environment,
        }
        command = [sys.executable, "-B", "-X", "utf8", str(ACTION / "main.py")]
        result = subprocess.run(
            command,
            cwd=self.workspace,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(result.stderr, "")
        pairs = dict(line.split("=", 1) for line in outputs.read_text().splitlines())
        return Job(result.returncode, result.stdout, summary.read_text(), pairs)

    def test_a_clean_push_passes(self) -> None:
        job = self.run_job(on_pull_request=False, comment="true", paths="my policies")
        self.assertEqual((job.code, job.outputs["failed"]), (0, "false"))
        self.assertIn("1 policy", job.summary)
        self.assertEqual(self.github.comments, [])

    def test_a_finding_is_annotated_and_fails_after_the_upload(self) -> None:
        self.commit(policy("ec2:DescribeImages", effect="Permit"))
        job = self.run_job(on_pull_request=False, sarif="true")
        self.assertEqual((job.code, job.outputs["failed"]), (0, "true"))
        self.assertRegex(job.log, r"(?m)^::error .*file=my policies/app.json,line=5")
        sarif = json.loads(Path(job.outputs["sarif-file"]).read_text())
        self.assertEqual(len(sarif["runs"][0]["results"]), 1)

    def test_new_access_comes_first_and_fails_only_on_request(self) -> None:
        self.commit(policy("ec2:DescribeImages", "sqs:DeleteQueue"))
        job = self.run_job()
        self.assertEqual(job.outputs["failed"], "false")
        self.assertLess(job.summary.index("sqs:DeleteQueue"), job.summary.rindex("1 policy"))
        self.assertEqual(self.run_job(fail_on_new_access="true").outputs["failed"], "true")

    def test_a_shallow_clone_fetches_its_base(self) -> None:
        self.commit(policy("ec2:DescribeImages", "sqs:DeleteQueue"))
        self.git("clone", "--quiet", "--depth=1", self.workspace.as_uri(), "../clone")
        self.workspace = self.folder / "clone"
        self.assertIn("sqs:DeleteQueue", self.run_job().summary)

    def test_a_missing_base_never_passes_the_gate(self) -> None:
        self.base = "1" * 40
        self.assertEqual(self.run_job().outputs["failed"], "false")
        job = self.run_job(fail_on_new_access="true")
        self.assertEqual(job.outputs["failed"], "true")
        self.assertIn("could not be compared", job.summary)

    def test_only_new_findings_fail_on_request(self) -> None:
        self.base = self.commit(policy("*"))
        self.commit(policy("*") + "\n")
        self.assertEqual(self.run_job().outputs["failed"], "true")
        self.assertEqual(self.run_job(only_new="true").outputs["failed"], "false")
        job = self.run_job(on_pull_request=False, only_new="true")
        self.assertEqual(job.outputs["failed"], "true")
        self.assertIn("every finding counts as new", job.log)

    def test_modules_are_fetched_on_request(self) -> None:
        call = 'module "iam" {\n  source = "git::https://git.example/iam"\n}\n'
        (self.workspace / "main.tf").write_text(call)
        self.environment = {
            "GIT_ALLOW_PROTOCOL": "file",
            "IAMCHECK_CACHE_DIR": str(self.folder / "cache"),
        }
        self.assertIn("is not installed", self.run_job(on_pull_request=False).log)
        job = self.run_job(on_pull_request=False, fetch="true")
        self.assertIn("transport 'https' not allowed", job.log)

    def test_the_gate_holds_in_a_merge_queue(self) -> None:
        self.commit(policy("ec2:DescribeImages", "s3:ListAllMyBuckets"))
        self.event = {"merge_group": {"base_sha": self.base}}
        self.assertEqual(self.run_job(fail_on_new_access="true").outputs["failed"], "true")

    def test_the_gate_fails_when_the_base_branch_is_checked_out(self) -> None:
        head = self.commit(policy("ec2:DescribeImages", "s3:ListAllMyBuckets"))
        self.git("checkout", "--quiet", self.base)
        pull = {"number": 7, "base": {"sha": self.base}, "head": {"sha": head}}
        self.event = {"pull_request": pull}
        job = self.run_job(fail_on_new_access="true")
        self.assertEqual(job.outputs["failed"], "true")
        self.assertIn("does not hold the pull request's commits", job.summary)

    def test_the_gate_says_when_it_had_nothing_to_judge(self) -> None:
        job = self.run_job(on_pull_request=False, fail_on_new_access="true")
        self.assertIn("judged nothing", job.log)

    def test_one_comment_is_kept_and_a_copy_of_it_is_left_alone(self) -> None:
        self.run_job(comment="true")
        (first,) = self.github.own_comments()
        self.github.comments.clear()
        for _ in range(150):
            self.github.add_comment("reviewer", first)
        self.run_job(comment="true")
        self.commit(policy("ec2:DescribeImages", "sqs:DeleteQueue"))
        self.run_job(comment="true")
        (kept,) = self.github.own_comments()
        self.assertIn("sqs:DeleteQueue", kept)
        self.assertEqual(self.github.comments[0]["body"], first)

    def test_a_long_report_fits_the_comment(self) -> None:
        self.commit(policy(*(f"ec2:Nothing{'Long' * 40}{number}" for number in range(600))))
        self.run_job(comment="true")
        self.assertEqual(len(self.github.own_comments()), 1)

    def test_a_fork_passes_without_its_comment(self) -> None:
        self.source, self.github.read_only = "contributor/infra", True
        job = self.run_job(comment="true")
        self.assertEqual((job.code, job.outputs), (0, {"failed": "false", "read-only": "true"}))
        self.assertIn("read-only", job.log)

    def test_paths_are_never_flags_or_workflow_commands(self) -> None:
        job = self.run_job(on_pull_request=False, paths="--help\n::warning::x")
        self.assertTrue(job.code != 0 or job.outputs["failed"] == "true")
        self.assertNotIn("Usage", job.log)
        self.assertNotRegex(job.log, r"(?m)^\s*::warning::x")

    def test_bad_inputs_are_named(self) -> None:
        for name, value in (("version", "../1.0.0"), ("sarif", "yes"), ("fail_on", "always")):
            job = self.run_job(on_pull_request=False, **{name: value})
            self.assertEqual(job.code, 1)
            self.assertIn(value, job.log)

    def test_a_release_that_fails_its_checksum_is_refused(self) -> None:
        self.github.downloads[f"{RELEASE}/{ARCHIVE}"] += b"\0"
        job = self.run_job()
        self.assertEqual((job.code, job.summary), (1, ""))
        self.assertIn("checksum", job.log)

    def test_a_download_that_is_cut_off_is_named(self) -> None:
        self.github.cut_off = True
        job = self.run_job()
        self.assertEqual(job.code, 1)
        self.assertIn("was cut off", job.log)

    def test_without_a_release_only_its_own_version_is_built(self) -> None:
        cargo = self.folder / "bin/cargo"
        cargo.parent.mkdir()
        cargo.write_text('#!/bin/sh\nmkdir -p "$5/release" && cp "$IAMCHECK" "$5/release/iamcheck"')
        cargo.chmod(0o755)
        self.environment = {
            "PATH": f"{cargo.parent}{os.pathsep}{os.environ['PATH']}",
            "CARGO_TARGET_DIR": str(self.folder / "target"),
            "IAMCHECK": os.environ["IAMCHECK"],
        }
        job = self.run_job(version="")
        self.assertEqual(job.outputs["failed"], "false")
        self.assertIn("building iamcheck from source", job.log)
        self.assertIn("cannot install iamcheck 8.8.8", self.run_job(version="8.8.8").log)
