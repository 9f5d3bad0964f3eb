"""How far workers draw the same spans, whatever senses they give them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from altlas.cartography.ballots import Array, Ballots
from altlas.cartography.statistics import Statistic, not_computed
from altlas.corpus.records import Paragraph, Span
from altlas.spans.matching import EXACT, PARTIAL, match

_COLUMNS = ["exact_f1", "partial_f1"]


def span_agreement(ballots: Ballots) -> tuple[Statistic, pd.DataFrame]:
    """F1 over all pairs of workers who did the same task: in all, and indexed by worker."""
    # By worker: the exact matches, partial matches and spans of the pairs that they are in.
    counts: dict[str, Array] = defaultdict(lambda: np.zeros(3))
    for text, answers in _answers(ballots):
        for one, other in combinations_with_replacement(answers, 2):
            matches = [len(match(Paragraph("", text, one), other, overlap)) for overlap in (EXACT, PARTIAL)]
            pair = np.array([*matches, len(one) + len(other)])
            for own, partners in {one: len(answers[other]), other: len(answers[one])}.items():
                for worker in answers[own]:
                    counts[worker] += pair * (partners - (one == other))

    f1 = {worker: 2 * row[:2] / row[2] for worker, row in counts.items() if row[2]}
    by_worker = pd.DataFrame(np.reshape(list(f1.values()), (-1, 2)), pd.Index(list(f1), dtype=str), _COLUMNS)
    if not f1:
        return not_computed(
            "it needs two known workers on a task, with the offsets that each drew"
        ), by_worker
    total = np.sum(list(counts.values()), axis=0)
    return dict(zip(_COLUMNS, 2 * total[:2] / total[2], strict=True)), by_worker


def _answers(ballots: Ballots) -> Iterator[tuple[str, dict[tuple[Span, ...], list[str]]]]:
    """Each task's text, and the workers who gave each distinct answer."""
    if not {"start", "end"} <= set(ballots.votes.columns):
        return
    task = pd.factorize(ballots.items["task"])[0]
    texts = dict(zip(task.tolist(), ballots.items["text"], strict=True))
    extents = ballots.votes[["start", "end"]].to_numpy(dtype=float, na_value=np.nan)[ballots.vote]
    marked, named = ~np.isnan(extents).any(axis=1), np.flatnonzero(ballots.named)
    for number, rows in pd.Series(named).groupby(task[ballots.item[named]]).indices.items():
        drawn: dict[str, set[tuple[int, int]]] = defaultdict(set)
        for entry in named[rows].tolist():
            own = drawn[ballots.workers[ballots.worker[entry]]]
            if marked[entry]:
                own.add((int(extents[entry, 0]), int(extents[entry, 1])))
        answers: dict[tuple[Span, ...], list[str]] = defaultdict(list)
        for worker, own in drawn.items():
            answers[tuple(Span(start, end, "") for start, end in sorted(own))].append(worker)
        yield texts[number], answers
