"""What the frozen encoder says about each item."""

import numpy as np
import pandas as pd

from altlas.cartography.ballots import Array, Ballots
from altlas.encoding.encoder import Encoder

_CHUNK = 2048
_NEIGHBOURS = 8


def item_features(ballots: Ballots, encoder: Encoder) -> Array:
    """A standardised float16 row per item."""
    features = (_span_features if ballots.of_spans else _text_features)(ballots.items, encoder)
    for first in range(0, features.shape[1], 256):
        block = features[:, first : first + 256].astype(np.float32)
        features[:, first : first + 256] = (block - block.mean(axis=0)) / (block.std(axis=0) + 1e-3)
    return features


def _text_features(items: pd.DataFrame, encoder: Encoder) -> Array:
    """The mean of each text, and of the second one's first tokens, where a connective would stand."""
    paired = bool((items["text2"] != "").any())
    features = np.empty((len(items), 3 if paired else 1, encoder.width), dtype=np.float16)
    for first in range(0, len(items), _CHUNK):
        rows = slice(first, first + _CHUNK)
        features[rows, 0] = encoder.pooled(items["text"].iloc[rows].tolist())[:, 0]
        if paired:
            features[rows, 1:] = encoder.pooled(items["text2"].iloc[rows].tolist())
    return features.reshape(len(items), -1)


def _span_features(items: pd.DataFrame, encoder: Encoder) -> Array:
    """The mean of the span's own tokens, of those just before it, and of those just after."""
    features = np.zeros((len(items), 3, encoder.width), dtype=np.float16)
    rows_of_text = items.groupby("text", sort=False).indices
    starts, ends = items["start"].to_numpy(dtype=int), items["end"].to_numpy(dtype=int)
    for rows, encoded in zip(rows_of_text.values(), encoder.tokens(rows_of_text, labelled=True), strict=True):
        for row in rows:
            first = int(np.searchsorted(encoded.offsets[:, 1], starts[row], side="right"))
            last = int(np.searchsorted(encoded.offsets[:, 0], ends[row], side="left"))
            parts = ((first, last), (max(first - _NEIGHBOURS, 0), first), (last, last + _NEIGHBOURS))
            for part, (low, high) in enumerate(parts):
                if len(vectors := encoded.vectors[low:high]):
                    features[row, part] = vectors.mean(axis=0, dtype=np.float32)
    return features.reshape(len(items), -1)
