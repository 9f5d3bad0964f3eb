"""Workers' scores on the items that people have settled."""

from collections import Counter

import pandas as pd

from altlas.corpus.records import NO_SPAN
from altlas_backend.curation.records import Place
from altlas_backend.project.dataset import Dataset


def worker_scores(dataset: Dataset) -> pd.DataFrame:
    """Also of excluded workers, so that an exclusion can be weighed again."""
    tasks: Counter[tuple[str, bool]] = Counter()
    checked: Counter[str] = Counter()
    right: Counter[str] = Counter()
    for task in dataset.snapshot.tasks.values():
        settled = [(item.place, item.labels) for item in dataset.by_task.get(task.id, []) if item.settled]
        if task.truth and task.truth.spans:
            # A span that every worker missed is no item, and counts against them all.
            missed = [
                span for span in task.truth.spans if not any(place.overlaps(span) for place, _ in settled)
            ]
            settled += [
                (Place(task=task.id, start=span.start, end=span.end), (span.sense,)) for span in missed
            ]
        for answer in (*task.answers, *task.excluded):
            tasks[answer.worker, answer in task.excluded] += 1
            for place, labels in settled:
                given = (
                    answer.labels
                    or [span.sense for span in answer.spans if place.overlaps(span)]
                    or [NO_SPAN]
                )
                checked[answer.worker] += 1
                right[answer.worker] += not set(given).isdisjoint(labels)
    rows = [
        (
            name or "(unknown)",
            count,
            checked[name],
            right[name] / checked[name] if checked[name] else None,
            excluded,
        )
        for (name, excluded), count in sorted(tasks.items())
    ]
    return pd.DataFrame(rows, columns=["worker", "tasks", "checked", "accuracy", "excluded"]).astype(
        {"accuracy": float}
    )
