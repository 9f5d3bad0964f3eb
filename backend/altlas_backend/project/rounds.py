"""The round: read the annotations, retrain, and publish the queues and a new version."""

import hashlib
import logging
import math
import time
from dataclasses import replace
from typing import Any

from altlas.encoding.encoder import Encoder
from altlas_backend.curation.curate import curate, fresh_dataset
from altlas_backend.project.dataset import Dataset
from altlas_backend.project.failures import attempt
from altlas_backend.project.handle import Project
from altlas_backend.project.parts import damaged_parts
from altlas_backend.project.publishing import publish
from altlas_backend.project.training import train_version
from altlas_backend.project.versions import NO_VOTES, Version, current_version, remove_unused

_LISTED_PROBLEMS = 200

_log = logging.getLogger(__name__)


def run_round(project: Project, encoder: Encoder, scoring_seconds: float = math.inf) -> None:
    """The same version goes on serving if nothing has changed since the last round."""
    store, usage = project.store, project.studio.usage
    with attempt(store):
        started, usage_before, requested = time.monotonic(), replace(usage), store.get("requested")
        remove_unused(store)
        _log.info("Project %d: reading annotations", project.id)
        dataset = fresh_dataset(project)
        pending, changed_at = store.get("pending", 0), store.get("changed_at")
        _report_problems(project, dataset.snapshot.problems)
        digest = _digest(project, dataset)
        version = _next_version(project, dataset, digest, encoder)
        del dataset  # Curation reads its own, with the verdicts that were given during training.

        _log.info("Project %d: publishing queues and order", project.id)
        curate(project)
        publish(project, version, encoder, scoring_seconds, digest=digest)
        # What arrived while this round ran belongs to the next one.
        late = store.pick("state", ("changed_at", "requested"))
        store.set(
            pending=store.get("pending", 0) - pending,
            changed_at=None if late.get("changed_at") == changed_at else late.get("changed_at"),
            requested=None if late.get("requested") == requested else late.get("requested"),
            served_config=_fingerprint(project.config),
            last_round={
                "at": time.time(),
                "seconds": round(time.monotonic() - started, 1),
                "label_studio_seconds": round(usage.seconds - usage_before.seconds, 1),
                "tasks_read": usage.tasks_read - usage_before.tasks_read,
            },
        )


def reconfigured(project: Project) -> bool:
    """Whether the stored predictions were made for another labelling config."""
    return project.store.get("served_config") not in (None, _fingerprint(project.config))


def _next_version(project: Project, dataset: Dataset, digest: str, encoder: Encoder) -> Version:
    old = current_version(project.store)
    if damaged := damaged_parts(project.store, old):
        _log.warning("Project %d: training anew, for damage to: %s", project.id, ", ".join(damaged))
        lost: dict[str, Any] = dict.fromkeys(damaged)
        return train_version(project, dataset, replace(old, **lost), encoder)
    answered = any(task.answers or task.truth for task in dataset.snapshot.tasks.values())
    if not (answered or old.number or reconfigured(project)):
        _log.info("Project %d: %s", project.id, NO_VOTES)
        return old
    return old if digest == project.store.get("digest") else train_version(project, dataset, old, encoder)


def _digest(project: Project, dataset: Dataset) -> str:
    chosen = project.settings.model_dump_json(
        include={
            "encoder": {"name", "layers", "int8"},
            "spans": True,
            "maps": True,
            "order": True,
            "hierarchy": True,
            "rounds": {"blind_share"},
        }
    )
    return _fingerprint((dataset.digest(), project.config, chosen, project.store.get("extra_queues", [])))


def _fingerprint(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def _report_problems(project: Project, problems: list[str]) -> None:
    project.store.set(problems={"count": len(problems), "listed": problems[:_LISTED_PROBLEMS]})
    for problem in problems[:5]:
        _log.warning("Project %d: %s", project.id, problem)
    if len(problems) > 5:
        _log.warning(
            "Project %d: %d more problems; `altlas status --json` lists them.", project.id, len(problems) - 5
        )
