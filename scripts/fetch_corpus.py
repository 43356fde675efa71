#!/usr/bin/env python3
"""Downloads the other projects' files that `.ci/corpus.tsv` pins, for the tests that need them."""

import argparse
import csv
import hashlib
import sys
import urllib.request
from pathlib import Path

PINS = Path(__file__).resolve().parent.parent / ".ci" / "corpus.tsv"


def blob_id(content: bytes) -> str:
    """What `git hash-object` prints."""
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--from",
        dest="base",
        default="https://raw.githubusercontent.com",
        help="a URL under which OWNER/NAME/COMMIT/PATH is found",
    )
    arguments = parser.parse_args()
    for pin in csv.DictReader(PINS.read_text().splitlines(), delimiter="\t"):
        url = "/".join([arguments.base, pin["repository"], pin["commit"], pin["path"]])
        try:
            with urllib.request.urlopen(url, timeout=60) as response:
                content: bytes = response.read()
        except OSError as error:
            sys.exit(f"cannot download {url}: {error}")
        if blob_id(content) != pin["blob"]:
            sys.exit(f"{url} is not the file that is pinned")
        target = arguments.folder / pin["file"]
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)


if __name__ == "__main__":
    main()
