"""The round: read the annotations, retrain, and publish the queues and a new version."""

import hashlib
import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from altlas.corpus.senses import Hierarchy
from altlas.encoding.encoder import Encoder
from altlas.errors import InputError
from altlas.report.output import write_analysis
from altlas.review.analysis import Analysis, analyse
from altlas.review.ordering.ranker import Ranker
from altlas.spans.project import Retraining, retrain, self_train
from altlas_backend.curation.curate import curate, fresh_dataset, read_dataset
from altlas_backend.curation.entries import store_candidates
from altlas_backend.project.blind import control_tasks
from altlas_backend.project.dataset import Dataset
from altlas_backend.project.handle import Project
from altlas_backend.project.mirror import refresh_mirror
from altlas_backend.project.pool import score_pool, unscored
from altlas_backend.project.report_sections import report_sections
from altlas_backend.project.scoring import Scorer, span_model
from altlas_backend.project.store import Store
from altlas_backend.project.versions import (
    NO_VOTES,
    Version,
    activate,
    current_version,
    kept_versions,
    new_number,
    part_folder,
)
from altlas_backend.project.wiring import point_at_current, prune_predictions

_LISTED_PROBLEMS = 200

_log = logging.getLogger(__name__)


def run_round(project: Project, encoder: Encoder, scoring_seconds: float = math.inf) -> Version:
    """Gives the version that serves afterwards: the same one, if nothing has changed since the last round."""
    store, started = project.store, time.monotonic()
    with store.exclusive(), recording_errors(store):
        _log.info("Project %d: reading annotations", project.id)
        dataset = fresh_dataset(project)
        pending, changed_at = store.get("pending", 0), store.get("changed_at")
        _report_problems(project, dataset.snapshot.problems)
        version = old = current_version(store)
        digest = _digest(project, dataset)
        answered = any(task.answers or task.truth for task in dataset.snapshot.tasks.values())
        if not answered and not old.number:
            _log.info("Project %d: %s", project.id, NO_VOTES)
        elif digest != store.get("digest"):
            version = _train(project, dataset, old, encoder)

        _log.info("Project %d: publishing queues and order", project.id)
        curate(project)
        publish(project, version, encoder, scoring_seconds, digest=digest)
        # What arrived while this round ran belongs to the next one.
        late = store.get("changed_at")
        store.set(
            pending=store.get("pending", 0) - pending,
            changed_at=None if late == changed_at else late,
            requested=None,
            last_round={"at": time.time(), "seconds": round(time.monotonic() - started, 1)},
        )
        return current_version(store)


def publish(
    project: Project, version: Version, encoder: Encoder, seconds: float = math.inf, **state: object
) -> bool:
    """Scores the open tasks that lack the version, then serves it. Whether all of them were reached."""
    store = project.store
    wanted = unscored(project, version)
    complete = True
    if wanted:
        refresh_mirror(project.studio, store)
        scorer = Scorer(store, version, project.config, project.settings, encoder)
        complete = score_pool(project, scorer, project.snapshot(), wanted, seconds)
    if version.number != current_version(store).number:
        activate(store, version, **state)
        _log.info("Project %d: %s is published. %s", project.id, version.name, version.message)
    point_at_current(project)
    prune_predictions(project, project.id, version.name)
    return complete


def improve_when_idle(
    project: Project, encoder: Encoder, should_stop: Callable[[], bool], seconds: float
) -> None:
    """Self-trains on the open tasks, and publishes the model if it validates better."""
    store, old = project.store, current_version(project.store)
    dataset = read_dataset(project)
    unlabelled = [
        task.text for task in dataset.snapshot.tasks.values() if not task.answers and not task.truth
    ]
    current = span_model(store, old, project.config, encoder)
    outcome = self_train(
        dataset.paragraphs(),
        unlabelled,
        project.config.labels,
        current,
        encoder,
        project.settings.spans,
        should_stop,
        control=_control(project, dataset),
    )
    if should_stop():
        return
    _log.info("Project %d: %s", project.id, outcome.message)
    store.set(self_trained=store.get("digest"))
    if outcome.promoted:
        publish(project, _with_model(store, _successor(store, old), outcome), encoder, seconds)


def roll_back(project: Project, encoder: Encoder, number: int | None) -> Version:
    """Serves an earlier version's models under a new number: by default, those before today's."""
    store = project.store
    with store.exclusive(), recording_errors(store):
        old = current_version(store)
        earlier = [version for version in kept_versions(store) if version.number < old.number]
        if number is None:
            part = "model" if project.config.spans else "ranker"
            fitting = [v for v in earlier if v.number < (getattr(old, part) or 0)]
        else:
            fitting = [version for version in earlier if version.number == number]
        if not fitting:
            kept = ", ".join(str(version.number) for version in earlier) or "none"
            raise InputError(
                f"Project {project.id} has no such earlier model. Versions to name with --to: {kept}."
            )
        target = fitting[-1]
        message = f"Rolled back to the models of {target.name}."
        version = replace(_successor(store, target), maps=old.maps, message=message)
        publish(project, version, encoder)
        return version


@contextmanager
def recording_errors(store: Store, *, clear: bool = True) -> Iterator[None]:
    """Keeps the last failure for `altlas status`, until the same work succeeds."""
    try:
        yield
    except Exception as error:
        known = isinstance(error, InputError | OSError)
        message = str(error) if known else f"{type(error).__name__}: {error}. The log has the traceback."
        store.set(error={"at": time.time(), "message": message})
        raise
    if clear:
        store.set(error=None)


def map_dataset(project: Project, dataset: Dataset, encoder: Encoder) -> Analysis | None:
    table, settings, paths = dataset.table, project.settings, project.config.paths
    if table.votes.empty:
        return None
    hierarchy = Hierarchy.from_paths(paths) if paths else None
    if settings.hierarchy:
        hierarchy = Hierarchy.from_file(settings.hierarchy)
    return analyse(table, encoder, settings.maps, hierarchy, gold=dataset.gold)


def _train(project: Project, dataset: Dataset, old: Version, encoder: Encoder) -> Version:
    store, config, settings = project.store, project.config, project.settings
    table = dataset.table
    _log.info("Project %d: training on %d votes for %d items", project.id, len(table.votes), len(table.items))
    version = replace(_successor(store, old), message="")
    if config.spans:
        current = span_model(store, old, config, encoder)
        control = _control(project, dataset)
        outcome = retrain(
            dataset.paragraphs(), config.labels, current, encoder, settings.spans, control=control
        )
        version = _with_model(store, version, outcome)

    analysis = map_dataset(project, dataset, encoder)
    notes = [NO_VOTES] if analysis is None and not config.spans else []
    if analysis:
        store_candidates(project, dataset, analysis)
        write_analysis(
            analysis,
            part_folder(store, version.number, "maps"),
            task_url=lambda item: project.task_url(dataset.items[item].place.task),
            previous=None if old.maps is None else part_folder(store, old.maps, "maps"),
            sections=report_sections(project, dataset),
        )
        notes = [f"Mapped {len(table.items):,} items with {len(table.votes):,} votes."]
        if all(queue.empty for queue in analysis.queues.values()):
            notes += analysis.stats["notes"]
    else:
        store.set(candidates=None, expected_errors=None)
    ranker = Ranker.fit(
        table, encoder, settings.order, spans=config.spans, cues=analysis.cues if analysis else None
    )
    ranker.save(part_folder(store, version.number, "ranker"))
    return replace(
        version,
        ranker=version.number,
        maps=version.number if analysis else None,
        message=" ".join([version.message, *notes]).strip(),
    )


def _successor(store: Store, old: Version) -> Version:
    return replace(old, number=new_number(store), created=time.time())


def _with_model(store: Store, version: Version, outcome: Retraining) -> Version:
    version = replace(version, quality=outcome.metrics, message=outcome.message)
    if not (outcome.promoted and outcome.model):
        return version
    outcome.model.save(part_folder(store, version.number, "model"))
    return replace(version, model=version.number)


def _control(project: Project, dataset: Dataset) -> list[str]:
    return [
        str(task)
        for task in control_tasks(project.store.key, dataset.snapshot, project.settings.rounds.blind_share)
    ]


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
    inputs = (dataset.digest(), project.config, chosen, project.store.get("extra_queues", []))
    return hashlib.sha256(ascii(inputs).encode()).hexdigest()


def _report_problems(project: Project, problems: list[str]) -> None:
    project.store.set(problems={"count": len(problems), "listed": problems[:_LISTED_PROBLEMS]})
    for problem in problems[:5]:
        _log.warning("Project %d: %s", project.id, problem)
    if len(problems) > 5:
        _log.warning(
            "Project %d: %d more problems; `altlas status --json` lists them.", project.id, len(problems) - 5
        )
