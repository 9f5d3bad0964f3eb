"""A real Label Studio and the backend, as child processes on loopback."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import httpx

from altlas.errors import InputError

_START_SECONDS = 1800  # A first start downloads the encoder.


@dataclass(frozen=True)
class Child:
    name: str
    url: str
    process: "subprocess.Popen[bytes]"
    log: Path

    def check_running(self) -> None:
        if self.process.poll() is not None:
            last = "\n".join(self.log.read_text("utf-8", "replace").splitlines()[-5:])
            raise InputError(f"{self.name} has stopped. Its log, {self.log}, ends:\n{last}")

    def wait_until_up(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            self.check_running()
            try:
                if not httpx.get(f"{self.url}/health", trust_env=False).is_server_error:
                    return
            except httpx.TransportError:
                pass
            time.sleep(0.3)
        raise InputError(f"{self.name} did not start within {_START_SECONDS} s. See {self.log}.")


def free_port(preferred: int = 0) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", preferred))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        port: int = probe.getsockname()[1]
    return port


def label_studio(
    folder: Path, port: int, email: str, password: str, token: str
) -> AbstractContextManager[Child]:
    if not find_spec("label_studio"):
        raise InputError('Label Studio is not installed. In the altlas folder, run: pip install ".[demo]"')
    url = f"http://127.0.0.1:{port}"
    environment = {
        "LABEL_STUDIO_BASE_DATA_DIR": str(folder),
        "LABEL_STUDIO_USERNAME": email,
        "LABEL_STUDIO_PASSWORD": password,
        "LABEL_STUDIO_USER_TOKEN": token,
        "COLLECT_ANALYTICS": "false",
        "LATEST_VERSION_CHECK": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
        # Both guards keep Label Studio from calling a backend on loopback.
        "ML_BLOCK_LOCAL_IP": "false",
        "SSRF_PROTECTION_ENABLED": "false",
    }
    arguments = ["-m", "label_studio.server", "start", "--no-browser", "--enable-legacy-api-token"]
    arguments += [
        "--internal-host",
        "127.0.0.1",
        "--port",
        str(port),
        "--host",
        url,
        "--data-dir",
        str(folder),
    ]
    return _child("Label Studio", url, arguments, environment, folder / "server.log")


def backend(home: Path, port: int, environment: Mapping[str, str]) -> AbstractContextManager[Child]:
    arguments = ["-m", "altlas_backend", "serve", "--port", str(port)]
    own = {**environment, "ALTLAS_HOME": str(home)}
    return _child("The backend", f"http://127.0.0.1:{port}", arguments, own, home / "server.log")


@contextmanager
def _child(
    name: str, url: str, arguments: Sequence[str], environment: Mapping[str, str], log: Path
) -> Iterator[Child]:
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-P", *arguments],
            env={**os.environ, **environment},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        yield Child(name, url, process, log)
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
