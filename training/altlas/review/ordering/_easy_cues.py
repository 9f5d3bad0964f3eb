"""Tasks whose label can be read off a few words, and which so teach a model little."""

import numpy as np
import pandas as pd

from altlas.cartography.ballots import Array
from altlas.cartography.wording import pair_cues, phrase_cue
from altlas.review.ordering._tasks import Tasks

_DECIDING_SHARE = 0.75
_ENOUGH_EXAMPLES = 10
_LIKELY_SPAN = 0.1


def easy_cues(cues: pd.DataFrame | None) -> dict[str, float]:
    """The cues that all but decide a label and have examples enough, each with its ease in 0..1."""
    if cues is None or cues.empty:
        return {}
    easy = cues[(cues["share"] >= _DECIDING_SHARE) & (cues["with_label"] >= _ENOUGH_EXAMPLES)]
    # Short of 1, so that the tasks with a cue keep an order among themselves.
    return {cue: found / (items + 1) for cue, found, items in easy[["cue", "with_label", "items"]].to_numpy()}


def pair_ease(cues: dict[str, float], tasks: Tasks) -> Array:
    """One cue makes a relation easy."""
    pairs = tasks.frame[["text", "text2"]].itertuples(index=False)
    return np.array([max((cues.get(cue, 0) for cue in pair_cues(*pair)), default=0) for pair in pairs])


def span_ease(cues: dict[str, float], tasks: Tasks) -> Array:
    """A paragraph is as easy as the hardest of its likely spans."""
    likely = tasks.candidates[tasks.candidates["score"] >= _LIKELY_SPAN]
    ease = pd.Series([cues.get(phrase_cue(phrase), 0) for phrase in likely["phrase"]], likely["task"], float)
    return np.asarray(ease.groupby(level=0).min().reindex(range(len(tasks.frame)), fill_value=0))
