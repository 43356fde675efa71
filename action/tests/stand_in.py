"""A stand-in for GitHub on loopback: release downloads, and the comments of one pull request."""

from __future__ import annotations

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from urllib.parse import parse_qs, urlparse

BOT = "github-actions[bot]"
TOKEN = "stand-in-token"
COMMENTS = "/repos/team/infra/issues/7/comments"
LONGEST_COMMENT = 65_536


class GitHub(HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.downloads: dict[str, bytes] = {}
        self.comments: list[dict[str, Any]] = []
        self.read_only = False
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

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
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps the tests' output clean."""
