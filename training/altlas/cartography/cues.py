"""The lexical probe, and the cues that it discovers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.linear_model import LogisticRegression

from altlas.cartography.ballots import Array, Ballots
from altlas.cartography.wording import Ngrams, in_words

FOLDS = 5
MIN_EXAMPLES = 5
"""A probe needs this many items with the label, and as many without."""

MAX_PROBES = 30
CUE_COLUMNS = ["cue", "label", "weight", "folds", "items", "with_label", "share", "npmi", "p_value"]

_MOST_EXAMPLES = 5000  # For and against a label. More would cost minutes, and find the same words.
_TOP_FEATURES = 10
_CANDIDATES = 20
_FALSE_DISCOVERIES = 0.01
_MIN_NPMI = 0.15
_MIN_SHARE = 0.2
_DECIDING_SHARE = 0.8


@dataclass(frozen=True)
class CueAudit:
    cues: pd.DataFrame
    """A row per cue and label, strongest first."""
    present: sparse.csr_matrix
    """By item and row of `cues`."""
    cue_label: Array
    """The label number of each row of `cues`."""
    item_cue: Array
    """Each item's strongest cue for its own label, as a row of `cues`; -1 if it has none."""
    guessed: dict[int, Array]
    """For each probed label, the items to which the probe gives it out of fold."""
    probes: list[dict[str, Any]]


@dataclass(frozen=True)
class Probe:
    """One label against all others. `guessed` is by item; the others have a row per fold."""

    accuracy: Array
    macro_f1: Array
    weights: Array
    guessed: Array


def run_probe(present: sparse.csr_matrix, yes: Array, no: Array, folds: Array) -> Probe:
    """`yes` and `no` count each item's votes for and against. An item's votes stay in one fold."""
    scores, weights, guessed = [], [], np.zeros(len(yes), dtype=bool)
    for fold in range(FOLDS):
        held = folds == fold
        model, unseen = _fit_probe(present, yes, no, np.flatnonzero(~held)), present[held]
        # Without a word in favour the answer is no, however the balanced intercept happens to lean.
        guessed[held] = model.predict(unseen) & (unseen @ model.coef_[0] > 0)
        scores.append(score_probe(guessed[held], yes[held], no[held]))
        weights.append(model.coef_[0])
    accuracy, macro_f1 = np.array(scores).T
    return Probe(accuracy, macro_f1, np.array(weights), guessed)


def _fit_probe(present: sparse.csr_matrix, yes: Array, no: Array, rows: Array) -> LogisticRegression:
    positive, negative = (_thinned(rows[votes[rows] > 0]) for votes in (yes, no))
    # Balanced, since an unweighted probe mostly answers "no"; scaled, so that each item counts once.
    weight = np.concatenate([votes / votes.sum() for votes in (yes[positive], no[negative])])
    weight *= len(np.union1d(positive, negative)) / 2
    target = np.arange(len(weight)) < len(positive)
    model = LogisticRegression(C=0.1, solver="liblinear", tol=1e-2, random_state=0)
    return model.fit(present[np.concatenate([positive, negative])], target, sample_weight=weight)


def _thinned(rows: Array) -> Array:
    if len(rows) <= _MOST_EXAMPLES:
        return rows
    return np.random.default_rng(0).choice(rows, _MOST_EXAMPLES, replace=False)


def score_probe(predicted: Array, yes: Array, no: Array) -> tuple[float, float]:
    """Accuracy and macro-F1."""
    hits = np.array([yes[predicted].sum(), no[~predicted].sum()])
    misses = yes[~predicted].sum() + no[predicted].sum()
    return hits.sum() / (hits.sum() + misses), float(np.mean(2 * hits / np.maximum(2 * hits + misses, 1e-9)))


def probed_labels(ballots: Ballots) -> list[int]:
    """The labels with enough examples, most frequent first."""
    examples = ballots.label_items
    enough = np.minimum(examples, examples.sum() - examples) >= MIN_EXAMPLES
    return [int(label) for label in np.argsort(-examples, kind="stable") if enough[label]][:MAX_PROBES]


def npmi(both: Array, first: Array, second: Array) -> Array:
    """Normalised pointwise mutual information, from shares. It is -1 for events that never meet."""
    joint = np.clip(both, 1e-12, 1 - 1e-12)
    return np.where(both > 0, np.log(joint / np.maximum(first * second, 1e-24)) / -np.log(joint), -1.0)


def audit_cues(ballots: Ballots, ngrams: Ngrams, seed: int) -> CueAudit:
    folds = ballots.folds(FOLDS, seed)
    found, probes, guessed = [], [], {}
    for label in probed_labels(ballots) if len(ngrams.names) else []:
        has_label = (ballots.majority == label).astype(float)
        targets = {"majority": (has_label, 1 - has_label)}
        if ballots.totals.max() > 1:
            targets["raw"] = ballots.counts[:, label], (ballots.totals - ballots.counts[:, label]).clip(0)
        for kind, (yes, no) in targets.items():
            probe = run_probe(ngrams.present, yes, no, folds)
            probes.append(
                {"label": ballots.labels[label], "labels": kind} | _describe(probe, ngrams, yes, no)
            )
            if kind == "majority":
                found.append(_select_cues(ballots, ngrams, label, probe))
                guessed[label] = np.flatnonzero(probe.guessed)
    if not found:
        found.append(pd.DataFrame(columns=[*CUE_COLUMNS, "column", "number"]))
    # Of two n-grams that always come together, the longer says more.
    cues = pd.concat(found).sort_values("cue", key=lambda cues: -cues.str.len(), kind="stable")
    cues = cues.sort_values("weight", ascending=False, kind="stable", ignore_index=True)
    present = ngrams.present[:, cues["column"].to_numpy(dtype=int)]
    cue_label = cues["number"].to_numpy(dtype=int)

    item_cue = np.full(len(ballots.items), -1)
    by_cue = present.tocsc()
    for cue in reversed(cues.index):
        items = by_cue[:, cue].indices
        item_cue[items[ballots.majority[items] == cue_label[cue]]] = cue
    wording = [in_words(cue, ballots.of_spans) for cue in cues["cue"]]
    return CueAudit(cues[CUE_COLUMNS].assign(wording=wording), present, cue_label, item_cue, guessed, probes)


def _describe(probe: Probe, ngrams: Ngrams, yes: Array, no: Array) -> dict[str, Any]:
    constant = np.full(len(yes), yes.sum() > no.sum())
    return {
        "accuracy": probe.accuracy.mean(),
        "accuracy_sd": probe.accuracy.std(),
        "macro_f1": probe.macro_f1.mean(),
        "macro_f1_sd": probe.macro_f1.std(),
        "constant_macro_f1": score_probe(constant, yes, no)[1],
        "top_features": [
            [
                [ngrams.names[at], weights[at]]
                for at in np.argsort(-weights)[:_TOP_FEATURES]
                if weights[at] > 0
            ]
            for weights in probe.weights
        ],
    }


def _select_cues(ballots: Ballots, ngrams: Ngrams, label: int, probe: Probe) -> pd.DataFrame:
    """A cue leads the probe in most folds, and goes with the label more often than chance explains."""
    count, examples = len(ballots.items), ballots.label_items[label]
    items = ngrams.present.getnnz(axis=0)
    with_label = ngrams.present[ballots.majority == label].getnnz(axis=0)
    # Few pairs of counts are distinct, and the tail is slow to compute.
    pairs, pair = np.unique(np.stack([with_label, items]), axis=1, return_inverse=True)
    p_value = stats.hypergeom.sf(pairs[0] - 1, count, examples, pairs[1]).clip(0, 1)[pair.ravel()]
    leading = np.argsort(-probe.weights, axis=1)[:, :_CANDIDATES]
    table = pd.DataFrame(
        {
            "cue": ngrams.names,
            "label": ballots.labels[label],
            "weight": probe.weights.mean(axis=0),
            "folds": np.bincount(leading.ravel(), minlength=len(items)),
            "items": items,
            "with_label": with_label,
            "share": with_label / items,
            "npmi": npmi(with_label / count, items / count, examples / count),
            "p_value": p_value,
            "column": np.arange(len(items)),
            "number": label,
        }
    )
    table = table[table["items"] >= (3 if ballots.of_spans else MIN_EXAMPLES)]
    table = table[stats.false_discovery_control(table["p_value"]) <= _FALSE_DISCOVERIES]
    if ballots.of_spans:
        return table[table["share"] >= _DECIDING_SHARE]
    return table[(table["folds"] > FOLDS / 2) & (table["npmi"] >= _MIN_NPMI) & (table["share"] >= _MIN_SHARE)]
