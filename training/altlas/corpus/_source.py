"""What a set of files holds, whatever their format."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from altlas.corpus.records import NO_SPAN, CrowdTable, Paragraph, Span
from altlas.corpus.span_votes import SpanTask, span_table
from altlas.errors import InputError

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Marking:
    """One worker's spans on one text. Without any, the worker did the task and marked nothing."""

    worker: str
    spans: tuple[Span, ...]
    seconds: float | None = None


@dataclass(frozen=True)
class Source:
    name: str
    """The files, for messages."""
    items: pd.DataFrame
    """A row for each text or pair, labelled or not: `item`, `text`, `text2` and maybe others."""
    crowd: CrowdTable | None = None
    """The votes, where the files have them as a table or as one label a task."""
    markings: Mapping[str, Sequence[Marking]] = field(default_factory=dict)
    """By item, where the files have spans."""
    true_labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    true_spans: Mapping[str, tuple[Span, ...]] = field(default_factory=dict)
    """Ground truth by item. It is no vote."""
    files: tuple[Path, ...] = ()
    """All that were read, also those found in a folder."""

    @property
    def has_spans(self) -> bool:
        return bool(self.markings or self.true_spans)

    @property
    def has_votes(self) -> bool:
        return self.crowd is not None or any(
            marking.spans for markings in self.markings.values() for marking in markings
        )

    def table(self) -> CrowdTable:
        """The votes. In span data, an item is a cluster of overlapping spans."""
        if self.crowd is not None:
            return self.crowd
        if not self.has_votes:
            raise InputError(f"{self.name}: there are no votes. {self._why_no_votes()}")
        table = span_table(self._span_task(item, text) for item, text in self._texts())
        # `span_table` lists each item's votes in the order of its task's answers.
        voters = [marking for task in table.items["task"] for marking in self.markings[task]]
        table.votes["worker"] = pd.Series([marking.worker for marking in voters], dtype=str)
        if any(marking.seconds is not None for marking in voters):
            table.votes["seconds"] = pd.Series([marking.seconds for marking in voters], dtype=float)
        others = self.items.drop(columns=[name for name in table.items if name in self.items])
        others.index = pd.Index(self.items["item"])
        return CrowdTable(table.items.join(others, on="task"), table.votes)

    def gold(self) -> dict[str, tuple[str, ...]]:
        """The labels that ground truth gives to the items of `table()`."""
        if not self.true_spans:
            return dict(self.true_labels)
        places = self.table().items[["item", "task", "start", "end"]].itertuples(index=False)
        return {
            item: tuple(sorted({s.sense for s in self.true_spans[task] if s.start < end and start < s.end}))
            or (NO_SPAN,)
            for item, task, start, end in places
            if task in self.true_spans
        }

    def paragraphs(self, merge: Callable[[SpanTask], Paragraph]) -> list[Paragraph]:
        """The annotated texts, each with its ground truth, its one answer, or its answers after `merge`."""
        if not self.has_spans:
            raise InputError(
                f"{self.name}: there are no annotated spans. Give span JSON Lines with "
                '{"id", "text", "spans"}, the export of a span project, or a PDTB text and its annotations.'
            )
        docs = self.items["doc"] if "doc" in self.items else [""] * len(self.items)
        paragraphs = []
        for (item, text), doc in zip(self._texts(), docs, strict=True):
            markings = self.markings.get(item, ())
            if item in self.true_spans:
                paragraphs.append(Paragraph(item, text, self.true_spans[item], doc))
            elif markings:
                spans = merge(self._span_task(item, text)).spans if markings[1:] else markings[0].spans
                paragraphs.append(Paragraph(item, text, spans, doc))
        if untouched := len(self.items) - len(paragraphs):
            _log.warning("%s: left out texts that nobody annotated (%d)", self.name, untouched)
        return paragraphs

    def _texts(self) -> Iterator[tuple[str, str]]:
        return zip(self.items["item"], self.items["text"], strict=True)

    def _span_task(self, item: str, text: str) -> SpanTask:
        # By number, since unknown workers share a name.
        return SpanTask(item, text, {str(n): m.spans for n, m in enumerate(self.markings.get(item, ()))})

    def _why_no_votes(self) -> str:
        if self.markings:
            return "Nobody marked a span."
        if self.true_labels or self.true_spans:
            return (
                "Every answer is ground truth, as after an import that did not say `ground_truth: false`. "
                "If they are votes, set that in the file."
            )
        if "label" in self.items:
            return "To take each item's `label` as its one vote, add --column label=label."
        return "Give a table of votes too, or an export that has annotations."


def from_paragraphs(name: str, paragraphs: Sequence[Paragraph], labelled: Iterable[Paragraph]) -> Source:
    columns = {
        "item": [paragraph.id for paragraph in paragraphs],
        "text": [paragraph.text for paragraph in paragraphs],
        "text2": [""] * len(paragraphs),
    }
    if any(paragraph.doc for paragraph in paragraphs):
        columns["doc"] = [paragraph.doc for paragraph in paragraphs]
    markings = {paragraph.id: [Marking("", paragraph.spans)] for paragraph in labelled}
    return Source(name, pd.DataFrame(columns, dtype=str), markings=markings)
