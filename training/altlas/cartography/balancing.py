"""Taking the cues' advantage away: by weights, by a subset, and by a test split without them."""

import numpy as np
import pandas as pd

from altlas.cartography.ballots import Array, Ballots
from altlas.cartography.cues import FOLDS, MIN_EXAMPLES, CueAudit, run_probe
from altlas.cartography.statistics import Statistic
from altlas.cartography.wording import Ngrams

_SWEEPS = 10
_LEAST_WEIGHT = 0.05
_TEST_SHARE = 0.2


def balance(ballots: Ballots, audit: CueAudit, seed: int) -> pd.DataFrame:
    """Each item's `weight` (mean 1) and `split`: `train`, `test` (cue-light), or `dropped`."""
    kept = _keep_shares(ballots, audit)
    random = np.random.default_rng(seed)
    split = np.where(random.random(len(kept)) < kept, "train", "dropped")
    # Items that share a text or a task stay on one side.
    group = pd.factorize(ballots.items["task" if ballots.of_spans else "text"])[0]
    held = (random.permutation(group.max() + 1) < _TEST_SHARE * (group.max() + 1))[group]
    split[held] = np.where(audit.item_cue[held] < 0, "test", "dropped")
    # Each label keeps its total weight, so that the weights undo the cues and nothing else.
    weight = (
        kept * ballots.label_items[ballots.majority] / np.bincount(ballots.majority, kept)[ballots.majority]
    )
    return pd.DataFrame({"weight": weight, "split": split})


def _keep_shares(ballots: Ballots, audit: CueAudit) -> Array:
    """Thins each cue's items of its label, until that label is no likelier with the cue than without.

    The probe's own guess counts as one more cue, since many weak words together also give a label away.
    """
    kept = np.ones(len(ballots.items))
    by_cue = audit.present.tocsc()
    cues = [(label, by_cue[:, cue].indices) for cue, label in enumerate(audit.cue_label)]
    cues += [(label, audit.guessed[label]) for label in np.unique(audit.cue_label)]
    for _ in range(_SWEEPS):
        for label, items in cues:
            own = ballots.majority[items] == label
            rich, against = kept[items[own]].sum(), kept[items[~own]].sum()
            in_label = kept[ballots.majority == label].sum()
            light, rest = in_label - rich, kept.sum() - in_label - against
            if rich * rest > light * against:
                kept[items[own]] *= light * against / (rich * rest)
                kept[items[own]] = kept[items[own]].clip(_LEAST_WEIGHT)
    return kept


def probe_after_balancing(
    ballots: Ballots, audit: CueAudit, ngrams: Ngrams, split: Array, seed: int
) -> list[Statistic]:
    """The probe's macro-F1 on all items, on the balanced subset, and on a random subset of the same make-up.

    The random subset shows how much of a fall is only due to having fewer examples.
    """
    balanced = split != "dropped"
    random = np.random.default_rng(seed)
    order = pd.Series(random.random(len(split))).groupby(ballots.majority).rank().to_numpy()
    sizes = np.bincount(ballots.majority[balanced], minlength=len(ballots.labels))
    subsets = {"balanced": balanced, "random_subset": order <= sizes[ballots.majority]}
    before = {probe["label"]: probe["macro_f1"] for probe in audit.probes if probe["labels"] == "majority"}
    rows = []
    for label in pd.unique(audit.cue_label):
        row: Statistic = {"label": ballots.labels[label], "all": before[ballots.labels[label]]}
        for name, subset in subsets.items():
            yes = (ballots.majority[subset] == label).astype(float)
            row[name] = None
            if min(yes.sum(), len(yes) - yes.sum()) >= MIN_EXAMPLES:
                folds = np.lexsort((random.random(len(yes)), yes)).argsort() % FOLDS
                row[name] = run_probe(ngrams.present[subset], yes, 1 - yes, folds).macro_f1.mean()
        rows.append(row)
    return rows
