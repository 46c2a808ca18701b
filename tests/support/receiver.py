"""A webhook's receiver on loopback, which keeps what it is sent."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from typing import NamedTuple

from standardwebhooks import Webhook


class Request(NamedTuple):
    path: str
    headers: dict
    body: bytes


class Receiver(ThreadingHTTPServer):
    """`answers` are statuses, or pairs of a status and headers. After them it answers 204.

    While `answering` is clear, it keeps its callers waiting.
    """

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls is not None:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.requests, self.answers, self.answering = [], [], Event()
        self.answering.set()
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_error):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_request):
        """A caller that has given up is no fault."""

    def verified(self, secret):
        return [Webhook(secret).verify(request.body, request.headers) for request in self.requests]

    @property
    def told(self):
        """The type and the id of each message."""
        bodies = [json.loads(request.body) for request in self.requests]
        return [(body["type"], body["data"]["id"]) for body in bodies]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(Request(self.path, headers, body))
        self.server.answering.wait()
        answer = self.server.answers.pop(0) if self.server.answers else 204
        status, headers = answer if isinstance(answer, tuple) else (answer, {})
        self.send_response(status)
        for name, value in {"content-length": "0", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_words):
        pass
