"""How a round's time and memory grow from 5,000 to 50,000 tasks with ten simulated votes each.

    python benchmarks/backend_scale.py [SMALL LARGE]

The texts are made up. Each project also has a tenth as many open tasks. It takes about 35 minutes.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from backend_common import PeakMemory, servers

from altlas_backend.demo.processes import Child
from altlas_backend.label_studio.results import label_result
from altlas_backend.label_studio.workers import worker_accounts
from altlas_backend.project.handle import Project
from altlas_backend.project.incoming import Incoming
from altlas_backend.project.loading import create_project, load
from altlas_backend.project.snapshot import Answer
from altlas_backend.project.versions import current_version
from altlas_backend.project.wiring import connect
from altlas_backend.settings import load_settings

VOTES, VOTES_A_WORKER, BATCH = 10, 500, 50
SIGNALS = {
    "conjunction": "also",
    "result": "so",
    "reason": "because",
    "precedence": "then",
    "contrast": "but",
    "arg2-as-detail": "namely",
    "arg2-as-denier": "still",
    "arg2-as-instance": "like",
    "synchronous": "while",
    "succession": "after",
    "similarity": "likewise",
    "equivalence": "thus",
}
WORDS = """river market engine garden letter window harbour forest ticket mirror council teacher winter bridge
farmer doctor station village museum kitchen opened closed followed changed crossed watched reached lost"""


def simulated_tasks(count: int) -> list[Incoming]:
    random, labels, words = np.random.default_rng(count), list(SIGNALS), WORDS.split()
    shares = 1 / np.arange(1, len(labels) + 1) ** 1.5
    skill = random.beta(6, 3, max(count * VOTES // VOTES_A_WORKER, VOTES))
    tasks = []
    for number in range(count + count // 10):
        truth, *guesses = random.choice(labels, VOTES + 1, p=shares / shares.sum()).tolist()
        text = random.choice(words, 12).tolist()
        if random.random() < 0.6:
            text[6] = SIGNALS[truth]
        answers = [
            Answer(f"simulated-{worker}", labels=(truth if random.random() < skill[worker] else guess,))
            for worker, guess in zip(random.choice(len(skill), VOTES, replace=False), guesses, strict=True)
        ]
        data = {"item": str(number), "text": " ".join(text).capitalize() + ".", "text2": ""}
        tasks.append(Incoming(data, answers if number < count else []))
    return tasks


def loaded_project(count: int) -> Project:
    tasks = simulated_tasks(count)
    project = create_project(load_settings(), tasks, f"{count} tasks", None, VOTES)
    load(project, tasks)
    return project


def measure(project: Project, server: Child) -> dict[str, object]:
    with PeakMemory(server) as memory:
        connect(project, server.url)
        first = finished_round(project, after=0)
        (account,) = worker_accounts(project.studio, ["simulated-late"]).values()
        for task in sorted(project.studio.open_tasks_without(project.id, "no version"))[:BATCH]:
            vote = {"result": label_result(["result"], project.config), "completed_by": account}
            project.studio.post(f"/api/tasks/{task}/annotations/", vote)
        following = finished_round(project, after=current_version(project.store).number)
    files = [path for path in project.store.folder.rglob("*") if path.is_file()]
    return {
        "first round": first,
        "next round": following,
        "peak GB, server and worker": memory.gigabytes,
        "state on disk, MB": round(sum(path.stat().st_size for path in files) / 1e6),
    }


def finished_round(project: Project, after: int) -> dict[str, float]:
    """Waits for the round, and for the worker to finish the pool."""
    store, before = project.store, project.store.get("last_round")
    while (last := store.get("last_round")) == before or current_version(store).number <= after:
        if error := store.get("error"):
            raise SystemExit(error["message"])
        time.sleep(1)
    while project.studio.open_tasks_without(project.id, current_version(store).name):
        time.sleep(20)
    with store.exclusive():
        waited = last["label_studio_seconds"]
    return {
        "seconds": last["seconds"],
        "own seconds": round(last["seconds"] - waited, 1),
        "Label Studio's share": round(waited / last["seconds"], 2),
    }


def main(sizes: list[int]) -> None:
    results = {}
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder, servers(Path(folder)) as (_, server):
            results[size] = measure(loaded_project(size), server)
        print(size, "tasks:", json.dumps(results[size], indent=2), flush=True)
    for name in ("first round", "next round"):
        small, large = (results[size][name]["own seconds"] for size in (sizes[0], sizes[-1]))
        print(f"{name}: own time grows {large / small:.1f}-fold")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [5000, 50_000])
