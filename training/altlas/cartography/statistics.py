"""The paper's statistics: how confidence follows agreement and label frequency.

A statistic that the data cannot support is `{"not_computed": why}`.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.contingency_tables import Table2x2

from altlas.cartography.ballots import Ballots
from altlas.cartography.cues import CueAudit, npmi

Statistic = dict[str, Any]

MIN_ROWS = 20
_MIN_GROUP = 3
_HEAT_MAP_CUES = 24
_HEAT_MAP_LABELS = 15


def not_computed(why: str) -> Statistic:
    return {"not_computed": why}


def confidence_statistics(rows: pd.DataFrame, low_agreement: float) -> dict[str, Statistic]:
    """`rows` has `item`, `confidence`, `agreement`, `frequency` and `rare` for each of a model's examples."""
    names = "low_agreement_odds", "rare_label_odds", "regression", "rare_against_frequent"
    if rows["confidence"].isna().any():
        return dict.fromkeys(names, not_computed("the model needs two labels to choose from"))
    if rows["item"].nunique() < MIN_ROWS:
        return dict.fromkeys(names, not_computed(f"it needs {MIN_ROWS} items"))
    hard = rows["confidence"] <= rows["confidence"].quantile(0.25)
    results = (
        odds_ratio(rows["agreement"] <= low_agreement, hard, "low agreement"),
        odds_ratio(rows["rare"], hard, "a rare label"),
        regression(rows),
        mann_whitney(rows["confidence"][rows["rare"]], rows["confidence"][~rows["rare"]]),
    )
    return dict(zip(names, results, strict=True))


def odds_ratio(trait: pd.Series, hard: pd.Series, name: str) -> Statistic:
    """The odds of a trait inside the bottom quartile of confidence, over its odds outside."""
    if trait.all() or not trait.any():
        return not_computed(f"{'every' if trait.any() else 'no'} example has {name}")
    counts = [[int((inside & side).sum()) for side in (trait, ~trait)] for inside in (hard, ~hard)]
    if not np.all(counts):
        return not_computed(
            f"a count is zero: {counts[0][0]} of the {hard.sum()} hardest examples have {name}, "
            f"and {counts[1][0]} of the other {(~hard).sum()}"
        )
    table = Table2x2(np.array(counts))
    return {
        "odds_ratio": table.oddsratio,
        "interval": table.oddsratio_confint(),
        "p_value": table.oddsratio_pvalue(),
        "counts": counts,
    }


def regression(rows: pd.DataFrame) -> Statistic:
    """OLS of confidence on agreement and frequency, with errors clustered by item."""
    varying = [name for name in ("agreement", "frequency") if np.ptp(rows[name]) > 1e-9]
    if not varying or np.ptp(rows["confidence"]) == 0:
        return not_computed("confidence, or both agreement and label frequency, are the same everywhere")
    design = rows[varying].assign(intercept=1.0)
    if np.linalg.matrix_rank(design) < design.shape[1]:
        return not_computed("agreement and label frequency cannot be told apart here")
    fit = OLS(rows["confidence"], design).fit(
        cov_type="cluster", cov_kwds={"groups": rows["item"].to_numpy()}
    )
    result: Statistic = {"r_squared": fit.rsquared, "examples": len(rows)}
    for name in ("agreement", "frequency"):
        result[name] = (
            {
                "coefficient": fit.params[name],
                "interval": list(fit.conf_int().loc[name]),
                "p_value": fit.pvalues[name],
            }
            if name in varying
            else not_computed(f"{name} is the same everywhere")
        )
    return result


def mann_whitney(rare: pd.Series, frequent: pd.Series) -> Statistic:
    """`rare_is_higher` is the chance that a rare label's example has the higher confidence of a pair."""
    if min(len(rare), len(frequent)) < _MIN_GROUP:
        return not_computed(f"it needs {_MIN_GROUP} examples each of rare and of frequent labels")
    test = stats.mannwhitneyu(rare, frequent)
    higher = test.statistic / (len(rare) * len(frequent))
    # DeLong's variance, from each example's share of wins against the other group.
    ranks = np.split(stats.rankdata(np.concatenate([rare, frequent])), [len(rare)])
    variance = sum(
        np.var((joint - stats.rankdata(own)) / len(other), ddof=1) / len(own)
        for joint, own, other in zip(ranks, (rare, frequent), (frequent, rare), strict=True)
    )
    return {
        "u": test.statistic,
        "p_value": test.pvalue,
        "rare_is_higher": higher,
        "interval": np.clip(higher + np.array([-1.96, 1.96]) * np.sqrt(variance), 0, 1),
        "rare_median": rare.median(),
        "frequent_median": frequent.median(),
    }


def cue_groups(items: pd.DataFrame, audit: CueAudit) -> list[Statistic]:
    """For each label with cues: its cue-rich items, its cue-light items, and all other items."""
    table = []
    for label in audit.cues["label"].unique():
        own, rich = items["label"] == label, audit.item_cue >= 0
        for group, members in {"cue-rich": own & rich, "cue-light": own & ~rich, "other": ~own}.items():
            means = items.loc[members, ["confidence", "variability", "agreement"]].mean()
            table.append({"label": label, "group": group, "items": members.sum(), **means})
    return table


def cue_npmi(ballots: Ballots, audit: CueAudit) -> Statistic:
    """nPMI by cue and label, for the strongest cues and the labels that matter most."""
    if audit.cues.empty:
        return not_computed("no cue was found")
    shown = audit.cues.drop_duplicates("cue").head(_HEAT_MAP_CUES).sort_values("label", kind="stable").index
    frequent = np.argsort(-ballots.label_items, kind="stable")
    labels = pd.unique(np.concatenate([audit.cue_label[shown], frequent]))[:_HEAT_MAP_LABELS]
    present = audit.present[:, shown].T
    result: Statistic = {
        "cues": list(audit.cues["cue"][shown]),
        "labels": [ballots.labels[at] for at in labels],
    }
    for kind, counts, totals in (
        ("majority", ballots.majority[:, None] == labels, np.ones(len(ballots.items))),
        ("raw", ballots.counts[:, labels], ballots.totals),
    ):
        shares = counts / totals.sum()
        result[kind] = npmi(present @ shares, (present @ totals)[:, None] / totals.sum(), shares.sum(axis=0))
    return result
