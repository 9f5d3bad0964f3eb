"""The records that every part of altlas shares."""

from dataclasses import dataclass

import pandas as pd

NO_SPAN = "none"
"""The vote of a worker who did a task and marked nothing where another worker did."""

LABEL_SEPARATOR = ";"
"""Joins the labels of a vote that names several."""

UNSTATED_SENSE = "AltLex"
"""The sense of a span that a file gives none."""

SPAN_COLUMNS = frozenset({"task", "start", "end"})
"""Items with all of these columns are spans."""

MAX_TEXT_LENGTH = 200_000
MAX_LABELS = 500


@dataclass(frozen=True)
class Span:
    """A run of text. Offsets are Unicode code points, end exclusive."""

    start: int
    end: int
    sense: str
    score: float = 1.0


@dataclass(frozen=True)
class Paragraph:
    """A text with its spans. Paragraphs that share a `doc` are kept on one side of any split."""

    id: str
    text: str
    spans: tuple[Span, ...] = ()
    doc: str = ""


@dataclass(frozen=True)
class CrowdTable:
    """All crowd data, whatever was annotated.

    `items` has the string columns `item` (unique), `text` and `text2` (may be empty), and maybe others.
    Span items also have `task`, and the integers `start` and `end`: their place in `text`.

    `votes` has the string columns `item`, `worker` (empty where unknown) and `label`, and maybe a numeric
    `seconds`. A vote on a span item also has the `start` and `end` that this worker drew (missing for
    `NO_SPAN`).
    """

    items: pd.DataFrame
    votes: pd.DataFrame
