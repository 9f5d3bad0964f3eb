"""Krippendorff's alpha."""

import numpy as np

from altlas.cartography.ballots import Array, Ballots
from altlas.cartography.statistics import MIN_ROWS, Statistic, not_computed

_RESAMPLES = 200


def krippendorff_alpha(ballots: Ballots, seed: int = 0) -> Statistic:
    """Nominal alpha, with a bootstrap interval over items. A vote is shared among its labels."""
    paired = ballots.totals > 1
    if not paired.any():
        return not_computed("no item has two votes")
    counts, totals = ballots.counts[paired], ballots.totals[paired]
    if np.count_nonzero(counts.sum(axis=0)) < 2:
        return not_computed("all votes have the same label")
    own = np.bincount(ballots.item, ballots.weight**2)[paired]
    disagreeing = totals - ((counts**2).sum(axis=1) - own) / (totals - 1)

    def alpha(times: Array) -> float:
        by_label, votes = times @ counts, times @ totals
        expected = votes - ((by_label**2).sum() - times @ own) / (votes - 1)
        return float(1 - times @ disagreeing / expected) if expected > 1e-9 else np.nan

    result: Statistic = {"alpha": alpha(np.ones(len(totals))), "items": len(totals), "interval": None}
    if len(totals) >= MIN_ROWS:
        random, count = np.random.default_rng(seed), len(totals)
        samples = [
            alpha(np.bincount(random.integers(count, size=count), minlength=count)) for _ in range(_RESAMPLES)
        ]
        result["interval"] = np.nanquantile(samples, [0.025, 0.975])
    return result
