"""Workers' spans as a table of items and votes."""

import logging
import math
from bisect import bisect_left, bisect_right, insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from altlas.corpus.records import LABEL_SEPARATOR, NO_SPAN, CrowdTable, Span

_log = logging.getLogger(__name__)

_Extent = tuple[int, int]
_Marks = dict[_Extent, set[str]]
"""One worker's labels by where they were drawn."""

_ITEM_TYPES = {"item": str, "text": str, "text2": str, "task": str, "start": "int64", "end": "int64"}
_VOTE_TYPES = {"item": str, "worker": str, "label": str, "start": "Int64", "end": "Int64"}


@dataclass(frozen=True)
class SpanTask:
    """A text and each worker's spans. A worker with no spans did the task and marked nothing."""

    id: str
    text: str
    answers: Mapping[str, Sequence[Span]]


class _Mark(NamedTuple):
    extent: _Extent
    senses: set[str]


def span_table(tasks: Iterable[SpanTask]) -> CrowdTable:
    """An item for each cluster of overlapping spans, with one vote from each worker who did its task."""
    items: list[tuple[object, ...]] = []
    votes: list[tuple[object, ...]] = []
    for task in tasks:
        for (start, end), marks in _clusters(task).items():
            item = f"{task.id}:{start}-{end}"
            items.append((item, task.text, "", task.id, start, end))
            for worker in task.answers:
                if mark := marks.get(worker):
                    votes.append((item, worker, LABEL_SEPARATOR.join(sorted(mark.senses)), *mark.extent))
                else:
                    votes.append((item, worker, NO_SPAN, None, None))
    return CrowdTable(
        pd.DataFrame(items, columns=list(_ITEM_TYPES)).astype(_ITEM_TYPES),
        pd.DataFrame(votes, columns=list(_VOTE_TYPES)).astype(_VOTE_TYPES),
    )


def _clusters(task: SpanTask) -> dict[_Extent, dict[str, _Mark]]:
    """A task's items in text order, each with the workers who marked it."""
    marks = {worker: _marks(task, spans) for worker, spans in task.answers.items()}
    places = _places(Counter(extent for drawn in marks.values() for extent in drawn))
    clusters: dict[_Extent, dict[str, _Mark]] = {place: {} for place in places}
    for worker, drawn in marks.items():
        for place, extent in _choices(drawn, places).items():
            clusters[place][worker] = _Mark(extent, drawn[extent])
    return clusters


def _marks(task: SpanTask, spans: Sequence[Span]) -> _Marks:
    marks: _Marks = defaultdict(set)
    for span in spans:
        if 0 <= span.start < span.end <= len(task.text):
            marks[span.start, span.end].add(span.sense)
        else:
            _log.warning(
                "Task %s: left out %d-%d, which is no span of its text", task.id, span.start, span.end
            )
    return marks


def _places(support: Counter[_Extent]) -> list[_Extent]:
    """The items of a task, in text order. They do not overlap."""
    # Clusters grow from cores and not from chains of overlaps, so that a long span cannot join two.
    places: list[_Extent] = []
    for extent in sorted(support, key=lambda extent: (-support[extent], _length(extent), extent)):
        if not _overlapped(extent, places):
            insort(places, extent)

    clusters: list[list[_Extent]] = [[] for _ in places]
    for extent in support:
        for index in _overlapped(extent, places):
            clusters[index].append(extent)

    for index, cluster in enumerate(clusters):
        # Boundaries that as many workers drew may replace the core, if every span keeps its item.
        rivals = [
            extent
            for extent in cluster
            if support[extent] == support[places[index]]
            and len(_overlapped(extent, places)) == 1
            and all(_shared(extent, other) for other in cluster)
        ]
        places[index] = _most_central(rivals, cluster, support)
    return places


def _most_central(rivals: list[_Extent], cluster: list[_Extent], support: Counter[_Extent]) -> _Extent:
    def rank(extent: _Extent) -> tuple[float, int, _Extent]:
        closeness = math.fsum(support[other] * _similarity(extent, other) for other in cluster)
        return -closeness, _length(extent), extent

    return min(rivals, key=rank)


def _choices(drawn: Iterable[_Extent], places: list[_Extent]) -> dict[_Extent, _Extent]:
    """Which of a worker's spans votes on each item.

    A span votes on the item that it fits best, and on any other that it covers at least half of.
    """
    offers: dict[_Extent, list[_Extent]] = defaultdict(list)
    for extent in sorted(drawn):
        touched = [places[index] for index in _overlapped(extent, places)]
        best = max(touched, key=lambda place: _similarity(extent, place))
        for place in touched:
            if place == best or 2 * _shared(extent, place) >= _length(place):
                offers[place].append(extent)
    return {place: max(own, key=lambda extent: _similarity(extent, place)) for place, own in offers.items()}


def _overlapped(extent: _Extent, places: list[_Extent]) -> range:
    first = bisect_right(places, extent[0], key=lambda place: place[1])
    return range(first, bisect_left(places, extent[1], key=lambda place: place[0]))


def _length(extent: _Extent) -> int:
    return extent[1] - extent[0]


def _shared(one: _Extent, other: _Extent) -> int:
    return max(0, min(one[1], other[1]) - max(one[0], other[0]))


def _similarity(one: _Extent, other: _Extent) -> float:
    shared = _shared(one, other)
    return shared / (_length(one) + _length(other) - shared)
