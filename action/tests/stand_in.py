"""A stand-in for GitHub on loopback: release downloads, and the comments of one pull request."""

from __future__ import annotations

import functools
import hashlib
import io
import json
import os
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from urllib.parse import parse_qs, urlparse

BOT = "github-actions[bot]"
TOKEN = "stand-in-token"
COMMENTS = "/repos/team/infra/issues/7/comments"
LONGEST_COMMENT = 65_536
TARGETS = [
    "x86_64-unknown-linux-musl",
    "aarch64-unknown-linux-musl",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
]


@functools.cache
def packed_binary() -> bytes:
    """The binary that IAMCHECK names, as a release holds it."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=0, dereference=True) as tar:
        tar.add(os.environ["IAMCHECK"], "iamcheck")
    return packed.getvalue()


class GitHub(HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.downloads: dict[str, bytes] = {}
        self.comments: list[dict[str, Any]] = []
        self.read_only = False
        self.cut_off = False
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def publish(self, repository: str, version: str, archive: bytes | None = None) -> None:
        archive = archive or packed_binary()
        release = f"{repository}/releases/download/v{version}"
        names = [f"iamcheck-{target}.tar.gz" for target in TARGETS]
        checksum = hashlib.sha256(archive).hexdigest()
        sums = "".join(f"{checksum}  {name}\n" for name in names)
        self.downloads[f"{release}/SHA256SUMS"] = sums.encode()
        self.downloads.update({f"{release}/{name}": archive for name in names})

    def add_comment(self, author: str, body: str) -> None:
        self.comments.append({"id": len(self.comments), "user": {"login": author}, "body": body})

    def own_comments(self) -> list[str]:
        return [comment["body"] for comment in self.comments if comment["user"]["login"] == BOT]


class Handler(BaseHTTPRequestHandler):
    server: GitHub

    def do_GET(self) -> None:
        url = urlparse(self.path)
        if url.path in self.server.downloads:
            self.reply(200, self.server.downloads[url.path])
        elif url.path == COMMENTS:
            query = parse_qs(url.query)
            size, page = int(query["per_page"][0]), int(query["page"][0])
            self.reply(200, json.dumps(self.server.comments[(page - 1) * size :][:size]).encode())
        else:
            self.reply(403 if url.path == "/user" else 404)

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]
        if self.server.read_only or self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.reply(403)
        if len(body) > LONGEST_COMMENT:
            return self.reply(422)
        if self.path == COMMENTS:
            self.server.add_comment(BOT, body)
        else:
            self.server.comments[int(self.path.rsplit("/", 1)[1])]["body"] = body
        return self.reply(200)

    do_PATCH = do_POST

    def reply(self, status: int, content: bytes = b"{}") -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        is_cut = self.server.cut_off and self.path.endswith(".tar.gz")
        self.wfile.write(content[: len(content) // 2] if is_cut else content)

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps the tests' output clean."""
