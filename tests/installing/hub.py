"""A Hugging Face hub on loopback that has one folder under any name, and a process that uses it."""

import hashlib
import io
import sys
import threading
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def hub(port, folder):
    """Gives the list of the paths asked for."""
    asked = []

    class Files(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            file = folder / self.path.partition("/resolve/")[2].partition("/")[2]
            content = file.read_bytes() if file.is_file() else b""
            self.send_response(200 if content else 404)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            if not content:
                self.send_header("X-Error-Code", "EntryNotFound")
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(content)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Files) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield asked
        finally:
            server.shutdown()


def run_altlas(arguments):
    """Gives the exit status and standard error."""
    from altlas_backend.cli.main import main

    sys.argv = ["altlas", *arguments]
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        try:
            main()
        except SystemExit as ended:
            return ended.code, errors.getvalue()


def fingerprint(name):
    from altlas.encoding.pretrained import load_pretrained

    return load_pretrained(name).fingerprint
