"""Stands between altlas and Label Studio, so that a fault can strike at a chosen request."""

import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


class Relay:
    def __init__(self, target):
        self.http = httpx.Client(base_url=target, timeout=120)
        self.requests, self.expired, self.last_token = [], set(), None
        self._trap = None

    def after(self, pattern, action):
        """Acts once, when Label Studio has done the next such request and altlas does not know it yet."""
        sprung = threading.Event()
        self._trap = pattern, action, sprung
        return sprung

    def pass_on(self, method, path, headers, body):
        self.last_token = headers.get("Authorization")
        if self.last_token in self.expired:
            headers["Authorization"] = "Bearer expired"
        response = self.http.request(method, path, headers=headers, content=body)
        self.requests.append(f"{method} {path} {response.status_code}")
        if self._trap and re.match(self._trap[0], f"{method} {path}"):
            (_, action, sprung), self._trap = self._trap, None
            action()
            sprung.set()
        return response


@contextmanager
def relay_to(target):
    relay = Relay(target)

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {
                name: self.headers[name] for name in ("Authorization", "Content-Type") if name in self.headers
            }
            # If either side is gone, the other sees its connection close.
            with suppress(httpx.TransportError, ConnectionError):
                response = relay.pass_on(self.command, self.path, headers, body)
                self.send_response_only(response.status_code)
                self.send_header("Content-Type", response.headers.get("Content-Type", ""))
                self.send_header("Content-Length", len(response.content))
                self.end_headers()
                self.wfile.write(response.content)

        do_GET = do_POST = do_PATCH = do_DELETE = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        relay.url = f"http://127.0.0.1:{server.server_port}"
        yield relay
        server.shutdown()
