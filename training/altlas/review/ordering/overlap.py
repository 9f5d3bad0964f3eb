"""Adaptive overlap: votes go to the tasks whose label is still open."""

import numpy as np
import pandas as pd

from altlas.corpus.records import LABEL_SEPARATOR, CrowdTable
from altlas.review.ordering.settings import OrderSettings


def votes_wanted(table: CrowdTable, settings: OrderSettings, full_overlap: int) -> "pd.Series[int]":
    """The overlap that each task with votes should have, by task id."""
    items = table.items.set_index("item", drop=False)
    tasks = items["task" if "task" in items else "item"]
    had = table.votes.groupby("item").size()
    if had.empty:
        return pd.Series(dtype=int)
    votes = table.votes.assign(label=table.votes["label"].str.split(LABEL_SEPARATOR))
    votes = votes.assign(share=1 / votes["label"].str.len()).explode("label")
    odds = 4.0 ** votes.pivot_table("share", "item", "label", aggfunc="sum", fill_value=0)
    certainty = (odds.max(axis=1) / odds.sum(axis=1)).groupby(tasks).min()
    had = had.groupby(tasks).max()
    if not settings.adaptive_overlap:
        return had.clip(lower=full_overlap)
    settled = (certainty >= settings.settled_at) & (had >= min(settings.min_votes, full_overlap))
    more = np.maximum(had + 1, full_overlap).clip(upper=max(settings.max_votes, full_overlap))
    return had.where(settled, np.maximum(had, more))
