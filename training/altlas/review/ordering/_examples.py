"""The labelled items, as a strategy learns from them."""

from functools import cached_property

import numpy as np
import pandas as pd

from altlas.cartography.ballots import Array, Ballots
from altlas.cartography.wording import phrases
from altlas.encoding.encoder import Encoder
from altlas.review.ordering._tasks import pair_features, phrase_features

MAX_EXAMPLES = 4000


class Examples:
    """Items with their majority label. Past `MAX_EXAMPLES`, the most frequent labels are thinned."""

    def __init__(self, ballots: Ballots, encoder: Encoder, seed: int) -> None:
        self.seed = seed
        self.of_spans = ballots.of_spans
        self.label_items = ballots.label_items
        """By label of `Lesson.labels`, before any thinning."""
        shuffled = np.random.default_rng(seed).permutation(len(ballots.items))
        labels = pd.Series(ballots.majority[shuffled], shuffled)
        rows = np.sort(labels.groupby(labels).cumcount().nsmallest(MAX_EXAMPLES).index)
        self.labels: Array = ballots.majority[rows]
        self._items = ballots.items.iloc[rows]
        self._encoder = encoder

    @property
    def have_contrast(self) -> bool:
        """Whether a classifier has two labels to tell apart."""
        return len(np.unique(self.labels)) > 1

    @cached_property
    def features(self) -> Array:
        if self.of_spans:
            return phrase_features(phrases(self._items), self._encoder)
        return pair_features(self._items, self._encoder)

    @property
    def weights(self) -> Array:
        """Log-scaled class weights, as in the data map's majority model."""
        return np.asarray(np.log1p(len(self.labels) / np.bincount(self.labels)[self.labels]))
