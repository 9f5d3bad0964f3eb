"""The data that the page's script draws its figures from."""

from typing import Any

import numpy as np
import pandas as pd

from altlas.review.analysis import Analysis

_BOXED_LABELS = 20
_PLOTTED_WORKERS = 200


def figure_data(analysis: Analysis, excerpts: list[list[str]], urls: list[str]) -> dict[str, Any]:
    """Points refer to items and labels by number, which keeps a large page small."""
    items, votes, stats = analysis.items, analysis.votes, analysis.stats
    labels = pd.DataFrame(stats["labels"]).set_index("label")
    ids = pd.Index(items["item"])
    queued = items["item"].isin(pd.concat(queue["item"] for queue in analysis.queues.values()))
    workers = analysis.workers.dropna(subset="reliability").nlargest(_PLOTTED_WORKERS, "votes")
    columns = ["worker", "votes", "pattern", "reliability", "reliability_low", "reliability_high"]
    return {
        "labels": list(labels.index),
        "items": {
            "id": list(ids),
            "excerpt": excerpts,
            "url": urls,
            "votes": items["votes"].tolist(),
            "agreement": items["agreement"].round(2).tolist(),
            "queued": queued.astype(int).tolist(),
        },
        "models": {
            key: _model(rows, ids, labels.index, labels[rare])
            for key, rows, rare in (("majority", items, "rare"), ("annotator", votes, "rare_among_votes"))
            if rows["confidence"].notna().all()
        },
        "npmi": stats["npmi"],
        "workers": workers.sort_values("reliability")[columns].round(3).to_dict("records"),
    }


def _model(rows: pd.DataFrame, ids: pd.Index, labels: pd.Index, rare: pd.Series) -> dict[str, Any]:
    confidence = rows["confidence"]
    by_label = _boxes(confidence, rows["label"])
    by_rarity = _boxes(confidence, rows["label"].map(rare).map({True: "rare", False: "frequent"}))
    return {
        "item": ids.get_indexer(rows["item"]).tolist(),
        "label": labels.get_indexer(rows["label"]).tolist(),
        "confidence": confidence.round(4).tolist(),
        "variability": rows["variability"].round(4).tolist(),
        "by_rarity": [box | {"rare": name == "rare"} for name, box in by_rarity.items()],
        "by_label": [by_label[name] | {"rare": bool(rare[name])} for name in labels if name in by_label][
            :_BOXED_LABELS
        ],
    }


def _boxes(values: pd.Series, groups: pd.Series) -> dict[str, dict[str, Any]]:
    return {
        name: {
            "name": name,
            "count": len(group),
            "quantiles": np.quantile(group, [0.05, 0.25, 0.5, 0.75, 0.95]).round(4).tolist(),
        }
        for name, group in values.groupby(groups)
    }
