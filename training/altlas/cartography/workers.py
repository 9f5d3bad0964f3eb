"""What each worker's votes show about them. Every comparison is with other workers on the same items."""

import numpy as np
import pandas as pd
from scipy import special

from altlas.cartography.ballots import Array, Ballots, cross_sum
from altlas.cartography.consensus import Consensus
from altlas.cartography.cues import CueAudit

MIN_VOTES = 20
"""Votes on shared items, below which a worker's pattern is not named."""

_MIN_GAP = 0.1
_MIN_BIAS = 0.1
_STRONG_EVIDENCE = np.log(100)
_ONE_ANSWER = 0.9
_CAREFUL = 0.8


def describe_workers(ballots: Ballots, consensus: Consensus, audit: CueAudit) -> pd.DataFrame:
    """A row per known worker. A figure that their votes cannot give is missing."""
    item, worker, label, weight = ballots.item, ballots.worker, ballots.label, ballots.weight
    shared = ballots.totals[item] > 1

    def mean(values: Array, among: Array) -> Array:
        totals = np.bincount(worker, weight * among)
        return np.asarray(np.bincount(worker, weight * among * values) / np.where(totals > 0, totals, np.nan))

    # Patterns go by the weighed belief, or whoever shared items with a guesser would look like one.
    belief = consensus.without_vote
    agreeing = belief[np.arange(len(item)), label]
    crowd = np.average(agreeing, weights=weight * shared) if shared.any() else np.nan
    cued: Array = np.zeros(ballots.counts.shape, dtype=bool)
    cue_items, cues = audit.present.nonzero()
    cued[cue_items, audit.cue_label[cues]] = True

    matching, following = np.zeros((2, len(item)))
    patterns, biases = [], []
    for number, rows in pd.Series(worker).groupby(worker).indices.items():
        rows = rows[shared[rows] & ballots.named[rows]]
        others = _others(ballots, rows)
        matching[rows] = others[np.arange(len(rows)), label[rows]]
        following[rows] = (others * cued[item[rows]]).sum(axis=1)
        reliability = consensus.reliability[number, 0]
        patterns.append(_pattern(label[rows], weight[rows], belief[rows], crowd, reliability))
        biases.append(_bias(label[rows], weight[rows], others))
    has_cue, has_gold = (cued.sum(axis=1) > 0)[item], ballots.has_gold[item]
    judged = np.where((np.bincount(worker, shared | has_gold) > 0) & (len(ballots.labels) > 1), 1, np.nan)
    seconds = ballots.votes.get("seconds", pd.Series(np.nan, index=ballots.votes.index))

    table = pd.DataFrame(
        {
            "worker": ballots.workers,
            "votes": np.bincount(worker, weight).round().astype(int),
            "agreement": mean(matching, shared),
            **dict(
                zip(
                    ("reliability", "reliability_low", "reliability_high"),
                    consensus.reliability.T * judged,
                    strict=True,
                )
            ),
            "pattern": patterns,
            "bias_label": [ballots.labels[bias[0]] if bias else "" for bias in biases],
            "bias": [bias[1] if bias else np.nan for bias in biases],
            "median_seconds": seconds.astype(float)
            .groupby(ballots.votes["worker"])
            .median()[ballots.workers]
            .to_numpy(),
            "cue_votes": np.bincount(worker, weight * has_cue).round().astype(int),
            "cue_following": mean(cued[item, label], has_cue),
            "cue_following_of_others": mean(following, has_cue & shared),
            "gold_votes": np.bincount(worker, weight * has_gold).round().astype(int),
            "gold_accuracy": mean(ballots.gold[item, label], has_gold),
        }
    )
    return table[table["worker"] != ""].reset_index(drop=True)


def _others(ballots: Ballots, rows: Array) -> Array:
    """For one worker's entries, each label's share of the other votes on the item."""
    item = ballots.item[rows]
    votes, vote = np.unique(ballots.vote[rows], return_inverse=True)
    own = cross_sum(vote, ballots.label[rows], ballots.weight[rows], (len(votes), len(ballots.labels)))[vote]
    return np.asarray((ballots.counts[item] - own).clip(0) / (ballots.totals[item] - 1)[:, None])


def _bias(label: Array, weight: Array, others: Array) -> tuple[int, float] | None:
    """The label that one worker overuses most, and by what share of their votes, if that is beyond chance."""
    votes = weight.sum()
    if round(votes) < MIN_VOTES:
        return None
    used, offered = np.bincount(label, weight, others.shape[1]) / votes, weight @ others / votes
    favourite = int((used - offered).argmax())
    excess = float((used - offered)[favourite])
    noise = np.sqrt((used[favourite] + offered[favourite]) / votes)
    return (favourite, excess) if excess >= max(_MIN_BIAS, 2 * noise) else None


def _pattern(label: Array, weight: Array, belief: Array, crowd: float, reliability: float) -> str:
    """Names how one worker departs from what the others' votes and the texts say."""
    votes = weight.sum()
    if round(votes) < MIN_VOTES:
        return "too few votes"
    agreeing = belief[np.arange(len(label)), label]
    agreement = weight @ agreeing / votes
    error = np.sqrt(weight @ (agreeing - agreement) ** 2) / votes
    if agreement > crowd - max(_MIN_GAP, 2 * error):
        return "typical"
    used = np.bincount(label, weight, belief.shape[1]) / votes
    if used.max() >= _ONE_ANSWER:
        return "one answer"
    if _consistency(label, weight, belief.argmax(axis=1)) > _STRONG_EVIDENCE:
        return "differs consistently"
    if reliability > _CAREFUL:  # They depart only where the whole crowd's labels overlap.
        return "typical"
    by_chance = used @ (weight @ belief) / votes
    if agreement - by_chance > max(2 * error, (crowd - by_chance) / 5):
        return "noisy"
    # With two labels, doing worse than chance is the only way to differ consistently.
    return "differs consistently" if agreement < by_chance - max(_MIN_GAP, 4 * error) else "random"


def _consistency(label: Array, weight: Array, theirs: Array) -> float:
    """The log Bayes factor for "their departures depend on what the others chose" over "they are guesses".

    A guesser agrees with the others some of the time, and otherwise draws from one habit of their own.
    """
    used, codes = np.unique([theirs, label], return_inverse=True)
    their_codes, own_codes = codes.reshape(2, -1)
    counts = cross_sum(their_codes, own_codes, weight, (len(used), len(used)))
    prior = np.full(len(used), 0.5)
    habit = (counts.sum(axis=0) - np.diag(counts) + prior) / (counts.sum() - np.trace(counts) + prior.sum())
    guesser = [share * np.eye(len(used)) + (1 - share) * habit for share in np.linspace(0, 0.95, 20)]
    # The same rows, but each free to stray from the guesser's as a Dirichlet of this weight lets it.
    spread = 4.0
    free = [
        (special.gammaln(counts + spread * rows) - special.gammaln(spread * rows)).sum()
        - (special.gammaln(counts.sum(axis=1) + spread) - special.gammaln(spread)).sum()
        for rows in guesser
    ]
    return float(
        special.logsumexp(free) - special.logsumexp([(counts * np.log(rows)).sum() for rows in guesser])
    )
