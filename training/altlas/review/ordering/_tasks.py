"""Unlabelled tasks, and what a round has learnt for scoring them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from altlas.cartography.ballots import Array
from altlas.encoding.encoder import Encoder
from altlas.spans._sampling import stable_draw
from altlas.spans.model import Tagging

Weights = dict[str, Array]


@dataclass(frozen=True)
class Lesson:
    seed: int
    labels: tuple[str, ...]
    weights: Weights
    """Whatever the strategy's `learn` gave. Empty before there is anything to learn from."""


@dataclass(frozen=True)
class Tasks:
    frame: pd.DataFrame
    encoder: Encoder
    taggings: Sequence[Tagging] | None

    @cached_property
    def features(self) -> Array:
        return pair_features(self.frame, self.encoder)

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """A row for each span that the model scored. `task` is a position in `frame`."""
        rows = [
            (task, text[span.start : span.end], span.sense, span.score)
            for task, (text, tagging) in enumerate(zip(self.frame["text"], self.taggings or (), strict=False))
            for span in tagging.candidates
        ]
        types = {"task": int, "phrase": str, "sense": str, "score": float}
        return pd.DataFrame(rows, columns=list(types)).astype(types)

    def any_candidate(self, worth: Array) -> Array:
        """For each task, the chance that a candidate is a real span and worth having."""
        missed = np.ones(len(self.frame))
        np.multiply.at(
            missed, self.candidates["task"].to_numpy(), 1 - self.candidates["score"].to_numpy() * worth
        )
        return 1 - missed

    def draws(self, seed: int) -> Array:
        """Uniform in 0..1, and the same for a task in every round and slice."""
        return np.array([stable_draw(str(item), f"order {seed}") for item in self.frame["item"]])


def pair_features(items: pd.DataFrame, encoder: Encoder) -> Array:
    """The mean of each text, and of the second one's first tokens, where a connective would stand."""
    first, second = encoder.pooled(items["text"]), encoder.pooled(items["text2"])
    return np.concatenate([first[:, 0], second[:, 0], second[:, 1]], axis=1)


def phrase_features(phrases: Sequence[str], encoder: Encoder) -> Array:
    """Without their context, which a large pool does not keep in the cache."""
    return encoder.pooled(phrases)[:, 0]
