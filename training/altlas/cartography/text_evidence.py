"""What the texts say about each item's label, always from models that never saw the item's votes."""

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import Ridge

from altlas.cartography.ballots import Array, Ballots
from altlas.cartography.wording import Ngrams, span_ngrams, words

MIN_ITEMS = 30
"""Below this, a text model would learn noise."""

_FOLDS = 10
_MANY_ITEMS = 10_000
_FOLDS_OF_MANY = 4  # Three quarters of so many are enough to learn from.
_CHUNK = 4096


def text_evidence(
    ballots: Ballots, targets: Array, features: Array, ngrams: Ngrams, seed: int
) -> list[Array]:
    """A matrix of scores, by item and label, for each view of the texts. `targets` are soft labels."""
    if len(targets) < MIN_ITEMS or len(ballots.labels) < 2:
        return []
    targets = targets - targets.mean(axis=0)
    folds = ballots.folds(_FOLDS if len(targets) <= _MANY_ITEMS else _FOLDS_OF_MANY, seed)
    evidence = [_leave_one_out(features, targets)]
    present = (span_ngrams(ballots.items) if ballots.of_spans else ngrams).present
    if present.shape[1]:
        evidence.append(_out_of_fold(TfidfTransformer().fit_transform(present), targets, folds))
    if (ballots.items["text2"] != "").any():
        evidence.append(_out_of_fold(_overlap(ballots.items), targets, folds))
    # A rare label's scores are small, but mean more. Going half way to equal spreads calibrates best.
    return [0.3 * scores / np.sqrt(scores.std(axis=0) + 1e-9) for scores in evidence]


def _leave_one_out(features: Array, targets: Array) -> Array:
    """Exact leave-one-out ridge regression, at the penalty that predicts best.

    RidgeCV does the same, but holds several float64 copies of the features.
    """
    count, width = features.shape
    if count < width:  # The same inner products in fewer columns.
        wide = features.astype(np.float32)
        values, vectors = linalg.eigh(wide @ wide.T, driver="evd")
        features = vectors * np.sqrt(values.clip(0))
    chunks = [slice(first, first + _CHUNK) for first in range(0, count, _CHUNK)]
    gram = np.zeros((features.shape[1],) * 2, dtype=np.float32)
    moments = np.zeros((features.shape[1], targets.shape[1]), dtype=np.float32)
    for rows in chunks:
        block = features[rows].astype(np.float32)
        gram += block.T @ block
        moments += block.T @ targets[rows].astype(np.float32)
    values, vectors = linalg.eigh(gram, driver="evd")
    moments = vectors.T @ moments
    penalties = width * np.array([0.3, 1, 3, 10], dtype=np.float32)
    predictions = np.empty((len(penalties), *targets.shape), dtype=np.float32)
    for rows in chunks:
        block = features[rows].astype(np.float32) @ vectors
        for index, penalty in enumerate(penalties):
            shrunk = block / (values + penalty)
            leverage = (shrunk * block).sum(axis=1, keepdims=True)
            predictions[index, rows] = (shrunk @ moments - leverage * targets[rows]) / (1 - leverage)
    return np.asarray(min(predictions, key=lambda predicted: float(((predicted - targets) ** 2).sum())))


def _out_of_fold(inputs: Array | sparse.csr_matrix, targets: Array, folds: Array) -> Array:
    predictions = np.empty_like(targets)
    for fold in np.unique(folds):
        held = folds == fold
        model = Ridge(alpha=1.0, fit_intercept=False, tol=1e-2).fit(inputs[~held], targets[~held])
        predictions[held] = model.predict(inputs[held])
    return predictions


def _overlap(items: pd.DataFrame) -> Array:
    """How much two texts share, which neither text's own vector shows."""
    rows = []
    for text, text2 in items[["text", "text2"]].itertuples(index=False):
        first, second = set(words(text)), set(words(text2))
        shared = len(first & second)
        rows.append((shared / (len(first) + 1), shared / (len(second) + 1), np.log1p(len(second - first))))
    overlap = np.array(rows)
    return np.asarray((overlap - overlap.mean(axis=0)) / (overlap.std(axis=0) + 1e-6))
