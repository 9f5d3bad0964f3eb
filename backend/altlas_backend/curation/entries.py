"""Which entries each queue should hold."""

import re
from collections.abc import Mapping

import pandas as pd

from altlas.corpus.records import NO_SPAN
from altlas.review.analysis import Analysis
from altlas.review.disagreement import disagreement_queue
from altlas.review.random_sample import random_queue
from altlas_backend.curation.form import describe_votes
from altlas_backend.curation.records import Decision, Entry, Verdict, leaders, verdict_on
from altlas_backend.project.dataset import Dataset, Item
from altlas_backend.project.handle import Project


def store_candidates(project: Project, dataset: Dataset, analysis: Analysis) -> None:
    """Keeps a round's queues, so that verdicts can thin them out between rounds."""
    maps = project.settings.maps
    makers = {
        "disagreement": lambda: disagreement_queue(analysis.items),
        "random": lambda: random_queue(analysis.items, maps.queue_length, maps.seed),
    }
    queues = analysis.queues | {name: makers[name]() for name in project.store.get("extra_queues", [])}
    unsettled = [item.id for item in dataset.items.values() if not item.settled]
    scores = analysis.items.set_index("item")
    errors = scores["error_score"].dropna()
    candidates = {
        name: [
            _entry(dataset.items[row["item"]], row, scores, project).model_dump()
            for row in queue[queue["item"].isin(unsettled)].to_dict("records")
        ]
        for name, queue in queues.items()
    }
    undecided = errors[errors.index.isin(unsettled)]
    project.store.set(candidates=candidates, expected_errors=float(undecided.sum()) if len(errors) else None)


def wanted_entries(project: Project, dataset: Dataset) -> dict[str, list[Entry]]:
    """The last round's queues without what has been decided, headed by verdicts that new votes contradict."""
    wanted: dict[str, list[Entry]] = {}
    for verdict in (verdict for verdicts in dataset.verdicts.values() for verdict in verdicts):
        item = dataset.item_at(verdict.entry.place)
        if item and (entry := _returning(verdict, item, project.settings.rounds.extra_votes)):
            wanted.setdefault(verdict.queue, []).append(entry)
    for name, stored in project.store.get("candidates", {}).items():
        wanted.setdefault(name, []).extend(
            entry
            for entry in map(Entry.model_validate, stored)
            if (item := dataset.item_at(entry.place))
            and not item.settled
            and not verdict_on(entry.place, dataset.verdicts)
        )
    return wanted


def _entry(item: Item, row: Mapping[str, object], scores: pd.DataFrame, project: Project) -> Entry:
    suggested, error = scores.loc[item.id, ["suggested_label", "error_score"]]
    # Maps at a coarser level suggest labels that the project does not have.
    if suggested not in (*project.config.labels, NO_SPAN):
        suggested = leaders(item.counts)[0]
    return Entry(
        place=item.place,
        counts=item.counts,
        suggested=suggested,
        reason=re.sub("`([^`]*)`", "‘\\1’", str(row["reason"])),
        error=0 if pd.isna(error) else round(float(error), 4),
        cue=str(row.get("cue", "")),
    )


def _returning(verdict: Verdict, item: Item, extra_votes: int) -> Entry | None:
    new = verdict.new_votes(item.counts)
    if verdict.decision == Decision.MORE_VOTES and round(new.total()) >= extra_votes:
        reason, suggested = "The votes that a curator asked for are in", leaders(item.counts)[0]
    elif verdict.contradicted(item.counts):
        reason = f"A curator decided on {' and '.join(verdict.labels)}, and later votes differ"
        suggested = verdict.labels[0]
    else:
        return None
    return Entry(
        place=item.place, counts=item.counts, suggested=suggested, reason=f"{reason}: {describe_votes(new)}."
    )
