"""The statistics of an analysis, as `stats.json` holds them."""

import math
from typing import Any

import numpy as np
import pandas as pd

from altlas.cartography import cues, text_evidence
from altlas.cartography.agreement import krippendorff_alpha
from altlas.cartography.balancing import probe_after_balancing
from altlas.cartography.ballots import is_rare
from altlas.cartography.statistics import confidence_statistics, cue_groups, cue_npmi
from altlas.cartography.wording import Ngrams
from altlas.review.evidence import Evidence, some_of

FORMAT_VERSION = 1
_NAMED_LABELS = 5
_MEMORISED_ITEMS = 300


def summarise(evidence: Evidence, votes: pd.DataFrame, ngrams: Ngrams, encoder_name: str) -> dict[str, Any]:
    items, ballots, audit, settings = evidence.items, evidence.ballots, evidence.audit, evidence.settings
    by_item = {
        "item": items.index,
        "confidence": items["confidence"],
        "agreement": items["agreement"],
        "frequency": items["label_frequency"],
        "rare": evidence.rare,
    }
    by_entry = {
        "item": ballots.item,
        "confidence": votes["confidence"],
        "agreement": ballots.agreement[ballots.item],
        "frequency": (ballots.label_votes / ballots.totals.sum())[ballots.label],
        "rare": is_rare(ballots.label_votes, settings.rare_share)[ballots.label],
    }
    labels = {
        "label": ballots.labels,
        "items": ballots.label_items,
        "votes": ballots.label_votes,
        "rare": is_rare(ballots.label_items, settings.rare_share),
        "rare_among_votes": is_rare(ballots.label_votes, settings.rare_share),
        "confidence": items.groupby("label")["confidence"].mean().reindex(ballots.labels).to_numpy(),
    }
    return {
        "format_version": FORMAT_VERSION,
        "settings": settings.model_dump() | {"encoder": encoder_name},
        "items": len(items),
        "votes": ballots.totals.sum(),
        "workers": sum(name != "" for name in ballots.workers),
        "ties": ballots.tied.sum(),
        "notes": _notes(evidence),
        "labels": pd.DataFrame(labels).sort_values(["items", "votes"], ascending=False).to_dict("records"),
        "agreement": krippendorff_alpha(ballots, settings.seed),
        "majority_model": confidence_statistics(pd.DataFrame(by_item), settings.low_agreement),
        "annotator_model": confidence_statistics(pd.DataFrame(by_entry), settings.low_agreement),
        "probes": audit.probes,
        "cue_groups": cue_groups(items, audit),
        "npmi": cue_npmi(ballots, audit),
        "balancing": probe_after_balancing(ballots, audit, ngrams, items["split"].to_numpy(), settings.seed),
    }


def _notes(evidence: Evidence) -> list[str]:
    """What was left out or assumed, and why."""
    ballots, notes = evidence.ballots, []
    if len(ballots.labels) < 2:
        notes.append("All votes have one label, so no map, error score or queue could be computed.")
    elif np.count_nonzero(ballots.label_items) < 2:
        notes.append("All items have the same majority label, so the majority model could not be trained.")
    if not ballots.named.any():
        notes.append(
            "The votes have no worker ids. Left out: the annotator and annotation embeddings (the annotator "
            "model is a plain classifier of the raw votes), and everything about single workers."
        )
    elif not ballots.named.all():
        unknown = ballots.weight[~ballots.named].sum()
        notes.append(
            f"{unknown:,.0f} votes have no worker id; they share one reliability and get no embeddings."
        )
    if ballots.totals.max() == 1:
        notes.append(
            "Every item has one vote, so agreement could not be computed. Error scores rest on the texts and "
            "on an assumed reliability: trust their order more than their size."
        )
    if textless := (ballots.items["text"].str.strip() == "").sum():
        notes.append(f"{textless:,} items have no text. Their confidence shows only their label's frequency.")
    if len(ballots.items) < text_evidence.MIN_ITEMS:
        notes.append(
            f"With fewer than {text_evidence.MIN_ITEMS} items, error scores rest on the votes alone."
        )
    if len(ballots.items) < _MEMORISED_ITEMS and len(ballots.labels) > 1:
        notes.append(
            f"With fewer than {_MEMORISED_ITEMS} items the models largely memorise, so the regions of the "
            "maps lie close together."
        )
    probed = {probe["label"] for probe in evidence.audit.probes}
    if skipped := [label for label in ballots.labels if label not in probed]:
        notes.append(
            f"The probe could not be computed for {some_of(skipped, _NAMED_LABELS)}. It needs wording that "
            f"recurs and {cues.MIN_EXAMPLES} items with and without a label, and takes the "
            f"{cues.MAX_PROBES} most frequent labels."
        )
    if ballots.outside_hierarchy:
        notes.append(
            f"Outside the hierarchy, and so left as they are at level {evidence.settings.level}: "
            f"{some_of(ballots.outside_hierarchy, _NAMED_LABELS)}."
        )
    return notes


def as_json(value: Any) -> Any:
    """The same in JSON's own types, with null for a missing number."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: as_json(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(entry) for entry in value]
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return value
