"""Items with more than one plausible reading."""

import numpy as np
import pandas as pd

from altlas.cartography.ballots import Array
from altlas.review.evidence import Evidence, in_turns, sentences

_MIN_CONTEST = 0.3


def ambiguous_queue(evidence: Evidence, taken: pd.Series) -> pd.DataFrame:
    """Careful votes split between two labels, and the model wavers. Pairs of labels take turns.

    An item with a single vote has only the model to go by. Items in `taken` are left out.
    """
    items, ballots = evidence.items, evidence.ballots
    if len(ballots.labels) < 2:
        return evidence.queue(pd.Series(), [])
    careful = ballots.tally(ballots.weight * (1 - evidence.consensus.vote_error))
    readings = np.argsort(-careful, axis=1, kind="stable")[:, :2]
    first, second = np.take_along_axis(careful, readings, axis=1).T
    # Four against four is a clearer split than one against one.
    contest = second / np.maximum(first, 1e-9) * (first + second) / (careful.sum(axis=1) + 1)
    split = (second > 0) & (second >= _MIN_CONTEST * first)
    wavering = (ballots.totals == 1) & (items["region"] == "ambiguous")
    merit = 0.7 * contest + 0.3 * items["variability"].rank(pct=True).fillna(0)
    merit = merit[
        (split | wavering) & ~items["item"].isin(taken) & items.index.isin(evidence.open_items.index)
    ]
    pairs = np.where(
        split, readings.min(axis=1) * len(ballots.labels) + readings.max(axis=1), -1 - readings[:, 0]
    )
    shortlist = merit.nlargest(2 * len(evidence.best(merit)))
    scores = evidence.best(in_turns(shortlist, pairs))
    reasons = [_reason(evidence, row, readings[row] if split[row] else None) for row in scores.index]
    return evidence.queue(scores, reasons)


def _reason(evidence: Evidence, row: int, readings: Array | None) -> str:
    item = evidence.items.iloc[row]
    wavers = f"The model wavers over it (variability {item['variability']:.2f}, in the top third)."
    return sentences(
        evidence.votes(row),
        wavers if item["region"] == "ambiguous" else "",
        "A second opinion would show whether it has another reading."
        if readings is None
        else f"Both {evidence.name(readings[0])} and {evidence.name(readings[1])} may be valid readings.",
    )
