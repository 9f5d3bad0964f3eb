"""Scores open tasks and stores the predictions that carry their pre-labels and their place in the order."""

import logging
import math
import time

from altlas.review.ordering.duplicates import DuplicateSpacer
from altlas_backend.label_studio.client import batches
from altlas_backend.project.blind import interleave
from altlas_backend.project.handle import Project
from altlas_backend.project.scoring import Scored, Scorer
from altlas_backend.project.snapshot import Snapshot, Task
from altlas_backend.project.store import Store
from altlas_backend.project.versions import Version

_SLICE = 100
_HEAD = 200

_log = logging.getLogger(__name__)


def unscored(project: Project, version: Version) -> set[int]:
    """The open tasks that Label Studio has no prediction of this version for, and is not about to get one."""
    return project.studio.open_tasks_without(project.id, version.name) - project.store.claimed(version.number)


def score_pool(
    project: Project, scorer: Scorer, snapshot: Snapshot, wanted: set[int], seconds: float = math.inf
) -> bool:
    """Whether all wanted tasks were reached in the time."""
    deadline = time.monotonic() + seconds
    tasks = _in_turn([task for task in snapshot.tasks.values() if task.id in wanted], project.store)
    scored: list[Scored] = []
    for batch in batches(tasks, _SLICE):
        scored += scorer.score([(task.id, task.text, task.text2) for task in batch])
        if len(scored) % 1000 == 0:
            _log.info("Project %d: scored %d of %d open tasks", project.id, len(scored), len(tasks))
        if time.monotonic() > deadline:
            break
    if scored:
        _send(project, scorer, scored, _priorities(scored, snapshot, wanted, scorer.version))
    return len(scored) == len(tasks)


def _in_turn(tasks: list[Task], store: Store) -> list[Task]:
    """The head of the last order, then those scored longest ago, so that a large pool is covered in turn."""
    last = {int(task): record for task, record in store.shelf("scored").items()}
    by_priority = sorted(
        (task.id for task in tasks if task.id in last), key=lambda task: -last[task]["priority"]
    )
    head = set(by_priority[:_HEAD])
    return sorted(tasks, key=lambda task: (task.id not in head, last.get(task.id, {}).get("version", -1)))


def _priorities(
    scored: list[Scored], snapshot: Snapshot, wanted: set[int], version: Version
) -> dict[int, float]:
    spacer = DuplicateSpacer()
    ahead = [f"{task.text} {task.text2}" for task in snapshot.tasks.values() if task.id not in wanted]
    spacer.space(ahead, [0.0] * len(ahead))
    ordered = [task for task in scored if not task.blind]
    spaced = spacer.space(
        [f"{task.text} {task.text2}" for task in ordered], [task.priority for task in ordered]
    )
    priorities = dict(zip((task.task for task in ordered), spaced.tolist(), strict=True))
    return interleave(priorities, [task.task for task in scored if task.blind], version.number)


def _send(project: Project, scorer: Scorer, scored: list[Scored], priorities: dict[int, float]) -> None:
    store, number = project.store, scorer.version.number
    # Scoring takes time, and one task that has been deleted since would fail a whole import.
    existing = project.studio.list_tasks(project.id)
    claimed = set(store.claim(number, (task.task for task in scored if task.task in existing)))
    scored = [task for task in scored if task.task in claimed]
    scorer.remember_withheld(scored)
    try:
        predictions = [
            {"task": task.task, **scorer.prediction(task, priorities[task.task])} for task in scored
        ]
        project.studio.import_predictions(project.id, predictions)
    except Exception:
        store.release(number, claimed)
        raise
    store.write(
        {"scored": {str(task): {"version": number, "priority": priorities[task]} for task in claimed}}
    )
