"""The one process that trains. A webhook only wakes it: Label Studio and the store say what to do."""

import logging
import math
import os
import sys
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from filelock import FileLock

from altlas.encoding.encoder import Encoder
from altlas.errors import InputError
from altlas_backend import signals
from altlas_backend.curation.curate import curate, read_dataset
from altlas_backend.label_studio.client import LabelStudio, LabelStudioDown
from altlas_backend.logs import start_logging
from altlas_backend.project.failures import attempt
from altlas_backend.project.handle import Project
from altlas_backend.project.mirror import reconcile, reconciliation_due, refresh_mirror
from altlas_backend.project.parts import damaged_parts
from altlas_backend.project.publishing import publish
from altlas_backend.project.rounds import reconfigured, run_round
from altlas_backend.project.store import Store, project_key
from altlas_backend.project.training import self_train_version
from altlas_backend.project.versions import current_version
from altlas_backend.serving.schedule import seconds_until_round
from altlas_backend.settings import Settings, load_settings

_TICK_SECONDS = 0.5
_SCORING_SECONDS = 60  # Then other projects, and this one's next round, get their turn.
_RECONCILED_TASKS = 1000
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 10, 900

_log = logging.getLogger("altlas_backend.worker")


@dataclass
class _Turn:
    """What the worker remembers of a project between visits. None of it needs to outlive the process."""

    due: float = 0
    not_before: float = 0
    curated: float = -math.inf
    failures: int = 0
    round_coming: bool = False


class Worker:
    def __init__(self, settings: Settings, studio: LabelStudio, encoder: Encoder) -> None:
        self._settings, self._studio, self._encoder = settings, studio, encoder
        self._turns: dict[str, _Turn] = defaultdict(_Turn)

    def tick(self) -> None:
        home = self._settings.home
        taken = signals.take(home)
        woken = {project for project, _ in taken}
        stores = []
        for key in Store.keys(home):
            try:
                store, turn = Store(home, key), self._turns[key]
                if (store.project, "train") in taken:
                    store.set(requested=time.time())
                    turn.not_before = 0
                if woken and woken & {review["project"] for review in store.shelf("reviews").values()}:
                    turn.due, turn.curated = 0, -math.inf
            except InputError as error:
                if key not in self._turns:
                    _log.error("%s", error)
                    self._turns[key] = _Turn()
                continue
            if store.project in woken:
                turn.due = 0
            stores.append(store)
        for store in stores:
            turn = self._turns[store.key]
            if time.time() >= max(turn.due, turn.not_before):
                self._visit(store, turn)

    def _visit(self, store: Store, turn: _Turn) -> None:
        try:
            with attempt(store, clear=turn.failures > 0):
                turn.due, turn.round_coming = time.time() + self._settings.rounds.poll_seconds, False
                if project := self._connected(store):
                    self._tend(project, turn)
            turn.failures = 0
        except Exception as error:
            wait = min(_FIRST_RETRY_SECONDS * 2**turn.failures, _LAST_RETRY_SECONDS)
            if isinstance(error, LabelStudioDown):
                wait = min(wait, 3 * _FIRST_RETRY_SECONDS)  # Asking again costs nothing.
            turn.due, turn.not_before, turn.failures = 0, time.time() + wait, turn.failures + 1
            known = isinstance(error, InputError | OSError)
            _log.error("Project %d: %s (next try in %d s)", store.project, error, wait, exc_info=not known)

    def _connected(self, store: Store) -> Project | None:
        """None for a project that was deleted, or that does not use this backend."""
        info = self._studio.find_project(store.project)
        if info is None or project_key(info) != store.key:
            return None
        project = Project.of(info, self._studio, store)
        return project if project.backend else None

    def _tend(self, project: Project, turn: _Turn) -> None:
        store, rounds, started = project.store, project.settings.rounds, time.time()
        polled = started - turn.curated >= rounds.poll_seconds
        turn.due, asked_before = started + rounds.poll_seconds, self._studio.usage.seconds
        if reconciliation_due(project) and not reconcile(project, _RECONCILED_TASKS):
            turn.due = 0
        if reconfigured(project) or (polled and damaged_parts(store, current_version(store))):
            store.set(requested=started)
        if seconds_until_round(store, rounds, time.time()) != 0:
            refresh_mirror(project)
        if seconds_until_round(store, rounds, time.time()) == 0:
            run_round(project, self._encoder, _SCORING_SECONDS)
            turn.due, turn.curated = 0, time.time()
            return

        if polled or project.settings.order.adaptive_overlap:
            curate(project)
            turn.curated = started
        if publish(project, current_version(store), self._encoder, _SCORING_SECONDS):
            # A busy crowd wakes the worker all the time, and reading must not load Label Studio much.
            load = 0 if polled else self._studio.usage.seconds - asked_before
            turn.not_before = time.time() + max(1, min(3 * load, 60))
        else:
            turn.due = 0

        wait = seconds_until_round(store, rounds, time.time())
        turn.round_coming = wait is not None
        if wait is not None:
            turn.due = min(turn.due, time.time() + wait)
        elif turn.due and rounds.self_train and project.config.spans:
            self._use_idle_time(project, turn)

    def _use_idle_time(self, project: Project, turn: _Turn) -> None:
        store, home = project.store, self._settings.home
        if store.get("self_trained") == store.get("digest"):
            return
        idle_at = store.get("last_round")["at"] + project.settings.rounds.idle_seconds
        if time.time() < idle_at:
            turn.due = min(turn.due, idle_at)
        elif not any(other.round_coming for other in self._turns.values()):
            should_stop = partial(signals.any_waiting, home)
            if version := self_train_version(project, read_dataset(project), self._encoder, should_stop):
                publish(project, version, self._encoder, _SCORING_SECONDS)
                turn.due = 0


def _end_with_server() -> None:
    # The pipe closes however the server ends. Every step of a round is safe to cut short.
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> None:
    start_logging(timed=True)
    threading.Thread(target=_end_with_server, daemon=True).start()
    settings = load_settings()
    with FileLock(settings.home / "worker.lock"):
        worker = Worker(
            settings, LabelStudio.from_settings(settings), Encoder(settings.encoder, settings.cache)
        )
        while True:
            worker.tick()
            time.sleep(_TICK_SECONDS)
