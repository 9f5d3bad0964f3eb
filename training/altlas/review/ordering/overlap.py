"""Adaptive overlap: votes go to the tasks whose label is still open."""

import numpy as np
import pandas as pd

from altlas.cartography.ballots import index_votes
from altlas.cartography.consensus import find_consensus
from altlas.corpus.records import CrowdTable
from altlas.review.ordering.settings import OrderSettings

_VOTES_TO_CLOSE = 2
"""Set aside for each open task, since its next vote may leave a tie or make one."""


def first_overlap(settings: OrderSettings, full_overlap: int) -> int:
    """The overlap of a task that has no votes yet."""
    return min(settings.min_votes, full_overlap) if settings.adaptive_overlap else full_overlap


def votes_wanted(table: CrowdTable, settings: OrderSettings, full_overlap: int) -> "pd.Series[int]":
    """The overlap that each task with votes should have, by task id. It is never below the votes it has.

    A tie gets one more vote. So does a doubtful majority, the most doubtful first, while the budget lasts.
    """
    if table.votes.empty:
        return pd.Series(dtype=int)
    tasks = _standing(table)
    wanted = tasks["votes"].clip(lower=first_overlap(settings, full_overlap))
    if not settings.adaptive_overlap:
        return wanted

    extensible = tasks[(tasks["votes"] == wanted) & (wanted < settings.max_votes)]
    tied = extensible.index[extensible["tied"]]
    doubtful = extensible.loc[~extensible["tied"] & (extensible["certainty"] < settings.settled_at)]
    spare = int((settings.vote_budget * full_overlap * len(tasks) - wanted.sum()) // _VOTES_TO_CLOSE)
    funded = doubtful["certainty"].nsmallest(max(spare - len(tied), 0)).index
    return wanted + wanted.index.isin(tied.union(funded))


def _standing(table: CrowdTable) -> pd.DataFrame:
    """By task: its votes, whether an item is tied, and how likely its least certain majority is right."""
    ballots = index_votes(table)
    posterior = find_consensus(ballots).posterior
    items = pd.DataFrame(
        {
            "votes": ballots.totals,
            "tied": ballots.tied,
            "certainty": posterior[np.arange(len(posterior)), ballots.majority],
        }
    )
    by_task = items.groupby(ballots.items["task" if ballots.of_spans else "item"], sort=False)
    return by_task.agg({"votes": "max", "tied": "any", "certainty": "min"})
