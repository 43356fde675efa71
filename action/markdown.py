"""Fits reports into GitHub's limits, beyond which it drops them whole."""

from __future__ import annotations

import re

SUMMARY_BYTES = 1_000_000
COMMENT_BYTES = 65_000
CUT_NOTICE = "\n_Cut short. Run `iamcheck` locally for the rest._\n"


def join(sections: list[str], limit: int) -> str:
    """The sections in order. Each has an equal share of the room that those before it left."""
    joined = ""
    for index, section in enumerate(sections):
        share = (limit - len(joined.encode())) // (len(sections) - index)
        joined += shorten(section.rstrip() + "\n\n", share)
    return joined


def shorten(text: str, limit: int) -> str:
    """`text` cut at a line's end, with its open code block and `details` closed."""
    if len(text.encode()) <= limit:
        return text
    kept: list[str] = []
    fence, details, size = "", 0, 0
    ending = CUT_NOTICE
    for line in text.split("\n"):
        marks = re.match(r" {0,3}(`{3,})", line)
        if not fence:
            fence = marks[1] if marks else ""
            details += line.count("<details") - line.count("</details>")
        elif line.strip().startswith(fence):
            fence = ""
        next_ending = f"{fence}\n" + "</details>\n" * details + CUT_NOTICE
        size += len(line.encode()) + 1
        if size + len(next_ending) > limit:
            break
        kept.append(line + "\n")
        ending = next_ending
    return "".join(kept) + ending
