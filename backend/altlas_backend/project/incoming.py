"""Tasks and answers on their way into Label Studio, from the files that people have."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd

from altlas.corpus.records import LABEL_SEPARATOR, CrowdTable
from altlas.corpus.sources import Source
from altlas.corpus.span_votes import SpanTask
from altlas_backend.project.snapshot import Answer

_log = logging.getLogger(__name__)


@dataclass
class Incoming:
    data: dict[str, object]
    """Has `item`, `text` and `text2`, and the file's other columns."""
    answers: list[Answer] = field(default_factory=list)


def from_source(source: Source) -> list[Incoming]:
    if truths := len(source.true_labels) + len(source.true_spans):
        _log.warning("%s: left out ground truth (%d), which is no vote", source.name, truths)
    if source.crowd is not None and not source.has_spans:
        return from_table(source.crowd)
    return [
        Incoming(
            data,
            [
                Answer(marking.worker, marking.spans, seconds=marking.seconds)
                for marking in source.markings.get(str(data["item"]), ())
            ],
        )
        for data in _records(source.items)
    ]


def from_table(table: CrowdTable) -> list[Incoming]:
    answers = defaultdict(list)
    for vote in _records(table.votes):
        seconds = vote.get("seconds")
        labels = tuple(str(vote["label"]).split(LABEL_SEPARATOR))
        timed = float(seconds) if isinstance(seconds, int | float) else None
        answers[vote["item"]].append(Answer(str(vote["worker"]), labels=labels, seconds=timed))
    return [Incoming(data, answers[data["item"]]) for data in _records(table.items)]


def from_span_tasks(tasks: Iterable[SpanTask]) -> list[Incoming]:
    return [
        Incoming(
            {"item": task.id, "text": task.text, "text2": ""},
            [Answer(worker, tuple(spans)) for worker, spans in task.answers.items()],
        )
        for task in tasks
    ]


def _records(frame: pd.DataFrame) -> list[dict[str, object]]:
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))
