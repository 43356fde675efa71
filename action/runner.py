"""The Actions runner: inputs, outputs and the log."""

from __future__ import annotations

import json
import os
import secrets
from typing import Any


class ActionError(Exception):
    """Stops the Action, with a message for the user."""


def text_input(name: str) -> str:
    return os.environ.get("INPUT_" + name.upper().replace("-", "_"), "").strip()


def switch_input(name: str) -> bool:
    value = text_input(name).lower()
    if value not in ("", "true", "false"):
        raise ActionError(f"`{name}` is `{value}`; use `true` or `false`")
    return value == "true"


def append(variable: str, text: str) -> None:
    """Adds to one of the runner's files, such as GITHUB_OUTPUT."""
    with open(os.environ[variable], "a", encoding="utf-8", newline="\n") as file:
        file.write(text)


def set_output(name: str, value: object) -> None:
    shown = str(value).lower() if isinstance(value, bool) else value
    append("GITHUB_OUTPUT", f"{name}={shown}\n")


def annotate(level: str, message: str) -> None:
    escaped = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{level} title=iamcheck::{escaped}", flush=True)


def log_untrusted(text: str) -> None:
    """Prints text that may quote the pull request, so that the runner obeys none of it."""
    if text.strip():
        token = secrets.token_hex(16)
        print(f"::stop-commands::{token}\n{text.rstrip()}\n::{token}::", flush=True)


def event() -> dict[str, Any]:
    """What started the workflow."""
    with open(os.environ["GITHUB_EVENT_PATH"], encoding="utf-8") as file:
        payload: dict[str, Any] = json.load(file)
    return payload
