"""Twenty simulated annotators at once, before a round and during it: failed requests and waiting times.

    python benchmarks/backend_crowd.py DATA_FOLDER

Each asks Label Studio for a task, thinks for 5 to 15 seconds and submits the pre-labels.
Label Studio takes its database from the environment, so DJANGO_DB=default and POSTGRE_* give PostgreSQL.
"""

import json
import random
import secrets
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
from backend_common import servers, span_tasks

from altlas.corpus.paragraph_files import read_paragraphs
from altlas_backend import signals
from altlas_backend.project.handle import Project
from altlas_backend.project.loading import create_project, load
from altlas_backend.project.versions import current_version
from altlas_backend.project.wiring import connect
from altlas_backend.settings import load_settings

ANNOTATORS, LABELLED, POOL = 20, 600, 1500
THINKING_SECONDS = 5, 15
CALM_SECONDS = 90


def sign_up(url: str, number: int) -> httpx.Client:
    session = httpx.Client(base_url=url, timeout=120)
    session.get("/user/signup/")
    fields = {"email": f"simulated-{number}@example.com", "password": secrets.token_hex(8)}
    session.post("/user/signup/", data=fields | {"csrfmiddlewaretoken": session.cookies["csrftoken"]})
    session.headers["X-CSRFToken"] = session.cookies["csrftoken"]
    return session


def work(project: Project, crowd: list[httpx.Client], until: Callable[[], bool]) -> dict[str, object]:
    seconds, faults, stop = defaultdict(list), [], threading.Event()

    def call(name: str, session: httpx.Client, path: str, body: object = None) -> dict[str, object] | None:
        try:
            response = session.request("POST" if body else "GET", path, json=body)
        except httpx.TransportError as error:
            faults.append(f"{name}: {type(error).__name__}")
            return None
        seconds[name].append(response.elapsed.total_seconds())
        if not response.is_success:
            faults.append(f"{name}: {response.status_code}")
        return response.json() if response.is_success else None

    def annotate(number: int) -> None:
        session, draw = crowd[number], random.Random(number)
        stop.wait(draw.uniform(0, THINKING_SECONDS[0] * 2))
        while not stop.is_set():
            task = call("next task", session, f"/api/projects/{project.id}/next/")
            if task and not task["predictions"]:
                faults.append("next task: no pre-labels")
            if not stop.wait(draw.uniform(*THINKING_SECONDS)) and task:
                result = task["predictions"][0]["result"] if task["predictions"] else []
                call("submit", session, f"/api/tasks/{task['id']}/annotations/", {"result": result})

    started = time.monotonic()
    with ThreadPoolExecutor(len(crowd)) as threads:
        working = threads.map(annotate, range(len(crowd)))
        try:
            while not until():
                time.sleep(1)
        finally:
            stop.set()
        list(working)
    waits = {
        name: {
            "requests": len(times),
            "median seconds": round(float(np.median(times)), 2),
            "99th percentile": round(float(np.percentile(times, 99)), 2),
        }
        for name, times in seconds.items()
    }
    return {"seconds": round(time.monotonic() - started), "failed": Counter(faults), **waits}


def main(data: Path) -> None:
    labelled = read_paragraphs(data / "altlex/train.jsonl", labelled=True)[-LABELLED:]
    pool = read_paragraphs(data / "altlex/pool.jsonl", labelled=False)[:POOL]
    on_request = {"ALTLAS_ROUNDS__BATCH_SIZE": "100000", "ALTLAS_ROUNDS__QUIET_SECONDS": "100000"}
    with tempfile.TemporaryDirectory() as folder, servers(Path(folder), **on_request) as (studio, server):
        project = create_project(load_settings(), span_tasks([], pool), "Crowd", "altlex-spans", 1)
        load(project, span_tasks([], pool))
        connect(project, server.url)
        crowd = [sign_up(studio.url, number) for number in range(ANNOTATORS)]

        def scored(number: int) -> bool:
            version = current_version(project.store)
            return version.number == number and not project.studio.open_tasks_without(
                project.id, version.name
            )

        while not scored(0):
            time.sleep(10)
        calm_until = time.monotonic() + CALM_SECONDS
        results = {"no round": work(project, crowd, lambda: time.monotonic() > calm_until)}
        load(project, span_tasks(labelled, []))
        signals.send(project.settings.home, project.id, "train")
        results["during a round"] = work(
            project, crowd, lambda: not project.store.get("requested") and scored(1)
        )
        results["failed rounds and reads"] = server.log.read_text().count("next try")
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
