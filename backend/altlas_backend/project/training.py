"""A project's next version: from its votes, or by self-training on its open tasks."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from altlas.corpus.senses import Hierarchy
from altlas.encoding.encoder import Encoder
from altlas.report.output import write_analysis
from altlas.review.analysis import Analysis, analyse
from altlas.review.ordering.ranker import Ranker
from altlas.spans.project import Retraining, retrain, self_train
from altlas_backend.curation.entries import store_candidates
from altlas_backend.project.dataset import Dataset
from altlas_backend.project.handle import Project
from altlas_backend.project.parts import save_part
from altlas_backend.project.report_sections import report_sections
from altlas_backend.project.scoring import span_model
from altlas_backend.project.store import Store
from altlas_backend.project.versions import NO_VOTES, Version, current_version, part_folder, successor

_log = logging.getLogger(__name__)


def train_version(project: Project, dataset: Dataset, old: Version, encoder: Encoder) -> Version:
    store, config, settings = project.store, project.config, project.settings
    table = dataset.table
    _log.info("Project %d: training on %d votes for %d items", project.id, len(table.votes), len(table.items))
    version = replace(successor(store, old), message="")
    if config.spans:
        current = span_model(store, old, config, encoder)
        outcome = retrain(
            dataset.paragraphs(),
            config.labels,
            current,
            encoder,
            settings.spans,
            **_task_roles(project, dataset),
        )
        version = _with_model(store, version, outcome)

    analysis = map_dataset(project, dataset, encoder)
    notes = [NO_VOTES] if analysis is None and not config.spans else []
    if analysis:
        store_candidates(project, dataset, analysis)
        write = partial(
            write_analysis,
            analysis,
            task_url=lambda item: project.task_url(dataset.items[item].place.task),
            previous=None if old.maps is None else part_folder(store, old.maps, "maps"),
            sections=report_sections(project, dataset),
        )
        save_part(store, version.number, "maps", write)
        notes = [f"Mapped {len(table.items):,} items with {len(table.votes):,} votes."]
        if all(queue.empty for queue in analysis.queues.values()):
            notes += analysis.stats["notes"]
    else:
        store.set(candidates=None, expected_errors=None)
    ranker = Ranker.fit(
        table, encoder, settings.order, spans=config.spans, cues=analysis.cues if analysis else None
    )
    save_part(store, version.number, "ranker", ranker.save)
    return replace(
        version,
        ranker=version.number,
        maps=version.number if analysis else None,
        message=" ".join([version.message, *notes]).strip(),
    )


def self_train_version(
    project: Project, dataset: Dataset, encoder: Encoder, should_stop: Callable[[], bool]
) -> Version | None:
    """None unless the model validates better."""
    store, old = project.store, current_version(project.store)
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
        **_task_roles(project, dataset),
    )
    if should_stop():
        return None
    _log.info("Project %d: %s", project.id, outcome.message)
    store.set(self_trained=store.get("digest"))
    return _with_model(store, successor(store, old), outcome) if outcome.promoted else None


def map_dataset(project: Project, dataset: Dataset, encoder: Encoder) -> Analysis | None:
    table, settings, paths = dataset.table, project.settings, project.config.paths
    if table.votes.empty:
        return None
    hierarchy = Hierarchy.from_paths(paths) if paths else None
    if settings.hierarchy:
        hierarchy = Hierarchy.from_file(settings.hierarchy)
    return analyse(table, encoder, settings.maps, hierarchy, gold=dataset.gold)


def _with_model(store: Store, version: Version, outcome: Retraining) -> Version:
    version = replace(version, quality=outcome.metrics, message=outcome.message)
    if not (outcome.promoted and outcome.model):
        return version
    save_part(store, version.number, "model", outcome.model.save)
    return replace(version, model=version.number)


def _task_roles(project: Project, dataset: Dataset) -> dict[str, Any]:
    roles = {"control": project.control_tasks(dataset.snapshot), "curated": dataset.verdicts}
    return {role: [str(task) for task in tasks] for role, tasks in roles.items()}
