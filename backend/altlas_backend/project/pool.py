"""Scores open tasks and stores the predictions that carry their pre-labels and their place in the order."""

import logging
import math
import time
from collections.abc import Mapping

from altlas.encoding.encoder import Encoder
from altlas.review.ordering.duplicates import DuplicateSpacer
from altlas_backend.label_studio.client import batches
from altlas_backend.project.blind import interleave
from altlas_backend.project.handle import Project
from altlas_backend.project.mirror import refresh_mirror
from altlas_backend.project.scoring import Scored, Scorer
from altlas_backend.project.snapshot import read_texts
from altlas_backend.project.store import Store
from altlas_backend.project.versions import VERSION_NAME, Version

_SLICE = 100
_HEAD = 200
_ALWAYS_SCORED = 1000

_log = logging.getLogger(__name__)


def score_pool(project: Project, version: Version, encoder: Encoder, seconds: float = math.inf) -> bool:
    """Scores the open tasks that lack the version. Whether the time sufficed for all that have room."""
    store = project.store
    _release_unsent(store)
    room = _room(project, version)
    lacking = project.studio.open_tasks_without(project.id, version.name) if room else set()
    if not (wanted := lacking - store.claimed(version.number)):
        return True
    refresh_mirror(project)
    texts = read_texts(store, project.config)
    tasks = _in_turn([task for task in texts if task in wanted], store)[:room]
    scorer = Scorer(store, version, project.config, project.settings, encoder)
    deadline = time.monotonic() + seconds
    scored: list[Scored] = []
    for batch in batches(tasks, _SLICE):
        scored += scorer.score([(task, *texts[task]) for task in batch])
        if len(scored) % 1000 == 0:
            _log.info("Project %d: scored %d of %d open tasks", project.id, len(scored), len(tasks))
        if time.monotonic() > deadline:
            break
    if scored:
        _send(project, scorer, scored, _priorities(scored, texts, wanted, version))
    return len(scored) == len(tasks)


def _room(project: Project, version: Version) -> int:
    """Old versions stay for the grace period, so frequent rounds on a large pool would fill the database."""
    counts = project.studio.prediction_counts(project.id)
    held = sum(count for name, count in counts.items() if VERSION_NAME.fullmatch(name))
    return max(
        project.settings.rounds.stored_predictions - held, _ALWAYS_SCORED - counts.get(version.name, 0), 0
    )


def _in_turn(tasks: list[int], store: Store) -> list[int]:
    """The head of the last order, then those scored longest ago, so that a large pool is covered in turn."""
    last = {int(task): record for task, record in store.pick("scored", tasks).items()}
    head = set(sorted(last, key=lambda task: -last[task]["priority"])[:_HEAD])
    return sorted(tasks, key=lambda task: (task not in head, last.get(task, {}).get("version", -1)))


def _priorities(
    scored: list[Scored], texts: Mapping[int, tuple[str, str]], wanted: set[int], version: Version
) -> dict[int, float]:
    spacer = DuplicateSpacer()
    ahead = [" ".join(pair) for task, pair in texts.items() if task not in wanted]
    spacer.space(ahead, [0.0] * len(ahead))
    ordered = [task for task in scored if not task.blind]
    spaced = spacer.space(
        [" ".join(texts[task.task]) for task in ordered], [task.priority for task in ordered]
    )
    priorities = dict(zip((task.task for task in ordered), spaced.tolist(), strict=True))
    return interleave(priorities, [task.task for task in scored if task.blind], version.number)


def _send(project: Project, scorer: Scorer, scored: list[Scored], priorities: dict[int, float]) -> None:
    store, number = project.store, scorer.version.number
    # Scoring takes time, and one task that has been deleted since would fail a whole import.
    refresh_mirror(project)
    tasks = sorted(priorities.keys() & store.task_ids())
    store.set(sending={"version": number, "tasks": tasks})
    claimed = set(store.claim(number, tasks))
    scored = [task for task in scored if task.task in claimed]
    scorer.remember_withheld(scored)
    predictions = [{"task": task.task, **scorer.prediction(task, priorities[task.task])} for task in scored]
    project.studio.import_predictions(project.id, predictions)
    records = {str(task): {"version": number, "priority": priorities[task]} for task in claimed}
    store.write({"scored": records, "state": {"sending": None}})


def _release_unsent(store: Store) -> None:
    """Frees the claims of a round that failed or was killed. Label Studio tells which of them arrived."""
    if sending := store.get("sending"):
        store.release(sending["version"], sending["tasks"])
        store.set(sending=None)
