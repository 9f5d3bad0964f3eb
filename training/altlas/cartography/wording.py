"""The words of each item, as the lexical models see them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from altlas.cartography.ballots import Array, Ballots

BOUNDARY = "sep"
"""The token between two texts: `sep after` says that the second starts with "after"."""

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Kana and Han: each character counts as a word.
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+(?:['’][^\W{_UNSPACED}]+)?")


@dataclass(frozen=True)
class Ngrams:
    """Which of the n-grams that occur in two items or more each item has."""

    names: Array
    present: sparse.csr_matrix


def words(text: str) -> list[str]:
    # The full stop keeps the month apart from the boundary.
    return [f"{word}." if word == BOUNDARY else word for word in _WORD.findall(text.lower())]


def phrases(items: pd.DataFrame) -> list[str]:
    """The text of each span item."""
    return [text[start:end] for text, start, end in items[["text", "start", "end"]].itertuples(index=False)]


def phrase_cue(phrase: str) -> str:
    return " ".join(phrase.lower().split())


def pair_cues(text: str, text2: str) -> Iterator[str]:
    """Unigrams and bigrams, with the boundary between two texts."""
    return _unigrams_and_bigrams([*words(text), BOUNDARY, *words(text2)] if text2 else words(text))


def cue_candidates(ballots: Ballots) -> Ngrams:
    if ballots.of_spans:
        return _count([phrase_cue(phrase)] for phrase in phrases(ballots.items))
    return _count(pair_cues(*pair) for pair in ballots.items[["text", "text2"]].itertuples(index=False))


def in_words(cue: str, of_spans: bool) -> str:
    """What it means for an item to have a cue."""
    first, _, second = cue.partition(" ")
    if of_spans:
        return f"the phrase is “{cue}”"
    if cue == BOUNDARY:
        return "the item has a second text"
    if first == BOUNDARY:
        return f"the second text starts with “{second}”"
    if second == BOUNDARY:
        return f"the first text ends with “{first}”"
    return f"the text has “{cue}”"


def span_ngrams(items: pd.DataFrame) -> Ngrams:
    """The unigrams and bigrams inside each span, with its edges."""
    return _count(_unigrams_and_bigrams([BOUNDARY, *words(phrase), BOUNDARY]) for phrase in phrases(items))


def _unigrams_and_bigrams(tokens: list[str]) -> Iterator[str]:
    yield from tokens
    yield from map(" ".join, pairwise(tokens))


def _count(documents: Iterable[Iterable[str]]) -> Ngrams:
    vectoriser = CountVectorizer(analyzer=lambda ngrams: ("", *ngrams), binary=True, dtype=np.float32)
    # The empty n-gram keeps the vocabulary from being empty, which scikit-learn refuses.
    present = vectoriser.fit_transform(documents)
    names = vectoriser.get_feature_names_out()
    kept = (present.getnnz(axis=0) >= 2) & (names != "")
    return Ngrams(names[kept], sparse.csr_matrix(present[:, kept]))
