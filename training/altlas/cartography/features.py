"""What the frozen encoder says about each item."""

import hashlib

import numpy as np
import pandas as pd

from altlas.cartography.ballots import Array, Ballots
from altlas.encoding.encoder import Encoded, Encoder

_CHUNK = 2048
_COLUMNS = 64
_NEIGHBOURS = 8


def item_features(ballots: Ballots, encoder: Encoder) -> Array:
    """A standardised float16 row per item."""
    features = (_span_features if ballots.of_spans else _text_features)(ballots.items, encoder)
    for first in range(0, features.shape[1], _COLUMNS):
        block = features[:, first : first + _COLUMNS].astype(np.float32)
        features[:, first : first + _COLUMNS] = (block - block.mean(axis=0)) / (block.std(axis=0) + 1e-3)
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
    """Cached by span, since a large project's token vectors do not fit in the cache."""
    features = np.empty((len(items), 3, encoder.width), dtype=np.float16)
    extents = items[["start", "end"]].to_numpy(dtype=int).tolist()
    missing: dict[str, dict[int, str]] = {}
    for text, rows in items.groupby("text", sort=False).indices.items():
        digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
        for row in rows.tolist():
            name = f"span {_NEIGHBOURS} {extents[row]} {digest}"
            if cached := encoder._recall(name):
                features[row] = cached["means"]
            else:
                missing.setdefault(text, {})[row] = name
    for names, encoded in zip(missing.values(), encoder.tokens(missing), strict=True):
        for row in names:
            features[row] = _span_means(encoded, *extents[row])
        encoder._remember({name: {"means": features[row]} for row, name in names.items()})
    return features.reshape(len(items), -1)


def _span_means(encoded: Encoded, start: int, end: int) -> Array:
    """The mean of the span's own tokens, of those just before it, and of those just after."""
    first = int(np.searchsorted(encoded.offsets[:, 1], start, side="right"))
    last = int(np.searchsorted(encoded.offsets[:, 0], end, side="left"))
    parts = ((first, last), (max(first - _NEIGHBOURS, 0), first), (last, last + _NEIGHBOURS))
    means = np.zeros((3, encoded.vectors.shape[1]), np.float32)
    for part, (low, high) in enumerate(parts):
        if len(vectors := encoded.vectors[low:high]):
            means[part] = vectors.mean(axis=0, dtype=np.float32)
    return means
