"""The project as the library sees it: one table of votes, with the labels that people have settled."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import pandas as pd

from altlas.corpus.records import LABEL_SEPARATOR, NO_SPAN, CrowdTable, Paragraph, Span
from altlas.corpus.span_votes import SpanTask, span_table
from altlas.spans.merging import merge_answers
from altlas_backend.curation.records import Decision, Place, Verdicts, leaders, verdict_on
from altlas_backend.project.snapshot import Answer, Snapshot, Task

_UNKNOWN = "\0"


@dataclass(frozen=True)
class Item:
    id: str
    place: Place
    counts: dict[str, float]
    labels: tuple[str, ...]
    decided_by: str
    """`majority`, `tie`, `curator`, `ground truth` or `excluded`."""

    @property
    def settled(self) -> bool:
        return self.decided_by in ("curator", "ground truth")


class Dataset:
    def __init__(self, snapshot: Snapshot, verdicts: Verdicts) -> None:
        self.snapshot = snapshot
        # A project whose annotations were all deleted can be given a config of the other kind.
        self.verdicts = {
            task: [verdict for verdict in given if bool(verdict.entry.place.end) == snapshot.config.spans]
            for task, given in verdicts.items()
            if task in snapshot.tasks
        }
        self.all_votes = crowd_table(snapshot.tasks.values(), snapshot.config.spans)
        counts = _counts(self.all_votes.votes)
        self.items = {
            item: self._item(item, place, counts[item]) for item, place in _places(self.all_votes.items)
        }
        self.by_task: dict[int, list[Item]] = defaultdict(list)
        for item in self.items.values():
            self.by_task[item.place.task].append(item)

    @property
    def table(self) -> CrowdTable:
        """Without the items that a curator excluded."""
        out = [item.id for item in self.items.values() if item.decided_by == "excluded"]
        items, votes = self.all_votes.items, self.all_votes.votes
        return CrowdTable(
            *(frame[~frame["item"].isin(out)].reset_index(drop=True) for frame in (items, votes))
        )

    @property
    def gold(self) -> dict[str, tuple[str, ...]]:
        return {item.id: item.labels for item in self.items.values() if item.settled}

    def item_at(self, place: Place) -> Item | None:
        return next((item for item in self.by_task.get(place.task, []) if item.place.meets(place)), None)

    def spans(self, task: Task) -> list[tuple[Span, str]]:
        """The task's current spans, each with who decided it. A tie gives a span for each tied sense."""
        if task.truth:
            return self._curated(task, [(span, "ground truth") for span in task.truth.spans])
        crowd = [
            (Span(item.place.start, item.place.end, label), "tie" if len(tied) > 1 else "majority")
            for item in self.by_task.get(task.id, [])
            if NO_SPAN not in (tied := leaders(item.counts))
            for label in tied
        ]
        return self._curated(task, crowd)

    def paragraphs(self) -> list[Paragraph]:
        """Training examples. A text with an excluded span is left out, since that span is not a negative."""
        examples = []
        for task in self.snapshot.tasks.values():
            if any(verdict.decision == Decision.EXCLUDE for verdict in self.verdicts.get(task.id, [])):
                continue
            if task.truth or task.answers:
                merged = task.truth.spans if task.truth else merge_answers(_span_task(task)).spans
                spans = [span for span, _ in self._curated(task, [(span, "") for span in merged])]
                examples.append(Paragraph(str(task.id), task.text, tuple(_one_reading(spans))))
        return examples

    def digest(self) -> str:
        """Equal for two datasets that a round would learn the same from."""
        digest = hashlib.sha256()
        for task in self.snapshot.tasks.values():
            if task.answers or task.truth:
                answers = [replace(answer, shown=None, withheld=None) for answer in task.answers]
                verdicts = [
                    (v.entry.place, v.decision, v.labels, v.spans) for v in self.verdicts.get(task.id, [])
                ]
                digest.update(ascii((task.id, task.text, task.text2, answers, task.truth, verdicts)).encode())
        return digest.hexdigest()

    def _item(self, name: str, place: Place, counts: dict[str, float]) -> Item:
        verdict, truth = verdict_on(place, self.verdicts), self.snapshot.tasks[place.task].truth
        if verdict and verdict.decision == Decision.EXCLUDE:
            return Item(name, place, counts, (), "excluded")
        if verdict and verdict.labels:
            own = verdict.entry.place.meets(place)
            return Item(
                name, place, counts, verdict.labels if own else _senses_at(place, verdict.spans), "curator"
            )
        if truth:
            return Item(name, place, counts, truth.labels or _senses_at(place, truth.spans), "ground truth")
        tied = leaders(counts)
        return Item(name, place, counts, tied, "tie" if len(tied) > 1 else "majority")

    def _curated(self, task: Task, spans: list[tuple[Span, str]]) -> list[tuple[Span, str]]:
        for verdict in self.verdicts.get(task.id, []):
            if verdict.decision != Decision.MORE_VOTES:
                spans = [
                    (span, source)
                    for span, source in spans
                    if not verdict.covers(Place(task=task.id, start=span.start, end=span.end))
                ] + [(span, "curator") for span in verdict.spans]
        return sorted(spans, key=lambda pair: (pair[0].start, pair[0].end))


def crowd_table(tasks: Iterable[Task], spans: bool) -> CrowdTable:
    answered = [task for task in tasks if task.answers]
    if not spans:
        items = [(str(task.id), task.text, task.text2) for task in answered]
        votes = [
            (str(task.id), answer.worker, LABEL_SEPARATOR.join(answer.labels), answer.seconds)
            for task in answered
            for answer in task.answers
        ]
        types = {"item": str, "worker": str, "label": str, "seconds": float}
        return CrowdTable(
            pd.DataFrame(items, columns=["item", "text", "text2"], dtype=str),
            pd.DataFrame(votes, columns=list(types)).astype(types),
        )
    table = span_table(map(_span_task, answered))
    seconds = {
        (str(task.id), name): answer.seconds for task in answered for name, answer in _named(task).items()
    }
    task_of = dict(zip(table.items["item"], table.items["task"], strict=True))
    voters = list(zip(table.votes["item"], table.votes["worker"], strict=True))
    table.votes["seconds"] = pd.Series(
        [seconds[task_of[item], worker] for item, worker in voters], dtype=float
    )
    table.votes["worker"] = pd.Series([worker.partition(_UNKNOWN)[0] for _, worker in voters], dtype=str)
    return table


def _named(task: Task) -> dict[str, Answer]:
    return {answer.worker or f"{_UNKNOWN}{number}": answer for number, answer in enumerate(task.answers)}


def _span_task(task: Task) -> SpanTask:
    return SpanTask(str(task.id), task.text, {name: answer.spans for name, answer in _named(task).items()})


def _places(items: pd.DataFrame) -> list[tuple[str, Place]]:
    if "task" not in items:
        return [(item, Place(task=int(item))) for item in items["item"]]
    rows = items[["item", "task", "start", "end"]].itertuples(index=False)
    return [(item, Place(task=int(task), start=start, end=end)) for item, task, start, end in rows]


def _counts(votes: pd.DataFrame) -> dict[str, dict[str, float]]:
    counts: dict[str, dict[str, float]] = defaultdict(dict)
    for (item, vote), times in Counter(zip(votes["item"], votes["label"], strict=True)).items():
        labels = vote.split(LABEL_SEPARATOR)
        for label in labels:
            counts[item][label] = counts[item].get(label, 0) + times / len(labels)
    return counts


def _senses_at(place: Place, spans: Iterable[Span]) -> tuple[str, ...]:
    return tuple(sorted({span.sense for span in spans if place.overlaps(span)})) or (NO_SPAN,)


def _one_reading(spans: list[Span]) -> list[Span]:
    kept: list[Span] = []
    for span in spans:
        if not kept or kept[-1].end <= span.start:
            kept.append(span)
    return kept
