"""Linear classifiers as plain arrays: a row for each class, with its bias last."""

import warnings

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from altlas.cartography.ballots import Array

_INVERSE_PENALTY = 20.0  # For features of unit length, so that it suits any encoder.


def fit_head(features: Array, labels: Array, weights: Array) -> Array:
    """The rows are the labels that occur, in order. There must be two."""
    scaler = StandardScaler().fit(features)
    varying = np.ptp(features, axis=0) > 0
    varying[0] = True  # All texts may be the same, and scikit-learn needs a column.
    model = LogisticRegression(C=_INVERSE_PENALTY / varying.sum(), tol=1e-3)
    # An order needs no converged fit, and early on most labels do have a single example.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model.fit(scaler.transform(features)[:, varying], labels, sample_weight=weights / weights.mean())
    head = np.zeros((len(model.classes_), features.shape[1] + 1), np.float32)
    fitted = head[-len(model.coef_) :]  # Of two classes, scikit-learn gives only the second a row.
    fitted[:, np.flatnonzero(varying)], fitted[:, -1] = model.coef_, model.intercept_
    return on_raw_features(head, scaler)


def on_raw_features(layer: Array, scaler: StandardScaler) -> Array:
    """A layer that was fitted on scaled features, with the scaling folded in."""
    slopes = layer[:, :-1] / scaler.scale_
    return np.ascontiguousarray(np.column_stack([slopes, layer[:, -1] - slopes @ scaler.mean_]), np.float32)


def activations(layer: Array, features: Array) -> Array:
    return np.asarray(features.astype(np.float64) @ layer[:, :-1].T + layer[:, -1])


def probabilities(head: Array, features: Array) -> Array:
    return np.asarray(softmax(activations(head, features), axis=1))
