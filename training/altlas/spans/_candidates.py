"""From the taggers' word probabilities to candidate spans."""

import numpy as np
import numpy.typing as npt

from altlas.spans._optimising import Rows

MAX_SPAN_WORDS = 100

_LEAST_WORD_PROBABILITY = 0.01
_LEAST_EDGE_PROBABILITY = 0.0005
_LEAST_LOG_ODDS = -4.5
_RIVALS = 6

Floats = npt.NDArray[np.float32]


def propose(probabilities: Floats) -> Rows:
    """(candidates, 2): runs of rows. Several may overlap, so that the classifier can mend a boundary."""
    possible = probabilities[:, 0] > _LEAST_WORD_PROBABILITY
    starts, ends = probabilities[:, 1:].T > _LEAST_EDGE_PROBABILITY
    firsts = np.flatnonzero(possible & starts)
    found: list[Rows] = [np.zeros((0, 2), np.int64)]
    for length in range(1, MAX_SPAN_WORDS + 1):
        firsts = firsts[possible[firsts + length - 1]]  # A gap is never possible, so runs stay in one text.
        if not len(firsts):
            break
        extents = np.stack([firsts, firsts + length], 1)[ends[firsts + length - 1]]
        found.append(extents[log_odds(probabilities, extents) > _LEAST_LOG_ODDS])
    extents = np.concatenate(found)
    return extents[best_apart(extents, log_odds(probabilities, extents), _RIVALS)]


def log_odds(probabilities: Floats, extents: Rows) -> Floats:
    """That its words are in one span, which starts and ends with them, and that its neighbours are not."""
    if not len(extents):
        return np.zeros(0, np.float32)
    first, after = extents.T
    inside, starts, ends = probabilities.T
    within = np.minimum(first[:, None] + np.arange((after - first).max()), after[:, None] - 1)
    # A neighbour may well be in a span if that is another one.
    before = np.maximum(1 - inside[first - 1], ends[first - 1] * starts[first])
    beyond = np.maximum(1 - inside[after], starts[after] * ends[after - 1])
    seams = ends[within - 1] * starts[within] * (within > first[:, None])
    whole = np.minimum(inside[within], 1 - seams).min(1)
    joint = whole * starts[first] * ends[after - 1] * np.sqrt(before * beyond)
    probability = np.cbrt(joint).clip(1e-4, 1 - 1e-4)
    return np.asarray(np.log(probability / (1 - probability)), np.float32)


def best_apart(extents: Rows, scores: Floats, overlapping: int = 1) -> Rows:
    """The indices, in text order, of the best extents of which at most `overlapping` share a row."""
    taken = np.zeros(extents.max(initial=0), np.int8)
    kept = []
    for index in np.argsort(-scores, kind="stable").tolist():
        rows = taken[extents[index, 0] : extents[index, 1]]
        if rows.max() < overlapping:
            rows += 1
            kept.append(index)
    return np.array(sorted(kept, key=lambda index: extents[index, 0]), np.int64)
