"""What the backend's benchmarks share: a real Label Studio and backend on loopback, and their memory."""

import os
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from altlas.corpus.records import Paragraph
from altlas_backend.demo.processes import Child, backend, free_port, label_studio
from altlas_backend.project.incoming import Incoming
from altlas_backend.project.snapshot import Answer


@contextmanager
def servers(folder: Path, **environment: str) -> Iterator[tuple[Child, Child]]:
    """Label Studio and the backend. This process gets their settings too."""
    token, port, home = secrets.token_hex(20), free_port(), folder / "altlas"
    os.environ.update(
        environment,
        ALTLAS_HOME=str(home),
        LABEL_STUDIO_URL=f"http://127.0.0.1:{port}",
        LABEL_STUDIO_API_KEY=token,
    )
    with label_studio(folder / "studio", port, "owner@example.com", token, token) as studio:
        studio.wait_until_up()
        with backend(home, free_port(), {}) as server:
            server.wait_until_up()
            yield studio, server


def span_tasks(labelled: list[Paragraph], pool: list[Paragraph]) -> list[Incoming]:
    answers = {paragraph.id: [Answer("", paragraph.spans)] for paragraph in labelled}
    return [
        Incoming({"item": paragraph.id, "text": paragraph.text, "text2": ""}, answers.get(paragraph.id, []))
        for paragraph in (*labelled, *pool)
    ]


class PeakMemory:
    """Of the server and its worker together, while the block runs."""

    def __init__(self, server: Child) -> None:
        self._parent, self._watching, self.gigabytes = psutil.Process(server.process.pid), True, 0.0

    def __enter__(self) -> "PeakMemory":
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._watching = False

    def _watch(self) -> None:
        while self._watching:
            with suppress(psutil.NoSuchProcess):
                used = sum(one.memory_info().rss for one in (self._parent, *self._parent.children()))
                self.gigabytes = max(self.gigabytes, round(used / 1e9, 2))
            time.sleep(0.1)
