"""Which label each item most likely has, from its votes, its workers and its text.

A vote is careful or careless. A careful one follows the item's label, up to confusions that the whole
crowd shares; a careless one follows the worker's own habits. Whatever weighs a vote is estimated
without that vote, so that a worker with few votes does not vouch for themselves.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse, stats
from scipy.special import log_softmax, softmax

from altlas.cartography.ballots import Array, Ballots, cross_sum

_GRID = np.linspace(0.02, 0.98, 25)  # The reliabilities that a worker can have.
_ASSUMED_CROWD = softmax(stats.beta.logpdf(_GRID, 3.0, 0.9))
_ROUNDS = 15
_CROWD_WORKERS = 5.0  # The weight, in workers, of the assumed crowd in the observed one.
_HABIT_VOTES = 8.0  # The weight of the crowd's labels in a worker's habits.
_CONFUSION_VOTES = 30.0  # The weight of "no confusion" in each label's confusions.
_MAX_CONFUSION = 0.2  # Past this, a class would drift away from the label that names it.
_MAX_DOUBT = 0.9  # The weight of plain vote shares when confusion is at its most.
_SHARE_POWER = 2 / 3  # Flattens those shares: they come from few votes.
_VOTE_CORRELATION = 0.1  # Workers share misreadings, so each further vote says a little less.
_MISREAD = 0.01  # The chance that a text misleads its model: it keeps texts from overruling any vote.
_ENOUGH_ITEMS = 200
_LEAST_SURENESS = 0.65
_READING_VOTES = 3.0  # The weight of the usual confusions against the readings seen on the item.
_SLICE = 8192  # Entries at a time, so that no work array has a row for every vote.


@dataclass(frozen=True)
class Consensus:
    posterior: Array
    """By item and label."""
    text_prior: Array
    """By item and label: the belief before the item's votes."""
    without_vote: Array
    """By entry and label: the belief about its item from all but that entry."""
    vote_error: Array
    """By entry: the probability that it is neither the item's label nor a careful reading."""
    reliability: Array
    """By worker: their share of careful votes, and the two ends of its 95% interval."""


def find_consensus(ballots: Ballots, evidence: Sequence[Array] = ()) -> Consensus:
    """`evidence` holds scores by item and label, such as log probabilities; the votes decide their weight."""
    item, label, weight = ballots.item, ballots.label, ballots.weight
    has_gold = ballots.has_gold
    pinned = np.where(has_gold[:, None] & ~ballots.gold, -1e4, 0.0)
    crowd = _Crowd(ballots, checked=((ballots.totals > 1) | has_gold)[item])
    prior = _TextPrior(crowd.shares, evidence)
    log_prior = prior.log_probabilities()

    for round_number in range(_ROUNDS):
        log_votes = crowd.log_votes() + pinned
        if round_number % 5 == 2:
            log_prior = prior.fit(log_votes)
        log_posterior = log_prior + log_votes
        crowd.update(log_posterior)

    careful = weight * crowd.reliable
    readings = ballots.tally(careful)
    # Where careful workers often part ways, one true label is a poor model and far too sure of itself.
    # So as labels overlap, the belief moves towards the plain shares of the item's careful votes.
    overlap = 1 - crowd.confusion.diagonal() @ softmax(log_posterior, axis=1).mean(axis=0)
    log_shares = np.log(readings + np.exp(log_prior) + 1e-300)
    doubt = _MAX_DOUBT * overlap / _MAX_CONFUSION
    # In a small project, the workers' records and the text models are themselves shaky.
    sureness = np.interp(len(ballots.items), [0, _ENOUGH_ITEMS], [_LEAST_SURENESS, 1])
    posterior = softmax(sureness * ((1 - doubt) * log_posterior + doubt * _SHARE_POWER * log_shares), axis=1)

    # A reading is plausible as far as the crowd often takes it, and careful workers took it here.
    usual = np.concatenate(
        [(crowd.without_vote[rows] * crowd.confusion.T[label[rows]]).sum(axis=1) for rows in _slices(item)]
    )
    plausible = (readings[item, label] - careful + _READING_VOTES * usual) / (
        readings.sum(axis=1)[item] - careful + _READING_VOTES
    )
    slip = (1 - crowd.reliable) * crowd.habit
    vote_error = np.minimum(slip / (slip + crowd.reliable * plausible), 1 - posterior[item, label])
    return Consensus(
        posterior=posterior,
        text_prior=np.broadcast_to(np.exp(log_prior), posterior.shape),
        without_vote=crowd.without_vote,
        vote_error=np.where(has_gold[item], ~ballots.gold[item, label], vote_error),
        reliability=crowd.reliability(),
    )


def _slices(entries: Array) -> Iterator[slice]:
    return (slice(first, first + _SLICE) for first in range(0, len(entries), _SLICE))


def _add_by_group(sums: Array, group: Array, weight: Array, rows: Array) -> None:
    """Adds each weighted row to the row of `sums` that its group names."""
    present, place = np.unique(group, return_inverse=True)
    sums[present] += sparse.csc_matrix((weight, place, np.arange(len(group) + 1))) @ rows


class _Crowd:
    """How the workers vote. `reliable` and `habit` are by entry, each estimated without that entry.

    An entry is `checked` if its item has another vote or gold. One that is not can still show, beside the
    text, that a known worker is less careful than others. It cannot show which labels overlap.
    """

    def __init__(self, ballots: Ballots, checked: Array) -> None:
        self._item, self._worker, self._label = ballots.item, ballots.worker, ballots.label
        self._shape = ballots.counts.shape
        self._say = ballots.weight / (1 + _VOTE_CORRELATION * (ballots.totals[ballots.item] - 1))
        self._weight = ballots.weight * (checked | ballots.named)
        self._checked_weight = ballots.weight * checked
        self._population = _ASSUMED_CROWD
        self._beliefs = np.tile(_ASSUMED_CROWD, (len(ballots.workers), 1))
        self.shares = (ballots.label_votes + 1) / (ballots.label_votes + 1).sum()
        self.confusion = 0.9 * np.eye(len(self.shares)) + 0.1 * self.shares
        self.reliable = np.full(len(checked), _ASSUMED_CROWD @ _GRID)
        self.habit = self.shares[ballots.label]
        self.without_vote = np.empty((len(checked), len(self.shares)), np.float32)

    def log_votes(self) -> Array:
        """log P(an item's votes | label), by item and label."""
        sums = np.zeros(self._shape)
        for rows in _slices(self._item):
            _add_by_group(sums, self._item[rows], self._say[rows], self._log_likelihood(rows))
        return sums

    def update(self, log_posterior: Array) -> None:
        worker, label = self._worker, self._label
        expected, careless = np.empty(len(label)), np.empty(len(label))
        log_beliefs = np.tile(np.log(self._population), (len(self._beliefs), 1))
        confusions = np.zeros_like(self.confusion)
        for rows in _slices(label):
            reliable, own = self.reliable[rows], self._say[rows, None] * self._log_likelihood(rows)
            self.without_vote[rows] = belief = softmax(log_posterior[self._item[rows]] - own, axis=1)
            careful = belief * self._careful(rows)
            expected[rows] = careful.sum(axis=1) / reliable
            careful /= (reliable * expected[rows] + (1 - reliable) * self.habit[rows])[:, None]
            careless[rows] = self._weight[rows] * (1 - careful.sum(axis=1))
            _add_by_group(confusions, label[rows], self._checked_weight[rows], careful)
            _add_by_group(log_beliefs, worker[rows], self._weight[rows], self._fit(expected, rows))

        self._beliefs = softmax(log_beliefs, axis=1)
        for rows in _slices(label):
            own = self._weight[rows, None] * self._fit(expected, rows)
            self.reliable[rows] = softmax(log_beliefs[worker[rows]] - own, axis=1) @ _GRID
        population = self._beliefs.sum(axis=0) + _CROWD_WORKERS * _ASSUMED_CROWD
        self._population = population / population.sum()

        habits = cross_sum(worker, label, careless, (len(self._beliefs), len(self.shares)))
        habits = habits + _HABIT_VOTES * self.shares
        self.habit = (habits[worker, label] - careless) / (habits.sum(axis=1)[worker] - careless)
        self.confusion = self._shared_confusion(confusions.T)

    def reliability(self) -> Array:
        below = self._beliefs.cumsum(axis=1)
        half_step = (_GRID[1] - _GRID[0]) / 2
        low, high = _GRID[(below > 0.025).argmax(axis=1)], _GRID[(below > 0.975).argmax(axis=1)]
        return np.stack([self._beliefs @ _GRID, low - half_step, high + half_step], axis=1).clip(0, 1)

    def _careful(self, rows: slice) -> Array:
        return np.asarray(self.reliable[rows, None] * self.confusion.T[self._label[rows]])

    def _log_likelihood(self, rows: slice) -> Array:
        """log P(entry | label), by entry and label."""
        careless = (1 - self.reliable[rows]) * self.habit[rows]
        return np.asarray(np.log(self._careful(rows) + careless[:, None]))

    def _fit(self, expected: Array, rows: slice) -> Array:
        """log P(entry | reliability), where `expected` is each entry's chance if it is careful."""
        return np.asarray(np.log(np.outer(expected[rows], _GRID) + np.outer(self.habit[rows], 1 - _GRID)))

    def _shared_confusion(self, counts: Array) -> Array:
        """P(careful vote | label), from expected counts by label and vote."""
        counts = counts + _CONFUSION_VOTES * (0.98 * np.eye(len(counts)) + 0.02 * self.shares)
        confused = counts / counts.sum(axis=1, keepdims=True)
        np.fill_diagonal(confused, 0)
        confused *= _MAX_CONFUSION / np.maximum(confused.sum(axis=1, keepdims=True), _MAX_CONFUSION)
        return np.asarray(confused + np.diag(1 - confused.sum(axis=1)))


class _TextPrior:
    """A softmax over label offsets and weighted evidence, fitted to make the votes most likely."""

    def __init__(self, shares: Array, evidence: Sequence[Array]) -> None:
        self._base = np.log(shares)
        self._evidence = evidence
        self._parameters: Array = np.zeros(len(shares) + len(evidence))

    def log_probabilities(self) -> Array:
        offsets, scales = np.split(self._parameters, [len(self._base)])
        scores = sum(scale * scores for scale, scores in zip(scales, self._evidence, strict=True))
        return np.atleast_2d(log_softmax(self._base + offsets + scores, axis=-1))

    def fit(self, log_votes: Array) -> Array:
        votes = softmax(log_votes, axis=1)
        penalty = np.repeat([4.0, 0.1], [len(self._base), len(self._evidence)])

        def loss(parameters: Array) -> tuple[float, Array]:
            self._parameters = parameters
            prior = np.exp(self.log_probabilities())
            joint = prior * votes
            marginal = joint.sum(axis=1, keepdims=True) + 1e-300
            slope = prior - joint / marginal
            gradient = [*slope.sum(axis=0), *((slope * scores).sum() for scores in self._evidence)]
            return penalty @ parameters**2 / 2 - np.log(marginal).sum(), gradient + penalty * parameters

        bounds = [(None, None)] * len(self._base) + [(0, None)] * len(self._evidence)
        self._parameters = optimize.minimize(loss, self._parameters, jac=True, bounds=bounds).x
        return np.asarray(
            np.logaddexp(self.log_probabilities() + np.log1p(-_MISREAD), self._base + np.log(_MISREAD))
        )
