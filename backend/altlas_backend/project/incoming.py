"""Tasks and answers on their way into Label Studio, from the files that people have."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from altlas.corpus.crowd_files import read_crowd, read_items
from altlas.corpus.paragraph_files import read_paragraphs
from altlas.corpus.records import LABEL_SEPARATOR, CrowdTable
from altlas.corpus.span_votes import SpanTask
from altlas.errors import InputError
from altlas_backend.project.snapshot import Answer


@dataclass
class Incoming:
    data: dict[str, object]
    """Has `item`, `text` and `text2`, and the file's other columns."""
    answers: list[Answer] = field(default_factory=list)


def read_incoming(items: Path, votes: Path | None, *, with_spans: bool) -> list[Incoming]:
    if votes:
        table = read_crowd(items, votes)
        if {"task", "start", "end"} <= set(table.items):
            raise InputError(
                f"{items} lists spans as items. Load the span JSON Lines instead, with --with-spans."
            )
        return from_table(table)
    if items.suffix.lower() in (".csv", ".tsv") or _has_item_column(items):
        return [Incoming(data) for data in _records(read_items(items))]
    return [
        Incoming(
            {"item": paragraph.id, "text": paragraph.text, "text2": ""}
            | ({"doc": paragraph.doc} if paragraph.doc else {}),
            [Answer("", paragraph.spans)] if with_spans else [],
        )
        for paragraph in read_paragraphs(items, labelled=with_spans)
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


def _has_item_column(path: Path) -> bool:
    """JSON Lines hold either items or paragraphs."""
    with path.open("rb") as lines:
        first = next((line for line in lines if line.strip()), b"")
    return path.suffix.lower() != ".txt" and b'"item":' in first.lower().replace(b" ", b"")


def _records(frame: pd.DataFrame) -> list[dict[str, object]]:
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))
