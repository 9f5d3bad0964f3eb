"""Scoring spans as the paper does: two spans match if their words overlap enough."""

import logging
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from altlas.corpus.records import Paragraph, Span
from altlas.errors import InputError

logger = logging.getLogger(__name__)

EXACT = 0.9
PARTIAL = 0.7

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_LETTERS = rf"[^\W{_UNSPACED}]+"
_WORD = re.compile(rf"[{_UNSPACED}]|{_LETTERS}(?:['’-]{_LETTERS})*")


@dataclass(frozen=True)
class Scores:
    gold: int
    predicted: int
    matched: int
    same_sense: int

    @property
    def precision(self) -> float:
        return self.matched / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.matched / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 2 * self.matched / max(self.gold + self.predicted, 1)

    @property
    def sense_accuracy(self) -> float:
        """The share of matched spans that have the right sense."""
        return self.same_sense / max(self.matched, 1)


def aligned(gold: Sequence[Paragraph], predicted: Sequence[Paragraph]) -> list[tuple[Span, ...]]:
    """The predicted spans of each gold paragraph, found by its id. One that is missing has none."""
    by_id = {paragraph.id: paragraph for paragraph in predicted}
    shared = [paragraph for paragraph in gold if paragraph.id in by_id]
    if not shared:
        raise InputError("The gold and the predicted paragraphs share no id. Tag the gold file itself.")
    for paragraph in shared:
        if paragraph.text != by_id[paragraph.id].text:
            raise InputError(
                f"The paragraph {paragraph.id!r} has another text in the predictions, so its offsets cannot "
                "be compared. Tag the gold file itself."
            )
    if missing := len(gold) - len(shared):
        logger.warning("%d gold paragraphs have no prediction, and their spans count as missed.", missing)
    if extra := len(by_id) - len(shared):
        logger.warning("%d predicted paragraphs are not in the gold, and are left out.", extra)
    return [by_id[paragraph.id].spans if paragraph.id in by_id else () for paragraph in gold]


def score(gold: Iterable[Paragraph], predicted: Iterable[Sequence[Span]], overlap: float = EXACT) -> Scores:
    """Counts over paragraphs, each with the spans predicted for it."""
    wanted = found = matched = same_sense = 0
    for paragraph, spans in zip(gold, predicted, strict=True):
        pairs = match(paragraph, spans, overlap)
        wanted += len(paragraph.spans)
        found += len(spans)
        matched += len(pairs)
        same_sense += sum(spans[index].sense == span.sense for index, span in pairs.items())
    return Scores(wanted, found, matched, same_sense)


def match(gold: Paragraph, predicted: Sequence[Span], overlap: float = EXACT) -> dict[int, Span]:
    """The gold span of each predicted one (by index) with a word-level F1 of at least `overlap`.

    A span is matched once at most, the closest pairs first.
    """
    if not gold.spans or not predicted:
        return {}
    starts, ends = _word_edges(gold.text)

    def touched(span: Span) -> tuple[int, int]:
        first, after = bisect_right(ends, span.start), bisect_left(starts, span.end)
        # A span of symbols alone has no word. It gets a place of its own past the text's words.
        return (first, after) if first < after else (len(ends) + span.start, len(ends) + span.end)

    wanted = sorted((*touched(span), index) for index, span in enumerate(gold.spans))
    pairs = []
    for index, span in enumerate(predicted):
        first, after = touched(span)
        reach = 2 * (after - first) / overlap  # No longer span can overlap enough.
        near = wanted[bisect_left(wanted, (first - reach,)) : bisect_left(wanted, (after,))]
        for low, high, other in near:
            closeness = 2 * (min(high, after) - max(low, first)) / max(high - low + after - first, 1)
            if closeness >= overlap:
                pairs.append((-closeness, gold.spans[other].sense != span.sense, index, other))
    matched: dict[int, Span] = {}
    taken: set[int] = set()
    for *_, index, other in sorted(pairs):
        if index not in matched and other not in taken:
            matched[index] = gold.spans[other]
            taken.add(other)
    return matched


@lru_cache(maxsize=1)  # Each pair of workers' answers is matched on the same text.
def _word_edges(text: str) -> tuple[list[int], list[int]]:
    words = [word.span() for word in _WORD.finditer(text)]
    return [start for start, _ in words], [end for _, end in words]
