"""Does the backend stay inside Label Studio's time-outs while it trains and answers a 2,000-task request?

    python benchmarks/backend_load.py DATA_FOLDER

Starts its own Label Studio and backend on loopback, with an empty cache.
"""

import json
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
from backend_common import PeakMemory, servers, span_tasks

from altlas.corpus.paragraph_files import read_paragraphs
from altlas_backend.demo.processes import Child
from altlas_backend.project.handle import Project
from altlas_backend.project.loading import create_project, load
from altlas_backend.project.versions import current_version
from altlas_backend.project.wiring import connect
from altlas_backend.settings import load_settings

LABELLED, BULK = 600, 2000
TIME_OUTS = {"/health": 1, "/setup": 3, "/webhook": 1, "/predict, one unseen task": 100}
LONGEST_RUN = 1500


def main(data: Path) -> None:
    labelled = read_paragraphs(data / "altlex/train.jsonl", labelled=True)[-LABELLED:]
    pool = read_paragraphs(data / "altlex/pool.jsonl", labelled=False)
    tasks = span_tasks(labelled, pool[:BULK])
    with tempfile.TemporaryDirectory() as folder, servers(Path(folder)) as (_, server):
        project = create_project(load_settings(), tasks, "Load", "altlex-spans", 1)
        load(project, tasks)
        connect(project, server.url)
        print(json.dumps(measure(project, server, [p.text for p in pool[BULK:]]), indent=2))


def measure(project: Project, server: Child, unseen: list[str]) -> dict[str, object]:
    key, config = project.store.key, project.info["label_config"]
    http = httpx.Client(base_url=server.url, timeout=200)
    listed = project.studio.list_tasks(project.id, "data", "is_labeled").values()
    bulk = [task for task in listed if not task["is_labeled"]]

    def predict(tasks: list[dict[str, object]]) -> httpx.Response:
        return http.post("/predict", json={"project": key, "label_config": config, "tasks": tasks})

    calls = {
        "/health": lambda: http.get("/health"),
        "/setup": lambda: http.post("/setup", json={"project": key, "schema": config}),
        "/webhook": lambda: http.post("/webhook", json={"project": {"id": project.id}}),
        "/predict, one unseen task": lambda: predict([{"id": 10**9, "data": {"text": unseen.pop()}}]),
    }

    def filled() -> int:
        version = current_version(project.store)
        return project.studio.prediction_counts(project.id).get(version.name, 0) if version.number else 0

    seconds, started = defaultdict(list), time.monotonic()
    with PeakMemory(server) as memory, ThreadPoolExecutor(1) as thread:
        long = thread.submit(predict, bulk)
        while (not long.done() or filled() < BULK) and time.monotonic() - started < LONGEST_RUN:
            for name, call in calls.items():
                seconds[name].append(call().raise_for_status().elapsed.total_seconds())
            time.sleep(1)
    results = long.result().json()["results"]
    return {
        "routes": {
            name: {
                "requests": len(times),
                "median seconds": round(float(np.median(times)), 3),
                "slowest seconds": round(max(times), 3),
                "slowest / time-out": round(max(times) / TIME_OUTS[name], 3),
            }
            for name, times in seconds.items()
        },
        "long request": {
            "seconds": round(long.result().elapsed.total_seconds(), 1),
            "results": len(results),
            "reached": sum(result != [] for result in results),
        },
        "predictions of the new version": filled(),
        "seconds until the round was published and the pool filled": round(time.monotonic() - started),
        "peak GB, server and worker": memory.gigabytes,
    }


if __name__ == "__main__":
    main(Path(sys.argv[1]))
