"""The heads read words, so that no span starts or ends inside one."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import numpy.typing as npt

from altlas.corpus.records import Span

Extent = tuple[int, int]
"""A run of words: the first, and the one after the last."""

_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")


@dataclass(frozen=True)
class Words:
    offsets: npt.NDArray[np.int64]
    """(words, 2), in code points."""
    tokens: npt.NDArray[np.int64]
    """(words, 2): each word's run of tokens. A token of white space belongs to no word."""

    def __len__(self) -> int:
        return len(self.offsets)

    def extents(self, spans: Sequence[Span]) -> dict[Extent, str]:
        """The words that each span touches, with its sense. Of spans that overlap, the first stays."""
        found: dict[Extent, str] = {}
        reached = 0
        for span in sorted(spans, key=lambda span: (span.start, -span.end)):
            first = int(np.searchsorted(self.offsets[:, 1], span.start, side="right"))
            after = int(np.searchsorted(self.offsets[:, 0], span.end, side="left"))
            if reached <= first < after:
                found[first, after] = span.sense
                reached = after
        return found


def split_words(text: str, token_offsets: npt.NDArray[np.int32]) -> Words:
    """Joins tokens into words. A punctuation mark is a word, as is a token of a script without spaces."""
    rows: list[list[int]] = []
    for index, (start, end) in enumerate(token_offsets.tolist()):
        piece = text[start:end]
        if not piece.strip():
            continue
        start, end = end - len(piece.lstrip()), start + len(piece.rstrip())
        reached = rows[-1][1] if rows else -1
        if start < reached or (start == reached and _in_word(text[start - 1]) and _in_word(text[start])):
            rows[-1][1], rows[-1][3] = max(end, reached), index + 1
        else:
            rows.append([start, end, index, index + 1])
    table = np.array(rows, np.int64).reshape(-1, 4)
    return Words(table[:, :2], table[:, 2:])


@cache
def _in_word(character: str) -> bool:
    spaced = not unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS)
    return spaced and unicodedata.category(character)[0] in "LMN"
