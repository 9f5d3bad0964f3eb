"""Answers `/predict`: single tasks first, and a long request only as far as time allows."""

import logging
import math
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from altlas.encoding.encoder import Encoder
from altlas.errors import InputError
from altlas.review.ordering.duplicates import DuplicateSpacer
from altlas_backend import signals
from altlas_backend.label_studio.client import Json
from altlas_backend.label_studio.config import LabelConfig
from altlas_backend.project.blind import draw
from altlas_backend.project.scoring import Scored, Scorer
from altlas_backend.project.store import Store, StoreError
from altlas_backend.project.versions import current_version
from altlas_backend.settings import Settings

_STEP_CHARACTERS = 3000

_log = logging.getLogger(__name__)

_Texts = tuple[int, str, str]


class Predictor:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._singles = 0
        self._no_singles = threading.Condition()

    def predict(
        self, store: Store, config: LabelConfig, settings: Settings, tasks: Sequence[Json]
    ) -> list[object]:
        """One result a task. An empty list stores nothing, and leaves the task to the worker."""
        began, deadline = time.time(), time.monotonic() + settings.predict_seconds
        scorer = Scorer(store, current_version(store), config, settings, self._encoder)
        number = scorer.version.number
        results: list[object] = [{"model_version": scorer.version.name, "score": 1.0, "result": []}] * len(
            tasks
        )
        usable = dict(_usable(tasks, config, store.project))
        if len(tasks) == 1:
            with self._going_first():
                scored = dict(zip(usable, scorer.score(list(usable.values())) if usable else [], strict=True))
        else:
            scored = self._in_steps(scorer, usable, deadline)
        try:
            # The worker scores the same pool, and may have sent some of a long request in the meantime.
            since = began if len(tasks) > 1 else math.inf
            ours = set(store.claim(number, {task.task for task in scored.values()}, since=since))
            scored = {index: task for index, task in scored.items() if task.task in ours or not task.task}
            scorer.remember_withheld(list(scored.values()))
        except StoreError as error:
            _log.warning("Project %d: predictions go on. %s", store.project, error)

        texts = [f"{task.text} {task.text2}" for task in scored.values()]
        priorities = [draw(number, task.task) if task.blind else task.priority for task in scored.values()]
        for (index, task), priority in zip(
            scored.items(), DuplicateSpacer().space(texts, priorities), strict=True
        ):
            results[index] = scorer.prediction(task, float(priority))
        for index in usable.keys() - scored.keys():
            results[index] = []
        if len(scored) < len(usable):
            _log.info(
                "Project %d: answered %d of %d tasks; the worker fills in the rest.",
                store.project,
                len(scored),
                len(tasks),
            )
            signals.send(settings.home, store.project, "wake")
        return results

    def _in_steps(self, scorer: Scorer, tasks: dict[int, _Texts], deadline: float) -> dict[int, Scored]:
        scored: dict[int, Scored] = {}
        pace = 0.0
        for step in _steps(tasks):
            with self._no_singles:
                self._no_singles.wait_for(lambda: not self._singles, timeout=deadline - time.monotonic())
            size, started = sum(len(text) + len(text2) for _, text, text2 in step.values()), time.monotonic()
            if started + pace * size >= deadline:
                continue
            scored.update(zip(step, scorer.score(list(step.values())), strict=True))
            pace = (time.monotonic() - started) / max(size, _STEP_CHARACTERS)
        return scored

    @contextmanager
    def _going_first(self) -> Iterator[None]:
        with self._no_singles:
            self._singles += 1
        try:
            yield
        finally:
            with self._no_singles:
                self._singles -= 1
                self._no_singles.notify_all()


def _usable(tasks: Sequence[Json], config: LabelConfig, project: int) -> Iterator[tuple[int, _Texts]]:
    for index, task in enumerate(tasks):
        try:
            yield index, (task["id"], *config.texts(task["data"]))
        except InputError as error:
            _log.warning("Project %d: task %d gets no pre-labels: %s", project, task["id"], error)


def _steps(tasks: dict[int, _Texts]) -> Iterator[dict[int, _Texts]]:
    step: dict[int, _Texts] = {}
    size = 0
    for index, task in tasks.items():
        length = len(task[1]) + len(task[2])
        if step and size + length > _STEP_CHARACTERS:
            yield step
            step, size = {}, 0
        step[index] = task
        size += length
    if step:
        yield step
