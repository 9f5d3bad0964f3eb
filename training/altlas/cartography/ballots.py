"""The crowd table as arrays, which every model here works on."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from altlas.corpus.records import LABEL_SEPARATOR, MAX_LABELS, NO_SPAN, SPAN_COLUMNS, CrowdTable
from altlas.corpus.senses import Hierarchy
from altlas.errors import InputError

Array = npt.NDArray[Any]

MAX_ITEMS = 200_000
MAX_VOTES = 2_000_000
MAX_CELLS = 64_000_000
"""The most votes times labels: the models hold a float32 array of that size."""


@dataclass(frozen=True)
class Ballots:
    """`item`, `worker`, `label`, `weight` and `vote` have an entry per vote and label.

    They index `items`, `workers`, `labels` and `votes`. The labels of one vote share a weight of 1.
    All unknown workers share the name "".
    """

    items: pd.DataFrame
    votes: pd.DataFrame
    labels: list[str]
    workers: list[str]
    item: Array
    worker: Array
    label: Array
    weight: Array
    vote: Array
    gold: Array
    """By item and label: whether the label is known to be right."""
    outside_hierarchy: list[str]

    @property
    def of_spans(self) -> bool:
        return are_spans(self.items)

    @cached_property
    def named(self) -> Array:
        """Whether each entry's worker is known."""
        return np.array([name != "" for name in self.workers])[self.worker]

    @cached_property
    def has_gold(self) -> Array:
        return np.asarray(self.gold.any(axis=1))

    @cached_property
    def counts(self) -> Array:
        """Votes by item and label, rounded so that three thirds tie with a whole."""
        return self.tally(self.weight).round(9)

    @cached_property
    def totals(self) -> Array:
        return np.asarray(self.counts.sum(axis=1).round(), dtype=int)

    @cached_property
    def majority(self) -> Array:
        return np.asarray(self.counts.argmax(axis=1))

    @cached_property
    def agreement(self) -> Array:
        return np.asarray(self.counts.max(axis=1) / self.totals)

    @cached_property
    def tied(self) -> Array:
        return np.asarray((self.counts == self.counts.max(axis=1, keepdims=True)).sum(axis=1) > 1)

    @cached_property
    def label_items(self) -> Array:
        """How many items have each label as their majority."""
        return np.bincount(self.majority, minlength=len(self.labels))

    @cached_property
    def label_votes(self) -> Array:
        return np.asarray(self.counts.sum(axis=0))

    def tally(self, weight: Array) -> Array:
        """Sums a weight per entry by item and label."""
        return cross_sum(self.item, self.label, weight, (len(self.items), len(self.labels)))

    def folds(self, count: int, seed: int) -> Array:
        """A fold for each item, stratified by majority label."""
        shuffled = np.random.default_rng(seed).permutation(len(self.items))
        return np.asarray(np.lexsort((shuffled, self.majority)).argsort() % count)


def are_spans(items: pd.DataFrame) -> bool:
    return SPAN_COLUMNS.issubset(items.columns)


def cross_sum(rows: Array, columns: Array, weight: Array, shape: tuple[int, int]) -> Array:
    return np.bincount(rows * shape[1] + columns, weight, shape[0] * shape[1]).reshape(shape)


def is_rare(examples: Array, rare_share: float) -> Array:
    """Which labels are rare, given how many examples each has."""
    lone = (examples <= 1) & (examples < examples.max())
    return np.asarray((examples < rare_share * examples.sum()) | lone)


def index_votes(
    table: CrowdTable,
    level: int | None = None,
    hierarchy: Hierarchy | None = None,
    gold: Mapping[str, Collection[str]] | None = None,
) -> Ballots:
    """Leaves out items without votes. With a `level`, labels are renamed by `hierarchy` or PDTB-3."""
    votes = table.votes[table.votes["item"].isin(table.items["item"])].reset_index(drop=True)
    cell, cells = pd.factorize(votes["label"])
    parts = [[label for part in one.split(LABEL_SEPARATOR) if (label := part.strip())] for one in cells]
    if not any(parts):
        raise InputError("There are no votes to map. Annotate some items first.")
    sizes = np.array([len(own) for own in parts])[cell]
    voted = set(votes["item"][sizes > 0].unique())
    verdicts = [(item, label) for item, labels in (gold or {}).items() if item in voted for label in labels]

    hierarchy = hierarchy or Hierarchy.pdtb()
    if level and level > hierarchy.depth:
        raise InputError(f"There is no level {level}: the hierarchy has {hierarchy.depth} levels.")
    written = {label for own in parts for label in own} | {label for _, label in verdicts}
    name = {label: hierarchy.at_level(label, level) if level else label for label in written}
    unknown = sorted(label for label in written - {NO_SPAN} if level and hierarchy.path(label) is None)
    labels = sorted(set(name.values()), key=lambda label: (label.casefold(), label))
    _check_size(len(voted), sizes.sum(), len(labels))
    number = {label: at for at, label in enumerate(labels)}
    numbers = [list(dict.fromkeys(number[name[label]] for label in own)) for own in parts]
    vote = np.repeat(np.arange(len(votes)), np.array([len(own) for own in numbers])[cell])
    label_numbers = np.array([at for one in cell.tolist() for at in numbers[one]])

    items = table.items[table.items["item"].isin(voted)].reset_index(drop=True)
    ids = pd.Index(items["item"])
    is_gold = np.zeros((len(items), len(labels)), dtype=bool)
    for item, label in verdicts:
        is_gold[ids.get_loc(item), number[name[label]]] = True
    item, names = pd.factorize(votes["item"])
    worker, workers = pd.factorize(votes["worker"].iloc[vote], sort=True)
    return Ballots(
        items=items,
        votes=votes,
        labels=labels,
        workers=list(workers),
        item=ids.get_indexer(names)[item[vote]],
        worker=worker,
        label=label_numbers,
        weight=1 / np.bincount(vote)[vote],
        vote=vote,
        gold=is_gold,
        outside_hierarchy=unknown,
    )


def _check_size(items: int, entries: int, labels: int) -> None:
    for count, what, limit, remedy in (
        (labels, "labels", MAX_LABELS, "Merge some"),
        (items, "items", MAX_ITEMS, "Map them in parts"),
        (entries, "votes", min(MAX_VOTES, MAX_CELLS // labels), "Map them in parts, or with fewer labels"),
    ):
        if count > limit:
            raise InputError(f"There are {count:,} {what}, past the limit of {limit:,}. {remedy}.")
