"""What the queues choose from, and the phrases that their reasons share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from altlas.cartography.ballots import Array, Ballots, is_rare
from altlas.cartography.consensus import Consensus
from altlas.cartography.cues import CueAudit
from altlas.cartography.settings import MapSettings
from altlas.corpus.records import NO_SPAN

_NAMED_LABELS = 4


@dataclass(frozen=True)
class Evidence:
    """Items are addressed by their row, which is the same in `items` and `ballots.items`."""

    items: pd.DataFrame
    ballots: Ballots
    consensus: Consensus
    audit: CueAudit
    settings: MapSettings

    @cached_property
    def rare(self) -> Array:
        return np.asarray(is_rare(self.ballots.label_items, self.settings.rare_share)[self.ballots.majority])

    @cached_property
    def usual_confidence(self) -> pd.Series:
        return self.items.groupby("label")["confidence"].transform("median")

    @cached_property
    def open_items(self) -> pd.DataFrame:
        """Those without gold, which alone may be queued."""
        return self.items[~self.ballots.has_gold]

    @cached_property
    def _entries_by_item(self) -> Array:
        return np.argsort(self.ballots.item, kind="stable")

    def entries_of(self, row: int) -> Array:
        first, after = np.searchsorted(self.ballots.item, [row, row + 1], sorter=self._entries_by_item)
        return self._entries_by_item[first:after]

    def best(self, scores: pd.Series, at_least: int = 0) -> pd.Series:
        """The top scores: never most of a small project, since then a queue would single out nothing."""
        length = min(self.settings.queue_length, max(len(self.items) // 8, 10, at_least))
        return scores.sort_values(ascending=False, kind="stable").head(length)

    def queue(self, scores: pd.Series, reasons: list[str]) -> pd.DataFrame:
        items = self.items["item"][scores.index].to_numpy()
        return pd.DataFrame({"item": items, "score": scores.to_numpy(dtype=float), "reason": reasons})

    def name(self, label: int) -> str:
        name = self.ballots.labels[label]
        return f"`{name}` (no span here)" if self.ballots.of_spans and name == NO_SPAN else f"`{name}`"

    def votes(self, row: int) -> str:
        """How an item's votes fell, as a sentence."""
        counts, total = self.ballots.counts[row], self.ballots.totals[row]
        first, *others = (int(label) for label in np.argsort(-counts, kind="stable") if counts[label] > 0)
        if self.ballots.tied[row]:
            return f"There is no majority in {_votes(total)}: {self._tally(row, [first, *others])}."
        if not others:
            return f"{'The only vote is' if total == 1 else f'All {total} votes are'} for {self.name(first)}."
        return (
            f"{self.name(first)} has {_number(counts[first])} of {_votes(total)}; "
            f"the others chose {self._tally(row, others)}."
        )

    def confidence(self, row: int) -> str:
        """The model's confidence beside that of the label's other items, as a sentence."""
        label, confidence = self.ballots.majority[row], self.items["confidence"][row]
        if np.isnan(confidence):
            return ""
        if self.ballots.label_items[label] < 3:
            return f"Model confidence {confidence:.2f}."
        name, usual = self.ballots.labels[label], self.usual_confidence[row]
        return f"Model confidence {confidence:.2f}, where `{name}` usually has {usual:.2f}."

    def _tally(self, row: int, labels: list[int]) -> str:
        counts = self.ballots.counts[row]
        shown = labels if len(labels) <= _NAMED_LABELS + 1 else labels[:_NAMED_LABELS]
        named = ", ".join(f"{self.name(label)} ×{_number(counts[label])}" for label in shown)
        return named if shown == labels else f"{named} and {len(labels) - len(shown)} more labels"


def in_turns(merit: pd.Series, groups: Array) -> pd.Series:
    """Scores that let each group's best come before any group's second. `merit` is from 0 to 1."""
    turn = merit.groupby(groups[merit.index]).rank(ascending=False, method="first")
    return 1 / (turn + 1 - merit.clip(0.001, 1))


def sentences(*parts: str) -> str:
    return " ".join(part for part in parts if part)


def some_of(names: list[str], shown: int) -> str:
    listed = ", ".join(f"`{name}`" for name in names[:shown])
    return f"{listed} and {len(names) - shown} more" if len(names) > shown else listed


def percent(share: float) -> str:
    """Never rounds to a certainty."""
    return "under 1%" if share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def _votes(count: int) -> str:
    return "1 vote" if count == 1 else f"{count} votes"


def _number(votes: float) -> str:
    return f"{round(votes, 2):g}"
